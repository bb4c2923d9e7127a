package trace

import (
	"slices"

	G "gorgonia.org/gorgonia"

	"github.com/expit-go/expit/internal/compiler/ir"
)

// A Formula is one Gorgonia op whose value and gradient are stated in lowered
// steps. They see one row of an argument that has rows, and all of any other.
type Formula struct {
	Name string
	// Rising says that it applies one function, which never falls, to each element of its one argument.
	Rising bool
	Value  func(b *ir.Builder, args []ir.Value) ir.Value
	// Grad returns the gradient for argument i, given that of the result. If the
	// result has rows, so must every argument that a gradient flows to.
	Grad func(b *ir.Builder, i int, args []ir.Value, out, grad ir.Value) ir.Value
}

// Apply returns the formula's node, of the given shape.
func (f Formula) Apply(shape []int, args ...*G.Node) *G.Node {
	return op{
		name: f.Name, shape: shape, formula: true, rising: f.Rising,
		lower: func(l *lowering, o *op, a []value) value { return aligned(o, f.Value(l.Builder, plain(a)), a) },
		diff: func(o *op, i int, out, grad *G.Node) *G.Node {
			n := len(o.args)
			return op{name: f.Name, shape: Shape(o.args[i]), lower: func(l *lowering, o *op, a []value) value {
				return aligned(o, f.Grad(l.Builder, i, plain(a[:n]), a[n].v, a[n+1].v), a)
			}}.on(append(o.args[:n:n], out, grad)...)
		},
	}.on(args...)
}

// isFormula reports whether n is one Formula, directly on some of the given nodes.
func isFormula(n *G.Node, on ...*G.Node) bool {
	return own(n).formula && !slices.ContainsFunc(own(n).args, func(arg *G.Node) bool { return !slices.Contains(on, arg) })
}

// Made reports whether n is a result of Apply.
func (f Formula) Made(n *G.Node) bool { return own(n).name == f.Name }

func plain(args []value) []ir.Value {
	out := make([]ir.Value, len(args))
	for i, a := range args {
		out[i] = a.v
	}
	return out
}

// Matrix returns the shape of n, which the named step needs to have two axes.
func Matrix(name string, n *G.Node) (rows, cols int) {
	shape := Shape(n)
	if len(shape) != 2 {
		Failf("%s needs a matrix, not shape %v", name, shape)
	}
	return shape[0], shape[1]
}
