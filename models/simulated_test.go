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
	G "gorgonia.org/gorgonia"

	"github.com/expit-go/expit"
	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/graph"
	"github.com/expit-go/expit/layers"
	"github.com/expit-go/expit/losses"
	"github.com/expit-go/expit/models"
	"github.com/expit-go/expit/optimizers"
)

// A simulation is rows of correlated columns in mixed units, some of them rare flags, with classes from a softmax.
type simulation struct {
	x, y             []float64
	n, cols, classes int
}

func simulate(seed uint64, n, cols, classes int) simulation {
	rng, s := rand.New(rand.NewPCG(seed, 0)), simulation{n: n, cols: cols, classes: classes}
	w := make([]float64, cols*classes)
	for j := range w {
		w[j] = rng.NormFloat64() / math.Sqrt(float64(cols))
	}
	for range n {
		shared, z := rng.NormFloat64(), make([]float64, classes)
		for j := range cols {
			v := rng.NormFloat64() + shared
			if j%7 == 6 {
				v = float64(min(1, rng.IntN(n/20+2))) - 1
			}
			floats.AddScaled(z, v, w[j*classes:][:classes])
			s.x = append(s.x, (v+float64(j%3))*math.Pow(10, float64(j%4-1)))
		}
		for c := range z {
			z[c] -= math.Log(rng.ExpFloat64())
		}
		s.y = append(s.y, float64(floats.MaxIdx(z)))
	}
	return s
}

// imbalance returns the largest violation of the optimality conditions under an
// elastic net, in units of each gradient's sampling noise.
func (s simulation) imbalance(m *expit.Model, l1, l2 float64) (worst float64) {
	w, b := must(m.Param("w")).Values, must(m.Param("b")).Values
	k := len(b)
	grad, squares := make([]float64, len(w)+k), make([]float64, s.cols+1)
	for i, y := range s.y {
		row, z := append(slices.Clone(s.x[i*s.cols:][:s.cols]), 1), slices.Clone(b)
		for j, x := range row[:s.cols] {
			floats.AddScaled(z, x, w[j*k:][:k])
		}
		if k == 1 {
			z = []float64{0, z[0]}
		}
		floats.AddConst(-floats.LogSumExp(z), z)
		for c := range z {
			z[c] = math.Exp(z[c])
		}
		z[int(y)]--
		for j, x := range row {
			floats.AddScaled(grad[j*k:][:k], x, z[len(z)-k:])
			squares[j] += x * x
		}
	}
	for j, g := range grad {
		if j < len(w) && w[j] == 0 {
			g = max(0, math.Abs(g)-l1)
		} else if j < len(w) {
			g += l2*w[j] + math.Copysign(l1, w[j])
		}
		worst = max(worst, math.Abs(g)/math.Sqrt(1+squares[j/k]))
	}
	return worst
}

// The shapes lead to each kind of curvature: exact, sampled, by class and diagonal.
func TestEveryShapeReachesTheOptimum(t *testing.T) {
	for i, shape := range [][3]int{{60, 3, 2}, {30_000, 30, 2}, {20_000, 12, 4}, {1500, 120, 9}, {80, 700, 2}, {30, 4100, 2}, {200, 8, 30}} {
		s := simulate(uint64(i), shape[0], shape[1], shape[2])
		for _, prior := range []losses.ElasticNet{{L2: 1}, {L1: 3}, {L1: 1, L2: 1}, {}} {
			if prior.L2 == 0 && prior.L1 == 0 && s.n < 10_000 || prior.L1 > 0 && s.cols*s.classes > 1000 && s.classes > 2 {
				continue
			}
			t.Run(fmt.Sprint(shape, prior), func(t *testing.T) {
				m := must(models.Logistic{Prior: prior}.Fit(t.Context(), dense(s.x, s.y...)))
				t.Log(m.Report().Method, m.Report().Iterations)
				near(t, "imbalance", s.imbalance(m, prior.L1, prior.L2), 0, 1e-4)
			})
		}
	}
}

