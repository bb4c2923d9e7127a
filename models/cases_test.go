package models_test

import (
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	G "gorgonia.org/gorgonia"

	"github.com/expit-go/expit"
	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/graph"
	"github.com/expit-go/expit/layers"
	"github.com/expit-go/expit/losses"
	"github.com/expit-go/expit/models"
	"github.com/expit-go/expit/optimizers"
)

// Eight rows whose fits have closed forms: p is 1/4 at x = 0 and 3/4 at x = 1.
var d8x, d8y = []float64{0, 0, 0, 0, 1, 1, 1, 1}, []float64{0, 0, 0, 1, 0, 1, 1, 1}

func line(t *testing.T, m *expit.Model, intercept, slope float64) {
	t.Helper()
	near(t, "intercept", coefficient(m, "intercept").Estimate, intercept, printed)
	near(t, "slope", coefficient(m, "x1").Estimate, slope, printed)
}

func TestMaximumLikelihoodWithCopiesOrWeights(t *testing.T) {
	weighted := must(dense([]float64{0, 0, 1, 1, 9}, 0, 1, 0, 1, 0).WithWeights([]float64{3, 1, 1, 3, 0}))
	for _, ds := range []*data.Dataset{dense(d8x, d8y...), weighted} {
		for _, method := range []optimizers.Optimizer{nil, optimizers.LBFGS{}, optimizers.Newton{}, optimizers.NewtonCG{}, optimizers.GaussNewton{}, optimizers.GD{Rate: 3}} {
			m := must(models.Logistic{Optimizer: method, Uncertainty: models.StandardErrors}.Fit(t.Context(), ds))
			line(t, m, -math.Log(3), math.Log(9))
			near(t, "intercept's error", coefficient(m, "intercept").StdError, 1.154701, printed)
			near(t, "slope's error", coefficient(m, "x1").StdError, 1.632993, printed)
			near(t, "log-likelihood", m.Report().LogLikelihood, -4.498681, printed)
			near(t, "AIC", m.Report().AIC, 4+2*4.498681, 2*printed)
		}
	}
}

func TestUnitsDoNotMatter(t *testing.T) {
	for _, unit := range [][2]float64{{1.7e9, 86400}, {0, 1e-6}, {1.7e9, 1}, {0, 1e100}} {
		x := slices.Clone(d8x)
		for i := range x {
			x[i] = unit[0] + unit[1]*x[i]
		}
		for _, f := range []graph.Func{nil, layers.Chain(layers.Standardize(), layers.Output())} {
			m := must(models.Logistic{F: f, Uncertainty: models.StandardErrors}.Fit(t.Context(), dense(x, d8y...)))
			pred := must(m.Predict(dense(x, d8y...)))
			near(t, "p at 0", pred.Proba(0)[1], 0.25, 1e-6)
			near(t, "p at 1", pred.Proba(7)[1], 0.75, 1e-6)
			near(t, "slope", coefficient(m, "x1").Estimate*unit[1], 2.197225, 1e-5)
			near(t, "its error", coefficient(m, "x1").StdError*unit[1], 1.632993, 1e-5)
		}
	}
	// Plain descent cannot see a slope in such units, and must not pass that off as the optimum.
	tiny := dense([]float64{0, 0, 0, 0, 1e-9, 1e-9, 1e-9, 1e-9}, d8y...)
	if m, err := (models.Logistic{Optimizer: optimizers.GD{}}).Fit(t.Context(), tiny); !errors.As(err, new(*optimizers.NotConvergedError)) || m.Report().Converged {
		t.Errorf("descent on tiny units: %v", err)
	}
}

