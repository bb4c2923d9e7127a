package models_test

import (
	"math"
	"slices"
	"testing"

	"github.com/expit-go/expit"
	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/models"
)

func TestMultinomialCounts(t *testing.T) {
	ds := dense([]float64{2, 0, 1, 1}, 0, 1)
	raw := must(models.NaiveBayes{Distribution: models.Multinomial, Unsmoothed: true}.Fit(t.Context(), ds))
	allNear(t, "unsmoothed", rowProba(raw, 1, 0), []float64{2.0 / 3, 1.0 / 3}, 1e-15)
	allNear(t, "ruled out", rowProba(raw, 1, 1), []float64{0, 1}, 1e-300)
	m := must(models.NaiveBayes{Distribution: models.Multinomial}.Fit(t.Context(), ds))
	allNear(t, "add-one", rowProba(m, 1, 0), []float64{0.6, 0.4}, 1e-15)
	allNear(t, "a missing count", rowProba(m, 1, math.NaN()), []float64{0.6, 0.4}, 1e-15)
	allNear(t, "probabilities", paramValues(m, "probabilities"), []float64{0.75, 0.25, 0.5, 0.5}, 1e-15)
	near(t, "log-likelihood", m.Report().LogLikelihood, math.Log(0.5*0.75*0.75*0.5*0.5*0.5), 1e-14)
}

func TestUnseenLevelIsSkippedAndFlagged(t *testing.T) {
	levels := func(y []float64, values ...string) *data.Dataset {
		return must(data.FromColumns([]data.Column{data.CategoryColumn("x", values)}, y))
	}
	for _, c := range [][2]*data.Dataset{
		{levels([]float64{0, 1, 1}, "a", "b", "b"), levels(nil, "c", "a")},
		{dense([]float64{0, 1, 1}, 0, 1, 1), dense([]float64{2, 0}, 0, 0)},
	} {
		pred := must(must(models.NaiveBayes{Distribution: models.Categorical}.Fit(t.Context(), c[0])).Predict(c[1]))
		allNear(t, "unseen", pred.Proba(0), []float64{1.0 / 3, 2.0 / 3}, 1e-15)
		near(t, "seen", pred.Proba(1)[0], (1.0/3*2/3)/(1.0/3*2/3+2.0/3/4), 1e-15)
		if pred.Flags(0)&expit.Unseen == 0 || pred.Flags(1) != 0 {
			t.Errorf("flags %v and %v", pred.Flags(0), pred.Flags(1))
		}
	}
}

func TestMixedColumnsByHand(t *testing.T) {
	nan := math.NaN()
	table := func(y, size, flag []float64, colour, words []string) *data.Dataset {
		return must(data.FromColumns([]data.Column{
			data.CategoryColumn("colour", colour), data.NumberColumn("size", size), data.TextColumn("words", words), data.NumberColumn("flag", flag),
		}, y))
	}
	m := must(models.NaiveBayes{}.Fit(t.Context(), table([]float64{0, 0, 0, 1, 1, 1},
		[]float64{1, 3, nan, 4, 6, 8}, []float64{1, 1, 0, 0, nan, 0},
		[]string{"red", "red", "blue", "blue", "", "blue"}, []string{"aa aa", "aa bb", "", "bb", "bb", "aa"})))
	wantNote(t, m, "Bernoulli", `"flag"`)
	allNear(t, "means", paramValues(m, "means"), []float64{2, 6}, 1e-14)
	allNear(t, "variances", paramValues(m, "variances"), []float64{1, 8.0 / 3}, 1e-14)

	normal := func(x, mean, v float64) float64 { return math.Exp(-(x-mean)*(x-mean)/v/2) / math.Sqrt(2*math.Pi*v) }
	pred := withDensity(m, table(nil, []float64{3, nan, 5}, []float64{1, 0, nan}, []string{"red", "blue", ""}, []string{"aa bb bb", "", "cc"}))
	for i, joint := range [][2]float64{
		{normal(3, 2, 1) * 3 / 5 * 3 / 5 * 4 / 6 * 2 / 6 * 2 / 6, normal(3, 6, 8.0/3) / 4 / 4 * 2 / 5 * 3 / 5 * 3 / 5},
		{2.0 / 5 * 2 / 5, 3.0 / 4 * 3 / 4},
		{normal(5, 2, 1), normal(5, 6, 8.0/3)},
	} {
		near(t, "probability", pred.Proba(i)[1], joint[1]/(joint[0]+joint[1]), 1e-14)
		near(t, "log density", must(pred.LogDensity(i)), math.Log((joint[0]+joint[1])/2), 1e-13)
	}
}

func TestCellIsSkippedThoughTrainingHadNoGaps(t *testing.T) {
	x, y := blobs(7, 90, 2, 3, 2)
	var first []float64
	for row := range slices.Chunk(x, 2) {
		first = append(first, row[0])
	}
	for _, spec := range []models.NaiveBayes{{}, {Distribution: models.Bernoulli}} {
		allNear(t, "probabilities", rowProba(must(spec.Fit(t.Context(), dense(x, y...))), 0.3, math.NaN()),
			rowProba(must(spec.Fit(t.Context(), dense(first, y...))), 0.3), 1e-14)
	}
}

func TestBagOfWordsIsFoundInEitherStorage(t *testing.T) {
	x, y := make([]float64, 40*200), make([]float64, 40)
	for i := range 400 {
		x[i/10*200+i*i%199]++
		y[i/10] = float64(i / 10 % 2)
	}
	want := allProba(must(models.NaiveBayes{Distribution: models.Multinomial}.Fit(t.Context(), dense(x, y...))), dense(x, y...))
	for _, ds := range []*data.Dataset{dense(x, y...), compressed(x, y)} {
		m := must(models.NaiveBayes{}.Fit(t.Context(), ds))
		wantNote(t, m, "multinomial")
		allNear(t, "probabilities", allProba(m, ds), want, 1e-13)
	}
}

func TestSpamMessages(t *testing.T) {
	ds := external(t, "messy/SMSSpamCollection", data.Options{Target: "1", Text: []string{"2"}})
	rows := make([]int, ds.Rows())
	for i := range rows {
		rows[i] = i
	}
	m := must(models.NaiveBayes{}.Fit(t.Context(), must(ds.Subset(rows[:4000]))))
	near(t, "errors, as scikit-learn's", float64(mistakes(m, must(ds.Subset(rows[4000:])))), 23, 0)
}
