package models_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/expit-go/expit"
	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/models"
)

// generated has n rows of d columns and two classes, whose cells come from cell.
func generated(seed uint64, n, d int, cell func(rng *rand.Rand, class, j int) float64) (x, y []float64) {
	rng := rand.New(rand.NewPCG(seed, 3))
	for i := range n {
		for j := range d {
			x = append(x, cell(rng, i%2, j))
		}
		y = append(y, float64(i%2))
	}
	return x, y
}

func coin(rng *rand.Rand, p float64) float64 { return distuv.Bernoulli{P: p, Src: rng}.Rand() }

func poisson(rng *rand.Rand, mean float64) float64 {
	return distuv.Poisson{Lambda: mean, Src: rng}.Rand()
}

func TestNaiveBayesChoosesItsDistributions(t *testing.T) {
	const d = 120
	flag := func(rng *rand.Rand, c, _ int) float64 { return coin(rng, 0.05+0.1*float64(c)) }
	word := func(rng *rand.Rand, c, j int) float64 { return poisson(rng, 0.1+0.15*float64((j+c)%2)) }
	first := func(one, rest func(*rand.Rand, int, int) float64) func(*rand.Rand, int, int) float64 {
		return func(rng *rand.Rand, c, j int) float64 {
			if j == 0 {
				return one(rng, c, j)
			}
			return rest(rng, c, j)
		}
	}
	for _, c := range []struct {
		name       string
		cell       func(rng *rand.Rand, class, j int) float64
		head, rest models.Distribution
	}{
		{"flags", flag, models.Bernoulli, models.Bernoulli},
		{"words", word, models.Multinomial, models.Multinomial},
		{"an income beside words", first(func(rng *rand.Rand, _, _ int) float64 { return 5e4 * rng.ExpFloat64() }, word), models.Gaussian, models.Multinomial},
		{"a signed number beside words", first(func(rng *rand.Rand, _, _ int) float64 { return rng.NormFloat64() }, word), models.Gaussian, models.Multinomial},
		{"an age beside flags", first(func(rng *rand.Rand, _, _ int) float64 { return poisson(rng, 40) }, flag), models.Gaussian, models.Bernoulli},
		{"a count beside flags", first(word, flag), models.ByColumn, models.Bernoulli},
		{"counts that differ only in their total", func(rng *rand.Rand, c, _ int) float64 { return poisson(rng, 0.1+0.15*float64(c)) }, models.Bernoulli, models.Bernoulli},
	} {
		x, y := generated(1, 1300, d, c.cell)
		for _, train := range []*data.Dataset{dense(x[:300*d], y[:300]...), compressed(x[:300*d], y[:300])} {
			m := must(models.NaiveBayes{}.Fit(t.Context(), train))
			got := paramValues(m, "distributions")
			if c.head != models.ByColumn && got[0] != float64(c.head) || slices.ContainsFunc(got[1:], func(v float64) bool { return v != float64(c.rest) }) {
				t.Errorf("%s: distributions %v", c.name, got)
			}
			if wrong := mistakes(m, dense(x[300*d:], y[300:]...)); wrong > 90 {
				t.Errorf("%s: %d errors in 1000 new rows", c.name, wrong)
			}
		}
	}
}

// grid has n rows in unit clusters on a square grid, whose columns of clusters are the classes.
func grid(seed uint64, n, side int) (x, y []float64) {
	rng := rand.New(rand.NewPCG(seed, 4))
	for i := range n {
		x, y = append(x, float64(7*(i%side))+rng.NormFloat64(), float64(7*(i/side%side))+rng.NormFloat64()), append(y, float64(i%side))
	}
	return x, y
}

// substantial counts the components that hold a twentieth of the rows.
func substantial(m *expit.Model, weights string) int {
	return floats.Count(func(w float64) bool { return w > 0.05 }, paramValues(m, weights))
}

