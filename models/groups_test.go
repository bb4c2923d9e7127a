package models_test

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
	G "gorgonia.org/gorgonia"

	"github.com/expit-go/expit"
	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/eval"
	"github.com/expit-go/expit/graph"
	"github.com/expit-go/expit/layers"
	"github.com/expit-go/expit/losses"
	"github.com/expit-go/expit/models"
)

func learnedPrior(m *expit.Model, term string) expit.LearnedPrior {
	for _, p := range m.Report().LearnedPriors {
		if p.Term == term {
			return p
		}
	}
	panic("no learned prior " + term)
}

func withGroups(columns ...string) graph.Func {
	terms := []graph.Func{layers.Output()}
	for _, column := range columns {
		terms = append(terms, layers.Groups(column))
	}
	return layers.Sum(terms...)
}

// toFiveDigits holds each deviation, and that of the noise, to the published one.
func toFiveDigits(t *testing.T, m *expit.Model, deviations map[string]float64) {
	t.Helper()
	for term, want := range deviations {
		got := math.Sqrt(m.Report().NoiseVariance)
		if term != "noise" {
			got = learnedPrior(m, term).SD
		}
		near(t, term, got, want, 5e-5*want)
	}
}

// The published figures here are those of lme4 and mgcv.

func TestGroupsOnSleepStudy(t *testing.T) {
	ds := external(t, "families/sleepstudy.csv", data.Options{Target: "Reaction"})
	m := must(models.Regression{F: withGroups("Subject"), Uncertainty: models.StandardErrors}.Fit(t.Context(), ds))
	toFiveDigits(t, m, map[string]float64{"Subject": 37.1238, "noise": 30.9912})
	table(t, m, 1e-5, map[string][]float64{"Days": {10.467286, 0.804221}})

	f := layers.Sum(withGroups("Subject"), layers.GroupSlopes("Subject", "Days"))
	for _, prior := range []losses.Prior{nil, models.AutoPrior{}} {
		m = must(models.Regression{F: f, Prior: prior, Uncertainty: models.StandardErrors}.Fit(t.Context(), ds))
		toFiveDigits(t, m, map[string]float64{"Subject": 25.0513, "Subject:Days": 5.98817, "noise": 25.5653})
		near(t, "the error of Days", coefficient(m, "Days").StdError, 1.559566, 5e-5)
	}
}

func TestCrossedGroupsOnInstEval(t *testing.T) {
	ds := external(t, "families/insteval.csv", data.Options{Target: "y"})
	m := must(models.Regression{F: withGroups("student", "lecturer", "dept"), Uncertainty: models.StandardErrors}.Fit(t.Context(), ds))
	toFiveDigits(t, m, map[string]float64{"student": 0.325573, "lecturer": 0.514996, "dept": 0.083138, "noise": 1.177498})
	table(t, m, 1e-6, map[string][]float64{"service": {-0.092642, 0.013389}})
}

func TestBinomialGroupsOnCBPP(t *testing.T) {
	ds := external(t, "families/cbpp.csv", data.Options{Target: "incidence", Trials: "size"})
	m := must(models.Regression{F: withGroups("herd"), Loss: losses.Binomial{}, Uncertainty: models.StandardErrors}.Fit(t.Context(), ds))
	toFiveDigits(t, m, map[string]float64{"herd": 0.681867})
	table(t, m, 5e-5, map[string][]float64{"period=p4": {-1.551886, 0.425058}})
}

