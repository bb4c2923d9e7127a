package models_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	G "gorgonia.org/gorgonia"

	"github.com/expit-go/expit"
	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/eval"
	"github.com/expit-go/expit/graph"
	"github.com/expit-go/expit/layers"
	"github.com/expit-go/expit/losses"
	"github.com/expit-go/expit/models"
)

// A world draws rows whose target depends linearly on some normal columns.
type world struct {
	rng        *rand.Rand
	slopes     []float64
	regression bool
	// show turns a row into what the table records.
	show func(row []float64)
}

func newWorld(seed uint64, regression bool, slopes ...float64) *world {
	return &world{rand.New(rand.NewPCG(seed, 2)), slopes, regression, func([]float64) {}}
}

func (w *world) draw(n int) (x, y []float64) {
	for range n {
		row, z := make([]float64, len(w.slopes)), 0.0
		for j, slope := range w.slopes {
			row[j] = w.rng.NormFloat64()
			z += slope * row[j]
		}
		if y = append(y, z+w.rng.NormFloat64()); !w.regression {
			y[len(y)-1] = bernoulli(w.rng, z)
		}
		w.show(row)
		x = append(x, row...)
	}
	return x, y
}

func (w *world) set(n int) *data.Dataset {
	x, y := w.draw(n)
	return dense(x, y...)
}

func (w *world) spec(prior losses.Prior) expit.Fitter {
	if w.regression {
		return models.Regression{Prior: prior}
	}
	return models.Logistic{Prior: prior}
}

// testLoss is the log loss or the mean squared error, and infinite for a fit that fails.
func testLoss(t *testing.T, spec expit.Fitter, train, test *data.Dataset) float64 {
	m, err := spec.Fit(t.Context(), train)
	if err != nil {
		return math.Inf(1)
	}
	scores := must(eval.Measure(t.Context(), m, test))
	if m.Classes() == nil {
		return scores.RMSE * scores.RMSE
	}
	return scores.LogLoss
}

// awkward draws a training set with one of the faults of real tables, and a test set.
func awkward(seed uint64) (w *world, fault string, train, test *data.Dataset) {
	rng := rand.New(rand.NewPCG(seed, 1))
	n, slopes := 200+rng.IntN(400), make([]float64, 3+rng.IntN(10))
	for j := range slopes {
		slopes[j] = rng.NormFloat64() * []float64{0, 0.3, 1.5}[rng.IntN(3)]
	}
	w, cols := newWorld(seed, seed%2 == 1, slopes...), len(slopes)
	fault = []string{"outliers", "offsets", "near-copies", "rare flags", "wild weights", "sorted", "copies"}[seed/2%7]
	size := math.Pow(10, 2+4*rng.Float64())
	switch fault {
	case "offsets":
		w.show = func(row []float64) { row[0], row[1] = row[0]+1000*size, row[1]/size }
	case "near-copies":
		slopes[0], slopes[1] = 2, 0
		w.show = func(row []float64) { row[0], row[1] = row[1]*size+row[0], row[1]*size }
	case "rare flags":
		slopes[0] = 2
		w.show = func(row []float64) {
			row[0], row[1] = math.Floor(min(max(row[0]-1.2, 0), 1)), math.Floor(min(max(row[1]-1.5, 0), 1))
		}
	}
	x, y := w.draw(n)
	for k := 0; k <= rng.IntN(2) && fault == "outliers"; k++ {
		x[rng.IntN(n)*cols+k] = size
	}
	train = dense(x, y...)
	order := rng.Perm(n)
	switch fault {
	case "wild weights":
		weights := make([]float64, n)
		for i := range weights {
			weights[i] = math.Exp(1.5*rng.NormFloat64()) * math.Pow(size, float64(int(seed%3)-1))
		}
		train = must(train.WithWeights(weights))
	case "sorted":
		slices.SortFunc(order, func(i, j int) int { return int(math.Copysign(1, y[i]-y[j]+1e-3*(x[i*cols]-x[j*cols]))) })
		train = must(train.Subset(order))
	case "copies":
		train = must(train.Subset(slices.Repeat(order[:n/2], 4)))
	}
	return w, fault, train, w.set(4000)
}