func TestMixtureSizeSurvivesOutliers(t *testing.T) {
	for name, spoil := range map[string]func(x []float64){
		"one cell":      func(x []float64) { x[0] = 999 },
		"a near cell":   func(x []float64) { x[0] = 60 },
		"a huge cell":   func(x []float64) { x[0] = 1e12 },
		"both columns":  func(x []float64) { x[0], x[5], x[8] = 999, -5e4, 3e6 },
		"a sentinel":    func(x []float64) { spoilEvery(x, 62, func(int) float64 { return -999 }) },
		"far and apart": func(x []float64) { spoilEvery(x, 61, func(i int) float64 { return 3000 * math.Cos(float64(i)) }) },
	} {
		x, y := grid(1, 600, 2)
		spoil(x)
		shapes := covariances
		if floats.Count(func(v float64) bool { return math.Abs(v) > 50 }, x) > 3 {
			shapes = shapes[:2] // only these can give many outliers one component of their own shape
		}
		for _, shape := range shapes {
			if m := must(models.Mixture{Covariance: shape}.Fit(t.Context(), dense(x, y...))); substantial(m, "weights") != 4 {
				t.Errorf("%s, shape %d: weights %.3f", name, shape, paramValues(m, "weights"))
			}
		}
		m := must(models.MixtureClassifier{}.Fit(t.Context(), dense(x, y...)))
		x, y = grid(2, 1000, 2)
		if substantial(m, "0/weights") != 2 || substantial(m, "1/weights") != 2 || mistakes(m, dense(x, y...)) > 3 {
			t.Errorf("%s: %d errors; %q", name, mistakes(m, dense(x, y...)), m.Report().Notes)
		}
	}
}

func spoilEvery(x []float64, step int, value func(i int) float64) {
	for i := 0; i < len(x); i += step {
		x[i] = value(i)
	}
}

func TestMixtureSizeOfAnOversampledTable(t *testing.T) {
	x, y := grid(4, 200, 2)
	rng, drawn := rand.New(rand.NewPCG(4, 0)), make([]int, 3000)
	for i := range drawn {
		drawn[i] = rng.IntN(len(y))
	}
	m := must(models.Mixture{}.Fit(t.Context(), must(dense(x, y...).Subset(drawn))))
	near(t, "components", float64(len(m.Classes())), 4, 0)
}

// Clusters in a row look like one long cluster until most of them have a component.
func TestMixtureSizeBeyondAPlateau(t *testing.T) {
	const n, d, k = 160, 3, 8
	rng := rand.New(rand.NewPCG(5, 0))
	x := make([]float64, n*d)
	for i := range x {
		x[i] = rng.NormFloat64() + float64(30*(i/d%k))
	}
	for most, want := range map[int]int{4: 1, 0: k} {
		m := must(models.Mixture{MaxComponents: most}.Fit(t.Context(), must(data.FromDense(x, d, nil))))
		if len(m.Classes()) != want {
			t.Errorf("want %d components: %q", want, m.Report().Notes)
		}
	}
}

