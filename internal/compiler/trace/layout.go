package trace

import (
	"slices"

	G "gorgonia.org/gorgonia"

	"github.com/expit-go/expit/internal/compiler/ir"
)

// Reshape returns the elements of x, in their order, under another shape.
func Reshape(x *G.Node, shape ...int) *G.Node {
	from := Shape(x)
	if slices.Equal(from, shape) {
		return x
	}
	if total(from) != total(shape) {
		Failf("shape %v cannot become %v", from, shape)
	}
	return op{name: "reshape", shape: shape, lower: lowerReshape, diff: func(o *op, _ int, _, grad *G.Node) *G.Node {
		return Reshape(grad, Shape(o.args[0])...)
	}}.on(x)
}

// AsMatrix takes a vector as a column.
func AsMatrix(n *G.Node) *G.Node {
	if shape := Shape(n); len(shape) == 1 {
		return Reshape(n, shape[0], 1)
	}
	return n
}

// lowerReshape moves nothing. The elements stay before × rows × after, and the new row axis must span the rows.
func lowerReshape(l *lowering, o *op, a []value) value {
	from, fromAxis := l.arg(o, 0)
	to, axis := l.split(o.name, o.shape)
	if axis < 0 || fromAxis < 0 {
		return a[0]
	}
	before, lead := total(from[:fromAxis])*max(1, a[0].outer), total(to[:axis])
	if before%lead != 0 || to[axis]%(before/lead) != 0 {
		failRows(o.name, "mixes rows: it cuts across them")
	}
	return value{a[0].v, before / lead}
}

// transpose puts axis order[i] of x at position i.
func transpose(x *G.Node, order []int) *G.Node {
	if slices.IsSorted(order) {
		return x
	}
	shape, back := make([]int, len(order)), make([]int, len(order))
	for i, d := range order {
		shape[i], back[d] = Shape(x)[d], i
	}
	return op{
		name: "transpose", shape: shape,
		lower: func(l *lowering, o *op, a []value) value {
			from, _ := l.arg(o, 0)
			to, strides := make([]int, len(order)), make([]int, len(order))
			for i, d := range order {
				to[i], strides[i] = from[d], total(from[d+1:])
			}
			return value{l.Gather(a[0].v, strided(to, strides)), a[0].outer}
		},
		diff: func(_ *op, _ int, _, grad *G.Node) *G.Node { return transpose(grad, back) },
	}.on(x)
}

// Take picks the given positions along an axis.
func Take(x *G.Node, axis int, index []int32) *G.Node {
	from := Shape(x)
	if len(index) == from[axis] && index[0] == 0 && ir.Contiguous(index) {
		return x
	}
	shape := slices.Clone(from)
	shape[axis] = len(index)
	table := func(l *lowering, name string) (picks []int32, size int) {
		local, rowAxis := l.split(name, from)
		if rowAxis == axis {
			failRows(name, "mixes rows: it picks among them")
		}
		outer, k, inner := total(local[:axis]), len(index), total(local[axis+1:])
		checkSize([]int{outer, k, inner})
		return ir.Table(outer*k*inner, func(i int) int {
			return (i/(k*inner)*local[axis]+int(index[i/inner%k]))*inner + i%inner
		}), total(local)
	}
	return op{
		name: "take", shape: shape,
		lower: func(l *lowering, o *op, a []value) value {
			picks, _ := table(l, o.name)
			return value{l.Gather(a[0].v, picks), a[0].outer}
		},
		diff: func(o *op, _ int, _, grad *G.Node) *G.Node {
			return op{name: o.name, shape: from, lower: func(l *lowering, o *op, a []value) value {
				picks, size := table(l, o.name)
				return value{l.Scatter(a[0].v, picks, size), a[0].outer}
			}}.on(grad)
		},
	}.on(x)
}

// Slice returns positions lo up to hi along an axis.
func Slice(x *G.Node, axis, lo, hi int) *G.Node {
	if shape := Shape(x); axis < 0 || axis >= len(shape) || lo < 0 || hi <= lo || hi > shape[axis] {
		Failf("shape %v has no positions %d up to %d along axis %d", shape, lo, hi, axis)
	}
	return Take(x, axis, ir.Table(hi-lo, func(i int) int { return lo + i }))
}

// Concat joins nodes along an axis.
func Concat(axis int, parts ...*G.Node) *G.Node {
	shape, starts := slices.Clone(Shape(parts[0])), []int{0}
	for i, part := range parts {
		starts = append(starts, starts[i]+Shape(part)[axis])
	}
	shape[axis] = starts[len(parts)]
	return op{
		name: "concat", shape: shape,
		lower: func(l *lowering, o *op, a []value) value {
			local, rowAxis := l.split(o.name, shape)
			if rowAxis == axis {
				failRows(o.name, "mixes rows: it joins along them")
			}
			joined, outer := l.Concat(plain(a)...), total(local[:axis])
			index := make([]int32, 0, l.Size(joined))
			for line := range outer {
				at := 0
				for _, part := range a {
					run := l.Size(part.v) / outer
					for j := range run {
						index = append(index, int32(at+line*run+j))
					}
					at += run * outer
				}
			}
			return aligned(o, l.Gather(joined, index), a)
		},
		diff: func(_ *op, i int, _, grad *G.Node) *G.Node { return Slice(grad, axis, starts[i], starts[i+1]) },
	}.on(parts...)
}
