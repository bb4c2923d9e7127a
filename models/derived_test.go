package models_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	G "gorgonia.org/gorgonia"

	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/graph"
	"github.com/expit-go/expit/layers"
	"github.com/expit-go/expit/losses"
	"github.com/expit-go/expit/models"
)

// The delta method is exact under a change of parameters: a fit in terms of the ED50 gives it the same error.
func TestDerivedQuantities(t *testing.T) {
	x, y := newWorld(8, false, 1.5).draw(300)
	for i := range x {
		x[i] += 4
	}
	ds := dense(x, y...)
	line := func(s *graph.Scope, x *G.Node) (*G.Node, error) {
		a, b := s.Free("a", graph.Values(0)), s.Weight("b", graph.Values(1))
		s.Derived("ED50", G.Must(G.Neg(graph.Div(a, b))))
		return graph.Add(a, graph.Mul(b, x)), nil
	}
	direct := func(s *graph.Scope, x *G.Node) (*G.Node, error) {
		return graph.Mul(s.Free("b", graph.Values(1)), graph.Sub(x, s.Free("ED50", graph.Values(3)))), nil
	}
	want := coefficient(must(models.Logistic{F: direct, Uncertainty: withErrors}.Fit(t.Context(), ds)), "ED50")
	for _, prior := range []losses.Prior{nil, models.AutoPrior{}} {
		got := coefficient(reloaded(must(models.Logistic{F: line, Prior: prior, Uncertainty: withErrors}.Fit(t.Context(), ds))), "ED50")
		allNear(t, "error and interval", []float64{got.StdError, got.Lower, got.Upper}, []float64{want.StdError, want.Lower, want.Upper}, 1e-7)
		if !math.IsNaN(got.OddsRatio) {
			t.Errorf("an odds ratio of %v", got.OddsRatio)
		}
	}
	_, err := models.Logistic{F: func(s *graph.Scope, x *G.Node) (*G.Node, error) {
		s.Derived("dose", x)
		return line(s, x)
	}}.Fit(t.Context(), ds)
	if err == nil || !strings.Contains(err.Error(), `"dose" depends on the rows`) {
		t.Errorf("got %v", err)
	}
}

func TestCovarianceOfALine(t *testing.T) {
	// For x = 0, 1, 2, 3, (XᵀX)⁻¹ is [0.2 −0.3; −0.3 0.7] with the slope first, and these residuals have the variance 2.
	ds := dense([]float64{0, 1, 2, 3}, 1, -1, -1, 1)
	covariance := must(reloaded(must(models.Regression{Uncertainty: withErrors}.Fit(t.Context(), ds))).Covariance())
	allNear(t, "covariance", slices.Concat(covariance...), []float64{0.4, -0.6, -0.6, 1.4}, 1e-12)
	if _, err := must(models.Regression{}.Fit(t.Context(), ds)).Covariance(); err == nil {
		t.Error("a covariance that was not measured")
	}
}

func TestWeightsKeepTheirTermsInAnyF(t *testing.T) {
	bump := func(s *graph.Scope, _ *G.Node) (*G.Node, error) {
		return graph.Mul(s.Weight("height", graph.Values(1)), graph.Tanh(graph.Mul(s.Weight("rate", graph.Values(1)), s.Column("noise")))), nil
	}
	ds := shipped("survey.csv", data.Options{Target: "y", Ignore: []string{"wt"}})
	for name, c := range map[string]struct {
		f     graph.Func
		other string
	}{
		"beside a curve":         {layers.Sum(layers.Output(), bump), "term2/rate"},
		"beside a small network": {layers.Sum(layers.Output(), layers.Chain(layers.Standardize(), layers.Dense(2), layers.Tanh, layers.OutputNoIntercept())), "term2/dense1/w[income,1]"},
		"beside a large one":     {layers.Sum(layers.Output(), layers.Chain(layers.Standardize(), layers.Dense(200), layers.Tanh, layers.OutputNoIntercept())), "term1/b"},
	} {
		spec := models.Logistic{F: c.f, Prior: losses.L2(20), Bounds: map[string]models.Bound{"age": models.AtMost(-0.01)}}
		spec.Stop.Steps = 20
		m := must(spec.Fit(t.Context(), ds))
		near(t, name+": age", coefficient(m, "age").Estimate, -0.01, 1e-12)
		near(t, name+": a level", coefficient(m, "region=west").Estimate, must(m.Param("term1/w")).Values[4], 0)
		coefficient(m, c.other)
	}
}
