package trace_test

import (
	"errors"
	"math"
	"math/rand/v2"
	"os/exec"
	"slices"
	"strings"
	"testing"

	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/expit-go/expit/graph"
	"github.com/expit-go/expit/internal/compiler/trace"
	"github.com/expit-go/expit/internal/compiler/trace/tracetest"
	"github.com/expit-go/expit/layers"
)

// between returns a regression with f between two layers of parameters.
func between(cols int, f func(s *graph.Scope, h *G.Node) *G.Node) trace.Spec {
	middle := func(s *graph.Scope, h *G.Node) (*G.Node, error) { return f(s, h), nil }
	spec := tracetest.Spec(layers.Chain(layers.Dense(cols), middle, layers.Output()), 2, 1)
	spec.Check = true
	return spec
}

func long(middle float64) *G.Node {
	data := make([]float64, 40*40)
	data[820] = middle
	return G.NewConstant(tensor.New(tensor.WithShape(40, 40), tensor.WithBacking(data)))
}

func TestRefusals(t *testing.T) {
	type S = *graph.Scope
	for _, c := range []struct {
		cols  int
		f     func(s S, h *G.Node) *G.Node
		words []string
	}{
		{3, func(_ S, h *G.Node) *G.Node { return graph.Sub(h, must(G.Sum(h, 0))) }, []string{"Sum", "mixes rows"}},
		{3, func(_ S, h *G.Node) *G.Node { return graph.Sub(h, must(G.Mean(h))) }, []string{"Mean", "mixes rows"}},
		{3, func(_ S, h *G.Node) *G.Node { return graph.Sub(h, must(G.Max(h, 0))) }, []string{"Max", "mixes rows"}},
		{3, func(_ S, h *G.Node) *G.Node { return must(G.SoftMax(h, 0)) }, []string{"SoftMax", "mixes rows"}},
		{3, func(_ S, h *G.Node) *G.Node { return must(G.Mul(h, must(G.Mul(must(G.Transpose(h)), h)))) }, []string{"Mul", "mixes rows"}},
		{3, func(_ S, h *G.Node) *G.Node { return must(G.Mul(must(G.Mul(h, must(G.Transpose(h)))), h)) }, []string{"Mul", "mixes rows"}},
		{3, func(_ S, h *G.Node) *G.Node { return must(G.Transpose(shaped(h, 3, rowsOf(h)))) }, []string{"Reshape(3, rows)", "mixes rows"}},
		{3, func(_ S, h *G.Node) *G.Node { return graph.Sub(h, must(G.Slice(h, G.S(0)))) }, []string{"Slice", "mixes rows"}},
		{3, func(_ S, h *G.Node) *G.Node { return shaped(must(G.Concat(0, h, h)), rowsOf(h), 6) }, []string{"Concat", "mixes rows"}},
		{3, func(_ S, h *G.Node) *G.Node {
			return shaped(must(G.Add(must(G.Ravel(h)), must(G.Ravel(must(G.Transpose(h)))))), rowsOf(h), 3)
		}, []string{"+", "mixes rows"}},
		{3, func(_ S, h *G.Node) *G.Node { return must(G.Div(h, must(G.SizeOf(0, h)))) }, []string{"SizeOf", "uses the row count"}},
		{3, func(_ S, h *G.Node) *G.Node { return graph.Div(h, rowsOf(h)) }, []string{"div", "uses the row count"}},
		{3, func(s S, h *G.Node) *G.Node { return graph.Add(h, s.Bias("each", rowsOf(h), 1)) }, []string{"each", "uses the row count"}},
		{3, func(s S, h *G.Node) *G.Node {
			return graph.Add(h, s.Const(tracetest.Random(rowsOf(h), 1), rowsOf(h), 1))
		}, []string{"constant", "for each row"}},
		{3, func(_ S, h *G.Node) *G.Node {
			y, _, _, _, err := G.BatchNorm(h, nil, nil, 0.9, 1e-5)
			return must(y, err)
		}, []string{"BatchNorm"}},

		{3, func(s S, h *G.Node) *G.Node { return graph.Add(h, must(G.LogSumExp(must(G.Exp(s.Bias("v", 3))), 0))) }, []string{"graph.LogSumExp"}},
		{3, func(_ S, h *G.Node) *G.Node { return graph.Mul(must(G.SoftMax(h)), must(G.LogSoftMax(h))) }, []string{"SoftMax", "graph.Softmax"}},
		{3, func(_ S, h *G.Node) *G.Node { return must(G.Dropout(h, 1)) }, []string{"dropout", "below 1"}},
		{3, func(_ S, h *G.Node) *G.Node { return must(G.Sparsemax(h)) }, []string{"Sparsemax"}},
		{3, func(_ S, h *G.Node) *G.Node {
			return graph.Add(h, G.GaussianRandomNode(h.Graph(), G.Float64, 0, 1, 1, 3))
		}, []string{"RandomNode"}},
		{4, func(_ S, h *G.Node) *G.Node {
			return shaped(must(G.AveragePool2D(shaped(h, rowsOf(h), 1, 2, 2), []int{2, 2}, []int{0, 0}, []int{1, 1})), rowsOf(h), 1)
		}, []string{"AveragePool"}},
		{25, func(_ S, h *G.Node) *G.Node {
			image := shaped(h, rowsOf(h), 1, 5, 5)
			patches := func(dilation int) *G.Node {
				return must(G.Im2Col(image, []int{2, 2}, []int{0, 0}, []int{5, 5}, []int{dilation, dilation}))
			}
			return shaped(must(G.Sub(patches(1), patches(2))), rowsOf(h), 4)
		}, []string{"im2col", "dilations"}},
		{5, func(_ S, h *G.Node) *G.Node { return must(G.Slice(h, nil, G.S(0, 5, 2))) }, []string{"Slice", "3 elements"}},
		{300, func(_ S, h *G.Node) *G.Node {
			return must(G.Sub(must(G.Slice(h, nil, G.S(1))), must(G.Slice(h, nil, G.S(257)))))
		}, []string{"Slice", "graph.Columns"}},
		{40, func(_ S, h *G.Node) *G.Node { return must(G.Sub(must(G.Mul(h, long(1))), must(G.Mul(h, long(2))))) }, []string{"NewConstant", "Scope.Const"}},
		{3, func(_ S, h *G.Node) *G.Node {
			return must(G.Add(must(G.Mul(h, G.NewConstant(2.0, G.WithName("c")))), G.NewConstant(3.0, G.WithName("c"))))
		}, []string{"named", "Scope.Const"}},
		{3, func(_ S, h *G.Node) *G.Node {
			return must(G.Mul(h, G.NewMatrix(h.Graph(), G.Float64, G.WithShape(3, 3), G.WithName("mine"))))
		}, []string{"mine", "Scope.Weight"}},
		{3, func(s S, h *G.Node) *G.Node {
			v := s.Bias("v", 3)
			grads, _ := G.Grad(must(G.Sum(must(G.Square(v)))), v)
			return graph.Mul(h, grads[0])
		}, []string{"Grad"}},

		{3, func(S, *G.Node) *G.Node { panic("boom") }, []string{"f: panic: boom"}},
		{3, func(S, *G.Node) *G.Node { return nil }, []string{"layer 2", "no node"}},
		{3, func(s S, h *G.Node) *G.Node { return graph.Add(h, s.Bias("v"), s.Bias("v")) }, []string{`two parameters are named "layer2/v"`}},
		{3, func(s S, h *G.Node) *G.Node { return graph.Add(h, s.Bias("v", 1, 2)) }, []string{"[rows 3] and [1 2]"}},
		{3, func(s S, h *G.Node) *G.Node { return s.Bias("v", 1<<20, 1<<20) }, []string{"at most"}},
		{3, func(s S, h *G.Node) *G.Node { return s.Bias("v", 0) }, []string{"positive"}},
		{3, func(_ S, h *G.Node) *G.Node { return graph.Add(h, G.NewScalar(G.NewGraph(), G.Float64)) }, []string{"another graph"}},
	} {
		t.Run(c.words[0], func(t *testing.T) { tracetest.Refused(t, between(c.cols, c.f), tracetest.Rows(4, 2, 0), c.words...) })
	}
}

