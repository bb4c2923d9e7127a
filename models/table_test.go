package models_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/expit-go/expit"
	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/losses"
	"github.com/expit-go/expit/models"
)

const withErrors = models.StandardErrors

func survey(target, weights string) *data.Dataset {
	o := data.Options{Target: target, Weights: weights}
	if weights == "" {
		o.Ignore = []string{"wt"}
	}
	return shipped("survey.csv", o)
}

func hasNote(m *expit.Model, text string) bool {
	return slices.ContainsFunc(m.Report().Notes, func(note string) bool { return strings.Contains(note, text) })
}

// The figures in these tests are statsmodels'.
func TestTheDefaultTableIsThatOfMaximumLikelihood(t *testing.T) {
	for _, prior := range []losses.Prior{nil, models.AutoPrior{}, models.AutoPrior{L1: true}} {
		m := reloaded(must(models.Logistic{Prior: prior, Uncertainty: withErrors}.Fit(t.Context(), survey("y", ""))))
		west, region := coefficient(m, "region=west"), m.Report().Categories[0]
		near(t, "log odds ratio", math.Log(west.OddsRatio), 1.03476905, 1e-7)
		near(t, "standard error", west.StdError, 0.30959470, 1e-7)
		near(t, "p", west.P, 0.000830769, 1e-9)
		near(t, "χ² of the column", region.Statistic, 13.210534, 1e-5)
		near(t, "its p", region.P, 0.001353, 1e-6)
		if prior != nil && !(west.Estimate > 0 && west.Estimate < west.Unpenalised) || region.Baseline != "north" || len(m.Report().Coefficients) != 6 {
			t.Errorf("%T: %+v", prior, m.Report())
		}
	}
	region := must(models.Regression{Prior: models.AutoPrior{}, Uncertainty: withErrors}.Fit(t.Context(), survey("income", ""))).Report().Categories[0]
	near(t, "F", region.Statistic, 1.36843152, 1e-7)
	near(t, "its p", region.P, 0.256122004, 1e-8)
}

