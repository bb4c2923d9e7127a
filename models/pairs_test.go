package models_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/expit-go/expit"
	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/layers"
	"github.com/expit-go/expit/losses"
	"github.com/expit-go/expit/models"
)

// These test more closely than the grid does what some pairs of features must give.

// waves draws two columns, which with gives a target. Its own is a sine of the first, a line in the second and noise of deviation ½.
func waves(n int, slope float64) (with func(y []float64) *data.Dataset, y, mean []float64) {
	rng := rand.New(rand.NewPCG(5, 0))
	var x []float64
	for range n {
		a, b := 6*rng.Float64(), rng.NormFloat64()
		x, mean = append(x, a, b), append(mean, math.Sin(a)+slope*b)
		y = append(y, mean[len(y)]+rng.NormFloat64()/2)
	}
	return func(y []float64) *data.Dataset { return must(dense(x, y...).WithNames("a", "b")) }, y, mean
}

func distance(a, b []float64) float64 { return floats.Distance(a, b, 2) / math.Sqrt(float64(len(a))) }

func TestLearnedPriorsDoNotDependOnATargetsUnits(t *testing.T) {
	const unit = 1e4
	with, y, _ := waves(300, 1)
	large := floats.ScaleTo(make([]float64, len(y)), unit, y)
	ds, scaled := with(y), with(large)
	other := slices.Clone(y)
	slices.Reverse(other)
	for name, c := range map[string]struct {
		loss         losses.Loss
		small, large *data.Dataset
	}{
		"location and scale": {losses.LocationScale{}, ds, scaled},
		"quantile":           {losses.Quantile{Level: 0.8}, ds, scaled},
		"several":            {nil, must(ds.WithTargets([]string{"y", "z"}, y, other)), must(ds.WithTargets([]string{"y", "z"}, large, other))},
	} {
		spec := models.Regression{F: layers.Sum(layers.Output(), layers.Smooth("a")), Loss: c.loss}
		got := valuesOf(must(spec.Fit(t.Context(), c.large)), ds)
		floats.Scale(1/unit, got)
		near(t, name, distance(got, valuesOf(must(spec.Fit(t.Context(), c.small)), ds)), 0, 0.01)
	}
}

func TestQuantileKeepsACurveBesideASteepLine(t *testing.T) {
	with, y, median := waves(400, 100)
	ds := with(y)
	m := must(models.Regression{F: layers.Sum(layers.Output(), layers.Smooth("a")), Loss: losses.Quantile{Level: 0.5}}.Fit(t.Context(), ds))
	near(t, "the error", distance(valuesOf(m, ds), median), 0, 0.15)
}

// Moving the target by an offset must move the mean alone.
func TestOffsetIsTakenFromTheTarget(t *testing.T) {
	with, y, _ := waves(300, 1)
	offset := make([]float64, len(y))
	for i := range offset {
		offset[i] = 5000 + 300*math.Cos(float64(i))
	}
	ds, moved := with(y), must(with(floats.AddTo(make([]float64, len(y)), y, offset)).WithOffset(offset))
	for name, c := range map[string]struct {
		spec expit.Fitter
		tol  float64
	}{
		"location and scale": {models.Regression{Loss: losses.LocationScale{}}, 1e-5},
		"network":            {models.Network{Base: models.Regression{}}, 0.05},
	} {
		got := outputs(must(c.spec.Fit(t.Context(), moved)), moved)
		for i, o := range offset {
			got[i*len(got)/len(offset)] -= o
		}
		near(t, name, distance(got, outputs(must(c.spec.Fit(t.Context(), ds)), ds)), 0, c.tol)
	}
}

// Each member's whole step reaches the maximum, so after k of them the share (1 − rate)ᵏ of the way is left.
func TestBoostedLikelihoodInClosedForm(t *testing.T) {
	ds := must(dense([]float64{0, 1, 2, 3, 4, 5}, 1, 3, 2, 7, 9, 20).WithOffset([]float64{0, 1, 0, 1, 0, 1}))
	member := models.Regression{Loss: losses.Poisson{}}
	want := outputs(must(member.Fit(t.Context(), ds)), ds)
	start := (floats.Sum(want) - 3) / 6
	for i, whole := range want {
		want[i] = math.Exp(whole + 0.75*0.75*0.75*(start+float64(i%2)-whole))
	}
	m := must(models.Boosting{Member: member, Members: 3, Rate: 0.25}.Fit(t.Context(), ds))
	allNear(t, "the means", valuesOf(reloaded(m), ds), want, 1e-6)
}

// If a resample's weights were taken for those of single trials, the groups would shrink away.
func TestBaggingKeepsTheTrials(t *testing.T) {
	const trials, groups = 400, 12
	rng := rand.New(rand.NewPCG(1, 0))
	var level []string
	var y, chance []float64
	for i := range 4 * groups {
		level, chance = append(level, string(rune('a'+i%groups))), append(chance, 0.3+0.4*float64(i%groups)/groups)
		y = append(y, distuv.Binomial{N: trials, P: chance[i], Src: rng}.Rand()/trials)
	}
	ds := must(must(data.FromColumns([]data.Column{data.CategoryColumn("g", level)}, y)).WithWeights(slices.Repeat([]float64{trials}, len(y))))
	member := models.Regression{F: layers.Sum(layers.Output(), layers.Groups("g")), Loss: losses.Binomial{}}
	near(t, "the error", distance(valuesOf(must(models.Bagging{Member: member, Members: 5}.Fit(t.Context(), ds)), ds), chance), 0, 0.025)
}
