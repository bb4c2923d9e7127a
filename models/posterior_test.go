package models_test

import (
	"bytes"
	"context"
	"encoding/csv"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
	G "gorgonia.org/gorgonia"

	"github.com/expit-go/expit"
	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/graph"
	"github.com/expit-go/expit/layers"
	"github.com/expit-go/expit/losses"
	"github.com/expit-go/expit/models"
)

// precise asks for enough draws to show a small bias.
var precise = models.Sampling{EffectiveDraws: 10_000}

// A marginal is what the draws of one line should come to.
type marginal struct{ mean, deviation, lower, upper float64 }

// check allows four Monte Carlo errors. Those of a deviation and of a far quantile are about 1.5 and 5 times that of the mean, with heavy tails.
func (want marginal) check(t *testing.T, c expit.Coefficient) {
	t.Helper()
	tol := 4 * want.deviation / math.Sqrt(c.EffectiveDraws)
	near(t, c.Term+": mean", c.Estimate, want.mean, tol)
	near(t, c.Term+": deviation", c.StdError, want.deviation, 1.5*tol)
	near(t, c.Term+": lower", c.Lower, want.lower, 5*tol)
	near(t, c.Term+": upper", c.Upper, want.upper, 5*tol)
	if !(c.EffectiveDraws >= 1000 && c.RHat < 1.01) {
		t.Errorf("%s has %g effective draws and an R-hat of %g", c.Term, c.EffectiveDraws, c.RHat)
	}
}

func marginalOf(d interface {
	Mean() float64
	StdDev() float64
	Quantile(float64) float64
},
) marginal {
	return marginal{d.Mean(), d.StdDev(), d.Quantile(0.025), d.Quantile(0.975)}
}

// onGrid integrates a log density over a range.
func onGrid(lo, hi float64, logDensity func(float64) float64) marginal {
	x, w := make([]float64, 4000), make([]float64, 4000)
	for i := range x {
		x[i] = lo + (hi-lo)*(float64(i)+0.5)/float64(len(x))
		w[i] = math.Exp(logDensity(x[i]))
	}
	mean, deviation := stat.PopMeanStdDev(x, w)
	return marginal{mean, deviation, stat.Quantile(0.025, stat.Empirical, x, w), stat.Quantile(0.975, stat.Empirical, x, w)}
}

func withIntervals(m *expit.Model, ds *data.Dataset) *expit.Prediction {
	return must(m.PredictContext(context.Background(), ds, expit.PredictOptions{Level: 0.95}))
}

// The figures are integrals over the slope and the intercept, on a grid.
func TestPosteriorOfEightRows(t *testing.T) {
	x := []float64{0, 0, 0, 0, 1, 1, 1, 1}
	m := must(models.Logistic{Prior: losses.L2(1), Uncertainty: models.Posterior, Sampling: precise}.Fit(t.Context(), dense(x, 0, 0, 0, 1, 0, 1, 1, 1)))
	marginal{0.7027, 0.8405, -0.938, 2.359}.check(t, m.Report().Coefficients[1])
	m = must(models.Logistic{Prior: losses.L2(0.1), Uncertainty: models.Posterior, Sampling: precise}.Fit(t.Context(), dense(x, x...)))
	marginal{5.275, 2.066, 1.60, 9.67}.check(t, m.Report().Coefficients[1])
	near(t, "p(y = 1 | x = 1)", must(m.Predict(dense(x, x...))).Proba(7)[1], 0.868, 0.02)
}

// chance is a constant probability, as its logit.
func chance(s *graph.Scope, x *G.Node) (*G.Node, error) {
	mu := s.Weight("mu", graph.Values(0.5), 1, 1)
	s.Derived("odds", graph.Div(mu, graph.Sub(1, mu)))
	return graph.Add(graph.Mul(x, 0), graph.Sub(graph.Log(mu), graph.Log1p(graph.Neg(mu)))), nil
}

