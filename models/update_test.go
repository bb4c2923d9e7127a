package models_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/expit-go/expit"
	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/eval"
	"github.com/expit-go/expit/layers"
	"github.com/expit-go/expit/losses"
	"github.com/expit-go/expit/models"
)

// shopDays draws days of rows. Shops open and close as the days go by. The last set has rows of every day.
func shopDays(days, rows, shops, classes int) (each []*data.Dataset, all, test *data.Dataset) {
	rng := rand.New(rand.NewPCG(9, 9))
	effects := make([]float64, 2*shops)
	for i := range effects {
		effects[i] = rng.NormFloat64()
	}
	draw := func(day func(row int) int, n int) *data.Dataset {
		shop, price, year, y := make([]string, n), make([]float64, n), make([]float64, n), make([]float64, n)
		for i := range y {
			s := day(i)*shops/days + rng.IntN(shops)
			shop[i], price[i], year[i] = fmt.Sprint("shop ", s), rng.NormFloat64(), 2020+rng.NormFloat64()
			z := effects[s] + price[i] + 0.3*(year[i]-2020)
			if y[i] = z + rng.NormFloat64(); classes > 0 {
				y[i] = bernoulli(rng, z) + float64(classes-2)*bernoulli(rng, -price[i])
			}
		}
		return must(data.FromColumns([]data.Column{data.CategoryColumn("shop", shop), data.NumberColumn("price", price), data.NumberColumn("year", year)}, y))
	}
	all = draw(func(row int) int { return row / rows }, days*rows)
	for day := range days {
		pick := make([]int, rows)
		for i := range pick {
			pick[i] = day*rows + i
		}
		each = append(each, must(all.Subset(pick)))
	}
	return each, all, draw(func(row int) int { return row % days }, 20_000)
}

// A Gaussian posterior is exact for a regression, so its updates are too.
func TestUpdatedRegressionIsTheFitToAllDays(t *testing.T) {
	days, all, test := shopDays(4, 200, 12, 0)
	for _, prior := range []losses.Prior{nil, losses.L2(3)} {
		first := models.Regression{Prior: prior, Uncertainty: withErrors, Baseline: map[string]string{"shop": "shop 1"}}
		m := must(first.Fit(t.Context(), days[0]))
		for _, day := range days[1:] {
			m = must(models.Regression{Update: reloaded(m)}.Fit(t.Context(), day))
		}
		want := must(first.Fit(t.Context(), all))
		allNear(t, "outputs", outputs(m, test), outputs(want, test), 1e-6)
		near(t, "noise", m.Report().NoiseVariance, want.Report().NoiseVariance, 1e-6)
		near(t, "error of a late shop", coefficient(m, "shop=shop 19").StdError, coefficient(want, "shop=shop 19").StdError, 1e-6)
	}
}

func TestTenUpdatesComeCloseToOneFit(t *testing.T) {
	for name, c := range map[string]struct{ rows, shops, classes int }{"binary": {500, 20, 2}, "softmax": {500, 20, 3}, "wide": {5000, 1200, 2}} {
		days, all, test := shopDays(10, c.rows, c.shops, c.classes)
		first := models.Logistic{Prior: losses.L2(1), Uncertainty: withErrors}
		m := must(first.Fit(t.Context(), days[0]))
		for _, day := range days[1:] {
			m = must(models.Logistic{Update: m}.Fit(t.Context(), day))
		}
		whole := must(first.Fit(t.Context(), all))
		got, want := must(eval.Measure(t.Context(), m, test)), must(eval.Measure(t.Context(), whole, test))
		t.Log(name, got.LogLoss/want.LogLoss)
		near(t, name+": test loss", got.LogLoss, want.LogLoss, 0.005*want.LogLoss)
		if levels := func(m *expit.Model) []string { return slices.Sorted(slices.Values(m.Schema().Columns()[0].Levels)) }; !slices.Equal(levels(m), levels(whole)) {
			t.Errorf("%s: the levels differ", name)
		}
	}
}

func TestUpdateRefusals(t *testing.T) {
	days, _, _ := shopDays(2, 200, 4, 2)
	standardised := layers.Chain(layers.Standardize(), layers.Output())
	old := must(models.Logistic{Prior: losses.L2(1), Uncertainty: withErrors}.Fit(t.Context(), days[0]))
	for want, spec := range map[string]expit.Fitter{
		"holds no posterior": models.Logistic{Update: must(models.Logistic{}.Fit(t.Context(), days[0]))},
		"gives the prior":    models.Logistic{Update: old, Prior: losses.L2(1)},
		"another likelihood": models.Logistic{Update: old, Loss: losses.Probit{}},
		"kind of target":     models.Regression{Update: old},
		"Standardize":        models.Logistic{Update: old, F: standardised},
		"the same f":         models.Logistic{Update: old, F: layers.OutputNoIntercept()},
	} {
		if _, err := spec.Fit(t.Context(), days[1]); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
