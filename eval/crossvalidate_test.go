package eval

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/expit-go/expit"
	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/losses"
	"github.com/expit-go/expit/models"
	"github.com/expit-go/expit/optimizers"
)

func ridged(lambda float64) expit.Fitter { return models.Logistic{Prior: losses.L2(lambda)} }

// everyFifth puts row i in fold i mod 5.
func everyFifth(ds *data.Dataset) *Split {
	foldOf := make([]int32, ds.Rows())
	for row := range foldOf {
		foldOf[row] = int32(row % 5)
	}
	return must(cutByFold(ds, 5, foldOf))
}

func TestCrossValidateEqualsScikitLearn(t *testing.T) {
	ds := shipped("iris.csv", "species")
	v := must(CrossValidate(t.Context(), ridged(1), ds, Options{Splitter: everyFifth(ds)}))
	near(t, "log loss", v.Metrics.LogLoss, 0.14349200109971788, 1e-7)
	near(t, "errors", v.Metrics.Errors, 6, 0)
	near(t, "setosa", v.Metrics.Confusion[0][0], 50, 0)
	squares := 0.0
	for _, s := range v.Folds {
		squares += (s.LogLoss - v.Metrics.LogLoss) * (s.LogLoss - v.Metrics.LogLoss)
	}
	near(t, "standard error", v.StdError(ByLogLoss), math.Sqrt(squares/4/5), 1e-12)
}

func TestAClassThatTrainingLacksIsNamed(t *testing.T) {
	v := must(CrossValidate(t.Context(), ridged(1), numbered("bcbcbcabcabc"), Options{Splitter: TimeOrdered{K: 2}}))
	if notes := fmt.Sprint(v.Notes); !strings.Contains(notes, `class "a": absent`) || v.Metrics.Rows != 7 {
		t.Errorf("%d rows are scored, with notes %s", v.Metrics.Rows, notes)
	}
	for k, class := range v.Metrics.Classes {
		_, actual, _ := v.Metrics.Confusion.margins(k)
		near(t, "rows of "+class, actual, map[string]float64{"a": 1, "b": 3, "c": 3}[class], 0)
	}
}

func TestCompareSurvivesFailures(t *testing.T) {
	ds, calls := shipped("iris.csv", "species"), [2]int{}
	candidates := []Candidate{
		{"separable", models.Logistic{}},
		{"hasty", models.Logistic{Prior: losses.L2(1), Optimizer: optimizers.GD{}, Stop: optimizers.Stop{MaxIter: 2}}},
		{"stiff", ridged(1e3)}, {"good", ridged(1)}, {"nil", nil},
	}
	names := func(c *Comparison) (list string) {
		for _, trial := range c.Trials {
			list += trial.Name + " "
		}
		return list
	}
	c := must(Compare(t.Context(), candidates, ds, Options{Progress: func(done, total int) { calls = [2]int{done, total} }}))
	if names(c) != "good stiff hasty separable nil " || c.Metric != ByLogLoss || calls != [2]int{25, 25} {
		t.Fatalf("ranked %s by %s, with progress %v", names(c), c.Metric, calls)
	}
	if hasty := c.Trials[2]; hasty.Validation == nil || !errors.As(hasty.Err, new(*optimizers.NotConvergedError)) || c.Trials[3].Err == nil {
		t.Errorf("the errors are %v and %v", hasty.Err, c.Trials[3].Err)
	}
	candidates = []Candidate{{"svm", models.SVM{}}, candidates[2]}
	if c := must(Compare(t.Context(), candidates, ds, Options{})); c.Metric != ByErrorRate {
		t.Errorf("with an SVM the metric is %s", c.Metric)
	}
	if c := must(Compare(t.Context(), candidates, ds, Options{Metric: ByLogLoss})); names(c) != "stiff svm " {
		t.Errorf("by log loss the order is %s", names(c))
	}
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	wantErrors(t, map[string]error{
		"no model was fitted":      second(Compare(t.Context(), []Candidate{{"nil", nil}}, ds, Options{})),
		`no model has the metric`:  second(Compare(t.Context(), candidates[1:], ds, Options{Metric: ByRMSE})),
		`there is no metric "fun"`: second(Compare(t.Context(), candidates, ds, Options{Metric: "fun"})),
		"nothing to try":           second(Compare(t.Context(), nil, ds, Options{})),
		"context canceled":         second(Compare(ended, candidates, ds, Options{})),
		"fold 1 of 5":              second(CrossValidate(t.Context(), models.Logistic{}, ds, Options{})),
	})
}