type betaPrior struct{ alpha, beta float64 }

func (p betaPrior) Term(w []graph.Weight) (*G.Node, error) {
	return G.Sum(graph.Add(graph.Mul(graph.Log(w[0].Node), 1-p.alpha), graph.Mul(graph.Log1p(graph.Neg(w[0].Node)), 1-p.beta)))
}

func TestPosteriorOfACoin(t *testing.T) {
	ds := dense([]float64{1, 2, 3, 4, 5}, 1, 0, 0, 0, 0)
	spec := models.Logistic{F: chance, Prior: betaPrior{2, 3}, Bounds: map[string]models.Bound{"mu": models.Between(0, 1)}, Uncertainty: models.Posterior, Sampling: precise}
	m, want := must(spec.Fit(t.Context(), ds)), distuv.Beta{Alpha: 3, Beta: 7}
	marginalOf(want).check(t, coefficient(m, "mu"))
	odds := func(p float64) float64 { return p / (1 - p) }
	marginal{0.5, math.Sqrt(0.15), odds(want.Quantile(0.025)), odds(want.Quantile(0.975))}.check(t, coefficient(m, "odds"))
	pred := withIntervals(m, ds)
	band := must(pred.Interval(0))
	near(t, "the next toss", pred.Proba(0)[1], want.Mean(), 0.02)
	near(t, "the share below its interval", want.CDF(band.Lower), 0.025, 0.02)
	near(t, "the share above it", want.Survival(band.Upper), 0.025, 0.02)
	shifted := must(withIntervals(must(m.WithBaseRates([]float64{0.5, 0.5})), ds).Interval(0))
	near(t, "the odds under other base rates", odds(shifted.Upper), 4*odds(band.Upper), 1e-3)
}

// With the prior 1/σ on the noise, the weights and a new observation have Student's t.
func TestPosteriorOfAPolynomial(t *testing.T) {
	const n, terms, query = 12, 4, 0.9
	rng, design := rand.New(rand.NewPCG(1, 1)), mat.NewDense(n, terms, nil)
	x, y := make([]float64, n), make([]float64, n)
	powers := func(x float64) []float64 { return []float64{1, x, x * x, x * x * x} }
	for i := range x {
		x[i] = float64(i) / (n - 1)
		y[i] = math.Sin(2*math.Pi*x[i]) + 0.3*rng.NormFloat64()
		design.SetRow(i, powers(x[i]))
	}
	for _, strength := range []float64{0, 5e-4} {
		var precision, inverse mat.Dense
		var pull, mean mat.VecDense
		precision.Mul(design.T(), design)
		freedom, at := float64(n-terms), mat.NewVecDense(terms, powers(query))
		for j := 1; j < terms && strength > 0; j++ {
			precision.Set(j, j, precision.At(j, j)+strength)
			freedom++
		}
		must(0, inverse.Inverse(&precision))
		pull.MulVec(design.T(), mat.NewVecDense(n, y))
		mean.MulVec(&inverse, &pull)
		squares := mat.Dot(mat.NewVecDense(n, y), mat.NewVecDense(n, y)) - mat.Dot(&mean, &pull)
		student := func(centre, spread float64) distuv.StudentsT {
			return distuv.StudentsT{Mu: centre, Sigma: math.Sqrt(squares / freedom * spread), Nu: freedom}
		}
		spec := models.Regression{F: layers.Chain(layers.Polynomial(terms-1), layers.Output()), Prior: losses.L2(strength), Uncertainty: models.Posterior, Sampling: precise}
		m := must(spec.Fit(t.Context(), dense(x, y...)))
		for j, c := range m.Report().Coefficients[:terms] {
			marginalOf(student(mean.AtVec(j), inverse.At(j, j))).check(t, c)
		}
		onGrid(0, 3, func(sd float64) float64 { return -(freedom+1)*math.Log(sd) - squares/(2*sd*sd) }).check(t, coefficient(m, "noise deviation"))
		pred, next := withIntervals(m, dense([]float64{query}, 0)), student(mat.Dot(at, &mean), 1+mat.Inner(at, &inverse, at))
		band, curve := must(pred.Interval(0)), must(pred.ScoreIntervals(0))[0]
		allNear(t, "a new observation", []float64{band.Lower, pred.Value(0), band.Upper}, []float64{next.Quantile(0.025), next.Mu, next.Quantile(0.975)}, 0.15*next.Sigma)
		near(t, "the share below the curve's band", student(next.Mu, mat.Inner(at, &inverse, at)).CDF(curve.Lower), 0.025, 0.02)
	}
}

