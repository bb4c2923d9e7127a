package models_test

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	G "gorgonia.org/gorgonia"

	"github.com/expit-go/expit"
	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/graph"
	"github.com/expit-go/expit/losses"
	"github.com/expit-go/expit/models"
	"github.com/expit-go/expit/optimizers"
)

// manyLevels has a number and a category with four rows of each level. The labels are mixed in all but the pure levels.
func manyLevels(levels int, pure func(level int) bool, more func(number []float64, level []string) []data.Column) *data.Dataset {
	rng := rand.New(rand.NewPCG(1, 12))
	var number, y []float64
	var level []string
	for i := range 4 * levels {
		number, level, y = append(number, rng.NormFloat64()), append(level, fmt.Sprintf("l%04d", i/4)), append(y, float64(i%2))
		if pure(i / 4) {
			y[i] = 1
		}
	}
	columns := []data.Column{data.NumberColumn("x", number), data.CategoryColumn("shop", level)}
	if more != nil {
		columns = append(columns, more(number, level)...)
	}
	return must(data.FromColumns(columns, y))
}

func TestSeparatedLevelsAreNamedAtAnyWidth(t *testing.T) {
	for _, levels := range []int{6, 4100} {
		for name, pure := range map[string]func(int) bool{
			"none": func(int) bool { return false }, "the first": func(l int) bool { return l == 0 },
			"some": func(l int) bool { return l%20 == 3 }, "the first and some": func(l int) bool { return l%5 == 0 },
		} {
			var want []string
			for l := range levels {
				if pure(l) {
					want = append(want, fmt.Sprintf("shop=l%04d", l))
				}
			}
			sep := new(models.SeparationError)
			_, err := models.Logistic{}.Fit(t.Context(), manyLevels(levels, pure, nil))
			if err != nil && !errors.As(err, &sep) || !slices.Equal(slices.Sorted(slices.Values(sep.Terms)), want) {
				t.Errorf("%d levels, %s pure: %v", levels, name, err)
			}
		}
	}
}

func TestALeakIsNamedAlone(t *testing.T) {
	s := simulate(7, 300, 3, 2)
	var age []float64
	var alive []string
	for i, y := range s.y {
		age, alive = append(age, s.x[i*s.cols]), append(alive, []string{"gone", "here"}[int(y)])
	}
	var sep *models.SeparationError
	_, err := models.Logistic{}.Fit(t.Context(), must(data.FromColumns([]data.Column{data.NumberColumn("age", age), data.CategoryColumn("alive", alive)}, s.y)))
	if !errors.As(err, &sep) || !sep.Complete || !slices.Equal(sep.Terms, []string{"alive=here"}) {
		t.Errorf("error %v", err)
	}
}

func TestRepeatedColumnsAreFoundAtAnyWidth(t *testing.T) {
	never := func(int) bool { return false }
	copies := func(number []float64, level []string) []data.Column {
		twice, inShop := make([]float64, len(number)), make([]float64, len(number))
		for i, x := range number {
			if twice[i] = 2*x + 1; level[i] == "l0002" {
				inShop[i] = 1
			}
		}
		return []data.Column{data.NumberColumn("twice", twice), data.NumberColumn("in shop", inShop)}
	}
	for _, levels := range []int{6, 4100} {
		for _, spec := range []expit.Fitter{models.Logistic{}, models.Regression{}} {
			plain, m := must(spec.Fit(t.Context(), manyLevels(levels, never, nil))), must(spec.Fit(t.Context(), manyLevels(levels, never, copies)))
			for term, with := range map[string]string{"twice": "intercept, x", "in shop": "shop=l0002", "x": ""} {
				if c := coefficient(m, term); c.AliasedWith != with || with != "" && c.Estimate != 0 {
					t.Errorf("%d levels, %T: %+v", levels, spec, c)
				}
			}
			near(t, "slope", coefficient(m, "x").Estimate, coefficient(plain, "x").Estimate, 1e-4)
		}
	}
	again := func(_ []float64, level []string) []data.Column {
		return []data.Column{data.CategoryColumn("store", level)}
	}
	if r := must(models.Regression{}.Fit(t.Context(), manyLevels(4100, never, again))).Report(); !strings.Contains(strings.Join(r.Notes, " "), "terms repeat one another") {
		t.Errorf("a repeated category: %q", r.Notes)
	}
}

