package models_test

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distmv"

	"github.com/expit-go/expit"
	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/layers"
	"github.com/expit-go/expit/losses"
	"github.com/expit-go/expit/models"
)

func fraudFile(name string) *data.Dataset {
	return shipped("fraud_"+name+".csv", data.Options{Target: "fraud"})
}

func paramValues(m *expit.Model, name string) []float64 { return must(m.Param(name)).Values }

func allNear(t testing.TB, what string, got, want []float64, tol float64) {
	t.Helper()
	if len(got) != len(want) {
		t.Fatalf("%s has %d values, want %d", what, len(got), len(want))
	}
	for i := range want {
		if !(math.Abs(got[i]-want[i]) <= tol) {
			t.Fatalf("%s[%d] = %.15g, want %.15g ± %g", what, i, got[i], want[i], tol)
		}
	}
}

func rowProba(m *expit.Model, row ...float64) []float64 {
	p := make([]float64, len(m.Classes()))
	if err := m.Probabilities(p, row); err != nil {
		panic(err)
	}
	return p
}

func allProba(m *expit.Model, ds *data.Dataset) (p []float64) {
	pred := must(m.Predict(ds))
	for i := range pred.Len() {
		p = append(p, pred.Proba(i)...)
	}
	return p
}

func withDensity(m *expit.Model, ds *data.Dataset) *expit.Prediction {
	return must(m.PredictContext(context.Background(), ds, expit.PredictOptions{LogDensity: true}))
}

func wantNote(t *testing.T, m *expit.Model, words ...string) {
	t.Helper()
	notes := m.Report().Notes
	if !slices.ContainsFunc(notes, func(note string) bool {
		return !slices.ContainsFunc(words, func(w string) bool { return !strings.Contains(note, w) })
	}) {
		t.Errorf("no note has %q: %q", words, notes)
	}
}

// blobs draws n rows of d correlated columns, in k classes whose means lie about apart from each other.
func blobs(seed uint64, n, d, k int, apart float64) (x, y []float64) {
	rng := rand.New(rand.NewPCG(seed, 0))
	for i := range n {
		c, last := i%k, 0.0
		for j := range d {
			last = last/2 + rng.NormFloat64()*(1+float64(c)/4)
			x = append(x, last+apart*math.Cos(float64(c*(j+2))))
		}
		y = append(y, float64(c))
	}
	return x, y
}

func TestDiscriminantsOnFraud(t *testing.T) {
	m := must(models.QDA{Unbiased: true}.Fit(t.Context(), fraudFile("two_region_train")))
	allNear(t, "priors", paramValues(m, "priors"), []float64{0.81, 0.19}, 1e-15)
	allNear(t, "means", paramValues(m, "means"), []float64{55.146640, 54.598913, 54.357633, 55.239648}, printed)
	allNear(t, "covariances", paramValues(m, "covariances"),
		[]float64{350.921897, -42.890754, -42.890754, 336.053639, 817.949966, 730.507511, 730.507511, 741.662591}, printed)
	near(t, "errors", float64(mistakes(m, fraudFile("two_region_test"))), 4, 0)
	for want, spec := range []expit.Fitter{models.QDA{}, models.LDA{}} {
		near(t, "errors", float64(mistakes(must(spec.Fit(t.Context(), fraudFile("one_region_train"))), fraudFile("one_region_test"))), float64(want), 0)
	}
}

func TestDiscriminantsOnVowels(t *testing.T) {
	o := data.Options{Target: "y", Ignore: []string{"row.names"}}
	train, test := external(t, "classic/vowel.train", o), external(t, "classic/vowel.test", o)
	for i, spec := range []expit.Fitter{models.LDA{}, models.QDA{}} {
		m := must(spec.Fit(t.Context(), train))
		if got, want := [2]int{mistakes(m, train), mistakes(m, test)}, [][2]int{{167, 257}, {6, 244}}[i]; got != want {
			t.Errorf("%T: %v errors, want %v", spec, got, want)
		}
	}
}