func constant(s *graph.Scope, x *G.Node) (*G.Node, error) {
	return graph.Add(graph.Mul(x, 0), s.Weight("level", graph.Values(0), 1, 1)), nil
}

// Under a flat prior on its logarithm a Poisson rate has a gamma posterior, and the next count a negative binomial one.
func TestPosteriorOfARate(t *testing.T) {
	ds := must(must(dense([]float64{1, 2, 3}, 2, 0, 1).WithWeights([]float64{2, 1, 1})).WithOffset([]float64{math.Log(0.5), 0, math.Log(2)}))
	m := must(models.Regression{F: constant, Loss: losses.Poisson{}, Uncertainty: models.Posterior, Sampling: precise}.Fit(t.Context(), ds))
	const events, exposure = 5, 4
	onGrid(-6, 3, func(f float64) float64 { return events*f - exposure*math.Exp(f) }).check(t, m.Report().Coefficients[0])
	pred := withIntervals(reloaded(m), ds)
	near(t, "the mean count", pred.Value(2), 2.0*events/exposure, 0.15)
	if got := must(pred.Interval(2)); got != (expit.Interval{Lower: 0, Upper: 7}) { // P(y ≤ 6) is 0.961, and P(y ≤ 7) is 0.981
		t.Errorf("the next count lies in %v", got)
	}
}

type cauchyPrior struct{}

func (cauchyPrior) Term(w []graph.Weight) (*G.Node, error) {
	return G.Sum(graph.Log1p(graph.Square(w[0].Node)))
}

func TestPosteriorOfALevel(t *testing.T) {
	y := []float64{-3, 1, -4, 2, -1, 0.5, -2.5, 3, -6, -1}
	n, ds := float64(len(y)), dense(y, y...)
	squares := func(level float64) float64 { return n * stat.MomentAbout(2, y, level, nil) }
	student := func(level float64) float64 { return -n / 2 * math.Log(squares(level)) }
	fit := func(r models.Regression) *expit.Model {
		r.F, r.Uncertainty, r.Sampling = constant, models.Posterior, precise
		return must(r.Fit(t.Context(), ds))
	}
	for bound, ends := range map[models.Bound][2]float64{models.AtLeast(0): {0, 30}, models.AtMost(-0.5): {-30, -0.5}, models.Between(1, 1.1): {1, 1.1}} {
		onGrid(ends[0], ends[1], student).check(t, fit(models.Regression{Bounds: map[string]models.Bound{"level": bound}}).Report().Coefficients[0])
	}
	onGrid(-20, 20, func(level float64) float64 { return student(level) - math.Log1p(level*level) }).check(t, fit(models.Regression{Prior: cauchyPrior{}}).Report().Coefficients[0])
	mean, start := stat.PopMeanStdDev(y, nil)
	onGrid(0, 20, func(sd float64) float64 {
		return distuv.LogNormal{Mu: math.Log(start), Sigma: 2}.LogProb(sd) - (n-1)*math.Log(sd) - squares(mean)/(2*sd*sd)
	}).check(t, coefficient(fit(models.Regression{Loss: losses.Gaussian{}}), "deviation"))
}

