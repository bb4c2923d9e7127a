package models_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"
	G "gorgonia.org/gorgonia"

	"github.com/expit-go/expit"
	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/graph"
	"github.com/expit-go/expit/layers"
	"github.com/expit-go/expit/losses"
	"github.com/expit-go/expit/models"
)

func withCurves(columns ...string) graph.Func {
	terms := []graph.Func{layers.Output()}
	for _, column := range columns {
		terms = append(terms, layers.Smooth(column))
	}
	return layers.Sum(terms...)
}

func termOf(m *expit.Model, term string) expit.Effect {
	effects := m.Effects()
	return effects[slices.IndexFunc(effects, func(e expit.Effect) bool { return e.Term == term })]
}

func valueAt(m *expit.Model, x ...float64) float64 { return must(m.Predict(dense(x, 0))).Value(0) }

// The ranges are those of six of mgcv's bases, whose effective parameters count the intercept.
func TestCurveOnMotorcycle(t *testing.T) {
	ds := external(t, "families/mcycle.csv", data.Options{Target: "accel"})
	m := must(models.Regression{F: withCurves("times"), Uncertainty: models.StandardErrors}.Fit(t.Context(), ds))
	between := func(what string, got, lo, hi float64) { near(t, what, got, (lo+hi)/2, (hi-lo)/2) }
	between("effective parameters", 1+learnedPrior(m, "times").EffectiveParameters, 12, 13.9)
	near(t, "the noise", math.Sqrt(m.Report().NoiseVariance), 22.6, 0.05)
	query := must(data.FromColumns([]data.Column{data.NumberColumn("times", []float64{10, 20, 30, 40})}, nil))
	pred := must(m.PredictContext(t.Context(), query, expit.PredictOptions{Level: 0.95}))
	for i, limits := range [][2]float64{{-0.6, 1.5}, {-114, -112}, {29, 29.8}, {3.1, 4.7}} {
		between("the curve", pred.Value(i), limits[0], limits[1])
		between("its error", (must(pred.ScoreIntervals(i))[0].Upper-pred.Value(i))/1.978, 6, 8)
	}
}

func TestBandsCoverAndNoiseShrinks(t *testing.T) {
	const n, trials = 1500, 30
	truths := map[string]func(float64) float64{
		"x1": func(x float64) float64 { return math.Sin(6 * x) },
		"x2": func(x float64) float64 { return 2 * math.Exp(-30*(x-0.3)*(x-0.3)) },
	}
	curves := withCurves("x1", "x2", "x3", "x4")
	for name, spec := range map[string]models.Regression{
		"normal": {F: curves}, "classes": {F: curves, Loss: losses.Binomial{}},
		"additive": {F: layers.Additive()}, "additive classes": {F: layers.Additive(), Loss: losses.Binomial{}},
	} {
		var covered, ofLine, ofNoise []float64
		for seed := range uint64(trials) {
			rng := rand.New(rand.NewPCG(seed, 8))
			x, y, means := make([]float64, 4*n), make([]float64, n), map[string]float64{}
			for i := range y {
				row := x[4*i:][:4]
				for j := range row {
					row[j] = rng.Float64()
				}
				first, second := truths["x1"](row[0]), truths["x2"](row[1])
				means["x1"], means["x2"] = means["x1"]+first/n, means["x2"]+second/n
				if y[i] = first + second + 2*row[2] - 1.5; spec.Loss == nil {
					y[i] += 0.5 * rng.NormFloat64()
				} else {
					y[i] = max(0, math.Copysign(1, y[i]-math.Log(1/rng.Float64()-1)))
				}
			}
			m := must(spec.Fit(t.Context(), dense(x, y...)))
			for term, truth := range truths {
				e := termOf(m, term)
				for i, at := range e.Axes[0].Values {
					covered = append(covered, max(0, math.Copysign(1, 1.96*e.StdErrors[i]-math.Abs(truth(at)-means[term]-e.Estimates[i]))))
				}
			}
			ofLine, ofNoise = append(ofLine, termOf(m, "x3").EffectiveParameters), append(ofNoise, termOf(m, "x4").EffectiveParameters)
		}
		near(t, name+": coverage", stat.Mean(covered, nil), 0.95, 0.03)
		slices.Sort(ofLine)
		slices.Sort(ofNoise)
		near(t, name+": a line's median effective parameters", ofLine[trials/2], 1, 0.3)
		near(t, name+": those of noise", ofNoise[trials/2], 0, 0.5)
	}
}

