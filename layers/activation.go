package layers

import (
	"fmt"
	"math"

	G "gorgonia.org/gorgonia"

	"github.com/expit-go/expit/graph"
	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/compiler/trace"
)

var rectifier = trace.Formula{
	Name:   "relu",
	Rising: true,
	Value:  func(b *ir.Builder, x []ir.Value) ir.Value { return b.Zip(ir.Max, x[0], b.Const(0)) },
	Grad: func(b *ir.Builder, _ int, _ []ir.Value, out, grad ir.Value) ir.Value {
		return b.Zip(ir.Mask, grad, out)
	},
}

func relu(x *G.Node) *G.Node { return rectifier.Apply(trace.Shape(x), x) }

// ReLU is max(x, 0). Its slope at 0 is 0.
func ReLU(_ *graph.Scope, x *G.Node) (*G.Node, error) { return relu(x), nil }

// LeakyReLU is x above zero, and slope·x below. The slope is between 0 and 1.
func LeakyReLU(slope float64) graph.Func {
	return func(_ *graph.Scope, x *G.Node) (*G.Node, error) {
		if !(slope >= 0 && slope <= 1) {
			return nil, fmt.Errorf("layers.LeakyReLU needs a slope between 0 and 1, not %v", slope)
		}
		return graph.Max(graph.Mul(x, slope), x), nil
	}
}

// ELU is x above zero, and eˣ − 1 below.
func ELU(_ *graph.Scope, x *G.Node) (*G.Node, error) {
	return graph.Add(relu(x), trace.Map(ir.Expm1, graph.Min(x, 0))), nil
}

// GELU is x·Φ(x) in the approximation ½x(1 + tanh(√(2/π)(x + 0.044715x³))) of Hendrycks and Gimpel, 2016.
func GELU(_ *graph.Scope, x *G.Node) (*G.Node, error) {
	scale := 2 * math.Sqrt(2/math.Pi) // ½(1 + tanh u) = sigmoid(2u)
	return graph.Mul(x, graph.Sigmoid(graph.Mul(x, graph.Add(scale, graph.Mul(0.044715*scale, graph.Square(x)))))), nil
}

// SiLU is x·sigmoid(x), also called swish.
func SiLU(_ *graph.Scope, x *G.Node) (*G.Node, error) { return graph.Mul(x, graph.Sigmoid(x)), nil }

// Sigmoid is 1/(1+e⁻ˣ).
func Sigmoid(_ *graph.Scope, x *G.Node) (*G.Node, error) { return graph.Sigmoid(x), nil }

// Softplus is log(1+eˣ).
func Softplus(_ *graph.Scope, x *G.Node) (*G.Node, error) { return graph.Softplus(x), nil }

// Tanh is the hyperbolic tangent.
func Tanh(_ *graph.Scope, x *G.Node) (*G.Node, error) { return graph.Tanh(x), nil }
