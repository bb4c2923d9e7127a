package layers_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	G "gorgonia.org/gorgonia"

	"github.com/expit-go/expit/graph"
	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/compiler/trace/tracetest"
	"github.com/expit-go/expit/internal/data/rows"
	"github.com/expit-go/expit/layers"
)

// result returns what a layer with the given number of columns makes of the rows.
func result(t *testing.T, layer graph.Func, cols int, b *rows.Block) []float64 {
	t.Helper()
	plusZero := func(s *graph.Scope, x *G.Node) (*G.Node, error) { return graph.Add(x, s.Bias("zero")), nil }
	m := tracetest.Build(t, tracetest.Spec(layers.Chain(layer, plusZero), b.Cols, cols), b)
	return m.Map(m.Scores, m.Start)
}

func TestActivations(t *testing.T) {
	for name, c := range map[string]struct {
		layer graph.Func
		want  func(x float64) float64
	}{
		"ReLU":      {layers.ReLU, func(x float64) float64 { return max(x, 0) }},
		"LeakyReLU": {layers.LeakyReLU(0.1), func(x float64) float64 { return max(x, 0) + 0.1*min(x, 0) }},
		"ELU":       {layers.ELU, func(x float64) float64 { return max(x, 0) + math.Exp(min(x, 0)) - 1 }},
		"GELU":      {layers.GELU, func(x float64) float64 { return x / 2 * (1 + math.Tanh(math.Sqrt(2/math.Pi)*(x+0.044715*x*x*x))) }},
		"SiLU":      {layers.SiLU, func(x float64) float64 { return x / (1 + math.Exp(-x)) }},
		"Sigmoid":   {layers.Sigmoid, func(x float64) float64 { return 1 / (1 + math.Exp(-x)) }},
		"Softplus":  {layers.Softplus, func(x float64) float64 { return math.Log(1 + math.Exp(x)) }},
		"Tanh":      {layers.Tanh, math.Tanh},
	} {
		t.Run(name, func(t *testing.T) {
			got := result(t, c.layer, 3, tracetest.Dense(3, -2, 0, 1.5))
			tracetest.Near(t, "value", got, []float64{c.want(-2), c.want(0), c.want(1.5)}, 1e-15)
		})
	}
}

func TestGradientThroughEachLayer(t *testing.T) {
	for i, layer := range []graph.Func{
		layers.ReLU, layers.LeakyReLU(0.1), layers.ELU, layers.GELU, layers.SiLU, layers.Sigmoid, layers.Softplus, layers.Tanh,
		layers.Polynomial(1), layers.Sum(layers.Polynomial(0), layers.Tanh), layers.Polynomial(2), layers.Polynomial(4), layers.Standardize(), layers.RadialBasis(4, 0), layers.Dense(1),
		layers.Sum(layers.Tanh, layers.Dense(1), layers.Chain()),
	} {
		for _, units := range []int{1, 3} {
			t.Run(fmt.Sprint(i, units), func(t *testing.T) {
				f := layers.Chain(layers.Dense(units), layer, layers.OutputNoIntercept())
				tracetest.Build(t, tracetest.Spec(f, 2, 3), tracetest.Rows(35, 2, 3)).CheckGradient()
			})
		}
	}
}

