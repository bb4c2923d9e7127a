package trace_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/expit-go/expit/graph"
	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/compiler/trace/tracetest"
	"github.com/expit-go/expit/layers"
)

// checkDerivatives holds the Hessian to differences of the gradient, and the rows' Jacobians to the gradient.
func checkDerivatives(t *testing.T, m tracetest.Model) {
	t.Helper()
	theta, direction := tracetest.Random(len(m.Start), 5), tracetest.Random(len(m.Start), 7)
	grad := tracetest.Summer[float64](m, m.Grads...)
	want := differences(func(step []float64) []float64 {
		moved := slices.Clone(theta)
		floats.AddScaled(moved, step[0]/100, direction)
		return grad(moved)
	}, []float64{0})[0]
	floats.Scale(100, want)
	product := tracetest.Summer[float64](m, m.B.Tangent(m.B.AlongSlot(ir.Direction), m.Grads...)...)
	tracetest.Near(t, "Hessian times a vector", product(slices.Concat(theta, direction)), want, 1e-6)

	sum := make([]float64, len(theta))
	for row := range slices.Chunk(m.Map(m.B.Unsum(m.B.Concat(m.Grads...)), theta), len(theta)) {
		floats.Add(sum, row)
	}
	tracetest.Near(t, "the rows' gradients", sum, grad(theta), 1e-12)
}

// The values are held to Gorgonia's own Im2Col and product, and the gradients to finite differences.
func TestRandomWindows(t *testing.T) {
	for seed := range uint64(40) {
		rng := rand.New(rand.NewPCG(seed, 3))
		upTo := func(n int) int { return 1 + rng.IntN(n) }
		pair := func(n int) []int { return []int{upTo(n), upTo(n)} }
		channels, filters, kernel, stride, dilation, pad := upTo(3), 1+upTo(4), pair(3), pair(3), pair(2), []int{rng.IntN(4), rng.IntN(4)}
		height, across, images := 4+upTo(3), 4+upTo(4), upTo(2)
		pool := []int{1 + upTo(2), 1 + upTo(2)}
		image := func(x *G.Node, p params) *G.Node {
			spread := G.NewConstant(tensor.New(tensor.WithShape(width, images*channels*height*across), tensor.WithBacking(tracetest.Random(width*images*channels*height*across, seed))))
			return shaped(must(G.Tanh(must(G.Mul(must(G.Mul(x, p(width, 1+width/4))), must(G.Slice(x.Graph().AddNode(spread), G.S(0, 1+width/4))))))), rowsOf(x)*images, channels, height, across)
		}
		for name, e := range map[string]expr{
			"Conv2d": func(x *G.Node, p params) *G.Node {
				return must(G.Conv2d(image(x, p), p(filters, channels, kernel[0], kernel[1]), kernel, pad, stride, dilation))
			},
			"MaxPool2D": func(x *G.Node, p params) *G.Node {
				return must(G.MaxPool2D(image(x, p), pool, []int{pad[0] % 2, pad[1] % 2}, stride))
			},
		} {
			t.Run(fmt.Sprint(name, seed), func(t *testing.T) {
				e.check(t)
				checkDerivatives(t, e.model(t, 5))
			})
		}
	}
}

func TestConvolutionOfParameters(t *testing.T) {
	e := expr(func(x *G.Node, p params) *G.Node {
		w := must(G.Conv2d(p(2, 2, 4, 5), p(3, 2, 2, 2), []int{2, 2}, nil, []int{1, 1}, nil))
		w = must(G.MaxPool2D(w, []int{2, 2}, []int{0, 0}, []int{1, 2}))
		return must(G.Tanh(must(G.Mul(x, shaped(w, width, 2)))))
	})
	e.check(t)
	checkDerivatives(t, e.model(t, 5))
}

func TestIm2ColAlone(t *testing.T) {
	expr(func(x *G.Node, p params) *G.Node {
		return must(G.Im2Col(image(x, p), []int{2, 3}, []int{1, 1}, []int{2, 1}, []int{1, 2}))
	}).check(t)
}

func TestConvolutionIsNotUnrolled(t *testing.T) {
	const side, filters = 20, 8
	m := tracetest.Build(t, tracetest.Spec(func(s *graph.Scope, x *G.Node) (*G.Node, error) {
		h := shaped(x, rowsOf(x), filters, side, side)
		for i := range 2 {
			h = must(G.Conv2d(h, s.Weight(fmt.Sprint(i), graph.Normal(1), filters, filters, 3, 3), []int{3, 3}, []int{1, 1}, []int{1, 1}, nil))
		}
		h = must(G.MaxPool2D(h, []int{3, 3}, []int{1, 1}, []int{2, 2}))
		return graph.SumColumns(shaped(h, rowsOf(x), filters*side*side/4)), nil
	}, filters*side*side, 1), nil)
	for _, n := range m.Program(m.Grads...).Nodes {
		if n.Class == ir.Row && (n.Size > filters*side*side || n.Op == ir.Gather || n.Op == ir.Scatter) {
			t.Errorf("the gradient has a step %v of %d numbers", n.Op, n.Size)
		}
	}
}

func TestTiesShareAPoolsGradient(t *testing.T) {
	m := tracetest.Build(t, tracetest.Spec(func(s *graph.Scope, x *G.Node) (*G.Node, error) {
		h := shaped(graph.Add(x, s.Bias("b", 4)), rowsOf(x), 1, 2, 2)
		return shaped(must(G.MaxPool2D(h, []int{2, 2}, []int{0, 0}, []int{2, 2})), rowsOf(x), 1), nil
	}, 4, 1), tracetest.Dense(4, 6, 1, 6, 6))
	share := 2 * tracetest.Scales[0]
	tracetest.Near(t, "gradient", tracetest.Summer[float64](m, m.Grads...)(m.Start), []float64{share, 0, share, share}, 1e-15)
}

// A bias for each channel may wait until after the pooling, and one for each pixel may not.
func TestBiasBeforeAPooling(t *testing.T) {
	for _, c := range []struct {
		shape []int
		bias  []float64
		want  []float64
	}{
		{nil, []float64{-3}, []float64{0, 2}},
		{[]int{2, 1, 1}, []float64{1, -9}, []float64{3, 0}},
		{[]int{2}, []float64{4, 0}, []float64{5, 9}},
		{[]int{1, 2, 1, 2}, []float64{0, 7, -4, 0}, []float64{9, 3}},
	} {
		biased := func(s *graph.Scope, x *G.Node) (*G.Node, error) {
			return graph.Add(x, s.Free("b", graph.Values(c.bias...), c.shape...)), nil
		}
		flat := func(_ *graph.Scope, x *G.Node) (*G.Node, error) { return G.Reshape(x, []int{rowsOf(x), 2}) }
		f := layers.Chain(layers.Image(2, 1, 2), biased, layers.ReLU, layers.MaxPool(2), flat)
		m := tracetest.Build(t, tracetest.Spec(f, 4, 2), tracetest.Dense(4, 1, 2, 5, 3))
		tracetest.Near(t, fmt.Sprint(c.shape), m.Map(m.Scores, m.Start), c.want, 0)
		m.CheckGradient()
	}
}

// So few rows are shared out unevenly, and not in whole vectors.
func TestGradientOfAFewLargeImages(t *testing.T) {
	f := layers.Chain(layers.Image(1, 40, 41), layers.Conv(3, 5), layers.Tanh, layers.MaxPool(20), layers.Output())
	for _, rows := range []int{2, 7} {
		tracetest.Build(t, tracetest.Spec(f, 40*41, 2), tracetest.Rows(rows, 40*41, 2)).CheckGradient()
	}
}