func TestTheAutomaticPriorIsNeverClearlyWorse(t *testing.T) {
	seeds := []uint64{1395, 1464} // in which a few rows have most of the weight
	for seed := range uint64(70) {
		seeds = append(seeds, seed)
	}
	for _, seed := range seeds {
		w, fault, train, test := awkward(seed)
		plain := min(testLoss(t, w.spec(nil), train, test), testLoss(t, w.spec(losses.L2(1)), train, test))
		if auto := testLoss(t, w.spec(models.AutoPrior{}), train, test); !(auto <= 1.1*plain) {
			t.Errorf("seed %d, %s: test loss %.4g, and %.4g with a plain choice", seed, fault, auto, plain)
		}
	}
}

// The trial of next to no prior is left out where it cannot win. It must not be where rounding hides the signal from a Hessian.
func TestTheAutomaticPriorFindsTheDifferenceOfTwoColumns(t *testing.T) {
	for i, size := range []float64{1e3, 1e5, 1e6, 1e7} {
		w := newWorld(8, i%2 == 0, 0.6, 0, 1)
		w.show = func(row []float64) { row[0], row[1] = row[1]*size+row[0], row[1]*size }
		train, test := w.set(20_000), w.set(4000)
		near(t, fmt.Sprint("test loss beside ", size), testLoss(t, w.spec(models.AutoPrior{}), train, test), testLoss(t, w.spec(nil), train, test), 0.005)
	}
}

func TestTheAutomaticPriorIgnoresOneCell(t *testing.T) {
	x, y := newWorld(1, false, 1.1, 0.8, 0.5).draw(500)
	row := slices.Index(y, 1)
	clean := must(models.Logistic{Prior: models.AutoPrior{}}.Fit(t.Context(), dense(x, y...)))
	for _, cell := range []float64{300, 99999, 1e12} {
		x[3*row] = cell
		for _, ds := range []*data.Dataset{dense(x, y...), compressed(x, y)} {
			m := must(models.Logistic{Prior: models.AutoPrior{}}.Fit(t.Context(), ds))
			near(t, fmt.Sprint("slope beside ", cell), m.Report().Coefficients[1].Estimate, clean.Report().Coefficients[1].Estimate, 0.08)
		}
	}
}

func TestTheAutomaticPriorIgnoresTheScaleOfWeights(t *testing.T) {
	for _, regression := range []bool{false, true} {
		w := newWorld(2, regression, slices.Repeat([]float64{0.2}, 40)...)
		ds := w.set(200)
		want := outputs(must(w.spec(models.AutoPrior{}).Fit(t.Context(), ds)), ds)
		for _, weight := range []float64{1e-9, 1e4, 1e9} {
			m := must(w.spec(models.AutoPrior{}).Fit(t.Context(), must(ds.WithWeights(slices.Repeat([]float64{weight}, 200)))))
			allNear(t, fmt.Sprint("outputs at weight ", weight), outputs(m, ds), want, 1e-6)
		}
	}
}

func TestCopiesShareAFold(t *testing.T) {
	w := newWorld(3, false, slices.Repeat([]float64{0.15}, 40)...)
	copies := must(w.set(100).Subset(slices.Repeat(w.rng.Perm(100), 4)))
	// With copies on both sides of a fold, the weakest prior wins and the loss is above 1.5.
	if loss := testLoss(t, w.spec(models.AutoPrior{}), copies, w.set(2000)); loss > 1.1*math.Ln2 {
		t.Errorf("test loss %.3f, where a constant has ln 2", loss)
	}
	if v := must(eval.CrossValidate(t.Context(), models.QDA{Shrink: 0.1}, copies, eval.Options{})); v.Metrics.ErrorRate < 0.3 {
		t.Errorf("cross-validation claims an error rate of %.3f", v.Metrics.ErrorRate)
	}
	// These rows coincide by chance, and each level must stay in every training set.
	levels, y := make([]string, 900), make([]float64, 900)
	for i := range levels {
		levels[i], y[i] = fmt.Sprint("level ", i%60), float64(i%2)
	}
	ds := must(data.FromColumns([]data.Column{data.CategoryColumn("level", levels)}, y))
	if v := must(eval.CrossValidate(t.Context(), w.spec(models.AutoPrior{}), ds, eval.Options{})); v.Metrics.Errors > 0 {
		t.Errorf("%v errors on a target that the level determines", v.Metrics.Errors)
	}
}

