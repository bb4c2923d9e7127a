package models_test

import (
	"flag"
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
	"github.com/expit-go/expit/internal/testfile"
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
	for name, loss := range map[string]losses.Loss{"normal": nil, "classes": losses.Binomial{}} {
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
				if y[i] = first + second + 2*row[2] - 1.5; loss == nil {
					y[i] += 0.5 * rng.NormFloat64()
				} else {
					y[i] = max(0, math.Copysign(1, y[i]-math.Log(1/rng.Float64()-1)))
				}
			}
			m := must(models.Regression{F: withCurves("x1", "x2", "x3", "x4"), Loss: loss}.Fit(t.Context(), dense(x, y...)))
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

// pairedRows has three pairs, one of each kind, and no main effects.
func pairedRows(n int, seed uint64) (ds *data.Dataset, truth []float64) {
	rng := rand.New(rand.NewPCG(seed, 13))
	var numbers [4][]float64
	var levels [3][]string
	var y []float64
	for range n {
		var x [4]float64
		var sign [3]float64
		for j := range x {
			x[j] = 2*rng.Float64() - 1
			numbers[j] = append(numbers[j], x[j])
		}
		for j := range sign {
			level := rng.IntN(4)
			sign[j], levels[j] = float64(level%2*2-1), append(levels[j], "abcd"[level:level+1])
		}
		truth = append(truth, 2*x[0]*x[1]+x[2]*sign[0]+0.5*sign[1]*sign[2])
		y = append(y, truth[len(truth)-1]+0.5*rng.NormFloat64())
	}
	var columns []data.Column
	for j, values := range numbers {
		columns = append(columns, data.NumberColumn(fmt.Sprint("x", j), values))
	}
	for j, values := range levels {
		columns = append(columns, data.CategoryColumn(fmt.Sprint("c", j), values))
	}
	return must(data.FromColumns(columns, y)), truth
}

func TestAdditiveFindsThePairs(t *testing.T) {
	ds, _ := pairedRows(3000, 1)
	m := reloaded(must(models.Regression{F: layers.Additive()}.Fit(t.Context(), ds)))
	var pairs []string
	for _, e := range m.Effects() {
		if len(e.Axes) == 2 && e.Importance > 0.1 {
			pairs = append(pairs, strings.Join(slices.Sorted(slices.Values(strings.Split(e.Term, ":"))), ":"))
		}
	}
	if fmt.Sprint(pairs) != "[x0:x1 c0:x2 c1:c2]" {
		t.Errorf("the pairs, by importance, are %v", pairs)
	}
	near(t, "the importance of the first", m.Effects()[0].Importance, 2.0/3, 0.04)
	test, truth := pairedRows(1000, 2)
	pred, squares := must(m.Predict(test)), 0.0
	for i, want := range truth {
		squares += (pred.Value(i) - want) * (pred.Value(i) - want)
	}
	near(t, "the error against the truth", math.Sqrt(squares/1000), 0, 0.12)
}

// A sample of the rows stands for all in the Hessian, and a rare level must not go missing from it.
func TestAdditiveOnManyRows(t *testing.T) {
	const n = 60_000
	rng := rand.New(rand.NewPCG(14, 15))
	var noise []float64
	columns, level, y := make([][]float64, 4), make([]string, n), make([]float64, n)
	for i := range y {
		for j := range columns {
			columns[j] = append(columns[j], rng.NormFloat64())
		}
		noise = append(noise, rng.NormFloat64())
		if level[i], y[i] = "abc"[i%3:][:1], math.Sin(2*columns[0][i])+float64(i%3)+noise[i]; i%3000 == 7 {
			level[i], y[i] = "rare", y[i]-float64(i%3)+3
		}
	}
	all := []data.Column{data.CategoryColumn("level", level)}
	for j, values := range columns {
		all = append(all, data.NumberColumn(fmt.Sprint("x", j), values))
	}
	m := must(models.Regression{F: layers.Additive()}.Fit(t.Context(), must(data.FromColumns(all, y))))
	e := termOf(m, "level")
	near(t, "the rare level against the first", e.Estimates[3]-e.Estimates[0], 3, 0.7)
	near(t, "its error, from 20 rows", e.StdErrors[3], 1/math.Sqrt(20), 0.02)
	near(t, "that of a third of the rows against all", e.StdErrors[0], math.Sqrt(2.0/n), 0.001)
	near(t, "the noise", m.Report().NoiseVariance, stat.Variance(noise, nil), 0.002)
}

func TestAdditiveIsNotMisledByCopies(t *testing.T) {
	ds, _ := pairedRows(400, 1)
	test, _ := pairedRows(1000, 2)
	var copies []int
	for i := range 4 * ds.Rows() {
		copies = append(copies, i/4)
	}
	spec := models.Regression{F: layers.Additive()}
	want := testLoss(t, spec, ds, test)
	near(t, "the test loss", testLoss(t, spec, must(ds.Subset(copies)), test), want, 0.05*want)
}

func TestAdditiveScoresWithoutAllocating(t *testing.T) {
	ds, _ := pairedRows(500, 1)
	m := must(models.Regression{F: layers.Additive()}.Fit(t.Context(), ds))
	row := map[string]string{"x0": "0.5", "x1": "", "x2": "9", "x3": "1", "c0": "a", "c1": "new", "c2": "b"}
	var result expit.Result
	if n := testing.AllocsPerRun(100, func() { must(0, m.PredictRow(&result, expit.StringRow(row))) }); n > 0 && !testfile.Racing() {
		t.Errorf("%v allocations", n)
	}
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

var additiveSeeds = flag.Uint64("additive", 12, "how many awkward tables get an additive model")

// Outliers, offsets, near-copies, rare flags, wild weights and separated classes must not keep the strengths from settling.
func TestAdditiveConvergesOnAwkwardTables(t *testing.T) {
	seeds := []uint64{35, 44, 195} // a few rows of two classes, on which the strengths swing
	for seed := range *additiveSeeds {
		seeds = append(seeds, seed)
	}
	for _, seed := range seeds {
		a := drawAwkward(seed)
		var spec expit.Fitter = models.Logistic{F: layers.Additive(), Uncertainty: models.StandardErrors}
		if a.classes == 0 {
			spec = models.Regression{F: layers.Additive(), Uncertainty: models.StandardErrors}
		}
		m, err := spec.Fit(t.Context(), a.dataset())
		if err != nil {
			t.Errorf("seed %d, %d rows, %d classes: %v", seed, len(a.y), a.classes, err)
		} else if slices.ContainsFunc(outputs(reloaded(m), a.dataset()), func(x float64) bool { return math.IsNaN(x - x) }) {
			t.Errorf("seed %d: an output is not finite", seed)
		}
	}
}