func TestGenerativeDefaultsIgnoreHowRowsAreWritten(t *testing.T) {
	type table struct {
		d    int
		x, y []float64
	}
	var clusters, flags, short, wide table
	clusters.d, flags.d, short.d, wide.d = 2, 6, 90, 600
	clusters.x, clusters.y = grid(3, 240, 2)
	flags.x, flags.y = generated(2, 80, flags.d, func(rng *rand.Rand, c, _ int) float64 { return coin(rng, 0.05+0.2*float64(c)) })
	short.x, short.y = blobs(5, 50, short.d, 2, 0.2)
	wide.x, wide.y = blobs(5, 50, wide.d, 2, 0.1)
	for _, c := range []struct {
		spec expit.Fitter
		table
		copies bool // of every row change nothing
	}{
		{models.NaiveBayes{}, flags, false}, {models.Mixture{}, clusters, true}, {models.MixtureClassifier{}, clusters, true},
		{models.LDA{}, short, true}, {models.QDA{}, short, true}, {models.LDA{}, wide, true}, {models.QDA{}, wide, true},
	} {
		n, ds := len(c.y), dense(c.x, c.y...)
		between := slices.Clone(c.x[c.d:]) // rows of which a model is unsure
		floats.Add(between, c.x[:len(between)])
		floats.Scale(0.5, between)
		query := dense(between, c.y[1:]...)
		check := func(what string, got, want *data.Dataset) {
			t.Helper()
			allNear(t, fmt.Sprintf("%T, %d columns, %s", c.spec, c.d, what), allProba(must(c.spec.Fit(t.Context(), got)), query), allProba(must(c.spec.Fit(t.Context(), want)), query), 1e-4)
		}
		sorted, ones, uneven := make([]int, n), make([]float64, n), make([]float64, n)
		for i := range n {
			sorted[i], ones[i], uneven[i] = 2*i%n+2*i/n, 1, 1.5+math.Sin(float64(i))
		}
		check("sorted", must(ds.Subset(sorted)), ds)
		if c.copies {
			check("copied", must(ds.Subset(slices.Repeat(sorted, 4))), ds)
		}
		for _, w := range [][]float64{ones, uneven} {
			for _, scale := range []float64{1e-9, 1e9} {
				check(fmt.Sprint("weights times ", scale), must(ds.WithWeights(floats.ScaleTo(make([]float64, n), scale, w))), must(ds.WithWeights(w)))
			}
		}
	}
}

// Flags that one class happens never to have say next to nothing about a row without them.
func TestRareFlagsDoNotSwayOtherRows(t *testing.T) {
	const n, d = 2000, 5
	x, y := generated(6, n, d, func(rng *rand.Rand, c, j int) float64 {
		if j > 0 {
			return coin(rng, 0.003*float64(c))
		}
		return rng.NormFloat64() + float64(2*c-1)
	})
	for _, spec := range []expit.Fitter{models.NaiveBayes{}, models.LDA{}, models.QDA{}, models.MixtureClassifier{}} {
		near(t, fmt.Sprintf("%T", spec), rowProba(must(spec.Fit(t.Context(), dense(x, y...))), make([]float64, d)...)[1], 0.5, 0.05)
	}
}

func TestWideDiscriminantsSampleAndConvert(t *testing.T) {
	const d = 520
	x, y := blobs(15, 40, d, 2, 0.02)
	held, _ := blobs(16, 10, d, 2, 0.02)
	query := dense(held, y[:10]...)
	for _, spec := range []expit.Fitter{models.LDA{}, models.QDA{}} {
		m := reloaded(must(spec.Fit(t.Context(), dense(x, y...))))
		allNear(t, "converted", allProba(must(models.ToLogistic(m)), query), allProba(m, query), 1e-9)
		again := must(models.NaiveBayes{}.Fit(t.Context(), must(models.Sample(m, 2000, 1))))
		allNear(t, "means of a sample", paramValues(again, "means"), paramValues(m, "means"), 0.25)
	}
}

// impatient is a context that ends once it has been asked a number of times.
type impatient struct {
	context.Context
	left chan struct{}
}

func (c impatient) Err() error {
	select {
	case c.left <- struct{}{}:
		return nil
	default:
		return context.Canceled
	}
}

func TestGenerativeFitsEndWithTheirContextAtAnyPoint(t *testing.T) {
	for _, size := range [][2]int{{200, 60}, {40, 60}, {40, 520}} {
		x, y := blobs(17, size[0], size[1], 2, 1)
		specs := []expit.Fitter{models.NaiveBayes{}, models.LDA{}, models.QDA{}, models.MixtureClassifier{Components: 2}}
		for _, spec := range specs[:4-size[1]/500] {
			for patience := 0; ; patience += 1 + patience/4 {
				ctx := impatient{t.Context(), make(chan struct{}, patience)}
				m, err := spec.Fit(ctx, dense(x, y...))
				if err == nil {
					allNear(t, "a fit that was let finish", rowProba(m, x[:size[1]]...), rowProba(must(spec.Fit(t.Context(), dense(x, y...))), x[:size[1]]...), 0)
					break
				}
				if !errors.Is(err, context.Canceled) {
					t.Fatalf("%T: %v", spec, err)
				}
			}
		}
	}
}