// grouped has a column x, and columns of levels whose effects have just the given deviation. Row i is in the level that each function gives.
func grouped(rows int, deviation float64, draw func(rng *rand.Rand, score float64) float64, levels ...func(i int, rng *rand.Rand) int) *data.Dataset {
	rng := rand.New(rand.NewPCG(uint64(rows), 7))
	x, y := make([]float64, rows), make([]float64, rows)
	var columns []data.Column
	for k, level := range levels {
		ids := make([]float64, rows)
		for i := range ids {
			ids[i] = float64(level(i, rng))
		}
		effects := make([]float64, max(2, int(slices.Max(ids))+1))
		for id := range effects {
			effects[id] = rng.NormFloat64()
		}
		floats.Scale(deviation/stat.StdDev(effects, nil), effects)
		for i, id := range ids {
			y[i] += effects[int(id)]
		}
		columns = append(columns, data.NumberColumn(fmt.Sprint("g", k+1), ids))
	}
	for i := range y {
		x[i] = rng.NormFloat64()
		y[i] = draw(rng, y[i]+0.5*x[i])
	}
	return must(data.FromColumns(append(columns, data.NumberColumn("x", x)), y))
}

func runsOf(n int) func(int, *rand.Rand) int { return func(i int, _ *rand.Rand) int { return i / n } }

func anyOf(n int) func(int, *rand.Rand) int {
	return func(_ int, rng *rand.Rand) int { return rng.IntN(n) }
}

func plusNoise(rng *rand.Rand, score float64) float64 { return score + rng.NormFloat64() }

// With groups of one size, REML is the analysis of variance, and the mean has Student's t on the groups' means.
func TestBalancedGroupsAreTheAnalysisOfVariance(t *testing.T) {
	const groups, size = 7, 5
	rng := rand.New(rand.NewPCG(1, 2))
	var names []string
	var y, means []float64
	var within float64
	for g := range groups {
		effect := 2 * rng.NormFloat64()
		for range size {
			names, y = append(names, fmt.Sprint("g", g)), append(y, 100+effect+rng.NormFloat64())
		}
		mean, variance := stat.MeanVariance(y[g*size:], nil)
		means, within = append(means, mean), within+variance/groups
	}
	mean, between := stat.MeanVariance(means, nil)
	ds := must(data.FromColumns([]data.Column{data.CategoryColumn("g", names)}, y))
	own := func(s *graph.Scope, _ *G.Node) (*G.Node, error) {
		defer s.LearnPrior("g")
		return graph.Add(s.Lookup("g", "g", graph.Init{}, 1), s.Bias("intercept", 1, 1)), nil
	}
	for _, f := range []graph.Func{withGroups("g"), own} {
		m := reloaded(must(models.Regression{F: f, Uncertainty: models.StandardErrors}.Fit(t.Context(), ds)))
		variance := between - within/size
		toFiveDigits(t, m, map[string]float64{"g": math.Sqrt(variance), "noise": math.Sqrt(within)})
		c := m.Report().Coefficients[0]
		near(t, "the mean", c.Estimate, mean, 1e-8)
		near(t, "its upper limit", c.Upper, mean+distuv.StudentsT{Sigma: 1, Nu: groups - 1}.Quantile(0.975)*math.Sqrt(between/groups), 1e-3)
		near(t, "the first effect", m.Effects()[0].Estimates[0], (means[0]-mean)*variance/between, 1e-4)

		query := must(data.FromColumns([]data.Column{data.CategoryColumn("g", []string{"new", "g0"})}, nil))
		pred := must(m.PredictContext(t.Context(), query, expit.PredictOptions{Level: 0.95}))
		near(t, "a new level's value", pred.Value(0), mean, 1e-8)
		halfWidth := func(i int) float64 { return must(pred.ScoreIntervals(i))[0].Upper - pred.Value(i) }
		critical, kept := distuv.StudentsT{Sigma: 1, Nu: groups*size - 1}.Quantile(0.975), variance/between
		near(t, "its interval", halfWidth(0), critical*math.Sqrt(variance+between/groups), 1e-3)
		near(t, "a known level's", halfWidth(1), critical*math.Sqrt(kept*within/size+(1-kept)*(1-kept)*between/groups), 1e-3)
	}
}