func TestBadResults(t *testing.T) {
	b := tracetest.Rows(4, 2, 0)
	tracetest.Refused(t, tracetest.Spec(layers.Dense(3), 2, 1), b, "f: returned shape [rows 3], not [rows 1]")
	tracetest.Refused(t, tracetest.Spec(layers.Tanh, 2, 2), b, "none reaches a parameter")

	spec, mine := tracetest.Spec(layers.Output(), 2, 1), errors.New("mine")
	spec.Loss = func(z, _ *G.Node) (*G.Node, error) { return G.Mean(z) }
	tracetest.Refused(t, spec, b, "loss: ", "Mean", "mixes rows")
	spec.Loss = func(_, _ *G.Node) (*G.Node, error) { return nil, mine }
	if _, err := trace.Build(t.Context(), spec, b); !errors.Is(err, mine) {
		t.Errorf("got %v, want the loss's own error", err)
	}
	spec = tracetest.Spec(layers.Output(), 2, 1)
	spec.Prior = func(w []trace.Weight) (*G.Node, error) { return G.Square(w[0].Node) }
	tracetest.Refused(t, spec, b, "prior: returned shape [2 1], not one number")
}

// TestMendedOps takes f of one row plus a bias of zero, and the gradient of ½Σf² by that bias.
func TestMendedOps(t *testing.T) {
	e := math.Exp(-1)
	cubed := (1 + e) * (1 + e) * (1 + e)
	for name, c := range map[string]struct {
		f              func(h *G.Node) *G.Node
		x, value, grad []float64
	}{
		"Log2":         {func(h *G.Node) *G.Node { return must(G.Log2(h)) }, []float64{8}, []float64{3}, []float64{3 / (8 * math.Ln2)}},
		"InverseSqrt":  {func(h *G.Node) *G.Node { return must(G.InverseSqrt(h)) }, []float64{4}, []float64{0.5}, []float64{-0.5 / 16}},
		"Max at a tie": {func(h *G.Node) *G.Node { return must(G.Max(h, 1)) }, []float64{2, 1, 2}, []float64{2}, []float64{1, 0, 1}},
		"Softplus":     {func(h *G.Node) *G.Node { return must(G.Sub(must(G.Softplus(h)), number(16))) }, []float64{17}, []float64{1 + math.Log1p(math.Exp(-17))}, []float64{1}},
		"Log(1−Sigmoid)": {func(h *G.Node) *G.Node {
			return must(G.Log(must(G.Sub(number(1), must(G.Sigmoid(h))))))
		}, []float64{800}, []float64{-800}, []float64{800}},
		"BinaryXent": {func(h *G.Node) *G.Node {
			return must(G.BinaryXent(must(G.Sigmoid(h)), must(G.Floor(must(G.Sub(h, h))))))
		}, []float64{50}, []float64{50}, []float64{50}},
		"SoftMax far from zero": {func(h *G.Node) *G.Node {
			return must(G.Slice(must(G.SoftMax(h)), nil, G.S(1)))
		}, []float64{800, 801}, []float64{1 / (1 + e)}, []float64{-e / cubed, e / cubed}},
		"SoftMax whose Log is thrown away": {func(h *G.Node) *G.Node {
			p := must(G.SoftMax(h))
			must(G.Log(p))
			return must(G.Slice(p, nil, G.S(1)))
		}, []float64{0, 1}, []float64{1 / (1 + e)}, []float64{-e / cubed, e / cubed}},
		"SoftMax in a product whose Log is thrown away": {func(h *G.Node) *G.Node {
			p := must(G.SoftMax(h))
			must(G.Log(must(G.HadamardProd(p, h))))
			return must(G.Slice(p, nil, G.S(1)))
		}, []float64{0, 1}, []float64{1 / (1 + e)}, []float64{-e / cubed, e / cubed}},
		"SoftMax beside its Log": {func(h *G.Node) *G.Node {
			p := must(G.SoftMax(h))
			return must(G.Slice(must(G.Add(p, must(G.Log(p)))), nil, G.S(0)))
		}, []float64{0, 800}, []float64{-800}, []float64{-800, 800}},
		"Log1p(Exp) beside a LogSoftMax": {func(h *G.Node) *G.Node {
			return must(G.Add(must(G.Log1p(must(G.Exp(h)))), must(G.LogSoftMax(h))))
		}, []float64{800}, []float64{800}, []float64{800}},
		"Log1p(−Sigmoid) beside a LogSoftMax": {func(h *G.Node) *G.Node {
			return must(G.Add(must(G.Log1p(must(G.Neg(must(G.Sigmoid(h)))))), must(G.LogSoftMax(h))))
		}, []float64{800}, []float64{-800}, []float64{800}},
		"a vector plus a column": {func(h *G.Node) *G.Node {
			return must(G.Add(must(G.Sum(h, 1)), must(G.Square(h))))
		}, []float64{3}, []float64{12}, []float64{12 * 7}},
		"two slices that cannot merge": {func(h *G.Node) *G.Node {
			return must(G.Add(must(G.Slice(h, nil, G.S(1))), must(G.Slice(h, nil, G.S(1)))))
		}, []float64{1, 2}, []float64{4}, []float64{0, 8}},
		"constants that are close, or used twice": {func(h *G.Node) *G.Node {
			zero := h.Graph().AddNode(number(0))
			row := func(c float64) *G.Node { return G.NewConstant(tensor.New(tensor.WithBacking([]float64{c, 0}))) }
			d := must(G.Mul(h, must(G.Sub(must(G.Add(row(1+0x1p-40), zero)), row(1)))))
			tiny := number(1e-21)
			return must(G.Div(must(G.Mul(must(G.Mul(d, tiny)), number(0x1p40))), tiny))
		}, []float64{1, 1}, []float64{1}, []float64{1, 0}},
		"one long constant": {func(h *G.Node) *G.Node {
			return must(G.Sum(must(G.Mul(h, long(2))), 1))
		}, slices.Repeat([]float64{1}, 40), []float64{2}, slices.Insert(make([]float64, 39), 20, 4)},
	} {
		t.Run(name, func(t *testing.T) {
			spec := tracetest.Spec(func(s *graph.Scope, x *G.Node) (*G.Node, error) {
				s.Bias("unused")
				return c.f(graph.Add(x, s.Bias("b", len(c.x)))), nil
			}, len(c.x), 1)
			m := tracetest.Build(t, spec, tracetest.Dense(len(c.x), c.x...))
			tracetest.Near(t, "value", m.Map(m.Scores, m.Start), c.value, 1e-14)
			got := tracetest.Summer[float64](m, m.Grads...)(m.Start)
			for i := range got {
				got[i] /= tracetest.Scales[0]
			}
			tracetest.Near(t, "gradient", got, append([]float64{0}, c.grad...), 1e-14)
		})
	}
}