func TestARareSeparatingFlagIsFoundAmongManyRows(t *testing.T) {
	for _, classes := range []int{2, 3} {
		s := simulate(1, 40_000, 20, classes)
		for i := range s.n {
			if s.x[i*s.cols+4] = 0; s.y[i] == 1 && i%5000 < 3 {
				s.x[i*s.cols+4] = 1
			}
		}
		var sep *models.SeparationError
		if _, err := (models.Logistic{}).Fit(t.Context(), dense(s.x, s.y...)); !errors.As(err, &sep) || !slices.Equal(sep.Terms, []string{"x5"}) {
			t.Errorf("%d classes: %v", classes, err)
		}
	}
}

// With one column, an exact test says whether the classes overlap.
func TestSeparationIsFoundExactlyWhenItExists(t *testing.T) {
	for seed := range uint64(300) {
		rng := rand.New(rand.NewPCG(seed, 4))
		x, y := []float64{0, 9}, []float64{0, 1}
		sides := [2][]float64{{0}, {9}}
		for range 2 + rng.IntN(30) {
			v, class := float64(rng.IntN(10)), 0
			if v+rng.NormFloat64() > 4.5 {
				class = 1
			}
			x, y, sides[class] = append(x, v), append(y, float64(class)), append(sides[class], v)
		}
		_, err := models.Logistic{}.Fit(t.Context(), dense(x, y...))
		if want := slices.Max(sides[0]) <= slices.Min(sides[1]); errors.As(err, new(*models.SeparationError)) != want || !want && err != nil {
			t.Errorf("seed %d: separated is %t, error %v", seed, want, err)
		}
	}
}

func TestLargeRegressionHasOrthogonalResiduals(t *testing.T) {
	s := simulate(2, 40_000, 30, 2)
	for i := range s.y {
		s.y[i] = 1e4 + 50*s.y[i] + s.x[i*s.cols]
		s.x[i*s.cols+9] = s.x[i*s.cols+1] - 2*s.x[i*s.cols+3]
	}
	for _, cols := range []int{9, 30} {
		var x []float64
		for row := range slices.Chunk(s.x, s.cols) {
			x = append(x, row[:cols]...)
		}
		m := must(models.Regression{}.Fit(t.Context(), dense(x, s.y...)))
		pred, grad := must(m.Predict(dense(x, s.y...))), make([]float64, cols)
		for i, y := range s.y {
			floats.AddScaled(grad, (y-pred.Value(i))/float64(s.n), x[i*cols:][:cols])
		}
		if near(t, "mean of x·residual", floats.Norm(grad, 2), 0, 1e-4); cols > 9 && coefficient(m, "x10").AliasedWith != "x2, x4" {
			t.Errorf("x10 is %+v", coefficient(m, "x10"))
		}
	}
}

func TestIntervalsCover(t *testing.T) {
	decay := func(s *graph.Scope, x *G.Node) (*G.Node, error) {
		a, rate := s.Weight("a", graph.Values(1), 1, 1), s.Weight("rate", graph.Values(0.5), 1, 1)
		return graph.Mul(a, graph.Exp(graph.Neg(graph.Mul(rate, x)))), nil
	}
	coin := func(rng *rand.Rand, z float64) float64 { return math.Floor(rng.Float64() + 1/(1+math.Exp(-z))) }
	for name, c := range map[string]struct {
		spec  expit.Fitter
		draw  func(rng *rand.Rand, x float64) float64
		term  string
		truth float64
		score float64 // at x = 1
	}{
		"linear":           {models.Logistic{Uncertainty: models.StandardErrors}, func(r *rand.Rand, x float64) float64 { return coin(r, 0.8*x-1) }, "x1", 0.8, -0.2},
		"nonlinear":        {models.Logistic{F: decay, Uncertainty: models.StandardErrors}, func(r *rand.Rand, x float64) float64 { return coin(r, 3*math.Exp(-x)) }, "rate", 1, 3 / math.E},
		"curve":            {models.Regression{F: decay, Uncertainty: models.StandardErrors}, func(r *rand.Rand, x float64) float64 { return 3*math.Exp(-x) + r.NormFloat64()/2 }, "rate", 1, 3 / math.E},
		"uneven, sandwich": {models.Regression{Uncertainty: models.SandwichErrors}, func(r *rand.Rand, x float64) float64 { return x + x*x*x*r.NormFloat64() }, "x1", 1, 1},
	} {
		const trials, n = 400, 1000
		var coefficients, scores float64
		for seed := range uint64(trials) {
			rng, x, y := rand.New(rand.NewPCG(seed, 5)), make([]float64, n), make([]float64, n)
			for i := range x {
				x[i] = 3 * rng.Float64()
				y[i] = c.draw(rng, x[i])
			}
			m := must(c.spec.Fit(t.Context(), dense(x, y...)))
			if got := coefficient(m, c.term); got.Lower < c.truth && c.truth < got.Upper {
				coefficients++
			}
			pred := must(m.PredictContext(t.Context(), dense([]float64{1}, 0), expit.PredictOptions{Level: 0.95}))
			if got := must(pred.ScoreIntervals(0))[0]; got.Lower < c.score && c.score < got.Upper {
				scores++
			}
		}
		t.Logf("%s: %.3f and %.3f", name, coefficients/trials, scores/trials)
		noise := 3 * math.Sqrt(0.95*0.05/trials)
		near(t, name+": coverage of the coefficient", coefficients/trials, 0.95, noise)
		near(t, name+": coverage of the score", scores/trials, 0.95, noise)
	}
}

