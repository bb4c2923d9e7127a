package models_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/expit-go/expit/models"
)

func TestProportions(t *testing.T) {
	p := must(models.EstimateBernoulli(7, 3, models.Beta{Alpha: 2, Beta: 5}))
	allNear(t, "Bernoulli", []float64{p.ML, p.MAP, p.Posterior.Alpha, p.Posterior.Beta, p.Posterior.Mean()}, []float64{0.7, 8.0 / 15, 9, 8, 9.0 / 17}, 1e-15)
	near(t, "MAP under the uniform prior", must(models.EstimateBernoulli(7, 3, models.Beta{})).MAP, 0.7, 1e-15)
	near(t, "MAP at the edge", must(models.EstimateBernoulli(0, 3, models.Beta{Alpha: 0.5, Beta: 0.5})).MAP, 0, 0)
	die := must(models.EstimateCategorical([]float64{4, 0, 6}, []float64{2, 2, 3}))
	allNear(t, "categorical", []float64{die[1].ML, die[1].MAP, die[2].MAP, die[1].Posterior.Alpha, die[1].Posterior.Beta}, []float64{0, 1.0 / 14, 8.0 / 14, 2, 15}, 1e-15)
	for _, c := range [][2][]float64{{{1}, nil}, {{1, -1}, nil}, {{1, math.NaN()}, nil}, {{1, math.Inf(1)}, nil}, {{1, 1}, {1}}, {{1, 1}, {1, 0}}} {
		if _, err := models.EstimateCategorical(c[0], c[1]); err == nil {
			t.Errorf("no error for %v", c)
		}
	}
}

func TestBetaIntervalsMatchSciPy(t *testing.T) {
	for _, c := range []struct {
		law          models.Beta
		lower, upper float64
	}{
		{models.Beta{Alpha: 9, Beta: 5}, 0.385738338249296, 0.861420661109839},
		{models.Beta{Alpha: 0.5, Beta: 3.5}, 0.000150636025436568, 0.53558324304295},
		{models.Beta{Alpha: 200000, Beta: 700000}, 0.221363896356048, 0.223081717412924},
		{models.Beta{Alpha: 3e+09, Beta: 1e+09}, 0.749986580925531, 0.750013418837681},
		{models.Beta{Alpha: 3, Beta: 1e+09}, 6.18672122085552e-10, 7.22468764644563e-09},
		{models.Beta{Alpha: 90000, Beta: 1e+10}, 8.94121564495271e-06, 9.05881178182745e-06},
		{models.Beta{Alpha: 50000, Beta: 60000}, 0.451603734586693, 0.457488740047068},
		{models.Beta{Alpha: 0.01, Beta: 0.01}, 7.76174492653147e-131, 1},
	} {
		got := must(c.law.Interval(0.95))
		allNear(t, fmt.Sprint(c.law), []float64{got.Lower, got.Upper}, []float64{c.lower, c.upper}, 1e-5*(c.upper-c.lower))
	}
	if _, err := (models.Beta{}).Interval(95); err == nil {
		t.Error("no error for a level of 95")
	}
}
