package models_test

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distuv"
	G "gorgonia.org/gorgonia"

	"github.com/expit-go/expit"
	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/eval"
	"github.com/expit-go/expit/graph"
	"github.com/expit-go/expit/internal/testfile"
	"github.com/expit-go/expit/layers"
	"github.com/expit-go/expit/losses"
	"github.com/expit-go/expit/models"
	"github.com/expit-go/expit/optimizers"
)

// A family is a regression's likelihood, stated apart from the code under test.
type family struct {
	loss losses.Loss
	// truth is a line's intercept and slope, and then the rest of the coefficient table.
	truth  []float64
	trials float64
	draw   func(rng *rand.Rand, f, x float64) float64
	mean   func(f float64) float64
	// logDensity is nil if there is no closed form.
	logDensity func(y, f, x float64, rest []float64) float64
}

func families() map[string]family {
	lgamma := func(x float64) float64 { y, _ := math.Lgamma(x); return y }
	gamma := func(rng *rand.Rand, shape, mean float64) float64 {
		return distuv.Gamma{Alpha: shape, Beta: shape / mean, Src: rng}.Rand()
	}
	poisson := func(rng *rand.Rand, mean float64) float64 { return distuv.Poisson{Lambda: mean, Src: rng}.Rand() }
	counts := func(intercept float64) family {
		return family{losses.Poisson{}, []float64{intercept, 0.5}, 0, func(rng *rand.Rand, f, _ float64) float64 { return poisson(rng, math.Exp(f)) }, math.Exp,
			func(y, f, _ float64, _ []float64) float64 { return distuv.Poisson{Lambda: math.Exp(f)}.LogProb(y) }}
	}
	amounts := func(intercept, shape float64) family {
		return family{losses.Gamma{}, []float64{intercept, 0.5, shape}, 0, func(rng *rand.Rand, f, _ float64) float64 { return gamma(rng, shape, math.Exp(f)) }, math.Exp,
			func(y, f, _ float64, own []float64) float64 {
				return distuv.Gamma{Alpha: own[0], Beta: own[0] / math.Exp(f)}.LogProb(y)
			}}
	}
	shares := func(loss losses.Loss, chance func(float64) float64) family {
		const n = 256
		return family{loss, []float64{-0.4, 0.5}, n, func(rng *rand.Rand, f, _ float64) float64 {
			return distuv.Binomial{N: n, P: chance(f), Src: rng}.Rand() / n
		}, chance,
			func(y, f, _ float64, _ []float64) float64 { return distuv.Binomial{N: n, P: chance(f)}.LogProb(n * y) }}
	}
	same := func(f float64) float64 { return f }
	student := func(unit float64) family {
		return family{losses.StudentT{}, []float64{30 * unit, 2 * unit, unit, 3}, 0,
			func(rng *rand.Rand, f, _ float64) float64 {
				return distuv.StudentsT{Mu: f, Sigma: unit, Nu: 3, Src: rng}.Rand()
			}, same,
			func(y, f, _ float64, own []float64) float64 {
				return distuv.StudentsT{Mu: f, Sigma: own[0], Nu: own[1]}.LogProb(y)
			}}
	}
	return map[string]family{
		"Poisson": counts(5), "Poisson of millions": counts(14),
		"gamma": amounts(1, 4), "gamma of billions": amounts(22, 0.3), "gamma of millionths": amounts(-14, 500),
		"Student": student(1), "Student of millions": student(1e6), "Student of millionths": student(1e-6),
		"binomial": shares(losses.Binomial{}, func(f float64) float64 { return 1 / (1 + math.Exp(-f)) }),
		"probit":   shares(losses.Probit{}, distuv.UnitNormal.CDF),
		"negative binomial": {losses.NegativeBinomial{}, []float64{5, 0.5, 3}, 0,
			func(rng *rand.Rand, f, _ float64) float64 { return poisson(rng, gamma(rng, 3, math.Exp(f))) }, math.Exp,
			func(y, f, _ float64, own []float64) float64 {
				r, sum := own[0], own[0]+math.Exp(f)
				return lgamma(y+r) - lgamma(r) - lgamma(y+1) + r*math.Log(r/sum) + y*(f-math.Log(sum))
			}},
		"Tweedie": {losses.Tweedie{Power: 1.5}, []float64{3, 0.5}, 0, func(rng *rand.Rand, f, _ float64) (sum float64) {
			for range int(poisson(rng, 2*math.Exp(f/2))) { // the dispersion is 1
				sum += gamma(rng, 1, math.Exp(f/2)/2)
			}
			return sum
		}, math.Exp, nil},
		"location and scale": {losses.LocationScale{}, []float64{5000, 200, 4, 0.7}, 0,
			func(rng *rand.Rand, f, x float64) float64 { return f + math.Exp(4+0.7*x)*rng.NormFloat64() }, same,
			func(y, f, x float64, rest []float64) float64 {
				return distuv.Normal{Mu: f, Sigma: math.Exp(rest[0] + rest[1]*x)}.LogProb(y)
			}},
	}
}