func TestARareFlagKeepsItsInterval(t *testing.T) {
	x, y := newWorld(4, true, 0, 1).draw(500_000)
	for i := range y {
		if x[2*i] = 0; i%200_000 == 7 {
			x[2*i], y[i] = 1, y[i]+50
		}
	}
	flag := coefficient(must(models.Regression{Prior: models.AutoPrior{}, Uncertainty: withErrors}.Fit(t.Context(), dense(x, y...))), "x1")
	if !(flag.Lower < 50 && 50 < flag.Upper) {
		t.Errorf("%+v", flag)
	}
}

func TestNetworksNeitherDieNorLearnByHeart(t *testing.T) {
	if testing.Short() {
		t.Skip("trains many networks")
	}
	w := newWorld(5, false, 1.5, -1.2, 0.8, 0, 0, 0, 0, 0, 0, 0)
	train, test := w.set(400), w.set(2000)
	deep := func(activation graph.Func, depth int) graph.Func {
		return layers.Chain(append(slices.Repeat([]graph.Func{layers.Dense(16), activation}, depth), layers.Output())...)
	}
	for name, spec := range map[string]models.Logistic{
		"deep":          {F: deep(layers.ReLU, 6), Prior: models.AutoPrior{}},
		"sigmoid":       {F: deep(layers.Sigmoid, 3), Prior: models.AutoPrior{}},
		"under a prior": {F: deep(layers.Sigmoid, 3), Prior: losses.L2(1.5)},
		"with no prior": {F: layers.Chain(layers.Dense(64), layers.ReLU, layers.Output())},
	} {
		if scores := must(eval.Measure(t.Context(), must(spec.Fit(t.Context(), train)), test)); scores.AUC < 0.8 || scores.LogLoss > math.Ln2 {
			t.Errorf("%s: AUC %.3f and log loss %.3f", name, scores.AUC, scores.LogLoss)
		}
	}
}

func TestStartMatchesByColumnLevelAndClass(t *testing.T) {
	draw := func(classes int, swap bool, levels ...string) *data.Dataset {
		rng := rand.New(rand.NewPCG(6, 6))
		level, x, y := make([]string, 600), make([]float64, 600), make([]float64, 600)
		for i := range y {
			level[i], x[i] = levels[i%len(levels)], rng.NormFloat64()
			y[i] = float64(int(math.Abs(x[i]+0.6*float64(level[i][0]-'a')+rng.NormFloat64())) % classes)
		}
		columns := []data.Column{data.CategoryColumn("level", level), data.NumberColumn("x", x)}
		if swap {
			slices.Reverse(columns)
		}
		return must(data.FromColumns(columns, y))
	}
	network := layers.Chain(layers.Dense(4), layers.Tanh, layers.Output())
	for name, c := range map[string]struct {
		classes   int
		from, to  models.Logistic
		newLevels []string
	}{
		"all levels":       {2, models.Logistic{Prior: losses.L2(1)}, models.Logistic{Prior: losses.L2(1)}, []string{"b", "c", "d"}},
		"a new baseline":   {2, models.Logistic{}, models.Logistic{}, []string{"b", "c", "d", "e"}},
		"another coding":   {3, models.Logistic{Prior: losses.L2(1)}, models.Logistic{Reference: true}, []string{"b", "c"}},
		"another positive": {2, models.Logistic{}, models.Logistic{Positive: "0", Prior: losses.L2(1)}, []string{"b", "c", "d"}},
		"a network":        {2, models.Logistic{F: network, Prior: losses.L2(1)}, models.Logistic{F: network, Prior: losses.L2(1)}, []string{"b", "c", "d", "e"}},
	} {
		old := must(c.from.Fit(t.Context(), draw(c.classes, false, "a", "b", "c")))
		c.to.Start = old
		o := must(c.to.Objective(t.Context(), draw(c.classes, true, c.newLevels...)))
		start, shared := must(o.Model(o.Start())), draw(c.classes, false, "b", "c")
		near(t, name+": log loss at the start", must(eval.Measure(t.Context(), start, shared)).LogLoss, must(eval.Measure(t.Context(), old, shared)).LogLoss, 1e-12)
	}
}

