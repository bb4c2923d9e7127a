package models_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/expit-go/expit"
	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/layers"
	"github.com/expit-go/expit/losses"
	"github.com/expit-go/expit/models"
)

func levelsOf(groups, each int) (levels []string) {
	for i := range groups * each {
		levels = append(levels, fmt.Sprint("g", i/each))
	}
	return levels
}

// In a balanced design the intercept and the effects integrate out, and leave the two deviations to a grid.
func TestPosteriorOfGroups(t *testing.T) {
	for _, c := range []struct {
		groups, each int
		deviation    float64
	}{{8, 3, 0}, {8, 3, 1}, {5, 200, 3}, {4, 50, 0}, {80, 2, 0.1}} {
		t.Run(fmt.Sprint(c), func(t *testing.T) {
			rng, groups, each := rand.New(rand.NewPCG(5, 5)), float64(c.groups), float64(c.each)
			var y, means []float64
			var within float64
			for g := range c.groups {
				effect := 10 + c.deviation*rng.NormFloat64()
				for range c.each {
					y = append(y, effect+rng.NormFloat64())
				}
				mean, variance := stat.MeanVariance(y[g*c.each:], nil)
				means, within = append(means, mean), within+(each-1)*variance
			}
			between, size := (groups-1)*stat.Variance(means, nil), 2.5*stat.PopStdDev(y, nil)
			logDensity := func(group, noise float64) float64 {
				ofMean := group*group + noise*noise/each
				return -groups*(each-1)*math.Log(noise) - within/(2*noise*noise) - (groups-1)/2*math.Log(ofMean) - between/(2*ofMean) - (group*math.Sqrt(1-1/groups)+noise)/size
			}
			peak := logDensity(c.deviation, 1)
			want := onGrid(0, 1+15*math.Sqrt(between/groups), func(group float64) float64 {
				var sum float64
				for noise := 0.3; noise < 3; noise += 0.02 {
					sum += math.Exp(logDensity(group, noise) - peak)
				}
				return math.Log(sum)
			})
			ds := must(data.FromColumns([]data.Column{data.CategoryColumn("g", levelsOf(c.groups, c.each))}, y))
			m := reloaded(must(models.Regression{F: layers.Sum(layers.Output(), layers.Groups("g")), Uncertainty: models.Posterior}.Fit(t.Context(), ds)))
			want.check(t, coefficient(m, "g deviation"))
			near(t, "the learned prior's deviation", m.Report().LearnedPriors[0].SD, coefficient(m, "g deviation").Estimate, 0)
			intercept := coefficient(m, "intercept")
			near(t, "the intercept", intercept.Estimate, stat.Mean(y, nil), 4*intercept.StdError/math.Sqrt(intercept.EffectiveDraws))

			pred := withIntervals(m, must(data.FromColumns([]data.Column{data.CategoryColumn("g", []string{"g0", "new"})}, nil)))
			known, unseen := must(pred.ScoreIntervals(0))[0], must(pred.ScoreIntervals(1))[0]
			if width := unseen.Upper - unseen.Lower; width < 3*want.mean || c.deviation > 0.5 && width < 1.5*(known.Upper-known.Lower) {
				t.Errorf("a new group lies in %v, and a known one in %v", unseen, known)
			}
		})
	}
}

func TestCalibrationOfGroups(t *testing.T) {
	const groups, each = 6, 5
	calibrate(t, 80, func(rng *rand.Rand) (expit.Fitter, *data.Dataset, map[string]float64) {
		x, y := make([]float64, groups*each), make([]float64, groups*each)
		var slope, deviation, effect float64
		for slices.Min(y) == slices.Max(y) {
			slope, deviation = rng.NormFloat64(), 2.5*rng.ExpFloat64()
			for i := range y {
				if i%each == 0 {
					effect = deviation * rng.NormFloat64()
				}
				x[i] = rng.NormFloat64()
				y[i] = math.Floor(rng.Float64() + 1/(1+math.Exp(-slope*x[i]-effect)))
			}
		}
		spec := models.Logistic{F: layers.Sum(layers.OutputNoIntercept(), layers.Groups("g")), Prior: losses.L2(1), Uncertainty: models.Posterior, Sampling: few, Seed: rng.Uint64()}
		ds := must(data.FromColumns([]data.Column{data.NumberColumn("x", x), data.CategoryColumn("g", levelsOf(groups, each))}, y))
		return spec, ds, map[string]float64{"x": slope, "g deviation": deviation}
	})
}

// The automatic prior's strength is sampled. Its prior follows the columns' spread, and neither their units nor their origin.
func TestPosteriorUnderTheAutomaticPrior(t *testing.T) {
	x, y := []float64{0, 0, 0, 0, 1, 1, 1, 1}, []float64{0, 0, 0, 1, 0, 1, 1, 1}
	// With rows of equal curvature, the slope's deviation is exponential with a mean of 2.5 over that of x.
	want := onGrid(-15, 25, func(slope float64) float64 {
		var prior, likelihood float64
		for logSD := -9.0; logSD < 5; logSD += 0.2 {
			prior += math.Exp(-math.Exp(logSD)/5 - slope*slope/2*math.Exp(-2*logSD))
		}
		for b := -25.0; b < 15; b += 0.5 {
			likelihood += math.Exp(4*b+3*slope) / math.Pow((1+math.Exp(b))*(1+math.Exp(b+slope)), 4)
		}
		return math.Log(prior * likelihood)
	})
	for i := range x {
		x[i] = 2020 + x[i]/100
	}
	m := must(models.Logistic{Prior: models.AutoPrior{}, Uncertainty: models.Posterior}.Fit(t.Context(), dense(x, y...)))
	marginal{100 * want.mean, 100 * want.deviation, 100 * want.lower, 100 * want.upper}.check(t, coefficient(m, "x1"))
}