func TestRandomConstantsAreNotTakenForTheRowCount(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	spec := between(3, func(_ *graph.Scope, h *G.Node) *G.Node { return graph.Mul(h, rng.Float64()) })
	tracetest.Build(t, spec, tracetest.Rows(4, 2, 0)).CheckGradient()
}

// A collision of hashes spoils one trace, as this f does.
func TestOneOddTraceIsOutvoted(t *testing.T) {
	for odd := 1; odd <= 2; odd++ {
		calls := 0
		spec := tracetest.Spec(func(s *graph.Scope, x *G.Node) (*G.Node, error) {
			if calls++; calls == odd {
				x = graph.Neg(x)
			}
			return graph.Add(x, s.Bias("b")), nil
		}, 1, 1)
		spec.Check = true
		m := tracetest.Build(t, spec, tracetest.Dense(1, 5))
		tracetest.Near(t, "score", m.Map(m.Scores, m.Start), []float64{5}, 0)
	}
}

func TestOwnLossAndPrior(t *testing.T) {
	spec := tracetest.Spec(wave, 2, 3)
	spec.Check = true
	spec.Loss = func(z, y *G.Node) (*G.Node, error) {
		return G.Neg(must(G.Sum(must(G.HadamardProd(y, must(G.Log(must(G.SoftMax(z)))))), 1)))
	}
	spec.Prior = func(weights []trace.Weight) (*G.Node, error) {
		var terms G.Nodes
		for _, w := range weights {
			terms = append(terms, must(G.Sum(must(G.Square(w.Node)))))
		}
		return G.Mul(number(0.25), must(G.ReduceAdd(terms)))
	}
	b := tracetest.Rows(23, 2, 3)
	own, ours := tracetest.Build(t, spec, b), tracetest.Build(t, logistic(wave, 2, 3, 3), b)
	run := func(m tracetest.Model) []float64 {
		return tracetest.Summer[float64](m, append(m.Grads, m.Cost)...)(m.Start)
	}
	tracetest.Near(t, "gradient and cost", run(own), run(ours), 1e-14)
}

func TestGorgoniaRewritesAgainAfterATrace(t *testing.T) {
	spec := between(3, func(_ *graph.Scope, h *G.Node) *G.Node { return must(G.Log(must(G.SoftMax(h)))) })
	tracetest.Build(t, spec, tracetest.Rows(4, 2, 0))
	if x := G.NewScalar(G.NewGraph(), G.Float64); must(G.Neg(must(G.Neg(x)))) != x {
		t.Error("the trace left Gorgonia's rewriting off")
	}
}

func TestGorgoniaIsTheVersionThatWeRead(t *testing.T) {
	const known = "v0.9.18"
	out, err := exec.Command("go", "list", "-m", "-f", "{{.Version}}{{.Replace}}", "gorgonia.org/gorgonia").Output()
	if version := strings.TrimSuffix(string(out), "<nil>\n"); err != nil || version != known {
		t.Fatalf("Gorgonia is at %q (%v), not %s. Check the private fields, the names and the faults that native.go, window.go and audit.go rely on.", version, err, known)
	}
}
