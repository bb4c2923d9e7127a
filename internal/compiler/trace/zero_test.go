package trace_test

import (
	"fmt"
	"slices"
	"testing"

	G "gorgonia.org/gorgonia"

	"github.com/expit-go/expit/graph"
	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/compiler/trace/tracetest"
)

func logistic4(u *G.Node) *G.Node { return graph.Div(1, graph.Add(1, u)) }

// Each of these is constant in k and h where x is 0, though a step of it is infinitely steep there.
var doseResponses = map[string]func(x, k, h *G.Node) *G.Node{
	"power":    func(x, k, h *G.Node) *G.Node { return graph.Pow(graph.Div(x, k), h) },
	"falling":  func(x, k, h *G.Node) *G.Node { return logistic4(graph.Pow(graph.Div(x, k), h)) },
	"rising":   func(x, k, h *G.Node) *G.Node { return logistic4(graph.Pow(graph.Div(k, x), h)) },
	"negative": func(x, k, h *G.Node) *G.Node { return logistic4(graph.Pow(graph.Div(x, k), graph.Neg(h))) },
	"two powers": func(x, k, h *G.Node) *G.Node {
		return graph.Div(graph.Pow(x, h), graph.Add(graph.Pow(k, h), graph.Pow(x, h)))
	},
	"log-logistic": func(x, k, h *G.Node) *G.Node {
		return logistic4(graph.Exp(graph.Mul(h, graph.Sub(graph.Log(x), graph.Log(k)))))
	},
	"sigmoid": func(x, k, h *G.Node) *G.Node { return graph.Sigmoid(graph.Mul(h, graph.Log(graph.Div(x, k)))) },
	"Weibull": func(x, k, h *G.Node) *G.Node { return graph.Exp(graph.Neg(graph.Pow(graph.Mul(x, graph.Exp(k)), h))) },
	"root":    func(x, k, h *G.Node) *G.Node { return graph.Tanh(graph.Mul(h, graph.Sqrt(graph.Mul(x, k)))) },
	"product": func(x, k, h *G.Node) *G.Node { return graph.Pow(graph.MatMul(x, shaped(k, 1, 1)), h) },
	"Gorgonia's Pow": func(x, k, h *G.Node) *G.Node {
		u := must(G.Pow(must(G.Div(x, k)), h))
		return must(G.HadamardDiv(u, must(G.Add(u, number(1)))))
	},
	"Gorgonia's Inverse": func(x, k, h *G.Node) *G.Node {
		return must(G.Inverse(must(G.Add(must(G.Pow(must(G.Div(k, x)), h)), number(1)))))
	},
	"Gorgonia's Log": func(x, k, h *G.Node) *G.Node {
		return must(G.Exp(must(G.Mul(h, must(G.Log(must(G.Div(x, k))))))))
	},
	"Gorgonia's Sqrt": func(x, k, h *G.Node) *G.Node { return must(G.Mul(h, must(G.Sqrt(must(G.Div(x, k)))))) },
}

func TestDerivativesAtADoseOfZero(t *testing.T) {
	for name, curve := range doseResponses {
		spec := tracetest.Spec(func(s *graph.Scope, x *G.Node) (*G.Node, error) {
			top, k, h := s.Free("top", graph.Values(1)), s.Free("k", graph.Values(1)), s.Free("h", graph.Values(1))
			return graph.Mul(top, curve(x, k, h)), nil
		}, 1, 1)
		spec.Check = true
		b := tracetest.Dense(1, 0, 0.5, 3)
		b.Y = []float64{0.4, 0.1, 0.9}
		// With a top of 0 the gradient passes an exact zero whose own derivative is not zero.
		for _, theta := range [][]float64{{2, 1.5, 0.5}, {2, 1.5, 1}, {2, 1.5, 1.5}, {2, 1.5, 2}, {2, 0.7, 3}, {0, 1.5, 0.5}} {
			t.Run(fmt.Sprint(name, theta), func(t *testing.T) {
				m := tracetest.Build(t, spec, b)
				cost, grad := tracetest.Summer[float64](m, m.Cost), tracetest.Summer[float64](m, m.Grads...)
				tracetest.Near(t, "gradient", grad(theta), slices.Concat(differences(cost, theta)...), 1e-7)
				tracetest.Near(t, "float32", tracetest.Summer[float32](m, m.Grads...)(theta), grad(theta), 1e-5)
				tracetest.Near(t, "Hessian", hessian(m, theta), slices.Concat(differences(grad, theta)...), 1e-7)
			})
		}
	}
}

// differences returns the central difference of f by each parameter.
func differences(f func([]float64) []float64, theta []float64) (slopes [][]float64) {
	const step = 1e-5
	for i := range theta {
		up, down := slices.Clone(theta), slices.Clone(theta)
		up[i], down[i] = theta[i]+step, theta[i]-step
		slope := f(up)
		for j, below := range f(down) {
			slope[j] = (slope[j] - below) / (2 * step)
		}
		slopes = append(slopes, slope)
	}
	return slopes
}

// hessian differentiates the gradient by forward mode, along each parameter in turn.
func hessian(m tracetest.Model, theta []float64) (rows []float64) {
	product := tracetest.Summer[float64](m, m.B.Tangent(m.B.AlongSlot(ir.Direction), m.Grads...)...)
	for i := range theta {
		unit := make([]float64, len(theta))
		unit[i] = 1
		rows = append(rows, product(slices.Concat(theta, unit))...)
	}
	return rows
}
