package trace

import (
	"slices"

	G "gorgonia.org/gorgonia"

	"github.com/expit-go/expit/internal/compiler/ir"
)

// Reduce applies SumAxis or MaxAxis along the axes, which keep a length of 1.
func Reduce(kind ir.Op, x *G.Node, axes ...int) *G.Node {
	shape := slices.Clone(Shape(x))
	for _, axis := range axes {
		if axis < 0 || axis >= len(shape) {
			Failf("%v: shape %v has no axis %d", kind, Shape(x), axis)
		}
		shape[axis] = 1
	}
	return op{name: kind.String(), kind: kind, shape: shape, lower: lowerReduce, diff: reduceGrad}.on(x)
}

func lowerReduce(l *lowering, o *op, a []value) value {
	from, rowAxis := l.arg(o, 0)
	full, v, inner := Shape(o.args[0]), a[0].v, 1
	for d := len(from) - 1; d >= 0; d-- {
		k := 1
		for ; d >= 0 && o.shape[d] == 1; d-- {
			k *= from[d]
		}
		if v = l.Reduce(o.kind, v, l.Size(v)/(k*inner), k, inner); d >= 0 {
			inner *= from[d]
		}
	}
	if rowAxis >= 0 && o.shape[rowAxis] != full[rowAxis] {
		if !l.backward || o.kind != ir.SumAxis {
			failRows(o.name, "mixes rows: it reduces along them")
		}
		v = l.SumRows(v)
	}
	return value{v, a[0].outer}
}

// reduceGrad splits a maximum's gradient evenly among ties.
func reduceGrad(o *op, _ int, out, grad *G.Node) *G.Node {
	if o.kind == ir.SumAxis {
		return broadcast(grad, Shape(o.args[0]))
	}
	top := Zip(ir.Equal, o.args[0], out)
	return Zip(ir.Mul, top, Zip(ir.Div, grad, sumTo(top, o.shape)))
}

// sumTo undoes a broadcast from shape.
func sumTo(x *G.Node, shape []int) *G.Node {
	var axes []int
	from := Shape(x)
	for d, size := range from {
		if at := d + len(shape) - len(from); size > 1 && (at < 0 || shape[at] == 1) {
			axes = append(axes, d)
		}
	}
	if axes != nil {
		x = Reduce(ir.SumAxis, x, axes...)
	}
	return Reshape(x, shape...)
}

// shifted returns x less its maximum along an axis, and that maximum. Softmax
// does not depend on the shift, so no gradient is sent through it.
func shifted(x *G.Node, axis int) (rest, top *G.Node) {
	top = Reduce(ir.MaxAxis, x, axis)
	top = op{name: "softmax", shape: Shape(top), lower: func(_ *lowering, _ *op, a []value) value { return a[0] }}.on(top)
	return Zip(ir.Sub, x, top), top
}

func logSum(x *G.Node, axis int) *G.Node {
	return Map(ir.Log, Reduce(ir.SumAxis, Map(ir.Exp, x), axis))
}

// Softmax is exp(x) / Σ exp(x) along an axis.
func Softmax(x *G.Node, axis int) *G.Node {
	rest, _ := shifted(x, axis)
	e := Map(ir.Exp, rest)
	return Zip(ir.Div, e, Reduce(ir.SumAxis, e, axis))
}

// LogSoftmax is the logarithm of Softmax.
func LogSoftmax(x *G.Node, axis int) *G.Node {
	rest, _ := shifted(x, axis)
	return Zip(ir.Sub, rest, logSum(rest, axis))
}

// LogSumExp is log Σ exp(x) along an axis, which keeps a length of 1.
func LogSumExp(x *G.Node, axis int) *G.Node {
	rest, top := shifted(x, axis)
	return Zip(ir.Add, logSum(rest, axis), top)
}
