package layers

import (
	"errors"
	"fmt"
	"slices"

	G "gorgonia.org/gorgonia"

	"github.com/expit-go/expit/graph"
	"github.com/expit-go/expit/internal/compiler/trace"
)

// Chain feeds each layer's result to the next. The last layer's parameters keep
// their names; those of your own layers before it get a path such as "layer2/".
func Chain(layers ...graph.Func) graph.Func {
	layers = slices.Clone(layers)
	return func(s *graph.Scope, x *G.Node) (_ *G.Node, err error) {
		for i, layer := range layers {
			scope := s
			if i < len(layers)-1 {
				scope = (*graph.Scope)((*trace.Scope)(s).Step("layer"))
			}
			if x, err = call(layer, scope, x); err != nil {
				return nil, fmt.Errorf("layer %d: %w", i+1, err)
			}
		}
		return x, nil
	}
}

// Sum adds up what each term makes of the same input. Their parameters get the paths "term1/", "term2/" and so on.
func Sum(terms ...graph.Func) graph.Func {
	terms = slices.Clone(terms)
	return func(s *graph.Scope, x *G.Node) (sum *G.Node, _ error) {
		if len(terms) == 0 {
			return nil, errors.New("layers.Sum has no terms")
		}
		for i, term := range terms {
			y, err := call(term, s.Nested("term"), x)
			switch {
			case err != nil:
				return nil, fmt.Errorf("term %d: %w", i+1, err)
			case i > 0:
				y = graph.Add(sum, y)
			}
			sum = y
		}
		return sum, nil
	}
}

// call runs a layer, and takes a vector as one column.
func call(f graph.Func, s *graph.Scope, x *G.Node) (*G.Node, error) {
	if f == nil {
		return nil, errors.New("the function is nil")
	}
	y, err := f(s, x)
	switch {
	case err != nil:
		return nil, err
	case y == nil:
		return nil, errors.New("returned no node and no error")
	}
	return trace.AsMatrix(y), nil
}
