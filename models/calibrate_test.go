package models_test

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/losses"
	"github.com/expit-go/expit/models"
)

// An SVM's score is linear in x, so its calibration is scikit-learn's sigmoid calibration of x itself.
func TestPlattEqualsScikitLearn(t *testing.T) {
	x := []float64{-2, -1.5, -1, -0.5, 0, 0.5, 1, 1.5, 2, 3}
	held := must(dense(x, 0, 0, 1, 0, 0, 1, 0, 1, 1, 1).WithWeights([]float64{1, 2, 1, 3, 1, 1, 2, 1, 1, 2}))
	svm := must(models.SVM{}.Fit(t.Context(), dense([]float64{0, 1, 4, 5}, 0, 0, 1, 1)))
	m := must(models.Calibrate(t.Context(), svm, held, models.Platt))
	p, before := must(m.Predict(held)), must(svm.Predict(held))
	for i := range x {
		near(t, "p", p.Proba(i)[1], 1/(1+math.Exp(-0.7847295201206962*x[i]+0.7102081340514448)), 1e-5)
		near(t, "score", p.Scores(i)[0], before.Scores(i)[0], 1e-12)
	}
	if _, err := models.Calibrate(t.Context(), svm, dense(x[:2], 0, 0), models.Platt); err == nil || !strings.Contains(err.Error(), `none of class "1"`) {
		t.Errorf("with one class: %v", err)
	}
	if p := must(must(models.Calibrate(t.Context(), svm, dense(x[:2], 0, 1), models.Platt)).Predict(held)); math.Abs(p.Proba(1)[1]-2.0/3) > 1e-6 {
		t.Errorf("one clean row of each class gives %v, not Platt's target of 2/3", p.Proba(1))
	}
}

// Naive Bayes counts three copies of a column three times, which temperature 3 undoes.
func TestTemperatureUndoesOverconfidence(t *testing.T) {
	for classes := 2; classes <= 3; classes++ {
		r := rand.New(rand.NewPCG(3, 4))
		draw := func() *data.Dataset {
			var x, y []float64
			for i := range 30_000 {
				v := float64(i%classes) + r.NormFloat64()
				x, y = append(x, v, v, v), append(y, float64(i%classes))
			}
			return dense(x, y...)
		}
		sure, held := must(models.NaiveBayes{}.Fit(t.Context(), draw())), draw()
		m := must(models.Calibrate(t.Context(), sure, held, models.Temperature))
		query := dense([]float64{2, 2, 2}, 0)
		before, after := must(sure.Predict(query)).LogProba(0), must(m.Predict(query)).LogProba(0)
		near(t, "temperature", (before[1]-before[0])/(after[1]-after[0]), 3, 0.15)
		near(t, "errors", float64(mistakes(m, held)), float64(mistakes(sure, held)), 0)
	}
}

func TestTemperatureNeverTurnsAModelAround(t *testing.T) {
	x := []float64{0, 1, 4, 5}
	m := must(models.Logistic{Prior: losses.L2(1)}.Fit(t.Context(), dense(x, 0, 0, 1, 1)))
	m = must(models.Calibrate(t.Context(), m, dense(x, 1, 1, 0, 0), models.Temperature))
	near(t, "errors", float64(mistakes(m, dense(x, 0, 0, 1, 1))), 0, 0)
	near(t, "p", must(m.Predict(dense(x, 0, 0, 1, 1))).Proba(0)[0], 0.5, 1e-6)
}