func TestAFlatStartIsNamed(t *testing.T) {
	var x, y []float64
	for i := range 20 {
		x, y = append(x, 1e5+1e4*float64(i)), append(y, 3*math.Exp(-0.1*float64(i))+0.01*math.Sin(float64(i)))
	}
	decay := func(rate float64, floor bool) models.Regression {
		return models.Regression{F: func(s *graph.Scope, x *G.Node) (*G.Node, error) {
			curve := graph.Mul(s.Free("a", graph.Values(2)), graph.Exp(graph.Neg(graph.Mul(s.Free("k", graph.Values(rate)), x))))
			if floor {
				curve = graph.Add(curve, s.Free("c", graph.Values(0)))
			}
			return curve, nil
		}}
	}
	for _, floor := range []bool{false, true} {
		for _, rate := range []float64{1, 1e-3} {
			m, err := decay(rate, floor).Fit(t.Context(), dense(x, y...))
			if err == nil {
				near(t, "rate from a steep start", coefficient(m, "k").Estimate, 1e-5, 1e-6)
			} else if !errors.As(err, new(*optimizers.NotConvergedError)) || m.Report().Converged || !strings.Contains(err.Error(), fmt.Sprint("a = 2, k = ", rate, ";")) {
				t.Errorf("from k = %g: %v", rate, err)
			}
		}
		near(t, "rate", coefficient(must(decay(1e-6, floor).Fit(t.Context(), dense(x, y...))), "k").Estimate, 1e-5, 1e-6)
	}
}

// pinball is the loss of a quantile, as a user would write it.
type pinball float64

func (q pinball) Rows(scores, target *G.Node) (*G.Node, error) {
	residual := graph.Sub(target, scores)
	return graph.Add(graph.Mul(graph.Abs(residual), 0.5), graph.Mul(residual, float64(q)-0.5)), nil
}

// The best line goes through two of the points, so trying all pairs finds it.
func TestAPiecewiseLinearLoss(t *testing.T) {
	for seed := range uint64(24) {
		rng := rand.New(rand.NewPCG(seed, 13))
		quantile, unit, slope := []float64{0.5, 0.9, 0.05}[seed%3], math.Pow(1e4, float64(seed%4)-1), []float64{10, 1000}[seed/12]
		x, y := make([]float64, 60), make([]float64, 60)
		for i := range x {
			x[i] = 10 * rng.Float64()
			y[i] = unit * (50 + slope*x[i] + rng.NormFloat64()/rng.Float64())
		}
		best := math.Inf(1)
		for a := range x {
			for b := range a {
				var sum float64
				for i := range x {
					residual := y[i] - y[a] - (x[i]-x[a])*(y[b]-y[a])/(x[b]-x[a])
					sum += max(quantile*residual, (quantile-1)*residual)
				}
				best = min(best, sum)
			}
		}
		line := func(s *graph.Scope, x *G.Node) (*G.Node, error) { // not linear in its parameters
			return graph.Mul(s.Free("scale", graph.Values(unit*slope)), graph.Add(x, s.Free("shift", graph.Values(0)))), nil
		}
		for _, f := range []graph.Func{nil, line} {
			m, err := models.Regression{F: f, Loss: pinball(quantile)}.Fit(t.Context(), dense(x, y...))
			if err != nil {
				t.Errorf("seed %d: %v", seed, err)
				continue
			}
			near(t, "objective by "+m.Report().Method, m.Report().Objective/best, 1, 1e-5)
		}
	}
}

// words are rows of counts whose frequencies fall with their rank, labelled with some noise.
func words(seed uint64, rows, vocabulary, classes int) *data.Dataset {
	rng := rand.New(rand.NewPCG(seed, 14))
	texts, y := make([]string, rows), make([]float64, rows)
	for i := range texts {
		var sum float64
		for range 15 {
			rank := int(math.Pow(float64(vocabulary), rng.Float64()))
			texts[i], sum = texts[i]+" w"+strconv.Itoa(rank), sum+math.Sin(float64(rank))
		}
		y[i] = min(max(math.Floor(sum/3+rng.NormFloat64()/2+1), 0), float64(classes-1))
	}
	return must(data.FromColumns([]data.Column{data.TextColumn("text", texts)}, y))
}