func TestGenerativeFitsIgnoreUnits(t *testing.T) {
	for _, unit := range []float64{1, 1e-3, 1e-60, 1e60} {
		m := must(models.QDA{}.Fit(t.Context(), dense([]float64{0, unit, 2 * unit, 3 * unit, 5 * unit, 7 * unit}, 0, 0, 0, 1, 1, 1)))
		near(t, "qda", rowProba(m, 2.5*unit)[1], 0.455736, printed)
		x := []float64{0, unit, .1, 2 * unit, .2, 3 * unit, 1, unit, 1.1, 2 * unit, 1.2, 3 * unit}
		near(t, "naive Bayes", rowProba(must(models.NaiveBayes{}.Fit(t.Context(), dense(x, 0, 0, 0, 1, 1, 1))), .1, 2*unit)[0], 1, 1e-15)
	}
	x, y := blobs(1, 3000, 3, 3, 2)
	moved := slices.Clone(x)
	for i := range moved {
		moved[i] = (x[i] + 1e6) * []float64{1e-4, 1, 1e5}[i%3]
	}
	for _, spec := range []expit.Fitter{models.NaiveBayes{}, models.LDA{Shrink: 0.3}, models.QDA{Shrink: 0.3}, models.Mixture{Components: 3}} {
		a, b := dense(x, y...), dense(moved, y...)
		allNear(t, fmt.Sprintf("%T", spec), allProba(must(spec.Fit(t.Context(), b)), b), allProba(must(spec.Fit(t.Context(), a)), a), 1e-7)
	}
}

func TestLogDensityAndLikelihoodMatchGonum(t *testing.T) {
	const n, d, k = 300, 3, 3
	x, y := blobs(2, n, d, k, 2)
	ds, priors := dense(x, y...), map[string]float64{"0": 1, "1": 2, "2": 5}
	for _, spec := range []expit.Fitter{
		models.QDA{ClassPriors: priors, Shrink: 0.2}, models.LDA{ClassPriors: priors, Unbiased: true}, models.NaiveBayes{ClassPriors: priors},
	} {
		m := must(spec.Fit(t.Context(), ds))
		pred, logLikelihood := withDensity(m, ds), 0.0
		laws := normalsOf(m, k, d)
		for i := range n {
			joint, sum := make([]float64, k), 0.0
			for c := range joint {
				joint[c] = priors[fmt.Sprint(c)] / 8 * laws[c].Prob(x[i*d:][:d])
				sum += joint[c]
			}
			logLikelihood += math.Log(joint[int(y[i])])
			near(t, "log density", must(pred.LogDensity(i)), math.Log(sum), 1e-12)
			near(t, "probability", pred.Proba(i)[1], joint[1]/sum, 1e-13)
		}
		near(t, "log-likelihood", m.Report().LogLikelihood, logLikelihood, 1e-9)
	}
}

// normalsOf hands a model's readable parameters to gonum.
func normalsOf(m *expit.Model, k, d int) (laws []*distmv.Normal) {
	for c := range k {
		var cov mat.Symmetric
		if p, err := m.Param("covariances"); err == nil {
			cov = mat.NewSymDense(d, p.Values[c%p.Shape[0]*d*d:][:d*d])
		} else {
			cov = mat.NewDiagDense(d, paramValues(m, "variances")[c*d:][:d])
		}
		law, _ := distmv.NewNormal(paramValues(m, "means")[c*d:][:d], cov, nil)
		laws = append(laws, law)
	}
	return laws
}

func TestRareClassFarAwayKeepsItsDigits(t *testing.T) {
	x, y := blobs(3, 100_000, 1, 1, 0)
	for i, v := range []float64{1e9 - 1, 1e9, 1e9 + 1} {
		x[777+i], y[777+i] = v, 1
	}
	near(t, "variance", paramValues(must(models.QDA{}.Fit(t.Context(), dense(x, y...))), "covariances")[1], 2.0/3, 1e-12)
	near(t, "variance", paramValues(must(models.NaiveBayes{}.Fit(t.Context(), dense(x, y...))), "variances")[1], 2.0/3, 1e-12)
}

func TestNoSpreadGetsAFloorAndANote(t *testing.T) {
	for _, spec := range []expit.Fitter{models.QDA{}, models.NaiveBayes{}} {
		var first []float64
		for _, unit := range []float64{1, 1e-7} {
			m := must(spec.Fit(t.Context(), dense([]float64{0, 0, 1, 0, 2, 0, 0, unit, 1, 3 * unit, 2, 1.5 * unit}, 0, 0, 0, 1, 1, 1)))
			wantNote(t, m, `class "0"`, `"x2"`, "no spread")
			if rowProba(m, 1, 0)[0] < 0.9 || rowProba(m, 1, 2*unit)[1] < 0.9 {
				t.Errorf("%T does not tell the classes apart", spec)
			}
			if first == nil {
				first = rowProba(m, 1, 0.2*unit)
			}
			allNear(t, "in other units", rowProba(m, 1, 0.2*unit), first, 1e-12)
		}
	}
}