func TestGroupsUnderEachLikelihood(t *testing.T) {
	const deviation = 0.7
	logistic := func(rng *rand.Rand) float64 { return -math.Log(1/rng.Float64() - 1) }
	gamma := func(rng *rand.Rand, shape, mean float64) float64 {
		return distuv.Gamma{Alpha: shape, Beta: shape / mean, Src: rng}.Rand()
	}
	poisson := func(rng *rand.Rand, mean float64) float64 { return distuv.Poisson{Lambda: mean, Src: rng}.Rand() }
	f := withGroups("g1")
	for name, c := range map[string]struct {
		spec expit.Fitter
		draw func(*rand.Rand, float64) float64
		own  map[string]float64
	}{
		"logistic": {models.Logistic{F: f}, func(r *rand.Rand, z float64) float64 { return max(0, math.Copysign(1, z+logistic(r))) }, nil},
		"probit":   {models.Logistic{F: f, Loss: losses.Probit{}}, func(r *rand.Rand, z float64) float64 { return max(0, math.Copysign(1, plusNoise(r, z))) }, nil},
		"ordinal": {models.Logistic{F: f, Loss: losses.Ordinal{}}, func(r *rand.Rand, z float64) float64 { return min(max(math.Ceil(z+logistic(r)), -1), 2) },
			map[string]float64{"1|2": 1}},
		"Poisson": {models.Regression{F: f, Loss: losses.Poisson{}}, func(r *rand.Rand, z float64) float64 { return poisson(r, math.Exp(z+1)) }, nil},
		"Tweedie": {models.Regression{F: f, Loss: losses.Tweedie{Power: 1.9}}, func(r *rand.Rand, z float64) float64 { return gamma(r, 5, math.Exp(z)) }, nil},
		"negative binomial": {models.Regression{F: f, Loss: losses.NegativeBinomial{}},
			func(r *rand.Rand, z float64) float64 { return poisson(r, gamma(r, 3, math.Exp(z+2))) }, map[string]float64{"shape": 3}},
		"gamma": {models.Regression{F: f, Loss: losses.Gamma{}}, func(r *rand.Rand, z float64) float64 { return gamma(r, 4, math.Exp(z)) }, map[string]float64{"shape": 4}},
		"Student": {models.Regression{F: f, Loss: losses.StudentT{Freedom: 5}},
			func(r *rand.Rand, z float64) float64 {
				return distuv.StudentsT{Mu: z, Sigma: 0.5, Nu: 5, Src: r}.Rand()
			}, map[string]float64{"scale": 0.5}},
		"quantile": {models.Regression{F: f, Loss: losses.Quantile{Level: 0.5}}, plusNoise, nil},
	} {
		t.Run(name, func(t *testing.T) {
			m, err := c.spec.Fit(t.Context(), grouped(6000, deviation, c.draw, runsOf(6)))
			if err != nil {
				t.Fatal(err)
			}
			near(t, "the deviation", learnedPrior(m, "g1").SD, deviation, 0.12*deviation)
			near(t, "the slope", coefficient(m, "x").Estimate, 0.5, 0.08)
			for term, want := range c.own {
				near(t, term, coefficient(m, term).Estimate, want, 0.09*want)
			}
		})
	}
}

func TestManyLevels(t *testing.T) {
	for name, levels := range map[string][]func(int, *rand.Rand) int{
		"nested": {runsOf(2), runsOf(20)}, "crossed with few": {runsOf(2), anyOf(300)}, "both too many to be dense": {runsOf(5), anyOf(5000)},
	} {
		t.Run(name, func(t *testing.T) {
			rows := 50_000
			if name == "nested" && !testing.Short() {
				rows = 200_000
			}
			m, err := models.Regression{F: withGroups("g1", "g2"), Uncertainty: models.StandardErrors}.Fit(t.Context(), grouped(rows, 0.8, plusNoise, levels...))
			if err != nil {
				t.Fatal(err)
			}
			near(t, "the first deviation", learnedPrior(m, "g1").SD, 0.8, 0.03)
			near(t, "the second", learnedPrior(m, "g2").SD, 0.8, 0.03)
			near(t, "the noise", m.Report().NoiseVariance, 1, 0.04)
			// The intercept is uncertain mostly because the levels' effects are.
			var variance float64
			for _, e := range m.Effects() {
				variance += 0.8 * 0.8 / float64(len(e.Estimates))
			}
			want := math.Sqrt(variance + 1/float64(rows))
			near(t, "the intercept's error", coefficient(m, "intercept").StdError, want, 0.1*want)
		})
	}
}

