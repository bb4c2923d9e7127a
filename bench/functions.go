package main

import (
	G "gorgonia.org/gorgonia"

	"github.com/expit-go/expit/graph"
)

// functions are custom f as a user would write them. The peers have twins under the same
// names, which take the parameters in the order in which they are declared here.
var functions = map[string]graph.Func{
	// sin(xA + a)·u + exp(−(xB + b)²)·v + c
	"waves": func(s *graph.Scope, x *G.Node) (*G.Node, error) {
		waves := affine(s, "u", graph.Sin(affine(s, "A", x, 16)), 1)
		bumps := graph.Exp(graph.Neg(graph.Square(affine(s, "B", x, 16))))
		return graph.Add(waves, linear(s, "v", bumps, 1)), nil
	},
	// A mixture of experts: Σₖ softmax(xA + a)ₖ·(xB + b)ₖ
	"experts": func(s *graph.Scope, x *G.Node) (*G.Node, error) {
		gate := graph.Softmax(affine(s, "A", x, 6))
		return graph.SumColumns(graph.Mul(gate, affine(s, "B", x, 6))), nil
	},
	// A factorisation machine: xw + b + ½ Σₖ ((xV)ₖ² − (x²V²)ₖ)
	"factors": func(s *graph.Scope, x *G.Node) (*G.Node, error) {
		v := s.Weight("V", graph.Normal(0.3), x.Shape()[1], 10)
		pairs := graph.Sub(graph.Square(graph.MatMul(x, v)), graph.MatMul(graph.Square(x), graph.Square(v)))
		return graph.Add(affine(s, "w", x, 1), graph.Mul(0.5, graph.SumColumns(pairs))), nil
	},
	// A saturating response to each column: (log(1 + softplus(x∘k)) / √(1 + x²))·w + b
	"saturation": func(s *graph.Scope, x *G.Node) (*G.Node, error) {
		k := s.Weight("k", graph.Normal(0.3), 1, x.Shape()[1])
		response := graph.Log(graph.Add(1, graph.Softplus(graph.Mul(x, k))))
		return affine(s, "w", graph.Div(response, graph.Sqrt(graph.Add(1, graph.Square(x)))), 1), nil
	},
	// A gated layer: ((xA + a)∘σ(xB + b))·u + c
	"gated": func(s *graph.Scope, x *G.Node) (*G.Node, error) {
		values := affine(s, "A", x, 23)
		return affine(s, "u", graph.Mul(values, graph.Sigmoid(affine(s, "B", x, 23))), 1), nil
	},
	// A power law in each column, with a ceiling: (p / (1 + p))·w + b for p = (1 + x²)ʰ
	"powers": func(s *graph.Scope, x *G.Node) (*G.Node, error) {
		p := graph.Pow(graph.Add(1, graph.Square(x)), s.Weight("h", graph.Normal(0.3), 1, x.Shape()[1]))
		return affine(s, "w", graph.Div(p, graph.Add(1, p)), 1), nil
	},
	// A layer scaled to unit length: tanh(z / √(1 + Σ z²))·u + c for z = xA + a
	"normed": func(s *graph.Scope, x *G.Node) (*G.Node, error) {
		z := affine(s, "A", x, 37)
		length := graph.Sqrt(graph.Add(1, graph.SumColumns(graph.Square(z))))
		return affine(s, "u", graph.Tanh(graph.Div(z, length)), 1), nil
	},
}

func linear(s *graph.Scope, name string, x *G.Node, units int) *G.Node {
	return graph.MatMul(x, s.Weight(name, graph.Normal(0.3), x.Shape()[1], units))
}

func affine(s *graph.Scope, name string, x *G.Node, units int) *G.Node {
	product := linear(s, name, x, units)
	return graph.Add(product, s.Free(name+"0", graph.Normal(0.3), 1, units))
}