func (c family) rows(rng *rand.Rand, n int) (ds *data.Dataset, x, y []float64) {
	x, y = make([]float64, n), make([]float64, n)
	for i := range n {
		x[i] = rng.NormFloat64()
		y[i] = c.draw(rng, c.truth[0]+c.truth[1]*x[i], x[i])
	}
	if ds = dense(x, y...); c.trials > 0 {
		ds = must(ds.WithWeights(slices.Repeat([]float64{c.trials}, n)))
	}
	return ds, x, y
}

// atMaximum checks a table against a log-likelihood: that it is greatest there, and that its curvature gives the standard errors.
func atMaximum(t *testing.T, m *expit.Model, logLikelihood func(table []float64) float64) {
	t.Helper()
	table := m.Report().Coefficients
	inErrors := func(steps []float64) float64 {
		values := make([]float64, len(table))
		for i, c := range table {
			values[i] = c.Estimate + steps[i]*c.StdError
		}
		return -logLikelihood(values)
	}
	origin, settings := make([]float64, len(table)), &fd.Settings{Formula: fd.Central, Step: 0.02}
	near(t, "log-likelihood", m.Report().LogLikelihood, -inErrors(origin), 1e-8*math.Abs(inErrors(origin)))
	allNear(t, "gradient", fd.Gradient(nil, inErrors, origin, settings), origin, 1e-3)
	var hessian mat.SymDense
	var covariance mat.Dense
	fd.Hessian(&hessian, inErrors, origin, settings)
	if err := covariance.Inverse(&hessian); err != nil {
		t.Fatal(err)
	}
	for i, c := range table {
		near(t, "the variance of "+c.Term+" over its error squared", covariance.At(i, i), 1, 0.01)
	}
}

func TestFamiliesOnSimulatedRows(t *testing.T) {
	for name, c := range families() {
		t.Run(name, func(t *testing.T) {
			ds, x, y := c.rows(rand.New(rand.NewPCG(1, 1)), 600)
			m := reloaded(must(models.Regression{Loss: c.loss, Uncertainty: models.StandardErrors}.Fit(t.Context(), ds)))
			table := m.Report().Coefficients
			for i, truth := range c.truth {
				near(t, table[i].Term, table[i].Estimate, truth, 4*table[i].StdError)
			}
			want, result := c.mean(table[0].Estimate+table[1].Estimate*x[0]), expit.Result{}
			if allocations := testing.AllocsPerRun(20, func() { must(0, m.PredictRow(&result, expit.NumberRow(x[:1]))) }); allocations > 0 && !testfile.Racing() {
				t.Errorf("a row takes %g allocations", allocations)
			}
			allNear(t, "values", []float64{result.Value, must(m.Predict(ds)).Value(0)}, []float64{want, want}, 1e-12*math.Abs(want))
			if c.logDensity == nil {
				return
			}
			atMaximum(t, m, func(v []float64) (sum float64) {
				for i := range y {
					sum += c.logDensity(y[i], v[0]+v[1]*x[i], x[i], v[2:])
				}
				return sum
			})
			metrics := must(eval.Measure(t.Context(), m, ds))
			near(t, "log loss", -metrics.LogLoss*metrics.Weight, m.Report().LogLikelihood, 1e-8*math.Abs(m.Report().LogLikelihood))
		})
	}
}

