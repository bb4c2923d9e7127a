package layers_test

import (
	"math"
	"testing"

	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/expit-go/expit/graph"
	"github.com/expit-go/expit/internal/compiler/trace/tracetest"
	"github.com/expit-go/expit/layers"
)

func number(c float64) *G.Node { return G.NewConstant(c) }
func add(a, b *G.Node) *G.Node { return G.Must(G.Add(a, b)) }
func sub(a, b *G.Node) *G.Node { return G.Must(G.Sub(a, b)) }
func mul(a, b *G.Node) *G.Node { return G.Must(G.HadamardProd(a, b)) }
func relu(a *G.Node) *G.Node   { return G.Must(G.Rectify(a)) }

func affine(x, w, b *G.Node) *G.Node {
	return G.Must(G.BroadcastAdd(G.Must(G.Mul(x, w)), x.Graph().AddNode(b), nil, []byte{0}))
}

func matrix(rows int, data ...float64) *G.Node {
	return G.NewConstant(tensor.New(tensor.WithShape(rows, len(data)/rows), tensor.WithBacking(data)))
}

// checkPlain puts a layer between Dense and Output, so that a gradient passes through it. The formula gets the layer's own parameters.
func checkPlain(t *testing.T, width int, layer graph.Func, formula func(h *G.Node, params G.Nodes) *G.Node) {
	b := tracetest.Rows(21, 3, 2)
	b.W = nil
	m := tracetest.Build(t, tracetest.Spec(layers.Chain(layers.Dense(width), layer, layers.Output()), 3, 2), b)
	m.CheckPlain(func(x, y *G.Node, p G.Nodes) *G.Node {
		z := affine(formula(affine(x, p[0], p[1]), p[2:]), p[len(p)-2], p[len(p)-1])
		return mul(number(0.5), G.Must(G.Square(sub(z, y))))
	})
}

func TestLayersAgreeWithGorgoniasPlainOps(t *testing.T) {
	below := func(h *G.Node) *G.Node { return sub(h, relu(h)) }
	times := func(h *G.Node, w ...float64) *G.Node { return G.Must(G.Mul(h, matrix(2, w...))) }
	for name, c := range map[string]struct {
		layer   graph.Func
		formula func(h *G.Node) *G.Node
	}{
		"Dense and Output": {layers.Chain(), func(h *G.Node) *G.Node { return h }},
		"ReLU":             {layers.ReLU, relu},
		"LeakyReLU":        {layers.LeakyReLU(0.1), func(h *G.Node) *G.Node { return add(relu(h), mul(number(0.1), below(h))) }},
		"ELU":              {layers.ELU, func(h *G.Node) *G.Node { return add(relu(h), G.Must(G.Expm1(below(h)))) }},
		"GELU": {layers.GELU, func(h *G.Node) *G.Node {
			u := mul(number(math.Sqrt(2/math.Pi)), add(h, mul(number(0.044715), G.Must(G.Cube(h)))))
			return mul(mul(number(0.5), h), add(number(1), G.Must(G.Tanh(u))))
		}},
		"SiLU":     {layers.SiLU, func(h *G.Node) *G.Node { return mul(h, G.Must(G.Sigmoid(h))) }},
		"Sigmoid":  {layers.Sigmoid, func(h *G.Node) *G.Node { return G.Must(G.Sigmoid(h)) }},
		"Softplus": {layers.Softplus, func(h *G.Node) *G.Node { return G.Must(G.Softplus(h)) }},
		"Tanh":     {layers.Tanh, func(h *G.Node) *G.Node { return G.Must(G.Tanh(h)) }},
		"Sum":      {layers.Sum(layers.Tanh, layers.ReLU), func(h *G.Node) *G.Node { return add(G.Must(G.Tanh(h)), relu(h)) }},
		"Polynomial": {layers.Polynomial(3), func(h *G.Node) *G.Node {
			squares := mul(times(h, 1, 1, 0, 0, 0, 1), times(h, 1, 0, 0, 0, 1, 1))
			cubes := mul(mul(times(h, 1, 1, 1, 0, 0, 0, 0, 1), times(h, 1, 1, 0, 0, 0, 0, 1, 1)), times(h, 1, 0, 0, 0, 0, 1, 1, 1))
			return G.Must(G.Concat(1, h, squares, cubes))
		}},
	} {
		t.Run(name, func(t *testing.T) {
			checkPlain(t, 2, c.layer, func(h *G.Node, _ G.Nodes) *G.Node { return c.formula(h) })
		})
	}
}