// ownLoss is a regression's loss that says nothing of itself.
type ownLoss func(scores, target *G.Node) *G.Node

func (l ownLoss) Rows(scores, target *G.Node) (*G.Node, error) { return l(scores, target), nil }

func TestAScoreIsNoPredictionUnlessTheLossMakesItOne(t *testing.T) {
	x, y := newWorld(7, true, 1).draw(200)
	for i := range y {
		y[i] = math.Floor(math.Exp(1 + y[i]/2))
	}
	ds := dense(x, y...)
	poisson := models.Regression{Uncertainty: withErrors, Loss: ownLoss(func(z, y *G.Node) *G.Node { return graph.Sub(graph.Exp(z), graph.Mul(y, z)) })}
	robust := models.Regression{Uncertainty: withErrors, Loss: ownLoss(func(z, y *G.Node) *G.Node { return graph.Sqrt(graph.Add(1, graph.Square(graph.Sub(y, z)))) })}
	for i, spec := range []models.Regression{poisson, robust} {
		m := reloaded(must(spec.Fit(t.Context(), ds)))
		if scores := must(eval.Measure(t.Context(), m, ds)); math.IsNaN(scores.R2) != (i == 0) || math.IsNaN(scores.RMSE) != (i == 0) {
			t.Errorf("loss %d: R² %v, RMSE %v", i, scores.R2, scores.RMSE)
		}
		pred := must(m.PredictContext(t.Context(), ds, expit.PredictOptions{Level: 0.95}))
		if interval, err := pred.Interval(0); err == nil || len(must(pred.ScoreIntervals(0))) != 1 {
			t.Errorf("loss %d: an interval of %v for a new observation, whose noise is unknown", i, interval)
		}
	}
	c := must(eval.Compare(t.Context(), []eval.Candidate{{Name: "poisson", Fitter: poisson}, {Name: "robust", Fitter: robust}}, ds, eval.Options{Splitter: eval.Shuffled{}}))
	if last := c.Trials[1]; last.Name != "poisson" || !math.IsNaN(last.Value) {
		t.Errorf("%s is ranked with %v", last.Name, last.Value)
	}
}

func TestTheAutomaticPriorOnAFrequencyTable(t *testing.T) {
	levels, shares := []string{"a", "b", "c"}, []float64{0.2, 0.5, 0.9}
	cells := must(data.FromColumns([]data.Column{data.CategoryColumn("level", slices.Repeat(levels, 2))}, []float64{1, 1, 1, 0, 0, 0}))
	trials := must(data.FromColumns([]data.Column{data.CategoryColumn("level", levels)}, shares))
	counts := must(models.Logistic{Prior: models.AutoPrior{}}.Fit(t.Context(), must(cells.WithWeights([]float64{200, 500, 900, 800, 500, 100}))))
	binomial := must(models.Regression{Loss: losses.Binomial{}, Prior: models.AutoPrior{}}.Fit(t.Context(), must(trials.WithWeights([]float64{1000, 1000, 1000}))))
	for i, share := range shares {
		near(t, "probability from counts", must(counts.Predict(trials)).Proba(i)[1], share, 0.02)
		near(t, "share from trials", must(binomial.Predict(trials)).Value(i), share, 0.02)
	}
}

func TestRowsOfFlagsAreNotTakenForCopies(t *testing.T) {
	const columns = 9
	var x, y []float64
	for pattern := range 1 << columns {
		for j := range columns {
			x = append(x, float64(pattern>>j&1))
		}
		y = append(y, float64(pattern&1))
	}
	some := rand.New(rand.NewPCG(1, 1)).Perm(len(y))[:40]
	for want, rows := range map[string][]int{"": some, "40 rows are copies of others, and share their folds": slices.Repeat(some, 2)} {
		if got := must(eval.Stratified{}.Split(t.Context(), must(dense(x, y...).Subset(rows)))).Notes; strings.Join(got, "") != want {
			t.Errorf("notes %q, want %q", got, want)
		}
	}
}