func TestAutoPrior(t *testing.T) {
	s := simulate(3, 150, 40, 2)
	other := slices.Clone(s.x)
	for i := range other {
		if i%s.cols%7 != 6 {
			other[i] = 1e6 + 300*other[i]
		}
	}
	for _, auto := range []models.AutoPrior{{}, {L1: true}} {
		a, b := must(models.Logistic{Prior: auto}.Fit(t.Context(), dense(s.x, s.y...))), must(models.Logistic{Prior: auto}.Fit(t.Context(), dense(other, s.y...)))
		near(t, "strength in other units", b.Report().Lambda, a.Report().Lambda, 0)
		near(t, "objective in other units", b.Report().Objective, a.Report().Objective, 1e-5)
	}
	chosen := must(models.Logistic{Prior: models.AutoPrior{}}.Fit(t.Context(), dense(s.x, s.y...))).Report().Lambda
	for _, grid := range [][]float64{{1e-3, 1e-2}, {1e5, 1e6}} {
		got := must(models.Logistic{Prior: models.AutoPrior{Grid: grid}}.Fit(t.Context(), dense(s.x, s.y...))).Report().Lambda
		near(t, fmt.Sprint("strength found from ", grid), got, chosen, 1e-9*chosen)
	}
	// Weights drawn from a known prior make its precision the best strength.
	rng := rand.New(rand.NewPCG(1, 6))
	const n, cols, precision = 400, 200, 100
	w, x, y := make([]float64, cols), make([]float64, n*cols), make([]float64, n)
	for _, v := range [][]float64{w, x, y} {
		for i := range v {
			v[i] = rng.NormFloat64()
		}
	}
	for i := range y {
		y[i] += floats.Dot(w, x[i*cols:][:cols]) / math.Sqrt(precision)
	}
	near(t, "log₁₀ of the strength", math.Log10(must(models.Regression{Prior: models.AutoPrior{}}.Fit(t.Context(), dense(x, y...))).Report().Lambda), 2, 0.51)
}

func TestPathEqualsSingleFits(t *testing.T) {
	s, strengths := simulate(4, 300, 20, 2), []float64{30, 3, 0.3}
	for i, m := range must(models.Logistic{Prior: losses.L1(2)}.Path(t.Context(), dense(s.x, s.y...), strengths)) {
		near(t, "strength", m.Report().Lambda, 2*strengths[i], 0)
		near(t, "imbalance", s.imbalance(m, 2*strengths[i], 0), 0, 1e-5)
	}
}

func TestNetworksWorkOnRawColumns(t *testing.T) {
	for _, n := range []int{500, 6000} {
		rng := rand.New(rand.NewPCG(7, 0))
		var x, ring, height []float64
		for range n {
			a, b := rng.NormFloat64(), rng.NormFloat64()
			x = append(x, 2000+5*a, 1e-4*b)
			ring, height = append(ring, math.Floor(min(1, (a*a+b*b)/1.4))), append(height, 3e5+1e5*(math.Abs(a)+b))
		}
		for _, activation := range []graph.Func{layers.ReLU, layers.Tanh} {
			f := layers.Chain(layers.Dense(16), activation, layers.Output())
			if got := mistakes(must(models.Logistic{F: f}.Fit(t.Context(), dense(x, ring...))), dense(x, ring...)); got > n/25 {
				t.Errorf("%d errors in %d rows", got, n)
			}
			r := must(models.Regression{F: f}.Fit(t.Context(), dense(x, height...))).Report()
			near(t, "share of variance left", 2*r.Objective/float64(n)/stat.Variance(height, nil), 0, 0.01)
		}
	}
}