// These measure their input at the start, where it is x.
func TestLayersThatLearnAgreeWithGorgoniasPlainOps(t *testing.T) {
	twoPoints := []float64{1, 0, 5, 3, 5, 3, 1, 0}
	var outlying []float64 // each column has its median at 50, and its middle from 5 to 95
	for i := range 100 {
		outlying = append(outlying, float64(i), float64(i))
	}
	outlying = append(outlying, 1e4, 1e4)
	past := func(h *G.Node, limit float64) *G.Node { return relu(sub(h, number(limit))) }
	clamp := func(h *G.Node, limit float64) *G.Node {
		return sub(sub(past(h, -limit), past(h, limit)), number(limit))
	}
	for name, c := range map[string]struct {
		x       []float64
		layer   graph.Func
		formula func(h *G.Node) *G.Node
	}{
		"Standardize": {twoPoints, layers.Standardize(), func(h *G.Node) *G.Node {
			return affine(h, matrix(2, 1/2.0, 0, 0, 1/1.5), matrix(1, -3/2.0, -1))
		}},
		"Ramps": {twoPoints, layers.Ramps(4, 0), func(h *G.Node) *G.Node {
			return mul(number(0.7), clamp(affine(h, matrix(2, 1/4.0, 0, 0, 1/3.0), matrix(1, -3/4.0, -1/2.0)), 0.5))
		}},
		"Tame": {outlying, layers.Tame(), func(h *G.Node) *G.Node {
			z := mul(number(1/22.5), sub(h, number(50)))
			tail := func(z *G.Node) *G.Node { return G.Must(G.Log1p(past(z, 2))) }
			return add(clamp(z, 2), sub(tail(z), tail(mul(number(-1), z))))
		}},
		// The two bumps are added up, since the centres come in any order.
		"RadialBasis": {twoPoints, layers.Chain(layers.RadialBasis(2, 0), func(_ *graph.Scope, h *G.Node) (*G.Node, error) {
			return graph.Mul(h, graph.Div(graph.SumColumns(h), h)), nil
		}), func(h *G.Node) *G.Node {
			bump := func(x, y float64) *G.Node {
				squares := G.Must(G.Square(affine(h, matrix(2, 1, 0, 0, 1), matrix(1, -x, -y))))
				return G.Must(G.Exp(G.Must(G.Mul(squares, matrix(2, -0.02, -0.02, -0.02, -0.02)))))
			}
			return add(bump(1, 0), bump(5, 3))
		}},
	} {
		t.Run(name, func(t *testing.T) {
			start := func(s *graph.Scope, x *G.Node) (*G.Node, error) {
				return graph.MatMul(x, s.Weight("w", graph.Values(1, 0, 0, 1), 2, 2)), nil
			}
			b := tracetest.Dense(2, c.x...)
			m := tracetest.Build(t, tracetest.Spec(layers.Chain(start, c.layer), 2, 2), b)
			m.CheckPlain(func(x, y *G.Node, p G.Nodes) *G.Node {
				return mul(number(0.5), G.Must(G.Square(sub(c.formula(G.Must(G.Mul(x, p[0]))), y))))
			})
		})
	}
}

func TestImageLayersAgreeWithGorgoniasPlainOps(t *testing.T) {
	for _, height := range []int{1, 5} {
		const channels, width, filters = 2, 7, 3
		taps, pool := min(height, 3), min(height, 2)
		layer := layers.Chain(layers.Image(channels, height, width), layers.Conv(filters, 3), layers.ReLU, layers.MaxPool(2))
		checkPlain(t, channels*height*width, layer, func(h *G.Node, p G.Nodes) *G.Node {
			rows := h.Shape()[0]
			h = G.Must(G.Reshape(h, []int{rows, channels, height, width}))
			h = G.Must(G.Conv2d(h, p[0], []int{taps, 3}, []int{taps / 2, 1}, []int{1, 1}, nil))
			h = relu(G.Must(G.BroadcastAdd(h, G.Must(G.Reshape(p[1], []int{1, filters, 1, 1})), nil, []byte{0, 2, 3})))
			h = G.Must(G.MaxPool2D(h, []int{pool, 2}, []int{0, 0}, []int{pool, 2}))
			return G.Must(G.Reshape(h, []int{rows, h.DataSize() / rows}))
		})
	}
}