// calibrate is simulation-based calibration. If each truth is drawn from the prior, the share of draws below it is uniform.
func calibrate(t *testing.T, trials int, simulate func(*rand.Rand) (expit.Fitter, *data.Dataset, map[string]float64)) {
	if testing.Short() {
		trials /= 10
	}
	const bins = 8
	counts := map[string]*[bins]float64{}
	for seed := range trials {
		spec, ds, truth := simulate(rand.New(rand.NewPCG(uint64(seed), 17)))
		m, err := spec.Fit(t.Context(), ds)
		if err != nil {
			t.Fatalf("trial %d: %v", seed, err)
		}
		lines, all := m.Report().Coefficients, must(m.Draws())
		for term, value := range truth {
			if counts[term] == nil {
				counts[term] = new([bins]float64)
			}
			draws := all[slices.IndexFunc(lines, func(c expit.Coefficient) bool { return c.Term == term })]
			slices.Sort(draws)
			rank, _ := slices.BinarySearch(draws, value)
			counts[term][rank*bins/(len(draws)+1)]++
		}
	}
	for term, count := range counts {
		if p := (distuv.ChiSquared{K: bins - 1}).Survival(stat.ChiSquare(count[:], slices.Repeat([]float64{float64(trials) / bins}, bins))); p < 1e-3 {
			t.Errorf("the ranks of %s fall as %v, which has p = %.2g", term, *count, p)
		}
	}
}

var few = models.Sampling{EffectiveDraws: 200}

func TestCalibrationOfALogisticModel(t *testing.T) {
	calibrate(t, 160, func(rng *rand.Rand) (expit.Fitter, *data.Dataset, map[string]float64) {
		x, y := make([]float64, 2*12), make([]float64, 12)
		var a, b float64
		for slices.Min(y) == slices.Max(y) { // choosing among data sets by the data alone leaves each posterior as it is
			a, b = 2*rng.NormFloat64(), 2*rng.NormFloat64()
			for i := range y {
				x[2*i], x[2*i+1] = rng.NormFloat64(), rng.Float64()
				y[i] = math.Floor(rng.Float64() + 1/(1+math.Exp(-a*x[2*i]-b*x[2*i+1])))
			}
		}
		spec := models.Logistic{F: layers.OutputNoIntercept(), Prior: losses.L2(0.25), Uncertainty: models.Posterior, Sampling: few, Seed: rng.Uint64()}
		return spec, dense(x, y...), map[string]float64{"x1": a, "x2": b}
	})
}

// knownNoise is the likelihood of Gaussian noise of that deviation.
type knownNoise float64

func (sd knownNoise) Rows(f, y *G.Node) (*G.Node, error) {
	return graph.Div(graph.Square(graph.Sub(f, y)), float64(2*sd*sd)), nil
}

func decay(s *graph.Scope, x *G.Node) (*G.Node, error) {
	rate := graph.Exp(s.Weight("log rate", graph.Values(0)))
	s.Derived("half-life", graph.Div(math.Ln2, rate))
	return graph.Mul(graph.Add(s.Weight("height", graph.Values(0)), 3), graph.Exp(graph.Neg(graph.Mul(x, rate)))), nil
}

func TestCalibrationOfACurve(t *testing.T) {
	calibrate(t, 160, func(rng *rand.Rand) (expit.Fitter, *data.Dataset, map[string]float64) {
		height, rate := rng.NormFloat64(), math.Exp(rng.NormFloat64())
		x, y := []float64{0, 0.3, 0.6, 1, 2, 4}, make([]float64, 6)
		for i := range y {
			y[i] = (height+3)*math.Exp(-rate*x[i]) + 0.5*rng.NormFloat64()
		}
		spec := models.Regression{F: decay, Loss: knownNoise(0.5), Prior: losses.L2(1), Uncertainty: models.Posterior, Sampling: few, Seed: rng.Uint64()}
		return spec, dense(x, y...), map[string]float64{"height": height, "half-life": math.Ln2 / rate}
	})
}

