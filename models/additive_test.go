package models_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/expit-go/expit"
	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/eval"
	"github.com/expit-go/expit/internal/testfile"
	"github.com/expit-go/expit/layers"
	"github.com/expit-go/expit/losses"
	"github.com/expit-go/expit/models"
)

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

// normalRows draws standard normal columns, and a target for each row.
func normalRows(n, cols int, seed uint64, target func(x []float64, rng *rand.Rand) float64) *data.Dataset {
	rng, x, y := rand.New(rand.NewPCG(seed, 16)), make([]float64, n*cols), make([]float64, n)
	for i := range y {
		row := x[i*cols:][:cols]
		for j := range row {
			row[j] = rng.NormFloat64()
		}
		y[i] = target(row, rng)
	}
	return dense(x, y...)
}

// Each of many columns matters a little, so ridge regression is the best that can be done.
func TestAdditivePoolsManyWeakColumns(t *testing.T) {
	const cols = 40
	target := func(x []float64, rng *rand.Rand) float64 { return floats.Sum(x)/math.Sqrt(cols) + rng.NormFloat64() }
	var ratios []float64
	for seed := range uint64(5) {
		train, test := normalRows(150, cols, seed, target), normalRows(2000, cols, 99, target)
		ridge := testLoss(t, models.Regression{Prior: losses.L2(cols)}, train, test)
		ratios = append(ratios, testLoss(t, models.Regression{F: layers.Additive()}, train, test)/ridge)
	}
	near(t, "the squared error over that of ridge regression with the true prior", stat.GeometricMean(ratios, nil), 1, 0.15)
}

// The chance of an error that the model states is within a factor of two of its errors.
func TestAdditiveIsSureOfClassesThatHardlyOverlap(t *testing.T) {
	const classes, cols = 8, 8
	target := func(x []float64, rng *rand.Rand) float64 {
		class := rng.IntN(classes)
		centre := rand.New(rand.NewPCG(uint64(class), 17))
		for j := range x {
			x[j] = 0.5*x[j] + centre.NormFloat64()
		}
		return float64(class)
	}
	train, test := normalRows(240, cols, 1, target), normalRows(4000, cols, 2, target)
	m := must(models.Logistic{F: layers.Additive()}.Fit(t.Context(), train))
	pred, doubt := must(m.Predict(test)), 0.0
	for i := range test.Rows() {
		doubt += (1 - slices.Max(pred.Proba(i))) / float64(test.Rows())
	}
	wrong := must(eval.Measure(t.Context(), m, test)).ErrorRate
	if doubt > 2*wrong || doubt < wrong/2 {
		t.Errorf("it expects to be wrong on %.3f of the rows, and is on %.3f", doubt, wrong)
	}
	if notes := m.Report().Notes; !strings.Contains(fmt.Sprint(notes), "weaker than the marginal likelihood") {
		t.Errorf("the notes are %q", notes)
	}
}

// However long the held-out rows ask for a weaker prior, the fit ends at a finite mode.
func TestAdditiveOnSeparatedClasses(t *testing.T) {
	const n = 600
	ds := normalRows(n, 3, 1, func(x []float64, rng *rand.Rand) float64 {
		class := rng.IntN(3)
		x[class] += 20
		return float64(class)
	})
	m := must(models.Logistic{F: layers.Additive()}.Fit(t.Context(), ds))
	if loss := must(eval.Measure(t.Context(), m, ds)).LogLoss; !m.Report().Converged || loss > 2.0/n {
		t.Errorf("the loss is %v, and converged is %v", loss, m.Report().Converged)
	}
}

// The classes here need a pair, and then a weaker prior.
func TestAdditiveKeepsAModelWhereverItIsInterrupted(t *testing.T) {
	ds := normalRows(200, 2, 1, func(x []float64, _ *rand.Rand) float64 {
		return math.Mod(math.Floor(4*math.Atan2(x[0], x[1])/math.Pi)+4, 4) // opposite sectors share a class
	})
	for stopAt := 1; ; stopAt += 5 {
		ctx, cancel := context.WithCancel(t.Context())
		steps := 0
		m, err := models.Logistic{F: layers.Additive(), Progress: func(int, float64) {
			if steps++; steps == stopAt {
				cancel()
			}
		}}.Fit(ctx, ds)
		cancel()
		if m == nil || err != nil && !errors.Is(err, context.Canceled) || m.Report().Converged != (err == nil) {
			t.Fatalf("interrupted at step %d: has a model is %v, and the error is %v", stopAt, m != nil, err)
		}
		if steps < stopAt {
			if len(m.Report().LearnedPriors) != 3 || !strings.Contains(fmt.Sprint(m.Report().Notes), "weaker") {
				t.Errorf("the whole fit has %d terms, and the notes %q", len(m.Report().LearnedPriors), m.Report().Notes)
			}
			return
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