func TestNamesAndStarts(t *testing.T) {
	own := func(s *graph.Scope, x *G.Node) (*G.Node, error) {
		return graph.Mul(x, s.Weight("w", graph.Values(1))), nil
	}
	for want, f := range map[string]graph.Func{
		"w=0 b=0 ":                       layers.Chain(layers.Standardize(), layers.Polynomial(2), layers.RadialBasis(3, 1), layers.Output()),
		"b=0 ":                           layers.Chain(layers.Polynomial(0), layers.Standardize(), layers.Output()),
		"w=0 ":                           layers.OutputNoIntercept(),
		"layer1/w layer2/w w b=0 ":       layers.Chain(own, layers.Chain(own, layers.Output())),
		"term1/w=0 term1/b=0 term2/w=0 ": layers.Sum(layers.Output(), layers.Chain(layers.Tanh, layers.OutputNoIntercept())),
		"dense1/w dense1/b=0 dense2/w dense2/b=0 w b=0 ": layers.Chain(layers.Dense(3), layers.ReLU, layers.Dense(3), layers.Output()),
	} {
		m, got := tracetest.Build(t, tracetest.Spec(f, 2, 1), tracetest.Rows(9, 2, 0)), ""
		for _, p := range m.Params {
			if got += p.Name; floats.Norm(m.Start[p.At:][:p.Size], 1) == 0 {
				got += "=0"
			}
			got += " "
		}
		if got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestNetworkHasNoSpareStep(t *testing.T) {
	m := tracetest.Build(t, tracetest.Spec(layers.Chain(layers.Dense(7), layers.ReLU, layers.Output()), 4, 3), nil)
	var steps []string
	for _, n := range m.Program(m.Grads...).Nodes {
		if n.Class == ir.Row && n.Size == 7 {
			steps = append(steps, n.Op.String())
		}
	}
	if want := []string{"matmul", "add", "max", "matmul", "mask"}; !slices.Equal(steps, want) {
		t.Errorf("the hidden layer takes %v, want %v", steps, want)
	}
}

func TestPolynomialTerms(t *testing.T) {
	want := []float64{2, 3, 5, 4, 6, 10, 9, 15, 25, 8, 12, 20, 18, 30, 50, 27, 45, 75, 125}
	tracetest.Near(t, "three columns", result(t, layers.Polynomial(3), 19, tracetest.Dense(3, 2, 3, 5)), want, 0)
	tracetest.Near(t, "one column", result(t, layers.Polynomial(4), 4, tracetest.Dense(1, -2)), []float64{-2, 4, -8, 16}, 0)
}

func TestStandardize(t *testing.T) {
	// The columns are plain, an indicator, constant, and far from zero. The last row has no weight.
	b := tracetest.Dense(4, 0, 1, 0.1, 1.7e9, 8, 0, 0.1, 1.7e9+8, 14, 1, 0.1, 1.7e9+2)
	b.W = []float64{3, 1, 0}
	s := math.Sqrt(12)
	tracetest.Near(t, "dense", result(t, layers.Standardize(), 4, b), []float64{-2 / s, 1, 0, -2 / s, 6 / s, 0, 0, 6 / s, 12 / s, 1, 0, 0}, 1e-15)

	b = tracetest.Dense(4, 0, 1, 0, 5, 8, 0, 0, 5)
	b.W = []float64{3, 1}
	tracetest.Near(t, "sparse", result(t, layers.Standardize(), 4, tracetest.Sparse(b)), []float64{0, 1, 0, 1, 8 / s, 0, 0, 1}, 1e-15)

	spec := tracetest.Spec(layers.Chain(layers.Standardize(), layers.Output()), 1, 1)
	spec.Name = func(int) string { return "mass" }
	tracetest.Refused(t, spec, tracetest.Dense(1, 1e200, -1e200), `"mass"`, "no finite variance")
}

// The engine refuses to make so many columns dense.
func TestWideInputStaysSparse(t *testing.T) {
	b := &rows.Block{N: 2, Cols: 100_000, Starts: []int{0, 2, 3}, Index: []int32{5, 99_999, 5}, Values: []float64{1, 4, 5}, Y: []float64{1, 2}}
	spec := tracetest.Spec(layers.Chain(layers.Standardize(), layers.Output()), b.Cols, 1)
	spec.Check = true
	m := tracetest.Build(t, spec, b)
	grad := tracetest.Summer[float64](m, m.Grads[0])(m.Start)
	tracetest.Near(t, "gradient", []float64{grad[5], grad[99_999], floats.Norm(grad, 1)}, []float64{-0.7 * 5.5, -0.7 * 2, 0.7 * 7.5}, 1e-15)
}

func TestRadialBasis(t *testing.T) {
	// Two different rows have weight, 5 apart, so they are the centres.
	for _, far := range []float64{0, 1e9} {
		b := tracetest.Dense(2, far, 0, far+3, 4, far, 0, far, 4)
		b.W = []float64{1, 1, 1, 0}
		blocks := []*rows.Block{b}
		if far == 0 {
			blocks = append(blocks, tracetest.Sparse(b))
		}
		for _, b := range blocks {
			for given, width := range map[float64]float64{0: 5, 2: 2} {
				got := result(t, layers.RadialBasis(2, given), 2, b)
				for row := range slices.Chunk(got, 2) {
					slices.Sort(row)
				}
				at := func(d float64) float64 { return math.Exp(-d * d / (2 * width * width)) }
				tracetest.Near(t, "value", got, []float64{at(5), 1, at(5), 1, at(5), 1, at(4), at(3)}, 1e-14)
			}
		}
	}
}

func TestBadLayers(t *testing.T) {
	for words, layer := range map[string]graph.Func{
		"limit of 1000000":         layers.Polynomial(50),
		"limit of 1000, not -1":    layers.Polynomial(-1),
		"limit of 1000, not 999":   layers.Polynomial(999_999_999),
		"at least 1 unit":          layers.Dense(0),
		"at most 268435456":        layers.Dense(1 << 30),
		"3 different rows":         layers.RadialBasis(4, 0),
		"not 2 and -1":             layers.RadialBasis(2, -1),
		"between 0 and 1":          layers.LeakyReLU(math.NaN()),
		"30 columns as 2 × 4 × 4":  layers.Image(2, 4, 4),
		"put layers.Image before":  layers.Conv(4, 3),
		"an odd size, not 4 and 2": layers.Chain(layers.Image(1, 5, 6), layers.Conv(4, 2)),
		"fit into images of 5 × 6": layers.Chain(layers.Image(1, 5, 6), layers.MaxPool(6)),
		"no terms":                 layers.Sum(),
		"do not broadcast":         layers.Sum(layers.Dense(2), layers.Dense(3)),
		"layer 1: the function":    nil,
	} {
		tracetest.Refused(t, tracetest.Spec(layers.Chain(layer, layers.Output()), 30, 1), tracetest.Rows(3, 30, 0), words)
	}
}
