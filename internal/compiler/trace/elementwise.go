package trace

import (
	"slices"

	G "gorgonia.org/gorgonia"

	"github.com/expit-go/expit/internal/compiler/ir"
)

// Const returns fixed numbers of the given shape, which it borrows.
func Const(g *G.ExprGraph, data []float64, shape ...int) *G.Node {
	if checkSize(shape); total(shape) != len(data) {
		Failf("a constant of shape %v needs %d numbers, not %d", shape, total(shape), len(data))
	}
	return op{name: "constant", shape: shape, data: data, lower: lowerConst}.in(g)
}

// lowerConst accepts a row axis along which nothing changes, as in a column of ones.
func lowerConst(l *lowering, o *op, _ []value) value {
	_, axis := l.split(o.name, o.shape)
	if axis < 0 {
		return value{v: l.Const(o.data...)}
	}
	var share []float64
	inner := total(o.shape[axis+1:])
	for run := range slices.Chunk(o.data, o.shape[axis]*inner) {
		if !slices.Equal(run[inner:], run[:len(run)-inner]) {
			failRows(o.name, "has a number of its own for each row")
		}
		share = append(share, run[:len(run)/l.rows]...)
	}
	return value{v: l.Const(share...)}
}

// Number returns the scalar c in the graph of like.
func Number(like *G.Node, c float64) *G.Node { return Const(graphOf("a number", like), []float64{c}) }

// Map applies a unary op to each element.
func Map(kind ir.Op, x *G.Node) *G.Node {
	if y := stableLog(kind, x); y != nil {
		return y
	}
	o := op{name: kind.String(), kind: kind, shape: Shape(x), lower: func(l *lowering, _ *op, a []value) value {
		return value{l.Map(kind, a[0].v), a[0].outer}
	}}
	if kind != ir.Sign && kind != ir.Ceil && kind != ir.Floor {
		o.diff = func(o *op, _ int, out, grad *G.Node) *G.Node {
			return op{name: o.name, shape: o.shape, lower: func(l *lowering, o *op, a []value) value {
				return aligned(o, l.Chain(ir.Mul, l.Slope(kind, a[0].v, a[1].v), a[2].v), a)
			}}.on(o.args[0], out, grad)
		}
	}
	return o.on(x)
}

// stableLog returns a form of a logarithm of x that neither overflows nor cancels, or nil if there is none.
func stableLog(kind ir.Op, x *G.Node) *G.Node {
	logSigmoid := func(z *G.Node) *G.Node { return Map(ir.Neg, Map(ir.Softplus, Map(ir.Neg, z))) }
	switch {
	case kind == ir.Log && own(x).log != nil:
		return own(x).log(own(x).args[0])
	case kind == ir.Log && argOf(ir.Sigmoid, x) != nil:
		return logSigmoid(argOf(ir.Sigmoid, x))
	case kind == ir.Log1p && argOf(ir.Exp, x) != nil:
		return Map(ir.Softplus, argOf(ir.Exp, x))
	case kind == ir.Log1p && argOf(ir.Sigmoid, argOf(ir.Neg, x)) != nil:
		return logSigmoid(Map(ir.Neg, argOf(ir.Sigmoid, argOf(ir.Neg, x))))
	}
	return nil
}

// argOf returns z if n is the unary op of z, be that ours or Gorgonia's.
func argOf(kind ir.Op, n *G.Node) *G.Node {
	if n != nil && (own(n).kind == kind || unaries[inspect(n).symbol()] == kind) {
		return children(n)[0]
	}
	return nil
}

// Zip applies a binary op, broadcasting as NumPy does.
func Zip(kind ir.Op, a, b *G.Node) *G.Node {
	o := op{name: kind.String(), kind: kind, shape: joint(kind.String(), Shape(a), Shape(b)), lower: lowerZip}
	if one := own(a); kind == ir.Sub && len(one.shape) == 0 && slices.Equal(one.data, []float64{1}) && argOf(ir.Sigmoid, b) != nil {
		return Map(ir.Sigmoid, Map(ir.Neg, argOf(ir.Sigmoid, b)))
	}
	switch kind {
	case ir.Less, ir.LessEq, ir.Equal, ir.NotEqual:
	default:
		o.diff = func(o *op, i int, out, grad *G.Node) *G.Node {
			return sumTo(zipGrad(kind, i == 0, o.args[0], o.args[1], out, grad), Shape(o.args[i]))
		}
	}
	return o.on(a, b)
}

func zipGrad(kind ir.Op, first bool, a, b, out, grad *G.Node) *G.Node {
	switch {
	case kind == ir.Add, kind == ir.Sub && first:
		return grad
	case kind == ir.Sub:
		return Map(ir.Neg, grad)
	case kind == ir.Mul && first:
		return Zip(ir.Mul, grad, b)
	case kind == ir.Mul:
		return Zip(ir.Mul, grad, a)
	case kind == ir.Div && first:
		return Zip(ir.Div, grad, b)
	case kind == ir.Div:
		return Map(ir.Neg, Zip(ir.Mul, Zip(ir.Div, grad, b), out))
	case kind == ir.Pow && first:
		return Zip(ir.Mul, grad, Zip(ir.Mask, Zip(ir.Mul, b, Zip(ir.Pow, a, Zip(ir.Sub, b, Number(grad, 1)))), b))
	case kind == ir.Pow:
		return Zip(ir.Mul, grad, Zip(ir.Mask, Zip(ir.Mul, out, Map(ir.Log, a)), a))
	case first: // Max and Min give a tie to the first argument.
		return Zip(ir.Mask, grad, Zip(ir.Equal, a, out))
	}
	return Zip(ir.Mask, grad, Zip(ir.NotEqual, a, out))
}

func lowerZip(l *lowering, o *op, a []value) value {
	operand := func(i int) ir.Value {
		if l.Size(a[i].v) == 1 {
			return a[i].v
		}
		return l.expand(o, i, a[i].v)
	}
	local, _ := l.split(o.name, o.shape)
	zip := l.Zip
	if l.backward {
		zip = l.Chain
	}
	return aligned(o, l.Spread(zip(o.kind, operand(0), operand(1)), total(local)), a)
}

// joint returns the shape that a and b broadcast to.
func joint(name string, a, b []int) []int {
	shape := slices.Clone(a)
	other := b
	if len(b) > len(a) {
		shape, other = slices.Clone(b), a
	}
	for i, d := range other {
		at := &shape[i+len(shape)-len(other)]
		if d != *at && d != 1 && *at != 1 {
			Failf("%s: shapes %v and %v do not broadcast", name, a, b)
		}
		*at = max(*at, d)
	}
	return shape
}

// expand broadcasts v, the argument i of o, to o's shape.
func (l *lowering) expand(o *op, i int, v ir.Value) ir.Value {
	from, _ := l.arg(o, i)
	to, _ := l.split(o.name, o.shape)
	if l.Size(v) == 1 || l.Size(v) == total(to) {
		return l.Spread(v, total(to))
	}
	strides := make([]int, len(to))
	for d, size := range from {
		if size > 1 {
			strides[d+len(to)-len(from)] = total(from[d+1:])
		}
	}
	return l.Gather(v, strided(to, strides))
}

func broadcast(x *G.Node, shape []int) *G.Node {
	return op{
		name: "broadcast", shape: shape,
		lower: func(l *lowering, o *op, a []value) value { return value{l.expand(o, 0, a[0].v), a[0].outer} },
		diff:  func(o *op, _ int, _, grad *G.Node) *G.Node { return sumTo(grad, Shape(o.args[0])) },
	}.on(x)
}