func TestSearches(t *testing.T) {
	ds := shipped("iris.csv", "species")
	o := Options{Splitter: everyFifth(ds)}
	values := []float64{100, 10, 1, 0.1, 0.01, 1e-3, 1e-4}
	grid := must(GridSearch(t.Context(), values, ridged, ds, o))
	curve := must(ValidationCurve(t.Context(), values, ridged, ds, o))
	near(t, "the curve at λ = 1", curve.Points[2].Test, 0.14349200109971788, 1e-7)
	best := slices.MinFunc(curve.Points, func(a, b Point) int { return int(math.Copysign(1, a.Test-b.Test)) })
	if grid.Best != best.X || grid.Model.Report().Lambda != best.X || grid.Model.Report().Rows != 150 {
		t.Errorf("the search chose %v, and the curve is lowest at %v", grid.Best, best.X)
	}
	for i, p := range curve.Points[1:] {
		if p.Train >= curve.Points[i].Train {
			t.Errorf("the training loss rises at λ = %v", p.X)
		}
	}
	for _, low := range []float64{10, 1e-5} {
		if s := must(ScaleSearch(t.Context(), low, 10*low, ridged, ds, o)); s.Trials[0].Value > best.Test+1e-7 {
			t.Errorf("from %v the search ends at %v", low, s.Best)
		}
	}
	if s := must(GridSearch(t.Context(), []float64{1e9, 1}, ridged, shipped("breast_cancer.csv", "31"), Options{Metric: ByAUC})); s.Best != 1 {
		t.Errorf("by AUC the search chose %v", s.Best)
	}
}

func TestLearningCurve(t *testing.T) {
	ds := shipped("iris.csv", "species")
	c := must(LearningCurve(t.Context(), []float64{0.001, 0.5, 1}, ridged(1), ds, Options{Splitter: everyFifth(ds)}))
	for i, rows := range []float64{3, 60, 120} {
		near(t, "training rows", c.Points[i].X, rows, 0)
	}
	if near(t, "loss with all rows", c.Points[2].Test, 0.14349200109971788, 1e-7); !(c.Points[0].Test > c.Points[1].Test) {
		t.Errorf("the curve is %v", c.Points)
	}
}

func TestLikelihoodRatioEqualsR(t *testing.T) {
	fit := func(f expit.Fitter, features ...string) *expit.Model {
		return must(f.Fit(t.Context(), shipped("fraud_two_region_train.csv", "fraud", features...)))
	}
	small, large := fit(models.Logistic{}, "distance_km"), fit(models.Logistic{})
	r := must(LikelihoodRatio(small, large))
	near(t, "statistic", r.Statistic, 0.05439095004, 1e-8)
	near(t, "p", r.P, 0.81559, 5e-6)
	wantErrors(t, map[string]error{
		"must have more parameters": second(LikelihoodRatio(large, small)),
		"not a maximum-likelihood":  second(LikelihoodRatio(small, fit(ridged(1)))),
		"the same rows":             second(LikelihoodRatio(must(models.Logistic{}.Fit(t.Context(), eight())), large)),
		"different classes":         second(LikelihoodRatio(small, fit(models.Regression{}))),
		"smaller model is empty":    second(LikelihoodRatio(nil, large)),
	})
}

// Least squares with k parameters and unit noise has variance k/n, averaged over its rows.
func TestBiasVariance(t *testing.T) {
	const n, cols = 1000, 9
	r := rand.New(rand.NewPCG(5, 5))
	x, y := make([]float64, n*cols), make([]float64, n)
	for i := range x {
		x[i] = r.NormFloat64()
	}
	for i := range y {
		y[i] = x[i*cols] + r.NormFloat64()
	}
	ds := must(data.FromDense(x, cols, y))
	d := must(BiasVariance(t.Context(), models.Regression{}, ds, ds, Resampling{Rounds: 100}))
	near(t, "variance", d.Variance, (cols+1.0)/n, 0.0015)
	near(t, "bias", d.Bias, 1, 0.1)
	stiff := must(BiasVariance(t.Context(), models.Regression{Prior: losses.L2(1e9)}, ds, ds, Resampling{Rounds: 20}))
	if near(t, "bias of a constant", stiff.Bias, 2, 0.2); stiff.Variance > d.Variance/2 {
		t.Errorf("a constant has variance %v", stiff.Variance)
	}

	// The loss is the mean of the models' Brier scores or, without probabilities, of their error rates.
	for ds, f := range map[*data.Dataset]expit.Fitter{shipped("iris.csv", "species"): ridged(1), shipped("fraud_one_region_train.csv", "fraud"): models.SVM{}} {
		mean := 0.0
		watched := fitterFunc(func(ctx context.Context, resample *data.Dataset) (*expit.Model, error) {
			m := must(f.Fit(ctx, resample))
			if s := must(Measure(ctx, m, ds)); m.HasProbabilities() {
				mean += s.Brier / 4
			} else {
				mean += s.ErrorRate / 4
			}
			return m, nil
		})
		loss := must(BiasVariance(t.Context(), watched, ds, ds, Resampling{Rounds: 4})).Loss
		near(t, "loss", loss, mean, 1e-12)
	}
}

type fitterFunc func(context.Context, *data.Dataset) (*expit.Model, error)

func (f fitterFunc) Fit(ctx context.Context, ds *data.Dataset) (*expit.Model, error) {
	return f(ctx, ds)
}

func TestLinksNoGorgonia(t *testing.T) {
	if deps := string(must(exec.Command("go", "list", "-deps", ".", "./plot").Output())); strings.Contains(deps, "gorgonia") {
		t.Errorf("eval and eval/plot link\n%s", deps)
	}
}
