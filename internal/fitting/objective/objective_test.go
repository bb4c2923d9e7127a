package objective_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"
	G "gorgonia.org/gorgonia"

	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/graph"
	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/fitting/discriminative"
	"github.com/expit-go/expit/internal/fitting/objective"
	"github.com/expit-go/expit/layers"
	"github.com/expit-go/expit/losses"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// compile returns a problem on weighted rows of four columns, and a θ with nothing special about it.
func compile(t *testing.T, spec discriminative.Spec, classes int) (p *objective.Problem, theta []float64) {
	rng := rand.New(rand.NewPCG(3, 4))
	var x, y, w []float64
	for i := range 90 {
		x = append(x, rng.NormFloat64(), 20+rng.NormFloat64(), float64(rng.IntN(2)), 3*rng.Float64())
		y, w = append(y, float64(i%classes)), append(w, float64(i%4))
	}
	if spec.Target == nil {
		spec.Target, spec.Loss = discriminative.Classes{}, losses.CrossEntropy{}
	}
	p = must(spec.Objective(t.Context(), must(must(data.FromDense(x, 4, y)).WithWeights(w)))).Problem
	for j := range p.Start {
		theta = append(theta, math.Sin(float64(j+1))/10)
	}
	return p, theta
}

func eval(p *objective.Problem, theta []float64) (value float64, grad []float64) {
	grad = make([]float64, len(theta))
	return must(p.Eval(grad, theta)), grad
}

func same(t *testing.T, what string, got, want []float64, tol float64) {
	t.Helper()
	if !(floats.Distance(got, want, 2) <= tol*floats.Norm(want, 2)) {
		t.Errorf("%s = %.8g, want %.8g", what, got, want)
	}
}

// absolute is |target − score|.
type absolute struct{}

func (absolute) Rows(scores, target *G.Node) (*G.Node, error) {
	return graph.Abs(graph.Sub(target, scores)), nil
}

func TestGradientsMatchDifferences(t *testing.T) {
	binary, _ := compile(t, discriminative.Spec{Prior: losses.L2(2)}, 2)
	softmax, _ := compile(t, discriminative.Spec{Prior: losses.ElasticNet{L1: 1, L2: 2}}, 3)
	network, _ := compile(t, discriminative.Spec{F: layers.Chain(layers.Dense(3), layers.Tanh, layers.Output())}, 3)
	median, _ := compile(t, discriminative.Spec{Target: discriminative.Quantity{}, Loss: absolute{}}, 3)
	narrow, _ := softmax.Narrow(must(softmax.InMemory()), []int{1}, []int{1, 3})
	b := binary.B
	directions := must(binary.Directions(nil, nil)).Under(func(scores ir.Value) (loss, slope ir.Value) {
		return b.Map(ir.Sin, scores), b.Map(ir.Cos, scores)
	})
	for name, p := range map[string]*objective.Problem{
		"binary": binary, "softmax": softmax, "network": network, "shifted": must(softmax.Shift(1)).Problem,
		"narrow": narrow, "averaged": median.Averaged(2), "directions": directions,
	} {
		theta := make([]float64, len(p.Start))
		for j := range theta {
			theta[j] = math.Cos(float64(j)) / 20
		}
		_, grad := eval(p, theta)
		value := func(theta []float64) float64 { v, _ := eval(p, theta); return v }
		same(t, name+": gradient", grad, fd.Gradient(nil, value, theta, &fd.Settings{Formula: fd.Central}), 1e-6)
		if !p.Linear {
			continue
		}
		const step = 1e-5
		product := make([]float64, len(theta))
		if err := p.HessianTimes(product, theta, theta); err != nil {
			t.Fatal(err)
		}
		_, further := eval(p, floats.ScaleTo(make([]float64, len(theta)), 1+step, theta))
		_, nearer := eval(p, floats.ScaleTo(make([]float64, len(theta)), 1-step, theta))
		floats.Sub(further, nearer)
		floats.Scale(0.5/step, further)
		same(t, name+": Hessian times θ", product, further, 1e-5)
	}
}

func TestRestatedProblemsHaveTheSameObjective(t *testing.T) {
	p, theta := compile(t, discriminative.Spec{Prior: losses.ElasticNet{L1: 1, L2: 2}}, 3)
	shifted := must(p.Shift(1))
	want, _ := eval(p, theta)
	got, _ := eval(shifted.Problem, shifted.FromTheta(theta))
	if same(t, "shifted", []float64{got}, []float64{want}, 1e-13); shifted.Centre == nil || must(p.Shift(100)).Centre != nil {
		t.Error("a column at 20 ± 1 is over one spread from zero, and under 100")
	}

	clear(theta[:3])
	clear(theta[6:9])
	narrow, how := p.Narrow(must(p.InMemory()), []int{1}, []int{1, 3})
	want, wantGrad := eval(p, theta)
	got, grad := eval(narrow, objective.Pick(theta, how.Positions))
	same(t, "narrow", append(grad, got), append(objective.Pick(wantGrad, how.Positions), want), 1e-13)
	if _, next := p.Narrow(must(p.InMemory()), []int{0}, []int{0, 1}); !slices.Equal(next.Columns, []int{0, 1}) {
		t.Errorf("column 0 was needed, and there are %v", next.Columns)
	}
}

// The mean of |r| over a window of half-width h is Huber's loss: (r² + h²)/(2h) within it.
func TestAveragingGivesHubersLoss(t *testing.T) {
	p, _ := compile(t, discriminative.Spec{Target: discriminative.Quantity{}, Loss: absolute{}}, 3)
	const score = 0.8
	h, all := p.TargetScale()/2, must(p.InMemory())
	var want float64
	for i, y := range all.Y {
		r := math.Abs(y - score)
		if r < h {
			r = (r*r + h*h) / (2 * h)
		}
		want += all.W[i] * r / p.Weight
	}
	got, _ := eval(p.Averaged(1), []float64{0, 0, 0, 0, score})
	same(t, "objective", []float64{got}, []float64{want}, 1e-13)
}