func TestBatchesInBothPrecisions(t *testing.T) {
	standard := layers.Chain(layers.Standardize(), layers.Output())
	for _, ds := range []*data.Dataset{shipped("breast_cancer.csv", data.Options{Target: "31"}), shipped("iris.csv", data.Options{Target: "species"})} {
		best := must(models.Logistic{F: standard, Prior: losses.L2(1)}.Fit(t.Context(), ds)).Report().Objective
		for _, precision := range []graph.Precision{graph.Float64, graph.Float32} {
			for _, method := range []optimizers.Optimizer{nil, optimizers.Adam{Rate: 0.01, Batch: 32}, optimizers.SGD{Rate: 0.05, Momentum: 0.9, Nesterov: true, Batch: 50}} {
				m := must(models.Logistic{F: standard, Prior: losses.L2(1), Optimizer: method, Precision: precision}.Fit(t.Context(), ds))
				near(t, "objective by "+m.Report().Method, m.Report().Objective, best, 0.01*best)
			}
		}
	}
}

func TestEarlyStoppingLimitsOverfitting(t *testing.T) {
	s := simulate(5, 1200, 30, 2)
	train, test := dense(s.x[:200*s.cols], s.y[:200]...), dense(s.x[200*s.cols:], s.y[200:]...)
	logLoss := func(stop optimizers.Stop) (float64, expit.Report) {
		f := layers.Chain(layers.Standardize(), layers.Dense(32), layers.ReLU, layers.Output())
		m := must(models.Logistic{F: f, Optimizer: optimizers.Adam{Rate: 0.01, Batch: 32}, Stop: stop}.Fit(t.Context(), train))
		pred, sum := must(m.Predict(test)), 0.0
		for i, y := range s.y[200:] {
			sum -= pred.LogProba(i)[int(y)]
		}
		return sum, m.Report()
	}
	late, _ := logLoss(optimizers.Stop{Steps: 100})
	// Three quarters of each class, rounded, are 151 rows.
	if early, r := logLoss(optimizers.Stop{Steps: 100, HoldOut: 0.25}); early > late/2 || r.Rows != 151 || !strings.Contains(r.Reason, "held-out") {
		t.Errorf("log loss %g against %g; %d rows; %s", early, late, r.Rows, r.Reason)
	}
}

func TestMarginClassifiers(t *testing.T) {
	// The widest margin between 1 and 3 has slope 1 and intercept −2.
	ds := dense([]float64{0, 1, 3, 5}, 0, 0, 1, 1)
	svm := must(models.SVM{Prior: losses.L2(0.1)}.Fit(t.Context(), ds))
	near(t, "slope", coefficient(svm, "x1").Estimate, 1, 1e-4)
	near(t, "intercept", coefficient(svm, "intercept").Estimate, -2, 1e-4)
	wine := shipped("wine.csv", data.Options{Target: "cultivar"})
	for _, spec := range []expit.Fitter{models.Perceptron{}, models.SVM{Prior: losses.L2(0.01)}, models.SVM{Loss: losses.SquaredHinge{}, Prior: losses.L2(0.01)}, models.SVM{Loss: losses.SquaredMargin{}, Prior: losses.L2(0.01)}} {
		m := must(spec.Fit(t.Context(), wine))
		if m.HasProbabilities() || !m.Report().Converged || mistakes(m, wine) != 0 {
			t.Errorf("%+v: %d errors, %s", spec, mistakes(m, wine), m.Report().Reason)
		}
	}
	if r := must(models.Perceptron{}.Fit(t.Context(), dense(d8x, d8y...))).Report(); r.Converged {
		t.Errorf("a perceptron on classes that overlap: %s", r.Reason)
	}
}
