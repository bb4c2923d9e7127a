package models_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/expit-go/expit"
	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/models"
)

func TestFitToASampleRecoversTheModel(t *testing.T) {
	x, y := blobs(13, 600, 3, 2, 4)
	counts := slices.Clone(x)
	for i, v := range counts {
		counts[i] = float64(int(max(v, 0)))
	}
	words := must(data.FromColumns([]data.Column{
		data.TextColumn("text", []string{"aa bb", "aa cc", "cc", "bb dd dd"}), data.CategoryColumn("level", []string{"p", "q", "r", "r"}),
		data.BoolColumn("flag", []bool{true, true, false, true}),
	}, []float64{0, 0, 1, 1}))
	for _, c := range []struct {
		spec   expit.Fitter
		ds     *data.Dataset
		params []string
		tol    float64 // about five standard errors
	}{
		{models.QDA{}, dense(x, y...), []string{"means", "covariances"}, 0.15},
		{models.LDA{}, compressed(x, y), []string{"means", "covariances"}, 0.1},
		{models.NaiveBayes{}, dense(x, y...), []string{"means", "variances"}, 0.15},
		{models.NaiveBayes{Distribution: models.Multinomial}, compressed(counts, y), []string{"probabilities"}, 0.02},
		{models.NaiveBayes{}, words, []string{"priors", "probabilities"}, 0.025},
		{models.Mixture{Components: 2}, dense(x, y...), []string{"weights", "means", "covariances"}, 0.15},
		{models.MixtureClassifier{Components: 2, Covariance: models.TiedCovariance}, twoBlobsEach(), []string{"1/weights", "1/means", "0/covariances"}, 0.15},
	} {
		m := must(c.spec.Fit(t.Context(), c.ds))
		again := must(c.spec.Fit(t.Context(), must(models.Sample(reloaded(m), 20_000, 1))))
		for _, name := range c.params {
			allNear(t, fmt.Sprintf("%T %s", c.spec, name), paramValues(again, name), paramValues(m, name), c.tol)
		}
	}
}

func twoBlobsEach() *data.Dataset {
	x, y := blobs(14, 800, 2, 4, 12)
	for i := range y {
		y[i] = float64(i % 2)
	}
	return dense(x, y...)
}

func TestSampleOfATableCanBePredicted(t *testing.T) {
	for _, spec := range []expit.Fitter{models.NaiveBayes{}, models.LDA{}, models.Mixture{Components: 2}} {
		m := must(spec.Fit(t.Context(), messyTable(300)))
		ds := must(models.Sample(m, 500, 2))
		pred := must(m.Predict(ds))
		for i := range pred.Len() {
			if pred.Flags(i)&expit.Unseen != 0 {
				t.Fatalf("%T drew a level that it does not know", spec)
			}
		}
		if !slices.Equal(allProba(m, ds), allProba(m, must(models.Sample(m, 500, 2)))) {
			t.Errorf("%T: one seed gave two samples", spec)
		}
		if _, err := models.Sample(m, 0, 1); err == nil {
			t.Error("no error for no rows")
		}
	}
	if _, err := models.Sample(nil, 1, 1); err == nil {
		t.Error("no error for no model")
	}
}