func TestSeparationIsNamed(t *testing.T) {
	complete, quasi := dense(d8x, d8x...), dense(d8x, 0, 0, 0, 1, 1, 1, 1, 1)
	levels := must(data.FromColumns([]data.Column{
		data.NumberColumn("age", []float64{1, 2, 3, 4, 5, 6, 7, 8, 3, 6}),
		data.CategoryColumn("town", strings.Fields("a a a a b b b b c c")),
	}, []float64{0, 1, 1, 0, 1, 0, 0, 1, 1, 1}))
	for term, sets := range map[string][]*data.Dataset{"x1": {complete, quasi}, "town=c": {levels}, "petal_length": {shipped("iris.csv", data.Options{Target: "species"})}} {
		for _, ds := range sets {
			for _, method := range []optimizers.Optimizer{nil, optimizers.LBFGS{}, optimizers.NewtonCG{}, optimizers.Adam{Rate: 0.1, Batch: 4}, optimizers.GD{Rate: 0.01}} {
				var sep *models.SeparationError
				m, err := models.Logistic{Optimizer: method}.Fit(t.Context(), ds)
				if m != nil || !errors.As(err, &sep) || !slices.Contains(sep.Terms, term) || slices.Contains(sep.Terms, "age") || !strings.Contains(err.Error(), "prior") {
					t.Errorf("%s, %T: %v", term, method, err)
				}
			}
		}
	}
	line(t, must(models.Logistic{Prior: losses.L2(1)}.Fit(t.Context(), complete)), -0.674832, 1.349663)
	line(t, must(models.Logistic{Prior: models.Firth{}}.Fit(t.Context(), complete)), -2.197225, 4.394449)
	line(t, must(models.Logistic{Prior: models.Firth{}}.Fit(t.Context(), quasi)), -0.847298, 3.044522)
	for _, method := range []optimizers.Optimizer{nil, optimizers.GD{}} {
		r := must(models.Logistic{Optimizer: method, Stop: optimizers.Stop{Steps: 30}}.Fit(t.Context(), complete)).Report()
		if r.Converged || r.Iterations != 30 || !strings.Contains(strings.Join(r.Notes, " "), "no finite optimum") {
			t.Errorf("%T with a step count: %+v", method, r)
		}
	}
}

func TestLaplacePosterior(t *testing.T) {
	m := must(models.Logistic{Prior: losses.L2(1), Uncertainty: models.StandardErrors}.Fit(t.Context(), dense(d8x, d8y...)))
	line(t, m, -0.334360, 0.668720)
	near(t, "intercept's deviation", coefficient(m, "intercept").StdError, 0.826021, printed)
	near(t, "slope's deviation", coefficient(m, "x1").StdError, 0.820256, printed)

	// The evidence of a Gaussian model is exact, so it equals the integral.
	x, y := []float64{0, 1, 2, 3, 4}, []float64{0.3, 0.9, 2.4, 2.8, 4.5}
	r := must(models.Regression{Prior: losses.L2(2), Uncertainty: models.StandardErrors}.Fit(t.Context(), dense(x, y...))).Report()
	density := func(r, variance float64) float64 { return math.Exp(-r*r/2/variance) / math.Sqrt(2*math.Pi*variance) }
	var integral float64
	for b := -6.0; b < 6; b += 0.05 {
		for w := -3.0; w < 4; w += 0.05 {
			p := density(w, r.NoiseVariance/2)
			for i := range x {
				p *= density(y[i]-b-w*x[i], r.NoiseVariance)
			}
			integral += p * 0.05 * 0.05
		}
	}
	near(t, "log evidence", r.LogEvidence, math.Log(integral), 1e-8)
}

func TestAliasedColumnsAreReported(t *testing.T) {
	var x []float64
	for _, v := range d8x {
		x = append(x, v, v, 5)
	}
	for _, spec := range []expit.Fitter{models.Logistic{Uncertainty: models.StandardErrors}, models.Regression{Uncertainty: models.StandardErrors}} {
		m := must(spec.Fit(t.Context(), dense(x, d8y...)))
		if second, third := coefficient(m, "x2"), coefficient(m, "x3"); second.AliasedWith != "x1" || third.AliasedWith != "intercept" || second.Estimate != 0 || !math.IsNaN(second.StdError) {
			t.Errorf("%T: %+v, %+v", spec, second, third)
		}
		if m.HasProbabilities() {
			line(t, m, -1.098612, 2.197225)
			near(t, "slope's error", coefficient(m, "x1").StdError, 1.632993, printed)
		} else {
			line(t, m, 0.25, 0.5)
		}
	}
}

func TestClassWeightsMoveOnlyTheDecision(t *testing.T) {
	ds := must(dense([]float64{0, 0, 1, 1}, 0, 1, 0, 1).WithWeights([]float64{9, 1, 6, 4}))
	pred := must(must(models.Logistic{Balanced: true}.Fit(t.Context(), ds)).Predict(ds))
	near(t, "p at 0", pred.Proba(0)[1], 0.1, 1e-7)
	near(t, "p at 1", pred.Proba(2)[1], 0.4, 1e-7)
	svm := must(must(models.SVM{Balanced: true}.Fit(t.Context(), ds)).Predict(ds))
	if got := pred.Label(0) + pred.Label(2) + svm.Label(0) + svm.Label(2); got != "0101" {
		t.Errorf("labels %s", got)
	}
}