func TestRepeatedAndConstantColumnsChangeNothing(t *testing.T) {
	x, y := blobs(4, 400, 2, 3, 1.5)
	var wide []float64
	for row := range slices.Chunk(x, 2) {
		wide = append(wide, row[0], 0.1, row[1], 3*row[0]-row[1]/7)
	}
	for _, spec := range []expit.Fitter{models.LDA{}, models.QDA{}, models.MixtureClassifier{Components: 1}} {
		m := must(spec.Fit(t.Context(), dense(wide, y...)))
		wantNote(t, m, "constant", `"x2"`)
		wantNote(t, m, "determine")
		tol := 1e-9
		if _, ok := spec.(models.MixtureClassifier); ok {
			tol = 1e-5 // its floor lifts every column of the direction, and not just the last
		}
		allNear(t, fmt.Sprintf("%T", spec), allProba(m, dense(wide, y...)), allProba(must(spec.Fit(t.Context(), dense(x, y...))), dense(x, y...)), tol)
	}
}

func TestMoreColumnsThanRows(t *testing.T) {
	const d = 120
	x, y := blobs(5, 460, d, 2, 1)
	for _, spec := range []expit.Fitter{models.LDA{}, models.QDA{}, models.MixtureClassifier{}} {
		m := must(spec.Fit(t.Context(), dense(x[:60*d], y[:60]...)))
		wantNote(t, m, "too few rows")
		if wrong := mistakes(m, dense(x[60*d:], y[60:]...)); wrong > 20 {
			t.Errorf("%T errs on %d of 400 new rows", spec, wrong)
		}
	}
}

func TestGenerativeModelsOnRealTables(t *testing.T) {
	for _, c := range []struct {
		file, target string
		most         float64 // share of errors; always naming the commonest class gives 0.56, 0.38 and 0.3
	}{{"penguins.csv", "species", 0.05}, {"titanic.csv", "Survived", 0.33}, {"german.data", "21", 0.28}} {
		ds := external(t, "messy/"+c.file, data.Options{Target: c.target})
		for _, spec := range []expit.Fitter{models.NaiveBayes{}, models.LDA{}, models.QDA{}, models.MixtureClassifier{Components: 2}} {
			share := float64(mistakes(must(spec.Fit(t.Context(), ds)), ds)) / float64(ds.Rows())
			if t.Logf("%s %T %.3f", c.file, spec, share); share > c.most {
				t.Errorf("%s: %T errs on %.3f of its rows", c.file, spec, share)
			}
		}
	}
}

func TestQDAWithRareLevelsBeatsTheCommonestClass(t *testing.T) {
	ds := external(t, "messy/adult.data", data.Options{Target: "15"})
	m := must(models.QDA{}.Fit(t.Context(), ds))
	wantNote(t, m, "every indicator")
	if share := float64(mistakes(m, ds)) / float64(ds.Rows()); share > 0.2 { // the smaller class is 0.24
		t.Errorf("it errs on %.3f of its rows", share)
	}
}

func TestConvertedModelsGiveTheSameProbabilities(t *testing.T) {
	rng := rand.New(rand.NewPCG(6, 0))
	counts, y := make([]float64, 300*6), make([]float64, 300)
	for i := range counts {
		y[i/6], counts[i] = float64(i/6%3), float64(rng.IntN(4+(i+i/6)%3))
	}
	quadratic := layers.Chain(layers.Polynomial(2), layers.Output())
	for _, ds := range []*data.Dataset{fraudFile("two_region_train"), shipped("iris.csv", data.Options{Target: "5"}), dense(counts, y...)} {
		for _, spec := range []expit.Fitter{models.NaiveBayes{Distribution: models.Multinomial}, models.LDA{}, models.QDA{}} {
			m := must(spec.Fit(t.Context(), ds))
			converted := must(models.ToLogistic(m))
			allNear(t, fmt.Sprintf("%T", spec), allProba(converted, ds), allProba(m, ds), 1e-12)

			// The same numbers must mean the same in Logistic's own f.
			logistic := models.Logistic{Start: converted}
			if _, ok := spec.(models.QDA); ok {
				logistic.F = quadratic
			}
			objective := must(logistic.Objective(t.Context(), ds))
			allNear(t, "as a start", allProba(must(objective.Model(objective.Start())), ds), allProba(m, ds), 1e-11)
			objective.Close()
			logistic.Prior = losses.L2(1)
			must(logistic.Fit(t.Context(), ds))
		}
	}
	m := must(models.ToLogistic(must(models.QDA{}.Fit(t.Context(), dense([]float64{0, 1, 2, 3, 5, 7}, 0, 0, 0, 1, 1, 1)))))
	near(t, "x1^2", coefficient(m, "x1^2").Estimate, (3.0/2-3.0/8)/2, 1e-14)
	if _, err := models.ToLogistic(must(models.NaiveBayes{}.Fit(t.Context(), fraudFile("one_region_train")))); err == nil {
		t.Error("Gaussian naive Bayes was converted")
	}
}