// The optima are those of scikit-learn's SVC with a linear kernel, whose intercept is free too, to six digits.
func TestSVMOnWideTablesAndText(t *testing.T) {
	wide, mixed := simulate(8, 150, 400, 2), simulate(8, 150, 400, 2)
	for i := range wide.x {
		wide.x[i] /= math.Pow(10, float64(i%wide.cols%4-1))
	}
	for name, c := range map[string]struct {
		ds     *data.Dataset
		optima [3]float64
	}{
		"text":                  {words(1, 300, 500, 2), [3]float64{0.0229202, 22.48324, 172.883}},
		"text in three classes": {words(2, 200, 200, 3), [3]float64{0.1165721, 94.22781, 381.5255}},
		"wide":                  {dense(wide.x, wide.y...), [3]float64{0.0002841313, 0.2841313, 28.11802}},
		"wide in mixed units":   {dense(mixed.x, mixed.y...), [3]float64{1.112566e-06, 0.001112566, 0.1112566}},
	} {
		for i, strength := range []losses.L2{1e-3, 1, 100} {
			m, err := models.SVM{Prior: strength, Balanced: strength == 1}.Fit(t.Context(), c.ds)
			if err != nil {
				t.Errorf("%s under %v: %v", name, strength, err)
				continue
			}
			near(t, fmt.Sprint(name, " by ", m.Report().Method), m.Report().Objective/c.optima[i], 1, 1e-5+1e-6)
		}
	}
}

// A named optimiser works on all columns.
func TestScreeningLosesNothing(t *testing.T) {
	dense2, dense3 := simulate(9, 80, 900, 2), simulate(10, 90, 600, 3)
	for name, ds := range map[string]*data.Dataset{"text": words(3, 600, 5000, 2), "dense": dense(dense2.x, dense2.y...), "softmax": dense(dense3.x, dense3.y...)} {
		spec, strengths := models.Logistic{Prior: losses.ElasticNet{L1: 1, L2: 0.2}}, []float64{1e5, 30, 10, 3, 1}
		for i, m := range must(spec.Path(t.Context(), ds, strengths)) {
			all := must(models.Logistic{Prior: losses.ElasticNet{L1: strengths[i], L2: 0.2 * strengths[i]}, Optimizer: optimizers.LBFGS{}, Start: m}.Fit(t.Context(), ds))
			near(t, fmt.Sprint(name, ": objective at ", strengths[i]), m.Report().Objective/all.Report().Objective, 1, 1e-9)
		}
	}
}

// Screening reorders sparse rows, whose weights and folds must follow them.
func TestScreeningKeepsEachRowsWeightAndFold(t *testing.T) {
	weights := make([]float64, 600)
	for i := range weights {
		weights[i] = float64(1 + i%4)
	}
	ds := must(words(4, len(weights), 3000, 2).WithWeights(weights))
	spec := models.Logistic{Prior: models.AutoPrior{L1: true, Folds: 3, Grid: []float64{30, 10, 3}}}
	screened := must(spec.Fit(t.Context(), ds)).Report()
	spec.Optimizer = optimizers.LBFGS{}
	all := must(spec.Fit(t.Context(), ds)).Report()
	near(t, "strength", screened.Lambda, all.Lambda, 0)
	near(t, "objective", screened.Objective/all.Objective, 1, 1e-8)
}

// The earlier posterior holds the intercept, so the fit may not trade it for the column's offset.
func TestUpdatingOnAColumnFarFromZero(t *testing.T) {
	var x, y []float64
	for i := range 40 {
		x, y = append(x, 1e5+math.Sin(float64(i))), append(y, 2*math.Sin(float64(i))+math.Cos(float64(i*i)))
	}
	first := must(models.Regression{Uncertainty: models.StandardErrors}.Fit(t.Context(), dense(x[:20], y[:20]...)))
	updated := must(models.Regression{Update: first}.Fit(t.Context(), dense(x[20:], y[20:]...)))
	near(t, "slope", coefficient(updated, "x1").Estimate, coefficient(must(models.Regression{}.Fit(t.Context(), dense(x, y...))), "x1").Estimate, 1e-4)
}