// With many rows the posterior is nearly normal, so each likelihood's draws must agree with its Laplace approximation.
func TestPosteriorOfManyRows(t *testing.T) {
	const n = 1500
	rng := rand.New(rand.NewPCG(3, 3))
	x, counts, classes, amounts := make([]float64, n), make([]float64, n), make([]float64, n), make([]float64, n)
	for i := range x {
		x[i] = 5 + rng.NormFloat64()
		amounts[i] = math.Exp(x[i]/3-1) * distuv.Gamma{Alpha: 2, Beta: 2, Src: rng}.Rand()
		counts[i] = distuv.Poisson{Lambda: amounts[i], Src: rng}.Rand()
		classes[i] = min(counts[i], 2)
	}
	regression := func(loss losses.Loss) func(models.Uncertainty) expit.Fitter {
		return func(u models.Uncertainty) expit.Fitter { return models.Regression{Loss: loss, Uncertainty: u} }
	}
	logistic := func(l models.Logistic) func(models.Uncertainty) expit.Fitter {
		return func(u models.Uncertainty) expit.Fitter { l.Uncertainty = u; return l }
	}
	for name, c := range map[string]struct {
		spec func(models.Uncertainty) expit.Fitter
		y    []float64
	}{
		"negative binomial": {regression(losses.NegativeBinomial{}), counts},
		"gamma":             {regression(losses.Gamma{}), amounts},
		"Tweedie":           {regression(losses.Tweedie{Power: 1.5}), counts},
		"location, scale":   {regression(losses.LocationScale{}), x[:n:n]},
		"ordinal":           {logistic(models.Logistic{Loss: losses.Ordinal{}}), classes},
		"softmax":           {logistic(models.Logistic{Prior: losses.L2(1)}), classes},
		"bounded softmax":   {logistic(models.Logistic{Prior: losses.L2(1), Bounds: map[string]models.Bound{"x1": models.AtMost(50)}}), classes},
		"reference":         {logistic(models.Logistic{Reference: true}), classes},
	} {
		t.Run(name, func(t *testing.T) {
			if name == "location, scale" {
				c.y = slices.Clone(x)
				for i := range c.y {
					c.y[i] += x[i] * rng.NormFloat64()
				}
			}
			ds, query := dense(x, c.y...), dense(x[:2], c.y[:2]...)
			normal, sampled := must(c.spec(models.StandardErrors).Fit(t.Context(), ds)), reloaded(must(c.spec(models.Posterior).Fit(t.Context(), ds)))
			for i, want := range normal.Report().Coefficients {
				got := sampled.Report().Coefficients[i]
				allNear(t, want.Term, []float64{got.Estimate, 2 * got.StdError}, []float64{want.Estimate, 2 * want.StdError}, 0.25*want.StdError)
			}
			figures := func(m *expit.Model) []float64 {
				pred := withIntervals(m, query)
				band, _ := pred.Interval(0)
				return slices.Concat(pred.Proba(0), pred.Values(0), []float64{band.Lower / 5, band.Upper / 5})
			}
			allNear(t, "predictions", figures(sampled), figures(normal), 0.03)
			if name != "bounded softmax" { // whose scores have another sum
				got, want := must(withIntervals(sampled, query).ScoreIntervals(1))[0], must(withIntervals(normal, query).ScoreIntervals(1))[0]
				allNear(t, "a score's interval", []float64{got.Lower, got.Upper}, []float64{want.Lower, want.Upper}, 0.1*(want.Upper-want.Lower))
			}
		})
	}
}