func TestGenerativeRefusals(t *testing.T) {
	small := dense([]float64{0, 1, -2, 3.5}, 0, 0, 1, 1)
	wide := must(data.FromCSR([]int{0, 1, 2}, []int32{0, 49_999}, []float64{1, -1}, 50_000, []float64{0, 1}))
	for _, c := range []struct {
		spec expit.Fitter
		ds   *data.Dataset
		want string
	}{
		{models.LDA{}, wide, "limit of 4096"},
		{models.Mixture{}, wide, "limit of 4096"},
		{models.NaiveBayes{Distribution: models.Gaussian}, wide, "limit of 32768"},
		{models.QDA{Shrink: 2}, small, "Shrink"},
		{models.QDA{Unbiased: true}, dense([]float64{0, 1, 2}, 0, 0, 1), `class "1"`},
		{models.QDA{}, dense([]float64{0, 1, 1e200, 3}, 0, 0, 1, 1), `"x1" has values too large`},
		{models.NaiveBayes{}, dense([]float64{0, 1, 1e200, 3}, 0, 0, 1, 1), `"x1" has values too large`},
		{models.LDA{ClassPriors: map[string]float64{"0": 1}}, small, `class "1"`},
		{models.LDA{ClassPriors: map[string]float64{"0": 1, "z": 1}}, small, `"z"`},
		{models.LDA{}, must(small.WithOffset(make([]float64, 4))), "offset"},
		{models.NaiveBayes{Distribution: models.Multinomial}, small, `"x1" has negative`},
		{models.NaiveBayes{Distribution: models.Categorical}, small, "whole numbers"},
		{models.NaiveBayes{Smoothing: math.NaN()}, small, "Smoothing"},
		{models.Mixture{Components: 5}, small, "too many"},
		{models.Mixture{Components: math.MaxInt}, small, "limit"},
		{models.Mixture{}, dense([]float64{2, 2, 2}, 0, 0, 0), "constant"},
	} {
		if _, err := c.spec.Fit(t.Context(), c.ds); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%+v: error %v, want one with %q", c.spec, err, c.want)
		}
	}
}

// Tiny tables of ties, gaps, extreme units and odd weights give an error or a model with finite outputs.
func TestDegenerateTables(t *testing.T) {
	fits := 0
	for seed := range uint64(1500) {
		rng := rand.New(rand.NewPCG(seed, 7))
		n, d, k := 2+rng.IntN(9), 1+rng.IntN(4), 2+rng.IntN(2)
		x, y, w := make([]float64, n*d), make([]float64, n), make([]float64, n)
		unit, shift := []float64{1, 1, 1e-100, 1e100}[rng.IntN(4)], []float64{0, 0, 0.1, 1e9}[rng.IntN(4)]
		for i := range x {
			if x[i] = (float64(rng.IntN(3)) + shift) * unit; seed%3 == 0 && rng.IntN(4) == 0 {
				x[i] = math.NaN()
			}
			y[i/d], w[i/d] = float64(rng.IntN(k)), []float64{1, 1, 1, 0, 1e-9, 1e9}[rng.IntN(1+int(seed%6))]
		}
		shape := covariances[rng.IntN(4)]
		spec := []expit.Fitter{
			models.NaiveBayes{Distribution: models.Distribution(rng.IntN(5)), Unsmoothed: seed%2 == 0}, models.LDA{}, models.QDA{},
			models.Mixture{Components: rng.IntN(3), Covariance: shape}, models.MixtureClassifier{Components: rng.IntN(3), Covariance: shape},
		}[rng.IntN(5)]
		ds := must([]*data.Dataset{dense(x, y...), compressed(x, y)}[rng.IntN(2)].WithWeights(w))
		m, err := spec.Fit(t.Context(), ds)
		if err != nil {
			continue
		}
		fits++
		values := append(outputs(m, ds), m.Report().LogLikelihood)
		if slices.ContainsFunc(values, func(v float64) bool { return v-v != 0 }) {
			t.Errorf("seed %d: %T%+[2]v gave %v", seed, spec, values)
		}
	}
	if fits < 1000 {
		t.Errorf("only %d tables were fitted", fits)
	}
}

func TestTableWithCategoriesStartsALogisticFit(t *testing.T) {
	ds := messyTable(200)
	lda := must(models.LDA{}.Fit(t.Context(), ds))
	objective := must(models.Logistic{Start: must(models.ToLogistic(lda))}.Objective(t.Context(), ds))
	defer objective.Close()
	allNear(t, "probabilities", allProba(must(objective.Model(objective.Start())), ds), allProba(lda, ds), 1e-12)
}