func TestCurveOfAnAwkwardColumn(t *testing.T) {
	const n = 4000
	rng := rand.New(rand.NewPCG(9, 10))
	x, y := make([]float64, n), make([]float64, n)
	for i := range x {
		switch {
		case i%10 == 0:
			x[i], y[i] = math.NaN(), 7
		case i%2 == 0:
			x[i], y[i] = 0, 5
		default:
			x[i] = math.Exp(2 * rng.NormFloat64())
			y[i] = math.Log(x[i])
		}
		y[i] += 0.3 * rng.NormFloat64()
	}
	x[1] = 1e12
	m := must(models.Regression{F: withCurves("x1")}.Fit(t.Context(), dense(x, y...)))
	for at, want := range map[float64]float64{0: 5, math.NaN(): 7, 0.1: math.Log(0.1), 1: 0, 5: math.Log(5), 20: math.Log(20)} {
		near(t, fmt.Sprint("the curve at ", at), valueAt(m, at), want, 0.15)
	}
	near(t, "beyond the range", valueAt(m, 1e30), valueAt(m, 1e12), 1e-9)
	near(t, "below it", valueAt(m, -1e30), valueAt(m, -1e-9), 1e-9)
}

func TestMonotoneCurves(t *testing.T) {
	const n = 1000
	rng := rand.New(rand.NewPCG(11, 12))
	x, y := make([]float64, 2*n), make([]float64, n)
	for i := range y {
		x[2*i], x[2*i+1] = rng.Float64(), rng.Float64()
		y[i] = math.Tanh(20*(x[2*i]-0.5)) + math.Abs(x[2*i+1]-0.7) + 0.2*rng.NormFloat64()
	}
	f := layers.Sum(layers.Output(), layers.Increasing("x1"), layers.Decreasing("x2"))
	m := must(models.Regression{F: f, Uncertainty: models.StandardErrors}.Fit(t.Context(), dense(x, y...)))
	for at := 0.0; at < 1; at += 0.01 {
		if here := valueAt(m, at, at); valueAt(m, at+0.01, at) < here-1e-12 || valueAt(m, at, at+0.01) > here+1e-12 {
			t.Fatalf("a curve turns back at %g", at)
		}
	}
	near(t, "the rise", valueAt(m, 0.8, 0.5)-valueAt(m, 0.2, 0.5), 2, 0.1)
	near(t, "the fall", valueAt(m, 0.5, 0.1)-valueAt(m, 0.5, 0.5), 0.4, 0.1)
	near(t, "the effect at the top", slices.Max(termOf(m, "x1").Estimates), 1, 0.15)
}

func TestLearnedPriorsRefuse(t *testing.T) {
	ds := messyTable(100)
	withMatrix := func(matrix ...float64) graph.Func {
		return func(s *graph.Scope, _ *G.Node) (*G.Node, error) {
			defer s.LearnPrior("w", matrix)
			return graph.MatMul(s.Columns("first"), s.Weight("w", graph.Init{}, 2, 1)), nil
		}
	}
	for want, spec := range map[string]models.Logistic{
		`no column in use is named "third"`:   {F: withCurves("third")},
		`"level" was read as`:                 {F: withCurves("level")},
		`given "first" twice`:                 {F: layers.Interaction("first", "first")},
		"cannot follow another layer":         {F: layers.Chain(layers.Standardize(), layers.Additive())},
		"the other weights take no prior":     {F: withCurves("first"), Prior: models.Firth{}},
		"each of 2×2 numbers":                 {F: withMatrix(1, 2, 3)},
		"symmetric and positive semidefinite": {F: withMatrix(1, 2, 2, 1)},
	} {
		if m, err := spec.Fit(t.Context(), ds); m != nil || err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %s, got %v", want, err)
		}
	}
}