func TestOffsetsBoundsAndNoIntercept(t *testing.T) {
	ds, fit := dense(d8x, d8y...), func(l models.Logistic, ds *data.Dataset) *expit.Model { return must(l.Fit(t.Context(), ds)) }
	line(t, fit(models.Logistic{}, must(ds.WithOffset(d8x))), -math.Log(3), math.Log(9)-1)
	// By symmetry the intercept is minus half the slope.
	for _, method := range []optimizers.Optimizer{nil, optimizers.LBFGS{}, optimizers.GD{Rate: 2}} {
		line(t, fit(models.Logistic{Optimizer: method, Bounds: map[string]models.Bound{"x1": models.AtMost(1)}}, ds), -0.5, 1)
	}
	line(t, fit(models.Logistic{Bounds: map[string]models.Bound{"w": models.Between(-20, 20)}}, dense(d8x, d8x...)), -10, 20)
	near(t, "slope", coefficient(fit(models.Logistic{F: layers.OutputNoIntercept()}, ds), "x1").Estimate, math.Log(3), 1e-7)
	// Under L1(λ) the fitted p at x = 1 is (3−λ)/4, until the slope is exactly zero.
	line(t, fit(models.Logistic{Prior: losses.L1(0.5)}, ds), math.Log(1.5/2.5), 2*math.Log(2.5/1.5))
	if slope := coefficient(fit(models.Logistic{Prior: losses.L1(1.01)}, ds), "x1").Estimate; slope != 0 {
		t.Errorf("slope %g", slope)
	}
	if r := fit(models.Logistic{Start: fit(models.Logistic{}, ds)}, ds).Report(); r.Iterations != 0 || !r.Converged {
		t.Errorf("a start at the optimum: %+v", r)
	}
}

func TestSaturatedScores(t *testing.T) {
	o := must(models.Logistic{}.Objective(t.Context(), dense([]float64{40, -800}, 0, 1)))
	grad := make([]float64, 2)
	near(t, "loss", 2*must(o.Eval(grad, []float64{1, 0})), 840, 1e-12)
	near(t, "gradient", 2*grad[0], 840, 1e-12)
	pred := must(must(o.Model([]float64{1, 0})).Predict(dense([]float64{40, -800}, 0, 1)))
	near(t, "log p(0)", pred.LogProba(0)[0], -40, 1e-12)
	near(t, "log p(1)", pred.LogProba(1)[1], -800, 1e-12)

	// From there a fit must still find its way.
	start := must(o.Model([]float64{3000, -800}))
	line(t, must(models.Logistic{Start: start}.Fit(t.Context(), dense(d8x, d8y...))), -math.Log(3), math.Log(9))
}

func TestFaultsNameTheirCause(t *testing.T) {
	ds := dense(d8x, d8y...)
	for cause, spec := range map[string]models.Logistic{
		"boom": {F: func(*graph.Scope, *G.Node) (*G.Node, error) { panic("boom") }},
		"rows": {F: func(s *graph.Scope, x *G.Node) (*G.Node, error) {
			return layers.Output()(s, graph.Sub(x, G.Must(G.Mean(x))))
		}},
		"shape":        {F: layers.Dense(3)},
		"terms":        {F: layers.Chain(layers.Dense(500), layers.Polynomial(9), layers.Output())},
		"smaller Rate": {Optimizer: optimizers.GD{Rate: 1e3}, Prior: losses.L2(1)},
		"nowhere":      {Bounds: map[string]models.Bound{"nowhere": {}}},
		"maybe":        {ClassWeights: map[string]float64{"maybe": 2}},
		"folds":        {Prior: models.AutoPrior{Folds: 1}},
	} {
		if _, err := spec.Fit(t.Context(), ds); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("want an error about %q, got %v", cause, err)
		}
	}
	m, err := models.Logistic{Stop: optimizers.Stop{MaxIter: 1}}.Fit(t.Context(), ds)
	if !errors.As(err, new(*optimizers.NotConvergedError)) || m == nil || m.Report().Converged {
		t.Errorf("MaxIter: %v", err)
	}
}