// The rows are so few that intervals which took the estimates for the truth would fall short.
func TestFamiliesCoverNewObservations(t *testing.T) {
	const fits, newRows, level = 60, 60, 0.9
	for name, c := range families() {
		if strings.Contains(name, "millionths") {
			continue
		}
		t.Run(name, func(t *testing.T) {
			rng, outside := rand.New(rand.NewPCG(2, 2)), [2]float64{}
			for range fits {
				train, _, _ := c.rows(rng, 15*len(c.truth))
				test, _, y := c.rows(rng, newRows)
				m := must(models.Regression{Loss: c.loss, Uncertainty: models.StandardErrors}.Fit(t.Context(), train))
				pred := must(m.PredictContext(t.Context(), test, expit.PredictOptions{Level: level}))
				for i, y := range y {
					if interval := must(pred.Interval(i)); y < interval.Lower {
						outside[0] += 1.0 / (fits * newRows)
					} else if y > interval.Upper {
						outside[1] += 1.0 / (fits * newRows)
					}
				}
			}
			allNear(t, "shares below and above", outside[:], []float64{0.05, 0.05}, 0.018)
		})
	}
}

// Each way to fit must find the same minimum, or under a prior that it chooses, predict about as well.
func TestFamiliesByEveryMethod(t *testing.T) {
	for name, c := range families() {
		t.Run(name, func(t *testing.T) {
			rng := rand.New(rand.NewPCG(3, 3))
			ds, _, _ := c.rows(rng, 500)
			test, _, _ := c.rows(rng, 2000)
			loss := func(f expit.Fitter) float64 {
				m, err := f.Fit(t.Context(), ds)
				if err != nil {
					t.Errorf("%+v: %v", f, err)
					return math.NaN()
				}
				metrics := must(eval.Measure(t.Context(), m, test))
				if c.logDensity == nil {
					return metrics.Deviance
				}
				return metrics.LogLoss * max(1, c.trials)
			}
			plain := models.Regression{Loss: c.loss}
			want := loss(plain)
			for way, spec := range map[string]models.Regression{
				"Newton": {Optimizer: optimizers.Newton{}}, "Newton-CG": {Optimizer: optimizers.NewtonCG{}}, "L-BFGS": {Optimizer: optimizers.LBFGS{}},
				"L1": {Prior: losses.L1(1e-9)}, "sandwich": {Uncertainty: models.SandwichErrors},
			} {
				spec.Loss = c.loss
				near(t, way, loss(spec), want, 1e-4)
			}
			auto := models.Regression{Loss: c.loss, Prior: models.AutoPrior{}, Uncertainty: models.StandardErrors}
			near(t, "automatic prior", loss(auto), want, 0.02)
			near(t, "bagging", loss(models.Bagging{Member: plain, Members: 5}), want, 0.02)
			if !strings.Contains(name, " of ") {
				near(t, "float32", loss(models.Regression{Loss: c.loss, Precision: graph.Float32}), want, 0.01)
				near(t, "network", loss(models.Regression{Loss: c.loss, F: layers.Chain(layers.Dense(4), layers.Tanh, layers.Output())}), want, 0.2)
			}
		})
	}
}

