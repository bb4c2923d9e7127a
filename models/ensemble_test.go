package models_test

import (
	"context"
	"errors"
	"io"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/expit-go/expit"
	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/eval"
	"github.com/expit-go/expit/export"
	"github.com/expit-go/expit/layers"
	"github.com/expit-go/expit/losses"
	"github.com/expit-go/expit/models"
	"github.com/expit-go/expit/optimizers"
)

// An ensembleWitness keeps the models that it fits.
type ensembleWitness struct {
	expit.Fitter
	models []*expit.Model
}

func (w *ensembleWitness) Fit(ctx context.Context, ds *data.Dataset) (*expit.Model, error) {
	m, err := w.Fitter.Fit(ctx, ds)
	w.models = append(w.models, m)
	return m, err
}

// ensembleTable has gaps, weighted text, a level with one row and a class with one row.
func ensembleTable() *data.Dataset {
	const n = 90
	r := rand.New(rand.NewPCG(1, 2))
	x, level, text, y := make([]float64, n), make([]string, n), make([]string, n), make([]float64, n)
	for i := range y {
		y[i] = float64(i % 2)
		x[i], level[i], text[i] = y[i]+r.NormFloat64(), []string{"red", "blue", "grey"}[r.IntN(3)], []string{"to be", "be off", "off to"}[r.IntN(3)]
		if i%7 == 0 {
			x[i] = math.NaN()
		}
	}
	level[4], y[9] = "amber", 2
	return must(data.FromColumns([]data.Column{data.NumberColumn("x", x), data.CategoryColumn("level", level), data.TFIDFColumn("text", text)}, y))
}

