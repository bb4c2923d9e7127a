package layers

import (
	G "gorgonia.org/gorgonia"

	"github.com/expit-go/expit/graph"
	"github.com/expit-go/expit/internal/compiler/trace"
)

// Dropout zeroes a share of its input at random in each update, and divides the rest by 1 − share (Srivastava et al.,
// 2014). The draws depend on the fit's seed alone. It is off in predictions, in the held-out loss and in the report's figures.
func Dropout(share float64) graph.Func {
	return func(_ *graph.Scope, x *G.Node) (*G.Node, error) { return trace.Dropout(x, share), nil }
}