func TestPosteriorIsRefused(t *testing.T) {
	x := []float64{0, 1, 2, 3, 4, 5, 6, 7}
	mixed, noisy := dense(x, 0, 1, 0, 0, 1, 0, 1, 1), dense(x, 0.3, -0.2, 0.1, 0.4, -0.5, 0.2, -0.1, 0.3)
	sampled := models.Posterior
	product := func(s *graph.Scope, x *G.Node) (*G.Node, error) {
		return graph.Mul(x, s.Free("a", graph.Values(1)), s.Free("b", graph.Values(1))), nil
	}
	saturation := func(s *graph.Scope, x *G.Node) (*G.Node, error) { // flat in the rate, once that is large
		return graph.Mul(s.Free("top", graph.Values(1)), graph.Tanh(graph.Mul(x, graph.Exp(s.Free("rate", graph.Values(0)))))), nil
	}
	for _, c := range []struct {
		spec expit.Fitter
		ds   *data.Dataset
		want string
	}{
		{models.Logistic{Uncertainty: sampled}, dense(x, 0, 0, 0, 0, 1, 1, 1, 1), "use a prior"},
		{models.Regression{F: product, Uncertainty: sampled}, noisy, "improper"},
		{models.Regression{F: saturation, Uncertainty: sampled}, dense(x, 0.1, 0.6, 1.2, 0.7, 1.1, 1.3, 0.8, 1), "give the parameters a prior"},
		{models.Regression{Uncertainty: sampled}, dense(x[:2], 1, 3), "every row"},
		{models.Regression{Loss: losses.Quantile{Level: 0.5}, Uncertainty: sampled}, noisy, "not a likelihood"},
		{models.SVM{Uncertainty: sampled}, mixed, "not a likelihood"},
		{models.Logistic{Prior: losses.L1(1), Uncertainty: sampled}, mixed, "smooth prior"},
		{models.Logistic{Prior: models.Firth{}, Uncertainty: sampled}, mixed, "smooth prior"},
		{models.Logistic{Uncertainty: sampled}, must(mixed.WithWeights(slices.Repeat([]float64{0.5, 1}, 4))), "sampling weights"},
		{models.Logistic{F: layers.Chain(layers.Dense(3), layers.Tanh, layers.Output()), Uncertainty: sampled}, mixed, "improper"},
		{models.Logistic{F: layers.Chain(layers.Dropout(0.5), layers.Output()), Uncertainty: sampled}, mixed, "dropout"},
		{models.Logistic{Update: must(models.Logistic{Uncertainty: models.StandardErrors}.Fit(t.Context(), mixed)), Uncertainty: sampled}, mixed, "Update"},
		{models.Logistic{Uncertainty: sampled, Sampling: models.Sampling{EffectiveDraws: -1}}, mixed, "EffectiveDraws"},
	} {
		if m, err := c.spec.Fit(t.Context(), c.ds); m != nil || err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want no model and an error with %q", err, c.want)
		}
	}
}

func TestDrawsAsCSV(t *testing.T) {
	ds, last := messyTable(100), 0
	m := must(models.Logistic{Prior: losses.L2(1), Uncertainty: models.Posterior, Sampling: models.Sampling{Progress: func(effective, _ int) { last = effective }}}.Fit(t.Context(), ds))
	var file bytes.Buffer
	must(0, reloaded(m).WriteDraws(&file))
	lines, draws := must(csv.NewReader(&file).ReadAll()), must(m.Draws())
	want := []string{"4", fmt.Sprint(len(draws[0]) / 4)}
	for j, c := range m.Report().Coefficients {
		near(t, lines[0][2+j], stat.Mean(draws[j], nil), coefficient(m, lines[0][2+j]).Estimate, 1e-12)
		near(t, c.Term, stat.StdDev(draws[j], nil), c.StdError, 1e-12)
		want = append(want, fmt.Sprint(draws[j][len(draws[j])-1]))
	}
	if len(lines) != 1+len(draws[0]) || !slices.Equal(lines[len(lines)-1], want) || last != 1000 {
		t.Errorf("%d lines end in %q, want %q; progress ended at %d", len(lines), lines[len(lines)-1], want, last)
	}
	if _, err := must(models.Logistic{Prior: losses.L2(1)}.Fit(t.Context(), ds)).Draws(); err == nil {
		t.Error("a model that was not sampled has draws")
	}
}
