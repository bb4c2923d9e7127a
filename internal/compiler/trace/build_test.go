package trace_test

import (
	"fmt"
	"slices"
	"sync"
	"testing"

	G "gorgonia.org/gorgonia"

	"github.com/expit-go/expit/graph"
	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/compiler/trace"
	"github.com/expit-go/expit/internal/compiler/trace/tracetest"
	"github.com/expit-go/expit/layers"
	"github.com/expit-go/expit/losses"
)

func logistic(f graph.Func, cols, outputs, classes int) trace.Spec {
	spec := tracetest.Spec(f, cols, outputs)
	spec.Classes, spec.Loss, spec.Link, spec.Prior = classes, losses.CrossEntropy{}.Rows, losses.CrossEntropy{}.Probabilities, tracetest.Prior(losses.L2(0.5))
	return spec
}

// wave is written in plain Gorgonia ops.
func wave(s *graph.Scope, x *G.Node) (*G.Node, error) {
	freq := s.Weight("freq", graph.Normal(1), x.Shape()[1], 8)
	amp := s.Weight("amp", graph.Normal(0.1), 8, s.Outputs())
	b := s.Bias("b", 1, s.Outputs())
	h := G.Must(G.Sin(G.Must(G.Mul(x, freq))))
	return G.BroadcastAdd(G.Must(G.Mul(h, amp)), b, nil, []byte{0})
}

var network = layers.Chain(layers.Dense(5), layers.ReLU, layers.Output())

func TestWholeModels(t *testing.T) {
	for name, f := range map[string]graph.Func{
		"linear": layers.Output(), "wave": wave, "network": network,
		"cubic": layers.Chain(layers.Standardize(), layers.Polynomial(3), layers.Output()),
	} {
		for _, c := range [][4]int{{1, 1, 1, 2}, {37, 3, 1, 2}, {531, 2, 3, 3}, {19, 5, 3, 4}, {7, 1, 2, 2}} {
			t.Run(fmt.Sprint(name, c), func(t *testing.T) {
				spec := logistic(f, c[1], c[2], c[3])
				spec.Offset, spec.Check = c[0] == 37, true
				tracetest.Build(t, spec, tracetest.Rows(c[0], c[1], c[3])).CheckGradient()
			})
		}
	}
}

func TestLinearModelLowersToItsFormula(t *testing.T) {
	plain := func(s *graph.Scope, x *G.Node) (*G.Node, error) {
		return G.BroadcastAdd(G.Must(G.Mul(x, s.Weight("w", graph.Init{}, 4, s.Outputs()))), s.Bias("b", 1, s.Outputs()), nil, []byte{0})
	}
	for _, f := range []graph.Func{layers.Output(), plain} {
		for _, c := range [][2]int{{1, 2}, {3, 3}, {2, 3}} {
			spec := logistic(f, 4, c[0], c[1])
			spec.Prior = nil
			m := tracetest.Build(t, spec, nil)
			b := m.B
			scores := b.Add(b.Linear(b.Input(4), b.Arg(ir.Theta, 0, 4*c[0])), b.Arg(ir.Theta, 4*c[0], c[0]))
			if b.Node(m.Scores).Args[0] != scores || m.Grads[0] != b.Outer(b.Input(4), m.Seed) || m.Grads[1] != b.SumRows(m.Seed) {
				t.Errorf("%d scores: other steps than x·w + b and its gradients", c[0])
			}
		}
	}
}

func TestMarksSeparateTheLossFromF(t *testing.T) {
	for _, f := range []graph.Func{wave, network} {
		spec := logistic(f, 4, 2, 3)
		spec.Prior = nil
		m := tracetest.Build(t, spec, nil)
		free := m.B.PerRow(m.B.Arg(ir.Extra, 0, 2))
		for _, v := range m.B.Replace(map[ir.Value]ir.Value{m.Scores: free}, m.Loss, m.Seed, m.Link) {
			if m.B.UsesSlot(v, ir.Theta) {
				t.Error("the loss sees θ past the scores")
			}
		}
		for _, v := range m.B.Replace(map[ir.Value]ir.Value{m.Seed: free}, m.Grads...) {
			if m.B.Uses(v, func(n ir.Node) bool { return n.Op == ir.Target || n.Op == ir.Weight }) {
				t.Error("a gradient sees the loss past the seed")
			}
		}
	}
}

