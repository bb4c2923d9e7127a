package models_test

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"
	G "gorgonia.org/gorgonia"

	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/graph"
	"github.com/expit-go/expit/layers"
	"github.com/expit-go/expit/losses"
	"github.com/expit-go/expit/models"
	"github.com/expit-go/expit/optimizers"
)

func TestAnOutlierIsNotSeparation(t *testing.T) {
	for _, far := range []float64{1e3, 999999, 1e9} {
		m, err := models.Logistic{}.Fit(t.Context(), dense(append(slices.Clone(d8x), far), append(slices.Clone(d8y), 0)...))
		if err != nil {
			t.Fatalf("x = %g: %v", far, err)
		}
		// The far row pulls the slope to about −ln(far)/far, which leaves the others near p = ½.
		near(t, "log-likelihood", m.Report().LogLikelihood, -8*math.Ln2-(1+math.Log(far))/far, math.Pow(math.Log(far)/far, 2)+1e-12)
	}
}

func TestSeparationShowsWhateverTheSettings(t *testing.T) {
	ds := dense(d8x, 0, 0, 0, 1, 1, 1, 1, 1)
	unheld := func(s *graph.Scope, x *G.Node) (*G.Node, error) {
		return graph.Add(graph.Mul(s.Bias("k", 1, 1), x), s.Weight("w", graph.Values(0), 1, 1)), nil
	}
	for name, spec := range map[string]models.Logistic{
		"GradTol": {Stop: optimizers.Stop{GradTol: 1e-2}}, "LossTol": {Stop: optimizers.Stop{LossTol: 1e-3}},
		"float32": {Precision: graph.Float32}, "a free parameter": {F: unheld, Prior: losses.L2(1)},
	} {
		if _, err := spec.Fit(t.Context(), ds); !errors.As(err, new(*models.SeparationError)) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestLassoFindsARareColumn(t *testing.T) {
	s := simulate(6, 60_000, 20, 2)
	for i, left := 0, 5; i < s.n; i++ {
		if s.x[i*s.cols+4] = 0; s.y[i] == 1 && left > 0 {
			s.x[i*s.cols+4], left = 1, left-1
		}
	}
	for seed := range uint64(4) {
		near(t, "imbalance", s.imbalance(must(models.Logistic{Prior: losses.L1(1), Seed: seed}.Fit(t.Context(), dense(s.x, s.y...))), 1, 0), 0, 1e-4)
	}
}

func TestTooHighARateDoesNotConverge(t *testing.T) {
	net := layers.Chain(layers.Dense(8), layers.Tanh, layers.Output())
	m, err := models.Logistic{F: net, Optimizer: optimizers.SGD{Rate: 50, Batch: 16}}.Fit(t.Context(), shipped("wine.csv", data.Options{Target: "cultivar"}))
	if !errors.As(err, new(*optimizers.NotConvergedError)) || m.Report().Converged {
		t.Errorf("error %v", err)
	}
}

func TestUndeterminedParametersHaveNoStandardError(t *testing.T) {
	product := func(s *graph.Scope, x *G.Node) (*G.Node, error) {
		return graph.Mul(s.Free("a", graph.Values(1)), s.Free("b", graph.Values(2)), x), nil
	}
	if c := coefficient(must(models.Regression{F: product, Uncertainty: models.StandardErrors}.Fit(t.Context(), dense(d8x, d8y...))), "b"); !math.IsNaN(c.StdError) {
		t.Errorf("b in a·b·x: %+v", c)
	}
	var twice []float64
	for _, x := range d8x {
		twice = append(twice, x, x)
	}
	m := must(models.Logistic{Optimizer: optimizers.GD{Rate: 1}, Uncertainty: models.StandardErrors}.Fit(t.Context(), dense(twice, d8y...)))
	if near(t, "slope's error", coefficient(m, "x1").StdError, 1.632993, printed); coefficient(m, "x2").AliasedWith != "x1" {
		t.Errorf("the copy: %+v", coefficient(m, "x2"))
	}
}

// cauchy is a prior that looks Gaussian at zero.
type cauchy struct{}

func (cauchy) Term(weights []graph.Weight) (*G.Node, error) {
	return G.Sum(graph.Log(graph.Add(graph.Square(weights[0].Node), 1)))
}

func TestSoftmaxFromAnyStartUnderAnyPrior(t *testing.T) {
	iris := shipped("iris.csv", data.Options{Target: "species"})
	drawn := func(s *graph.Scope, x *G.Node) (*G.Node, error) {
		return graph.Add(graph.MatMul(x, s.Weight("w", graph.Normal(1), 4, 3)), s.Bias("b", 1, 3)), nil
	}
	near(t, "objective", must(models.Logistic{F: drawn, Prior: losses.L2(1)}.Fit(t.Context(), iris)).Report().Objective, 28.886317, printed)

	m := must(models.Logistic{Prior: cauchy{}}.Fit(t.Context(), iris))
	o := must(models.Logistic{Prior: cauchy{}, Start: m}.Objective(t.Context(), iris))
	grad := o.Start()
	must(o.Eval(grad, o.Start()))
	near(t, "largest gradient", max(slices.Max(grad), -slices.Min(grad)), 0, 1e-6)

	net := layers.Chain(layers.Standardize(), layers.Dense(3), layers.Tanh, layers.Output())
	if r := must(models.Logistic{F: net, Prior: losses.L2(1), Uncertainty: models.StandardErrors}.Fit(t.Context(), iris)).Report(); r.Uncertainty != "Laplace posterior" {
		t.Errorf("a network's uncertainty: %v", r.Notes)
	}
	if _, err := (models.Logistic{Prior: losses.L2(1)}).Fit(t.Context(), must(iris.WithOffset(make([]float64, 150)))); err == nil || !strings.Contains(err.Error(), "offset") {
		t.Errorf("an offset that would cancel: %v", err)
	}
}

func TestInterruptKeepsAStandardisedModel(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	m, err := models.Logistic{F: layers.Chain(layers.Standardize(), layers.Output()), Progress: func(int, float64) { cancel() }}.
		Fit(ctx, shipped("fraud_two_region_train.csv", data.Options{Target: "fraud"}))
	if m == nil || !errors.Is(err, context.Canceled) {
		t.Errorf("model %v, error %v", m, err)
	}
}

func TestANetworkFitsATinyTarget(t *testing.T) {
	rng, x, y := rand.New(rand.NewPCG(8, 0)), make([]float64, 5000), make([]float64, 5000)
	for i := range x {
		x[i] = rng.NormFloat64()
		y[i] = 1e-7 * math.Abs(x[i])
	}
	r := must(models.Regression{F: layers.Chain(layers.Dense(8), layers.ReLU, layers.Output())}.Fit(t.Context(), dense(x, y...))).Report()
	near(t, "share of variance left", 2*r.Objective/5000/stat.Variance(y, nil), 0, 0.01)
}

func TestPointersMeanTheSame(t *testing.T) {
	ds := dense(d8x, d8y...)
	want := must(models.Regression{Uncertainty: models.StandardErrors}.Fit(t.Context(), ds))
	got := must(models.Regression{Loss: &losses.Squared{}, Optimizer: &optimizers.Newton{}, Uncertainty: models.StandardErrors}.Fit(t.Context(), ds))
	near(t, "slope's error", coefficient(got, "x1").StdError, coefficient(want, "x1").StdError, 1e-12)
	if _, err := (models.Logistic{Optimizer: (*optimizers.Adam)(nil)}).Fit(t.Context(), ds); err == nil {
		t.Error("a nil pointer was taken")
	}
}

// Products of raw measurements are correlated enough to defeat a diagonal curvature.
func TestLassoOnARawPolynomial(t *testing.T) {
	spec, ds := models.Logistic{F: polynomial(2), Prior: losses.L1(20)}, shipped("breast_cancer.csv", data.Options{Target: "31"})
	byDefault := must(spec.Fit(t.Context(), ds)).Report().Objective
	spec.Stop.GradTol = 1e-10 // since terms reach 1e7, and their gradients with them
	spec.Start = must(spec.Fit(t.Context(), ds))
	near(t, "objective at default settings", byDefault, spec.Start.Report().Objective, 1e-8)
	o := must(spec.Objective(t.Context(), ds))
	theta, grad := o.Start(), o.Start()
	must(o.Eval(grad, theta))
	for j, w := range theta[:len(theta)-1] {
		if pull := grad[j] * float64(ds.Rows()) / 20; w != 0 {
			near(t, "pull on a free weight", pull, -math.Copysign(1, w), 0.01)
		} else {
			near(t, "pull on a zero weight", pull, 0, 1.01)
		}
	}
}

func TestAHugeValueIsNamed(t *testing.T) {
	if _, err := (models.Logistic{}).Fit(t.Context(), dense([]float64{1, 2, math.MaxFloat64, 3}, 0, 1, 0, 1)); err == nil || !strings.Contains(err.Error(), `"x1"`) {
		t.Errorf("error %v", err)
	}
}
