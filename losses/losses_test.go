package losses_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	G "gorgonia.org/gorgonia"

	"github.com/expit-go/expit/graph"
	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/compiler/trace"
	"github.com/expit-go/expit/internal/compiler/trace/tracetest"
	"github.com/expit-go/expit/layers"
	"github.com/expit-go/expit/losses"
)

// at returns a model of one row whose scores are z.
func at(t *testing.T, loss losses.Loss, class float64, z ...float64) tracetest.Model {
	spec := tracetest.Spec(func(s *graph.Scope, x *G.Node) (*G.Node, error) { return graph.Add(x, s.Bias("b", len(z))), nil }, len(z), len(z))
	spec.Loss, spec.Classes = loss.Rows, max(2, len(z))
	if l, ok := loss.(losses.Likelihood); ok {
		spec.Link = l.Probabilities
	}
	b := tracetest.Dense(len(z), z...)
	b.Y[0], b.W = class, []float64{1 / tracetest.Scales[0]}
	return tracetest.Build(t, spec, b)
}

// relative compares each number on its own scale.
func relative(t *testing.T, what string, got, want []float64) {
	t.Helper()
	for i := range want {
		tracetest.Near(t, fmt.Sprint(what, " ", i), got[i:i+1], want[i:i+1], 1e-13)
	}
}

func TestValuesAndSlopes(t *testing.T) {
	smooth := losses.Hinge{}.Smooth(0.5)
	for _, c := range []struct {
		loss     losses.Loss
		class    float64
		z, grad  []float64
		wantLoss float64
	}{
		{losses.Squared{}, 2.5, []float64{0.5}, []float64{-2}, 2},
		{losses.SquaredMargin{}, 0, []float64{2}, []float64{3}, 4.5},
		{losses.SquaredMargin{}, 1, []float64{0, 3, -1}, []float64{1, 2, 0}, 2.5},
		{losses.Hinge{}, 1, []float64{0.25}, []float64{-1}, 0.75},
		{losses.Hinge{}, 0, []float64{-2}, []float64{0}, 0},
		{losses.Hinge{}, 2, []float64{0.5, -3, -1}, []float64{1, 0, -1}, 3.5},
		{losses.SquaredHinge{}, 2, []float64{0.5, -3, -1}, []float64{3, 0, -4}, 6.25},
		{smooth, 0, []float64{0.75, 1, -2}, []float64{-0.5, 1, 0}, 0.0625 + 1.75},
		{losses.Perceptron{}, 1, []float64{0}, []float64{-1}, 0},
		{losses.Perceptron{}, 0, []float64{0}, []float64{1}, 0},
		{losses.Perceptron{}, 0, []float64{-2, 3, -1}, []float64{-1, 1, 0}, 5},
		{losses.CrossEntropy{}, 1, []float64{math.Log(3)}, []float64{-0.25}, -math.Log(0.75)},
		{losses.CrossEntropy{}, 0, []float64{800}, []float64{1}, 800},
		{losses.CrossEntropy{}, 1, []float64{-800}, []float64{-1}, 800},
		{losses.CrossEntropy{}, 1, []float64{800}, []float64{0}, 0},
		{losses.CrossEntropy{}, 1, []float64{800, -800, 0}, []float64{1, -1, 0}, 1600},
		{losses.CrossEntropy{}, 0, []float64{800, -800, 0}, []float64{0, 0, 0}, 0},
		{losses.CrossEntropy{}, 1, []float64{1e300, -1e300, 0}, []float64{1, -1, 0}, 2e300},
	} {
		t.Run(fmt.Sprintf("%T%v", c.loss, c.z), func(t *testing.T) {
			m := at(t, c.loss, c.class, c.z...)
			relative(t, "loss", m.Map(m.Loss, m.Start), []float64{c.wantLoss})
			relative(t, "gradient", m.Map(m.Seed, m.Start), c.grad)
		})
	}
}

