package trace

import (
	"slices"

	G "gorgonia.org/gorgonia"

	"github.com/expit-go/expit/internal/compiler/ir"
)

// Reduce applies SumAxis or MaxAxis along the axes, which keep a length of 1.
func Reduce(kind ir.Op, x *G.Node, axes ...int) *G.Node {
	return op{name: kind.String(), kind: kind, shape: reduced(kind.String(), x, axes...), lower: lowerReduce, diff: reduceGrad}.on(x)
}

// reduced returns the shape of x with a length of 1 along the axes.
func reduced(name string, x *G.Node, axes ...int) []int {
	shape := slices.Clone(Shape(x))
	for _, axis := range axes {
		if axis < 0 || axis >= len(shape) {
			Failf("%s: shape %v has no axis %d", name, Shape(x), axis)
		}
		shape[axis] = 1
	}
	return shape
}

func lowerReduce(l *lowering, o *op, a []value) value {
	from, rowAxis := l.arg(o, 0)
	full, v, inner := Shape(o.args[0]), a[0].v, 1
	for d := len(from) - 1; d >= 0; d-- {
		k := 1
		for ; d >= 0 && o.shape[d] == 1; d-- {
			k *= from[d]
		}
		v = l.Reduce(o.kind, v, l.Size(v)/(k*inner), k, inner)
		if d >= 0 {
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

// The results of Normalize: exp(x) / Σ exp(x), its logarithm, and log Σ exp(x), which keeps a length of 1.
const (
	Softmax = iota
	LogSoftmax
	LogSumExp
)

// Normalize returns one of those along an axis.
func Normalize(result int, x *G.Node, axis int) *G.Node {
	shape := reduced("softmax", x, axis)
	if result != LogSumExp {
		shape = Shape(x)
	}
	var log func(*G.Node) *G.Node
	if result == Softmax {
		log = func(x *G.Node) *G.Node { return Normalize(LogSoftmax, x, axis) }
	}
	return op{
		name: "softmax", shape: shape, log: log,
		lower: func(l *lowering, o *op, a []value) value {
			local, rowAxis := l.arg(o, 0)
			if axis == rowAxis {
				failRows(o.name, "mixes rows: it reduces along them")
			}
			p, logP, logSum := l.SoftmaxAlong(a[0].v, local[axis], total(local[axis+1:]))
			return value{[...]ir.Value{p, logP, logSum}[result], a[0].outer}
		},
		diff: func(o *op, _ int, out, grad *G.Node) *G.Node {
			switch result {
			case Softmax:
				return Zip(ir.Mul, out, Zip(ir.Sub, grad, Reduce(ir.SumAxis, Zip(ir.Mul, grad, out), axis)))
			case LogSoftmax:
				return Zip(ir.Sub, grad, Zip(ir.Mul, Normalize(Softmax, o.args[0], axis), Reduce(ir.SumAxis, grad, axis)))
			}
			return Zip(ir.Mul, grad, Normalize(Softmax, o.args[0], axis))
		},
	}.on(x)
}
