package graph

import (
	G "gorgonia.org/gorgonia"

	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/compiler/trace"
)

// GammaCDF returns P(X ≤ x) for a gamma variable of the given shape and scale 1: the regularised
// incomplete gamma function. It serves a likelihood's intervals, and has no gradient and no ONNX form.
func GammaCDF(x, shape *G.Node) *G.Node { return call(ir.GammaCDF, x, shape) }

// BetaCDF returns P(X ≤ x) for a beta variable: the regularised incomplete beta function. It is otherwise as [GammaCDF].
func BetaCDF(x, a, b *G.Node) *G.Node { return call(ir.BetaCDF, x, a, b) }

// call broadcasts the arguments to one shape, and applies f to each element.
func call(f *ir.Func, args ...*G.Node) *G.Node {
	zeros := Mul(0, args[0], args[1:]...)
	for i := range args {
		args[i] = Add(args[i], zeros)
	}
	return trace.Formula{
		Name: f.Name,
		Value: func(b *ir.Builder, a []ir.Value) ir.Value {
			for i := range a {
				a[i] = b.PerRow(a[i])
			}
			return b.Custom(f, b.Size(a[0]), a...)
		},
		Grad: func(*ir.Builder, int, []ir.Value, ir.Value, ir.Value) ir.Value {
			trace.Failf("%s has no gradient, so it cannot be part of f or of a loss", f.Name)
			return 0
		},
	}.Apply(trace.Shape(zeros), args...)
}