// The wanted values are sums and products of probabilities, in which nothing cancels.
func TestCrossEntropyInTheTails(t *testing.T) {
	for _, z := range [][]float64{{40}, {-40}, {0.3}, {-600}, {0, 50, 3}, {-90, 2, 1}, {-200, 40, -5, 0}, {1, 1, 1}, {70, -70}} {
		all, skip := z, 0
		if len(z) == 1 {
			all, skip = []float64{0, z[0]}, 1
		}
		p, rest := make([]float64, len(all)), make([]float64, len(all))
		for k := range all {
			for _, other := range all {
				p[k] += math.Exp(other - all[k])
			}
			p[k] = 1 / p[k]
		}
		for k := range all {
			for _, q := range slices.Delete(slices.Clone(p), k, k+1) {
				rest[k] += q
			}
		}
		for class := range all {
			t.Run(fmt.Sprint(z, class), func(t *testing.T) {
				m, grad := at(t, losses.CrossEntropy{}, float64(class), z...), slices.Clone(p)
				grad[class] = -rest[class]
				relative(t, "probability", m.Map(m.Link, m.Start), p[skip:])
				relative(t, "loss", m.Map(m.Loss, m.Start), []float64{math.Log1p(rest[class] / p[class])})
				relative(t, "gradient", m.Map(m.Seed, m.Start), grad[skip:])
				for j := skip; j < len(all); j++ {
					unit, column := make([]float64, len(all)), make([]float64, len(all))
					for k := range all {
						column[k] = -p[k] * p[j]
					}
					unit[j], column[j] = 1, p[j]*rest[j]
					along := func(v ir.Value) (ir.Value, bool) { return m.B.Const(unit[skip:]...), v == m.Scores }
					for i, got := range m.Map(m.B.Tangent(along, m.Seed)[0], m.Start) {
						// Off the diagonal, the scale is the smaller of the two diagonal entries.
						if k := i + skip; !(math.Abs(got-column[k]) <= 1e-13*min(column[j], p[k]*rest[k])) {
							t.Errorf("curvature (%d, %d) is %v, want %v", j, k, got, column[k])
						}
					}
				}
			})
		}
	}
}

func TestGradients(t *testing.T) {
	for _, loss := range []losses.Loss{
		losses.CrossEntropy{}, losses.Squared{}, losses.SquaredMargin{}, losses.Hinge{}, losses.Hinge{}.Smooth(0.7), losses.SquaredHinge{}, losses.Perceptron{},
	} {
		for _, c := range [][2]int{{1, 2}, {5, 5}, {4, 5}} {
			t.Run(fmt.Sprintf("%T%v", loss, c), func(t *testing.T) {
				spec := tracetest.Spec(layers.Output(), 3, c[0])
				spec.Loss, spec.Classes, spec.Prior, spec.Check = loss.Rows, c[1], tracetest.Prior(losses.L2(2)), true
				tracetest.Build(t, spec, tracetest.Rows(67, 3, c[1])).CheckGradient()
			})
		}
	}
}

func under(prior losses.Prior) trace.Spec {
	spec := tracetest.Spec(func(s *graph.Scope, x *G.Node) (*G.Node, error) {
		u, v := s.Weight("u", graph.Values(1, -2), 2, 1), s.Weight("v", graph.Values(3))
		return graph.Add(graph.MatMul(x, u), v, s.Free("free", graph.Values(5))), nil
	}, 2, 1)
	spec.Prior = tracetest.Prior(prior)
	return spec
}

func each(name string, strengths ...float64) losses.L2Each {
	return losses.L2Each{Strengths: map[string][]float64{name: strengths}, Default: 2}
}

func TestPriors(t *testing.T) {
	for _, c := range []struct {
		prior losses.Prior
		want  float64
	}{
		{losses.L2(4), 28}, {losses.L2(0), 0}, {losses.L1(4), 0}, {losses.ElasticNet{L1: 9, L2: 4}, 28},
		{each("u", 10, 0), 5 + 9}, {each("u", 4), 10 + 9}, {each("v", 0), 5},
	} {
		m := tracetest.Build(t, under(c.prior), tracetest.Rows(5, 2, 0))
		tracetest.Near(t, fmt.Sprint(c.prior), tracetest.Summer[float64](m, m.Penalty)(m.Start), []float64{c.want}, 0)
		m.CheckGradient()
	}
	for _, prior := range []losses.Proximal{losses.L1(9), losses.ElasticNet{L1: 9, L2: 4}} {
		for size, shape := range map[int][]int{1: nil, 6: {2, 3}} {
			got, err := prior.Limits("u", shape)
			if err != nil || !slices.Equal(got.L1, slices.Repeat([]float64{9}, size)) || got.Lower != nil || got.Upper != nil {
				t.Errorf("%v has limits %v, %v", prior, got, err)
			}
		}
	}
}

func TestBadSettings(t *testing.T) {
	for _, bad := range []float64{-1, math.NaN(), math.Inf(1)} {
		for _, prior := range []losses.Prior{losses.L2(bad), losses.L1(bad), losses.ElasticNet{L1: bad}, losses.ElasticNet{L2: bad}, each("u", 1, bad)} {
			tracetest.Refused(t, under(prior), nil, "strength", fmt.Sprint(bad))
		}
		if _, err := losses.L1(bad).Limits("u", nil); err == nil {
			t.Errorf("L1(%v) has limits", bad)
		}
		spec := under(losses.L2(0))
		spec.Loss = losses.Hinge{}.Smooth(bad).Rows
		tracetest.Refused(t, spec, nil, "width")
	}
	tracetest.Refused(t, under(each("free", 1)), nil, `"free", but the weights are ["u" "v"]`)
	tracetest.Refused(t, under(each("u", 1, 2, 3)), nil, "needs 1 or 2")
	tracetest.Refused(t, under(each("u")), nil, "0 strengths")
}