func TestCostByHand(t *testing.T) {
	spec := tracetest.Spec(layers.Output(), 1, 1)
	spec.Offset, spec.Prior = true, tracetest.Prior(losses.L2(4))
	b := tracetest.Dense(1, 1, 2)
	b.Y, b.W, b.Offset = []float64{1, 0}, []float64{2, 3}, []float64{10, 0}
	m := tracetest.Build(t, spec, b)
	// With w = 3 and b = 1 the residuals are 13 and 7.
	want := []float64{0.7*(2*169+3*49)/2 + 1.3*18, 18, 0.7*(2*13+3*14) + 1.3*12, 0.7 * (2*13 + 3*7)}
	tracetest.Near(t, "cost", tracetest.Summer[float64](m, m.Cost, m.Penalty, m.Grads[0], m.Grads[1])([]float64{3, 1}), want, 1e-15)
}

func TestFirstClassIsFixedAtZero(t *testing.T) {
	m := tracetest.Build(t, logistic(layers.Output(), 1, 2, 3), tracetest.Dense(1, 0))
	tracetest.Near(t, "probabilities", m.Map(m.Link, []float64{0, 0, 0.6931471805599453, 0}), []float64{0.25, 0.5, 0.25}, 1e-15)
}

func TestLengthsThatEqualThePretendedRowCount(t *testing.T) {
	hidden := layers.Chain(layers.Standardize(), layers.Dense(1013), layers.Tanh, layers.Output())
	for _, c := range []struct {
		f    graph.Func
		cols int
	}{{layers.Output(), 1009}, {layers.Output(), 2018}, {hidden, 2}, {layers.Chain(layers.Dense(1009), hidden), 1}} {
		spec := logistic(c.f, c.cols, 1, 2)
		spec.Check = true
		tracetest.Build(t, spec, tracetest.Rows(3, c.cols, 2))
	}
}

func TestBuildsRunTogether(t *testing.T) {
	rectified := layers.Chain(layers.Standardize(), layers.Dense(3), func(_ *graph.Scope, x *G.Node) (*G.Node, error) { return G.Rectify(x) }, wave)
	spec, b := logistic(rectified, 3, 1, 2), tracetest.Rows(20, 3, 2)
	spec.Check = true
	want := tracetest.Build(t, spec, b).Start
	var all sync.WaitGroup
	for range 8 {
		all.Go(func() {
			if g, err := trace.Build(t.Context(), spec, b); err != nil || !slices.Equal(g.Start, want) {
				t.Errorf("another start, or error %v", err)
			}
		})
	}
	all.Wait()
}

func TestAllocationsDoNotGrowWithColumns(t *testing.T) {
	count := func(cols int) float64 {
		return testing.AllocsPerRun(5, func() { tracetest.Build(t, logistic(layers.Output(), cols, 1, 2), nil) })
	}
	if narrow, wide := count(30), count(100_000); wide > 2*narrow {
		t.Errorf("%v allocations for 100,000 columns, %v for 30", wide, narrow)
	}
}

func BenchmarkBuild(b *testing.B) {
	checked := logistic(wave, 8, 1, 2)
	checked.Check = true
	for name, spec := range map[string]trace.Spec{
		"linear": logistic(layers.Output(), 30, 1, 2), "wide": logistic(layers.Output(), 100_000, 1, 2), "softmax": logistic(layers.Output(), 30, 10, 10),
		"cubic":   logistic(layers.Chain(layers.Polynomial(3), layers.Output()), 12, 1, 2),
		"network": logistic(layers.Chain(layers.Dense(128), layers.ReLU, layers.Output()), 784, 10, 10), "checked": checked,
	} {
		rows := tracetest.Rows(8, spec.Cols, 2)
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if _, err := trace.Build(b.Context(), spec, rows); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
