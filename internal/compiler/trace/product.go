package trace

import (
	"slices"

	G "gorgonia.org/gorgonia"

	"github.com/expit-go/expit/internal/compiler/ir"
)

// MatMul multiplies the matrices in the last two axes; the axes before them
// must agree. A side whose flag is set is transposed first.
func MatMul(a, b *G.Node, transA, transB bool) *G.Node {
	sa, sb := Shape(a), Shape(b)
	d := len(sa) - 2
	if d < 0 || len(sb) != len(sa) || !slices.Equal(sa[:d], sb[:d]) || sides(sa, transA)[1] != sides(sb, transB)[0] {
		Failf("shapes %v and %v have no matrix product", sa, sb)
	}
	return op{
		name: "matmul", shape: append(sa[:d:d], sides(sa, transA)[0], sides(sb, transB)[1]),
		lower: func(l *lowering, o *op, args []value) value { return l.product(o, args, transA, transB) },
		diff: func(o *op, i int, _, grad *G.Node) *G.Node {
			a, b := o.args[0], o.args[1]
			switch {
			case i == 0 && transA:
				return MatMul(b, grad, transB, true)
			case i == 0:
				return MatMul(grad, b, false, !transB)
			case transB:
				return MatMul(grad, a, true, transA)
			}
			return MatMul(a, grad, !transA, false)
		},
	}.on(a, b)
}

// sides returns the height and width of the matrices in a shape.
func sides(shape []int, trans bool) [2]int {
	h, w := shape[len(shape)-2], shape[len(shape)-1]
	if trans {
		return [2]int{w, h}
	}
	return [2]int{h, w}
}

func (l *lowering) product(o *op, args []value, transA, transB bool) value {
	la, _ := l.arg(o, 0)
	lb, _ := l.arg(o, 1)
	n, k, m := sides(la, transA)[0], sides(la, transA)[1], sides(lb, transB)[1]
	overRows := k != sides(Shape(o.args[0]), transA)[1]
	if overRows && !l.backward {
		failRows(o.name, "mixes rows: it is a product along them")
	}
	results := make([]ir.Value, total(la[:len(la)-2]))
	for i := range results {
		a, b := l.part(args[0].v, i, n*k), l.part(args[1].v, i, k*m)
		if !overRows {
			results[i] = l.MatMul(a, b, n, k, m, transA, transB)
			continue
		}
		if !transA {
			a = l.Transpose(a, n, k)
		}
		if transB {
			b = l.Transpose(b, m, k)
		}
		results[i] = l.ChainOuter(l.part(a, 0, n), l.part(b, 0, m))
		for j := 1; j < k; j++ {
			results[i] = l.Add(results[i], l.ChainOuter(l.part(a, j, n), l.part(b, j, m)))
		}
	}
	if len(results) == 1 {
		return aligned(o, results[0], args)
	}
	return aligned(o, l.Concat(results...), args)
}

// part returns the stretch number i of v, cut into stretches of the given size.
func (l *lowering) part(v ir.Value, i, size int) ir.Value {
	if l.Size(v) == size {
		return v
	}
	return l.Slice(v, i*size, (i+1)*size)
}

// tensordot sums the products of a and b over pairs of axes.
func tensordot(a, b *G.Node, axesA, axesB []int) *G.Node {
	flat := func(x *G.Node, axes []int) *G.Node {
		var order []int
		free := 1
		for d, size := range Shape(x) {
			if !slices.Contains(axes, d) {
				order, free = append(order, d), free*size
			}
		}
		return Reshape(transpose(x, append(order, axes...)), free, total(Shape(x))/free)
	}
	return MatMul(flat(a, axesA), flat(b, axesB), false, true)
}
