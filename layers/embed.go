package layers

import (
	"errors"
	"fmt"
	"slices"

	G "gorgonia.org/gorgonia"

	"github.com/expit-go/expit/graph"
	"github.com/expit-go/expit/internal/compiler/trace"
)

// Embed replaces each category, and each text, by width numbers that are learned for each of its levels or words, as
// [graph.Scope.Lookup] does. The other columns follow, after they have gone through any layers that are given, such as
// [Ramps]. It comes first in a chain, and the table of column "city" is "embed1/city".
func Embed(width int, numbers ...graph.Func) graph.Func {
	coded := Chain(numbers...)
	const startDeviation = 0.05
	return func(s *graph.Scope, x *G.Node) (*G.Node, error) {
		if width < 1 {
			return nil, fmt.Errorf("layers.Embed needs a width of at least 1, not %d", width)
		}
		s = s.Nested("embed")
		scope := (*trace.Scope)(s)
		if !scope.IsInput(x) {
			return nil, errors.New("layers.Embed needs the model's own input; put it first in the chain")
		}
		e := scope.Encoding()
		var parts G.Nodes
		var others []int32
		for k, in := range e.Inputs {
			if slices.Contains(e.Claimed, in.Name) {
				continue
			}
			if in.Levels != nil {
				parts = append(parts, s.Lookup(in.Name, in.Name, graph.Normal(startDeviation), width))
			} else if in.Width() > 0 {
				others = append(others, int32(e.Start(k)))
			}
		}
		if parts == nil {
			return coded(s, x)
		}
		for j := e.Start(e.NumInputs()); j < e.BasisStart(0); j++ {
			others = append(others, int32(j))
		}
		if others != nil {
			rest, err := coded(s, scope.Take(others))
			if err != nil {
				return nil, err
			}
			parts = append(parts, rest)
		}
		return trace.Concat(1, parts...), nil
	}
}