func TestLearnedPriorInANonlinearCurve(t *testing.T) {
	const subjects, times = 60, 8
	rng := rand.New(rand.NewPCG(3, 4))
	var subject, time, y []float64
	for s := range subjects {
		rate := math.Exp(-1 + 0.4*rng.NormFloat64())
		for k := range times {
			subject, time, y = append(subject, float64(s)), append(time, float64(k)), append(y, 10*math.Exp(-rate*float64(k))+0.2*rng.NormFloat64())
		}
	}
	decay := func(s *graph.Scope, _ *G.Node) (*G.Node, error) {
		rate := graph.Exp(graph.Add(s.Bias("log rate"), s.Lookup("rates", "subject", graph.Init{}, 1)))
		s.LearnPrior("rates")
		return graph.Mul(s.Free("dose", graph.Values(1)), graph.Exp(graph.Mul(graph.Mul(rate, -1), s.Column("time")))), nil
	}
	ds := must(data.FromColumns([]data.Column{data.NumberColumn("subject", subject), data.NumberColumn("time", time)}, y))
	m := must(models.Regression{F: decay, Uncertainty: models.StandardErrors}.Fit(t.Context(), ds))
	near(t, "the deviation", learnedPrior(m, "rates").SD, 0.4, 0.08)
	near(t, "the noise", math.Sqrt(m.Report().NoiseVariance), 0.2, 0.02)
	near(t, "the dose", coefficient(m, "dose").Estimate, 10, 0.1)
	near(t, "the error of the mean rate", coefficient(m, "log rate").StdError, 0.4/math.Sqrt(subjects), 0.01)
}

func TestVerdictsBesideGroups(t *testing.T) {
	const n = 300
	rng := rand.New(rand.NewPCG(5, 6))
	g, x, twice, flag, y := make([]float64, n), make([]float64, n), make([]float64, n), make([]float64, n), make([]float64, n)
	for i := range n {
		g[i], x[i], y[i] = float64(i%15), rng.NormFloat64(), float64(rng.IntN(2))
		if twice[i] = 2 * x[i]; i%20 == 0 {
			flag[i], y[i] = 1, 1
		}
	}
	with := func(name string, values []float64) *data.Dataset {
		return must(data.FromColumns([]data.Column{data.NumberColumn("g", g), data.NumberColumn("x", x), data.NumberColumn(name, values)}, y))
	}
	spec := models.Logistic{F: withGroups("g"), Uncertainty: models.StandardErrors}
	_, err := spec.Fit(t.Context(), with("flag", flag))
	if separated, ok := errors.AsType[*models.SeparationError](err); !ok || fmt.Sprint(separated.Terms) != "[flag]" {
		t.Errorf("a flag that separates gave %v", err)
	}
	if c := coefficient(must(spec.Fit(t.Context(), with("twice", twice))), "twice"); c.AliasedWith == "" || c.Estimate != 0 {
		t.Errorf("a column that repeats another gave %+v", c)
	}
	spec.Prior = models.AutoPrior{}
	if m, err := spec.Fit(t.Context(), with("flag", flag)); err != nil || !strings.Contains(fmt.Sprint(m.Report().Notes), "separated") {
		t.Errorf("under the automatic prior: %v", err)
	}
}