func TestOrdinalOnSimulatedRows(t *testing.T) {
	const n = 500
	sigmoid := func(z float64) float64 { return 1 / (1 + math.Exp(-z)) }
	for _, thresholds := range [][]float64{{2}, {0, 2}, {-1, 0.5, 2, 2.5, 4}} {
		rng, x, y := rand.New(rand.NewPCG(4, 4)), make([]float64, n), make([]float64, n)
		for i := range n {
			x[i] = 2 + rng.NormFloat64()
			class, _ := slices.BinarySearch(thresholds, x[i]-math.Log(1/rng.Float64()-1))
			y[i] = float64(class)
		}
		noIntercept := func(s *graph.Scope, x *G.Node) (*G.Node, error) {
			return graph.MatMul(x, s.Weight("w", graph.Init{}, 1, 1)), nil
		}
		for _, f := range []graph.Func{nil, noIntercept, layers.Chain(layers.Standardize(), layers.Output())} {
			m := reloaded(must(models.Logistic{F: f, Loss: losses.Ordinal{}, Uncertainty: models.StandardErrors}.Fit(t.Context(), dense(x, y...))))
			chance := func(table []float64, i int) float64 {
				cuts := slices.Concat([]float64{math.Inf(-1)}, table[1:], []float64{math.Inf(1)})
				return sigmoid(cuts[int(y[i])+1]-table[0]*x[i]) - sigmoid(cuts[int(y[i])]-table[0]*x[i])
			}
			atMaximum(t, m, func(table []float64) (sum float64) {
				for i := range n {
					sum += math.Log(chance(table, i))
				}
				return sum
			})
			var table []float64
			for _, c := range m.Report().Coefficients {
				table = append(table, c.Estimate)
			}
			pred := must(m.Predict(dense(x, y...)))
			for i := range 10 {
				allNear(t, "score and probability", []float64{pred.Scores(i)[0], pred.Proba(i)[int(y[i])]}, []float64{table[0] * x[i], chance(table, i)}, 1e-12)
			}
		}
	}
}

// Counts that are less spread than Poisson's, and noise with lighter tails than a Gaussian's.
func TestAParameterThatGrowsWithoutLimit(t *testing.T) {
	x, y := make([]float64, 200), make([]float64, 200)
	for i := range y {
		x[i], y[i] = float64(i%2), float64(5+i%3+4*(i%2))
	}
	for term, pair := range map[string][2]losses.Loss{"shape": {losses.NegativeBinomial{}, losses.Poisson{}}, "freedom": {losses.StudentT{}, losses.Squared{}}} {
		m := must(models.Regression{Loss: pair[0], Uncertainty: models.StandardErrors}.Fit(t.Context(), dense(x, y...)))
		limit := must(models.Regression{Loss: pair[1]}.Fit(t.Context(), dense(x, y...)))
		near(t, "log-likelihood", m.Report().LogLikelihood, limit.Report().LogLikelihood, 0.01)
		if c := coefficient(m, term); !math.IsNaN(c.StdError) || !(coefficient(m, "x1").StdError > 0) || !strings.Contains(fmt.Sprint(m.Report().Notes), term+" is infinite") {
			t.Errorf("got %+v, with notes %q", c, m.Report().Notes)
		}
	}
}

