package models_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/expit-go/expit"
	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/eval"
	"github.com/expit-go/expit/layers"
	"github.com/expit-go/expit/losses"
	"github.com/expit-go/expit/models"
)

// severalFile has two labels, two quantities of unlike units, and two counts.
func severalFile(t *testing.T, n int) string {
	rng, text := rand.New(rand.NewPCG(5, 5)), "x,label1,size1,count1,g,label2,size2,count2\n"
	for i := range n {
		x, noise := rng.NormFloat64(), rng.NormFloat64
		text += fmt.Sprintf("%g,%t,%g,%.0f,%c,%.0f,%g,%.0f\n", x, x+2*noise() > 0, 1e6*(x+noise()), math.Exp(1+x/2+noise()), 'a'+i%3,
			math.Max(0, math.Copysign(1, noise()-x-1)), float64(i%3)+noise()/10, math.Exp(float64(i%3)+noise()))
	}
	path := filepath.Join(t.TempDir(), "several.csv")
	must(0, os.WriteFile(path, []byte(text), 0o600))
	return path
}

// A linear f shares nothing among its targets, so each must get what it gets alone.
func TestSeveralTargetsGetWhatEachGetsAlone(t *testing.T) {
	const errors = models.StandardErrors
	path := severalFile(t, 2000)
	for _, c := range []struct {
		stem            string
		together, alone expit.Fitter
	}{
		{"label", models.Logistic{Uncertainty: errors}, nil},
		{"label", models.Logistic{Loss: losses.Probit{}, Prior: losses.L2(30), Uncertainty: errors}, nil},
		{"size", models.Regression{Uncertainty: errors}, models.Regression{Loss: losses.Gaussian{}, Uncertainty: errors}},
		{"count", models.Regression{Loss: losses.NegativeBinomial{}, Uncertainty: errors}, nil},
	} {
		if c.alone == nil {
			c.alone = c.together
		}
		for _, memory := range []int64{0, 32 << 10} {
			o := data.Options{Targets: []string{c.stem + "2", c.stem + "1"}, Features: []string{"x", "g"}, MaxMemory: memory}
			ds := must(data.ReadFile(path, o))
			defer ds.Close()
			m := reloaded(must(c.together.Fit(t.Context(), ds)))
			pred, metrics := must(m.Predict(ds)), must(eval.Measure(t.Context(), m, must(data.ReadFile(path, data.Options{Schema: m.Schema()}))))
			var logLikelihood float64
			for j, target := range o.Targets {
				one := must(data.ReadFile(path, data.Options{Target: target, Features: o.Features}))
				alone := must(c.alone.Fit(t.Context(), one))
				logLikelihood += alone.Report().LogLikelihood
				want, wanted := must(alone.Predict(one)), must(eval.Measure(t.Context(), alone, one))
				value := want.Value(7)
				if c.stem == "label" {
					value = want.Proba(7)[1]
					near(t, "error rate", metrics.Targets[j].ErrorRate, wanted.ErrorRate, 0)
				} else {
					near(t, "RMSE", metrics.Targets[j].RMSE, wanted.RMSE, 1e-6*wanted.RMSE)
				}
				near(t, target, pred.Values(7)[j], value, 1e-6*math.Abs(value))
				slope := m.Report().Coefficients[4*j+1]
				allNear(t, slope.Class+" "+slope.Term, []float64{slope.Estimate, slope.StdError},
					[]float64{coefficient(alone, "x").Estimate, coefficient(alone, "x").StdError}, 1e-4*slope.StdError)
			}
			allNear(t, "log-likelihoods", []float64{m.Report().LogLikelihood, -metrics.LogLoss * 2000}, []float64{logLikelihood, logLikelihood}, 1e-4)
		}
	}
}

func TestSeveralTargetsUnderOtherFitters(t *testing.T) {
	ds := must(data.ReadFile(severalFile(t, 400), data.Options{Targets: []string{"size1", "size2"}, Features: []string{"x", "g"}}))
	for _, f := range []expit.Fitter{
		models.Regression{Prior: models.AutoPrior{}, Uncertainty: models.StandardErrors},
		models.Regression{F: layers.Chain(layers.Dense(8), layers.Tanh, layers.Output())},
		models.Bagging{Member: models.Regression{}, Members: 3},
	} {
		// Noise is half of the first target's variance, and 1.5% of the second's.
		targets := must(eval.CrossValidate(t.Context(), f, ds, eval.Options{})).Metrics.Targets
		allNear(t, fmt.Sprintf("R² of %+v", f), []float64{targets[0].R2, targets[1].R2}, []float64{0.5, 0.985}, 0.08)
	}
	x := []float64{1, 2, 3, 4}
	gappy := must(dense(x, x...).WithTargets([]string{"a", "b"}, x, []float64{1, 0, math.NaN(), 1}))
	for want, c := range map[string]struct {
		f  expit.Fitter
		ds *data.Dataset
	}{"several targets": {models.LDA{}, ds}, "fit each by itself": {models.SVM{}, ds}, "line 2: the target is": {models.Logistic{}, ds}, "row 3 has no label": {models.Regression{}, gappy}} {
		if _, err := c.f.Fit(t.Context(), c.ds); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