func TestSlopesOnCalendarYears(t *testing.T) {
	const n = 1200
	rng := rand.New(rand.NewPCG(7, 8))
	school, year, y, slopes := make([]float64, n), make([]float64, n), make([]float64, n), make([]float64, 40)
	for s := range slopes {
		slopes[s] = rng.NormFloat64()
	}
	for i := range y {
		school[i], year[i] = float64(i%40), float64(2015+i/40%5)
		y[i] = plusNoise(rng, slopes[i%40]*(year[i]-2017))
	}
	ds := must(data.FromColumns([]data.Column{data.NumberColumn("school", school), data.NumberColumn("year", year)}, y))
	m := must(models.Regression{F: layers.Sum(withGroups("school"), layers.GroupSlopes("school", "year"))}.Fit(t.Context(), ds))
	near(t, "the slopes' deviation", learnedPrior(m, "school:year").SD, stat.StdDev(slopes, nil), 0.05)
}

// With 15 ratings a user, a factorisation needs its priors.
func TestLearnedPriorsOfAFactorisation(t *testing.T) {
	const users, items, rank, noise = 200, 80, 2, 0.5
	rng := rand.New(rand.NewPCG(9, 10))
	factors := make([]float64, (users+items)*rank)
	for i := range factors {
		factors[i] = rng.NormFloat64()
	}
	ratings := func(n int) *data.Dataset {
		user, item, y := make([]float64, n), make([]float64, n), make([]float64, n)
		for i := range y {
			u, v := i%users, rng.IntN(items)
			user[i], item[i], y[i] = float64(u), float64(v), floats.Dot(factors[u*rank:][:rank], factors[(users+v)*rank:][:rank])+noise*rng.NormFloat64()
		}
		return must(data.FromColumns([]data.Column{data.NumberColumn("user", user), data.NumberColumn("item", item)}, y))
	}
	f := func(s *graph.Scope, _ *G.Node) (*G.Node, error) {
		taste, trait := s.Lookup("taste", "user", graph.Normal(0.1), 3), s.Lookup("trait", "item", graph.Normal(0.1), 3)
		s.LearnPrior("taste")
		s.LearnPrior("trait")
		return graph.SumColumns(graph.Mul(taste, trait)), nil
	}
	m := must(models.Regression{F: f}.Fit(t.Context(), ratings(15*users)))
	near(t, "the error on new ratings", must(eval.Measure(t.Context(), m, ratings(2000))).RMSE, noise, 0.15)
	near(t, "the deviation of a product", learnedPrior(m, "taste").SD*learnedPrior(m, "trait").SD, rank/3.0, 0.1) // each has a variance of 1 in 2 of its 3 columns
}

func TestGroupsFarFromZeroOrWithoutSpread(t *testing.T) {
	usual := must(models.Regression{F: withGroups("g1")}.Fit(t.Context(), grouped(600, 1, plusNoise, runsOf(3))))
	far := grouped(600, 1, func(rng *rand.Rand, z float64) float64 { return 1e9 + 1e-2*plusNoise(rng, z) }, runsOf(3))
	near(t, "the deviation", 100*learnedPrior(must(models.Regression{F: withGroups("g1")}.Fit(t.Context(), far)), "g1").SD, learnedPrior(usual, "g1").SD, 1e-3)
	constant := grouped(600, 1, func(*rand.Rand, float64) float64 { return 3 }, runsOf(3))
	near(t, "a constant's", learnedPrior(must(models.Regression{F: withGroups("g1")}.Fit(t.Context(), constant)), "g1").SD, 0, 1e-9)
	for size, want := range map[int]string{1: "a level for each row", 600: "one level"} {
		if _, err := (models.Regression{F: withGroups("g1")}).Fit(t.Context(), grouped(600, 1, plusNoise, runsOf(size))); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %s, got %v", want, err)
		}
	}
}