func TestContrastsAreDifferencesOfScores(t *testing.T) {
	ds := survey("y", "")
	for _, prior := range []losses.Prior{nil, losses.L2(30), models.AutoPrior{}} {
		m := must(models.Logistic{Prior: prior, Baseline: map[string]string{"region": "West"}, Uncertainty: withErrors}.Fit(t.Context(), ds))
		score := func(region string) float64 {
			var r expit.Result
			must(0, m.PredictRow(&r, expit.ValueRow(map[string]any{"age": 0, "income": 0, "noise": 0, "region": region})))
			return r.Scores[0]
		}
		north := coefficient(m, "region=north")
		near(t, "intercept", coefficient(m, "intercept").Estimate, score("west"), 1e-12)
		near(t, "contrast", north.Estimate, score("north")-score("west"), 1e-12)
		if _, own := prior.(losses.L2); own != math.IsNaN(north.P) || own != math.IsNaN(m.Report().Categories[0].P) || !(north.Lower < north.Upper) {
			t.Errorf("%T: %+v; a prior of the user's has an interval and no test", prior, north)
		}
	}
	for column, want := range map[string]string{"region": `"east" of "region"`, "age": "not a category"} {
		if _, err := (models.Logistic{Baseline: map[string]string{column: "east"}}).Fit(t.Context(), ds); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestSamplingWeights(t *testing.T) {
	ds := survey("y", "wt")
	rescaled := func(f func(w float64) float64) *data.Dataset {
		w := slices.Clone(must(ds.Weights()))
		for i := range w {
			w[i] = f(w[i])
		}
		return must(ds.WithWeights(w))
	}
	tenths := rescaled(func(w float64) float64 { return math.Round(10 * w) })
	for i, set := range []*data.Dataset{tenths, ds, rescaled(func(w float64) float64 { return w * 1e-12 })} {
		for _, kind := range []models.Uncertainty{withErrors, models.SandwichErrors} {
			noise := coefficient(must(models.Logistic{Prior: models.AutoPrior{}, Uncertainty: kind, SamplingWeights: i == 0}.Fit(t.Context(), set)), "noise")
			near(t, "standard error", noise.StdError, 0.128, 5e-4)
			near(t, "p", noise.P, 0.64, 5e-3)
		}
	}
	if m := must(models.Logistic{Uncertainty: withErrors}.Fit(t.Context(), tenths)); !hasNote(m, "that many copies") || coefficient(m, "noise").StdError > 1e-3 {
		t.Errorf("whole weights: %+v", m.Report())
	}
	m := must(models.Regression{Uncertainty: withErrors}.Fit(t.Context(), survey("income", "wt")))
	near(t, "a regression's standard error", coefficient(m, "age").StdError, 0.05021743849, 1e-10)
	near(t, "its noise", m.Report().NoiseVariance, 125.361914, 1e-6)
}

func TestClusteredErrors(t *testing.T) {
	schools := make([]string, 300)
	for i := range schools {
		schools[i] = fmt.Sprint(i / 12)
	}
	age := coefficient(must(models.Regression{Uncertainty: withErrors}.Fit(t.Context(), must(survey("income", "").WithClusters(schools)))), "age")
	near(t, "standard error", age.StdError, 0.0435995759, 1e-9)
	near(t, "p", age.P, 0.0517618244, 1e-9)
	logistic := models.Logistic{Prior: models.AutoPrior{}, Uncertainty: withErrors}
	near(t, "logistic", coefficient(must(logistic.Fit(t.Context(), must(survey("y", "").WithClusters(schools)))), "age").StdError, 0.0105049442, 1e-9)
	if m := must(logistic.Fit(t.Context(), must(survey("y", "").WithClusters(slices.Repeat([]string{"a"}, 300))))); !hasNote(m, "one cluster") {
		t.Errorf("notes %q", m.Report().Notes)
	}
}

func TestErrorsUnderBounds(t *testing.T) {
	ds := survey("y", "")
	free := coefficient(must(models.Logistic{Uncertainty: withErrors}.Fit(t.Context(), ds)), "age")
	for _, prior := range []losses.Prior{nil, models.AutoPrior{}} {
		spec := models.Logistic{Prior: prior, Uncertainty: withErrors, Bounds: map[string]models.Bound{"age": models.AtLeast(0)}}
		near(t, "error under a bound that is not reached", coefficient(must(spec.Fit(t.Context(), ds)), "age").StdError, free.StdError, 1e-9)
		spec.Bounds["age"] = models.AtMost(0)
		if m := must(spec.Fit(t.Context(), ds)); !math.IsNaN(coefficient(m, "age").StdError) || !hasNote(m, "on its bound") {
			t.Errorf("on a bound: %+v", m.Report())
		}
	}
}

func TestTheTableUnderSeparation(t *testing.T) {
	auto := models.Logistic{Prior: models.AutoPrior{}, Uncertainty: withErrors}
	// Firth's estimate for a 2×2 table adds a half to each cell.
	ds := dense([]float64{0, 0, 0, 0, 0, 0, 1, 1, 1, 1, 1, 1}, 0, 0, 0, 0, 0, 0, 1, 1, 1, 1, 1, 1)
	m := must(auto.Fit(t.Context(), ds))
	if near(t, "Firth's estimate", coefficient(m, "x1").Unpenalised, 2*math.Log(6.5/0.5), 1e-6); !hasNote(m, `separated perfectly by "x1"`) {
		t.Errorf("notes %q", m.Report().Notes)
	}
	// A flag sets only some rows apart, for either class.
	for class, sign := range []float64{-1, 1} {
		own, other := float64(class), float64(1-class)
		m := must(auto.Fit(t.Context(), dense([]float64{0, 0, 0, 0, 0, 0, 0, 0, 1, 1, 1}, own, own, own, other, other, other, other, other, own, own, own)))
		if near(t, "Firth's estimate", coefficient(m, "x1").Unpenalised, sign*math.Log(3.5/0.5*5.5/3.5), 1e-5); !hasNote(m, `separated perfectly by "x1"`) || hasNote(m, "all rows") {
			t.Errorf("notes %q", m.Report().Notes)
		}
	}
	x, y := awkwardWide()
	for want, ds := range map[string]*data.Dataset{"petal_length": shipped("iris.csv", data.Options{Target: "species"}), "cannot determine": dense(x, y...)} {
		if m := must(auto.Fit(t.Context(), ds)); !hasNote(m, want) || m.Report().Uncertainty != "" || !math.IsNaN(m.Report().Coefficients[1].P) {
			t.Errorf("want no errors, because of %s: %q", want, m.Report().Notes)
		}
	}
}

func awkwardWide() (x, y []float64) {
	rng := rand.New(rand.NewPCG(1, 1))
	for i := range 20 * 30 {
		if x = append(x, rng.NormFloat64()); i < 20 {
			y = append(y, float64(i%2))
		}
	}
	return x, y
}

func TestTheDefaultTableCovers(t *testing.T) {
	const rows, columns, trials = 300, 12, 150
	truth := map[string]float64{"x0": 1, "kind=b": 0.8}
	for name, spec := range map[string]expit.Fitter{
		"logistic":   models.Logistic{Prior: models.AutoPrior{}, Uncertainty: withErrors},
		"regression": models.Regression{Prior: models.AutoPrior{}, Uncertainty: withErrors},
	} {
		if testing.Short() {
			t.Skip("fits hundreds of models")
		}
		covered, alarms := map[string]float64{}, map[string]float64{}
		for seed := range uint64(trials) {
			rng := rand.New(rand.NewPCG(seed, 11))
			x, kind, idle, y := make([][]float64, columns), make([]string, rows), make([]string, rows), make([]float64, rows)
			for i := range rows {
				for j := range x {
					x[j] = append(x[j], rng.NormFloat64())
				}
				x[1][i] = 0.95*x[0][i] + math.Sqrt(1-0.95*0.95)*x[1][i]
				kind[i], idle[i] = string(rune('a'+rng.IntN(3))), string(rune('a'+rng.IntN(4)))
				z := x[0][i] + truth["kind="+kind[i]]
				if y[i] = z + 2*rng.NormFloat64(); name == "logistic" {
					y[i] = bernoulli(rng, z)
				}
			}
			all := []data.Column{data.CategoryColumn("kind", kind), data.CategoryColumn("idle", idle)}
			for j := range x {
				all = append(all, data.NumberColumn(fmt.Sprint("x", j), x[j]))
			}
			r := must(spec.Fit(t.Context(), must(data.FromColumns(all, y)))).Report()
			for _, c := range r.Coefficients {
				group := "the rest"
				if truth[c.Term] != 0 || c.Term == "x1" {
					group = "effects and their twin"
				}
				if covered[group+" lines"]++; c.Lower <= truth[c.Term] && truth[c.Term] <= c.Upper {
					covered[group]++
				}
				if c.Term == "x1" && !(c.P >= 0.05) {
					alarms["x1"]++
				}
			}
			if !(r.Categories[1].P >= 0.05) {
				alarms["idle"]++
			}
		}
		for _, group := range []string{"effects and their twin", "the rest"} {
			near(t, name+": coverage of "+group, covered[group]/covered[group+" lines"], 0.95, 0.03)
		}
		share := (alarms["x1"] + alarms["idle"]) / (2 * trials)
		if t.Log(name, covered, alarms); share >= 0.08 {
			t.Errorf("%s: p < 0.05 with no effect in a share of %.3f", name, share)
		}
	}
}

func bernoulli(rng *rand.Rand, logit float64) float64 {
	if rng.Float64() < 1/(1+math.Exp(-logit)) {
		return 1
	}
	return 0
}