func TestBaggingIsTheMeanOfItsMembers(t *testing.T) {
	ds, l2 := ensembleTable(), losses.L2(1)
	for name, member := range map[string]expit.Fitter{
		"logistic": models.Logistic{Prior: l2}, "svm": models.SVM{}, "regression": models.Regression{}, "naive Bayes": models.NaiveBayes{},
		"calibrated": models.Calibrated{Member: models.SVM{}}, "boosted": models.Boosting{Member: models.Logistic{Prior: l2}, Members: 2},
	} {
		w := &ensembleWitness{Fitter: member}
		m, err := models.Bagging{Member: w, Members: 4}.Fit(t.Context(), ds)
		if err != nil {
			t.Errorf("%s: %v", name, err)
			continue
		}
		values := func(m *expit.Model) (all []float64) {
			p := must(m.Predict(ds))
			for i := range p.Len() {
				if all = append(all, p.Proba(i)...); p.Proba(i) == nil {
					all = append(all, p.Scores(i)...)
				}
			}
			return all
		}
		got, want := values(m), make([]float64, len(values(m)))
		for _, member := range w.models {
			for i, v := range values(member) {
				want[i] += v / 4
			}
		}
		for i := range got {
			near(t, name, got[i], want[i], 1e-10)
		}
		if slices.Equal(values(w.models[0]), values(w.models[1])) {
			t.Errorf("%s: two members are the same", name)
		}
		if err := export.ONNX(io.Discard, must(models.Bagging{Member: member, Members: 2}.Fit(t.Context(), shipped("fraud_one_region_train.csv", data.Options{Target: "fraud"})))); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestBaggingTamesAnOverfit(t *testing.T) {
	train, test := shipped("fraud_two_region_train.csv", data.Options{Target: "fraud"}), shipped("fraud_two_region_test.csv", data.Options{Target: "fraud"})
	net := models.Logistic{F: layers.Chain(layers.Standardize(), layers.Dense(12), layers.Tanh, layers.Output()), Optimizer: optimizers.LBFGS{}, Stop: optimizers.Stop{Steps: 150}}
	loss := func(f expit.Fitter) float64 {
		return must(eval.Measure(t.Context(), must(f.Fit(t.Context(), train)), test)).LogLoss
	}
	if one, bagged := loss(net), loss(models.Bagging{Member: net, Members: 10}); !(bagged < one) {
		t.Errorf("the test loss goes from %v to %v", one, bagged)
	}
}

// The votes are those of scikit-learn's AdaBoostClassifier over the same logistic model.
func TestBoostingEqualsScikitLearn(t *testing.T) {
	ds := shipped("iris.csv", data.Options{Target: "species"})
	m := must(models.Boosting{Member: models.Logistic{Prior: losses.L2(100)}, Members: 8}.Fit(t.Context(), ds))
	p := must(m.Predict(ds))
	for row, votes := range map[int][3]float64{0: {8.74534132306581, 4.469742488378479, 0}, 70: {0, 6.149944790800463, 7.0651390206438265}} {
		for c, want := range votes {
			near(t, "vote", p.Scores(row)[c], want, 1e-9)
		}
	}
	near(t, "errors", float64(mistakes(m, ds)), 18, 0)
}

func TestBoostingStopsEarly(t *testing.T) {
	ridge := models.Boosting{Member: models.Logistic{Prior: losses.L2(1)}}
	clean := dense([]float64{0, 1, 4, 5}, 0, 0, 1, 1)
	if m := must(ridge.Fit(t.Context(), clean)); mistakes(m, clean) != 0 || m.Report().Reason != "member 1 made no error" {
		t.Errorf("on clean rows: %s", m.Report().Reason)
	}
	// After one round each x has its classes in balance.
	noisy := dense([]float64{0, 0, 0, 0, 1, 1, 1, 1}, 0, 0, 0, 1, 0, 1, 1, 1)
	m := must(ridge.Fit(t.Context(), noisy))
	if near(t, "p", must(m.Predict(noisy)).Proba(7)[1], 0.75, 1e-12); m.Report().Iterations != 1 {
		t.Errorf("on noisy rows: %s", m.Report().Reason)
	}
}

// Each round of least squares takes the same share of what is left of the slope.
func TestBoostedRegressionInClosedForm(t *testing.T) {
	x, offset := []float64{-1, 0, 1}, []float64{5, -3, 0.5}
	plain, shifted := dense(x, 8, 10, 12), must(dense(x, 13, 7, 12.5).WithOffset(offset))
	for ds, last := range map[*data.Dataset]float64{plain: 0, shifted: 0.5} {
		m := must(models.Boosting{Member: models.Regression{}, Members: 3, Rate: 0.25}.Fit(t.Context(), ds))
		near(t, "value", must(m.Predict(ds)).Value(2), last+10+2*(1-0.75*0.75*0.75), 1e-10)
	}
}

func TestEnsemblesReportWhatWentWrong(t *testing.T) {
	ds, ridge := ensembleTable(), models.Logistic{Prior: losses.L2(1)}
	hasty := models.Logistic{Prior: losses.L2(1), Optimizer: optimizers.GD{}, Stop: optimizers.Stop{MaxIter: 2}}
	for _, f := range []expit.Fitter{models.Bagging{Member: hasty, Members: 2}, models.Boosting{Member: hasty, Members: 2}, models.Calibrated{Member: hasty}} {
		if m, err := f.Fit(t.Context(), ds); m == nil || m.Report().Converged || !errors.As(err, new(*optimizers.NotConvergedError)) {
			t.Errorf("%T of unfinished fits: %v", f, err)
		}
	}
	for want, f := range map[string]expit.Fitter{
		"no Member":                models.Bagging{},
		"members, not -1":          models.Boosting{Member: ridge, Members: -1},
		"the rate must be":         models.Boosting{Member: ridge, Rate: 2},
		"must predict a target":    models.Bagging{Member: models.Mixture{Components: 1}},
		"must pass its data set":   models.Bagging{Member: ensembleStray{ridge}},
		"no Member; give one":      models.Calibrated{},
		"HoldOut must be":          models.Calibrated{Member: ridge, HoldOut: 1},
		"must be a classifier":     models.Calibrated{Member: models.Regression{}},
		"use Platt or Temperature": models.Calibrated{Member: ridge, Method: 9},
	} {
		if _, err := f.Fit(t.Context(), messyTable(100)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

// An ensembleStray fits to rows of its own.
type ensembleStray struct{ expit.Fitter }

func (s ensembleStray) Fit(ctx context.Context, ds *data.Dataset) (*expit.Model, error) {
	return s.Fitter.Fit(ctx, must(messyTable(ds.Rows()).WithWeights(must(ds.Weights()))))
}
