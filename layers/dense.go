package layers

import (
	"fmt"

	G "gorgonia.org/gorgonia"

	"github.com/expit-go/expit/graph"
	"github.com/expit-go/expit/internal/compiler/trace"
)

// Dense is x·w + b with the given number of columns. Its weights start as
// [graph.Glorot] draws them, and its parameters are "dense1/w", "dense1/b" and so on.
func Dense(units int) graph.Func {
	return func(s *graph.Scope, x *G.Node) (*G.Node, error) {
		if units < 1 {
			return nil, fmt.Errorf("layers.Dense needs at least 1 unit, not %d", units)
		}
		x = flatten(x)
		_, cols := trace.Matrix("layers.Dense", x)
		s = s.Nested("dense")
		return graph.Add(graph.MatMul(x, s.Weight("w", graph.Glorot(), cols, units)), s.Bias("b", 1, units)), nil
	}
}

// Output is x·w + b with one column for each score. Alone, it is the linear
// model. The weights start at zero unless x depends on other parameters, which
// would then get no gradient.
func Output() graph.Func {
	return func(s *graph.Scope, x *G.Node) (*G.Node, error) {
		if hasNoTerms(x) {
			return graph.Add(x, s.Bias("b", 1, s.Outputs())), nil
		}
		return graph.Add(weigh(s, x), s.Bias("b", 1, s.Outputs())), nil
	}
}

// OutputNoIntercept is [Output] without b.
func OutputNoIntercept() graph.Func {
	return func(s *graph.Scope, x *G.Node) (*G.Node, error) { return weigh(s, x), nil }
}

// weigh is x·w, with a column for each score.
func weigh(s *graph.Scope, x *G.Node) *G.Node {
	x = flatten(x)
	_, cols := trace.Matrix("layers.Output", x)
	var init graph.Init
	if !(*trace.Scope)(s).Fixed(x) {
		init = graph.Glorot()
	}
	return graph.MatMul(x, s.Weight("w", init, cols, s.Outputs()))
}