func TestATargetThatALikelihoodCannotHave(t *testing.T) {
	x := []float64{1, 2, 3, 4, 5, 6}
	for _, c := range []struct {
		loss losses.Loss
		bad  float64
	}{{losses.Poisson{}, -1}, {losses.NegativeBinomial{}, 2.5}, {losses.Gamma{}, 0}, {losses.Tweedie{Power: 1.2}, -0.5}, {losses.Binomial{}, 1.5}} {
		y := []float64{1, 3, 2, c.bad, 4, 9}
		if c.bad == 1.5 {
			y = []float64{0.2, 0.5, 0.1, c.bad, 1, 0.6}
		}
		ds, spec := dense(x, y...), models.Regression{Loss: c.loss}
		_, unfitted := spec.Fit(t.Context(), ds)
		m := must(spec.Fit(t.Context(), must(ds.WithWeights([]float64{1, 1, 1, 0, 1, 1}))))
		allNear(t, "without the row", outputs(m, ds), outputs(must(spec.Fit(t.Context(), must(ds.Subset([]int{0, 1, 2, 4, 5})))), ds), 1e-6)
		_, unmeasured := eval.Measure(t.Context(), m, ds)
		for _, err := range []error{unfitted, unmeasured} {
			if want := fmt.Sprintf("row 4: the target is %g", c.bad); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%T: got %v, want %q", c.loss, err, want)
			}
		}
	}
	graded := must(dense(x, x...).WithLabels([]string{"low", "high", "low", "mid", "high", "low"}))
	for want, order := range map[string][]string{`row 4: unknown label "mid"`: {"low", "high"}, "order is not known": nil, "twice": {"low", "mid", "Low"}} {
		if _, err := (models.Logistic{Loss: losses.Ordinal{Order: order}}).Fit(t.Context(), graded); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

// Whichever level has only zeros, its coefficient goes to minus infinity. One count above 0 keeps it finite.
func TestALevelWhoseTargetsAreAllAtTheEdge(t *testing.T) {
	const n = 90
	for _, edge := range []string{"a", "c"} {
		rng, x, level, y := rand.New(rand.NewPCG(6, 6)), make([]float64, n), make([]string, n), make([]float64, n)
		for i := range n {
			if x[i], level[i] = rng.NormFloat64(), "abc"[i%3:][:1]; level[i] != edge {
				y[i] = math.Floor(min(rng.ExpFloat64()*2, 4))
			}
		}
		of := func(y []float64) *data.Dataset {
			return must(data.FromColumns([]data.Column{data.NumberColumn("x", x), data.CategoryColumn("g", level)}, y))
		}
		finite := slices.Clone(y)
		finite[slices.Index(level, edge)] = 1
		for _, f := range []expit.Fitter{
			models.Regression{Loss: losses.Poisson{}}, models.Regression{Loss: losses.NegativeBinomial{}}, models.Regression{Loss: losses.Tweedie{Power: 1.5}},
			models.Regression{Loss: losses.Poisson{}, Precision: graph.Float32}, models.Regression{Loss: losses.Poisson{}, Optimizer: optimizers.Adam{}},
			models.Logistic{Loss: losses.Ordinal{}},
		} {
			_, err := f.Fit(t.Context(), of(y))
			if separated, ok := errors.AsType[*models.SeparationError](err); !ok || !slices.Equal(separated.Terms, []string{"g=" + edge}) {
				t.Errorf("%+v with zeros in %s: %v", f, edge, err)
			}
			if _, err := f.Fit(t.Context(), of(finite)); errors.As(err, new(*models.SeparationError)) {
				t.Errorf("%+v with a count in %s: %v", f, edge, err)
			}
		}
		m := must(models.Regression{Loss: losses.Poisson{}, Prior: models.AutoPrior{}, Uncertainty: models.StandardErrors}.Fit(t.Context(), of(y)))
		if notes := fmt.Sprint(m.Report().Notes); !(coefficient(m, "x").StdError > 0) || !strings.Contains(notes, "g="+edge) {
			t.Errorf("the default's notes are %s", notes)
		}
	}
	// No row is predicted perfectly here, but the two thresholds part for ever.
	parted := dense([]float64{0, 0, 0, 0, 1, 1, 1, 1}, 1, 2, 1, 2, 2, 3, 3, 3)
	if _, err := (models.Logistic{Loss: losses.Ordinal{}}).Fit(t.Context(), parted); !errors.As(err, new(*models.SeparationError)) {
		t.Errorf("thresholds that part: %v", err)
	}
}

// With Gaussian noise of deviation σ, a slope's error at level τ is σ·√(τ(1−τ)/n)/φ(Φ⁻¹(τ)).
func TestQuantile(t *testing.T) {
	const n = 4000
	for level, unit := range map[float64]float64{0.5: 1e-6, 0.9: 1, 0.25: 1e7} {
		rng, x, y := rand.New(rand.NewPCG(7, 7)), make([]float64, n), make([]float64, n)
		for i := range n {
			x[i] = rng.NormFloat64()
			y[i] = unit * (100 + 2*x[i] + rng.NormFloat64())
		}
		z := distuv.UnitNormal.Quantile(level)
		want := unit * math.Sqrt(level*(1-level)/n) / distuv.UnitNormal.Prob(z)
		for _, prior := range []losses.Prior{nil, models.AutoPrior{}} {
			m := reloaded(must(models.Regression{Loss: losses.Quantile{Level: level}, Prior: prior, Uncertainty: models.StandardErrors}.Fit(t.Context(), dense(x, y...))))
			near(t, "intercept", coefficient(m, "intercept").Estimate, unit*(100+z), 4*want)
			near(t, "slope", coefficient(m, "x1").Estimate, 2*unit, 4*want)
			near(t, "its error", coefficient(m, "x1").StdError, want, 0.3*want)
			below, pred := 0.0, must(m.Predict(dense(x, y...)))
			for i := range n {
				if y[i] < pred.Value(i) {
					below++
				}
			}
			near(t, "rows below", below, level*n, 4)
		}
	}
}
