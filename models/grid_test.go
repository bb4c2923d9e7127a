package models_test

import (
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"os"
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
	"github.com/expit-go/expit/export"
	"github.com/expit-go/expit/graph"
	"github.com/expit-go/expit/layers"
	"github.com/expit-go/expit/losses"
	"github.com/expit-go/expit/models"
)

// A gridTarget is a likelihood, with a way to draw a target around a true score.
type gridTarget struct {
	name    string
	loss    losses.Loss
	classes bool
	several bool // there is a second target, whose score has the other sign
	trials  bool
	inUnits bool // its score is in the units of the target
	// draw returns a target and its true value: the mean, the quantile, or the probability of the last class.
	draw func(rng *rand.Rand, f float64) (y, value float64)
}

// Quantities are in large units, as prices are.
const gridTrials, gridUnit = 12, 1e4

func gridTargets() []gridTarget {
	sigmoid := func(f float64) float64 { return 1 / (1 + math.Exp(-f)) }
	gamma := func(rng *rand.Rand, shape, mean float64) float64 {
		return distuv.Gamma{Alpha: shape, Beta: shape / mean, Src: rng}.Rand()
	}
	poisson := func(rng *rand.Rand, mean float64) float64 { return distuv.Poisson{Lambda: mean, Src: rng}.Rand() }
	normal := func(rng *rand.Rand, f float64) (float64, float64) {
		return gridUnit * (50 + f + rng.NormFloat64()/2), gridUnit * (50 + f)
	}
	counts := func(rng *rand.Rand, f float64) (float64, float64) {
		return poisson(rng, 5*math.Exp(f)), 5 * math.Exp(f)
	}
	outOf := func(n float64, chance func(float64) float64) func(*rand.Rand, float64) (float64, float64) {
		return func(rng *rand.Rand, f float64) (float64, float64) {
			return distuv.Binomial{N: n, P: chance(f), Src: rng}.Rand(), chance(f)
		}
	}
	return []gridTarget{
		{name: "squares", inUnits: true, draw: normal},
		{name: "Gaussian", inUnits: true, loss: losses.Gaussian{}, draw: normal},
		{name: "Student", inUnits: true, loss: losses.StudentT{}, draw: func(rng *rand.Rand, f float64) (float64, float64) {
			return distuv.StudentsT{Mu: gridUnit * (50 + f), Sigma: 0.4 * gridUnit, Nu: 4, Src: rng}.Rand(), gridUnit * (50 + f)
		}},
		{name: "location-scale", inUnits: true, loss: losses.LocationScale{}, draw: func(rng *rand.Rand, f float64) (float64, float64) {
			return gridUnit * (50 + f + rng.NormFloat64()*math.Exp(math.Sin(f)/4)/2), gridUnit * (50 + f)
		}},
		{name: "quantile", inUnits: true, loss: losses.Quantile{Level: 0.8}, draw: func(rng *rand.Rand, f float64) (float64, float64) {
			y, mean := normal(rng, f)
			return y, mean + gridUnit*distuv.UnitNormal.Quantile(0.8)/2
		}},
		{name: "Poisson", loss: losses.Poisson{}, draw: counts},
		{name: "negative-binomial", loss: losses.NegativeBinomial{}, draw: func(rng *rand.Rand, f float64) (float64, float64) {
			return poisson(rng, gamma(rng, 6, 9*math.Exp(f))), 9 * math.Exp(f)
		}},
		{name: "gamma", loss: losses.Gamma{}, draw: func(rng *rand.Rand, f float64) (float64, float64) {
			return gamma(rng, 4, 900*math.Exp(f)), 900 * math.Exp(f)
		}},
		{name: "Tweedie", loss: losses.Tweedie{Power: 1.5}, draw: func(rng *rand.Rand, f float64) (sum, mean float64) {
			for range int(poisson(rng, 4*math.Exp(f/2))) {
				sum += gamma(rng, 1, 100*math.Exp(f/2))
			}
			return sum, 400 * math.Exp(f)
		}},
		{name: "binomial", loss: losses.Binomial{}, trials: true, draw: outOf(gridTrials, sigmoid)},
		{name: "two-classes", classes: true, draw: outOf(1, sigmoid)},
		{name: "probit", classes: true, loss: losses.Probit{}, draw: outOf(1, distuv.UnitNormal.CDF)},
		{name: "three-classes", classes: true, draw: func(rng *rand.Rand, f float64) (float64, float64) {
			odds := []float64{math.Exp(-f), 1, math.Exp(f)}
			return distuv.NewCategorical(odds, rng).Rand(), odds[2] / floats.Sum(odds)
		}},
		{name: "ordinal", classes: true, loss: losses.Ordinal{}, draw: func(rng *rand.Rand, f float64) (float64, float64) {
			u := rng.Float64()
			return min(max(math.Ceil(f+math.Log(u/(1-u)))+1, 0), 3), sigmoid(f - 1)
		}},
		{name: "several-quantities", inUnits: true, several: true, draw: normal},
		{name: "several-counts", several: true, loss: losses.Poisson{}, draw: counts},
		{name: "several-labels", several: true, classes: true, draw: outOf(1, sigmoid)},
	}
}

// A gridForm is an f, or else a ready form.
type gridForm struct {
	name    string
	f       graph.Func
	prior   losses.Prior
	learned int // how many learned priors it has at least
	ready   func(models.Base) expit.Fitter
}

func gridForms() []gridForm {
	lookup := func(s *graph.Scope, _ *G.Node) (*G.Node, error) {
		return s.Lookup("shops", "shop", graph.Init{}, s.Outputs()), nil
	}
	return []gridForm{
		{name: "linear"},
		{name: "auto", prior: models.AutoPrior{}},
		{name: "curve", f: layers.Sum(layers.Output(), layers.Smooth("age")), prior: models.AutoPrior{}, learned: 1},
		{name: "monotone", f: layers.Sum(layers.Output(), layers.Increasing("age")), learned: 1},
		{name: "groups", f: layers.Sum(layers.Output(), layers.Groups("shop"), layers.GroupSlopes("shop", "dose")), learned: 2},
		{name: "additive", f: layers.Additive(), learned: 3},
		{name: "lookup", f: layers.Sum(layers.Output(), lookup), prior: models.AutoPrior{}},
		{name: "network", ready: func(b models.Base) expit.Fitter { return models.Network{Base: b} }},
		{name: "best", ready: func(b models.Base) expit.Fitter { return models.Best{Base: b} }},
	}
}

var gridUses = []string{"intervals", "counts", "weights", "offset", "streamed", "folds", "bagging", "boosting", "calibration", "posterior", "start", "update"}

// A cell is one target with one form, in one use.
type cell struct {
	target gridTarget
	form   gridForm
	use    string
}

func (c cell) String() string { return c.target.name + "," + c.form.name + "," + c.use }

// text draws a table, and returns it as a file with the true value of each row's first target.
func (c cell) text(seed uint64, n int) (_ string, values []float64) {
	shops := []float64{-0.6, 0.3, 0, 0.7, -0.2, 0.4, -0.5, -0.1}
	rng, text := rand.New(rand.NewPCG(seed, 0)), new(strings.Builder)
	text.WriteString("age,dose,shop,y,other,trials,counts,weights,offset\n")
	for range n {
		age, dose, shop, offset := 20+50*rng.Float64(), rng.NormFloat64(), rng.IntN(len(shops)), 0.0
		if c.use == "offset" {
			offset = 2*rng.Float64() - 1
		}
		f := math.Tanh((age-45)/10) + dose/2 + shops[shop]
		y, value := c.target.draw(rng, f+offset)
		other, _ := c.target.draw(rng, offset-f)
		if offset += 8; c.target.inUnits {
			offset *= gridUnit
			if c.use != "offset" { // which the targets would share
				other /= gridUnit
			}
		}
		fmt.Fprintf(text, "%g,%g,s%d,%g,%g,%d,%d,%g,%g\n", age, dose, shop, y, other, gridTrials, 1+rng.IntN(8)/7, 100+100*rng.Float64(), offset)
		values = append(values, value)
	}
	return text.String(), values
}

func (c cell) rows(t *testing.T, seed uint64, n int) (*data.Dataset, []float64) {
	o := data.Options{Target: "y", Features: []string{"age", "dose", "shop"}}
	if c.target.several {
		o.Target, o.Targets = "", []string{"y", "other"}
	}
	switch c.use {
	case "counts", "weights":
		o.Weights = c.use
	case "offset":
		o.Offset = c.use
	case "streamed":
		o.MaxMemory, o.TempDir = 8<<10, t.TempDir()
	}
	if c.target.trials {
		o.Trials, o.Weights = "trials", ""
	}
	text, values := c.text(seed, n)
	ds := must(data.Read(strings.NewReader(text), o))
	t.Cleanup(func() { ds.Close() })
	return ds, values
}

func (c cell) fitter(u models.Uncertainty, start, update *expit.Model) expit.Fitter {
	sampling := models.Sampling{EffectiveDraws: 100}
	var base models.Base = models.Regression{F: c.form.f, Prior: c.form.prior, Loss: c.target.loss, Uncertainty: u, Sampling: sampling, Start: start, Update: update}
	if c.target.classes {
		base = models.Logistic{
			F: c.form.f, Prior: c.form.prior, Loss: c.target.loss, Uncertainty: u, Sampling: sampling, Start: start, Update: update,
			Reference: c.use == "offset" && c.target.name == "three-classes",
		}
	}
	if c.form.ready != nil {
		return c.form.ready(base)
	}
	return base
}

// uncertainty is what the cell's fit is asked for.
func (c cell) uncertainty() (none models.Uncertainty) {
	switch {
	case c.use == "posterior":
		return models.Posterior
	case c.use == "intervals", c.form.ready == nil && slices.Contains([]string{"counts", "weights", "offset", "streamed", "update"}, c.use):
		return models.StandardErrors
	}
	return none
}

func (c cell) fit(t *testing.T, ds *data.Dataset) (*expit.Model, error) {
	ctx, f := t.Context(), c.fitter(c.uncertainty(), nil, nil)
	switch c.use {
	case "folds":
		if _, err := eval.CrossValidate(ctx, f, ds, eval.Options{Splitter: eval.Shuffled{K: 2}}); err != nil {
			return nil, err
		}
	case "bagging":
		f = models.Bagging{Member: f, Members: 2}
	case "boosting":
		f = models.Boosting{Member: f, Members: 3, Rate: 0.7}
	case "calibration":
		f = models.Calibrated{Member: f}
	case "start", "update":
		if c.form.ready != nil { // which is refused whatever the earlier model
			f = models.Regression{}
			if c.target.classes {
				f = models.Logistic{}
			}
		}
		yesterday, _ := c.rows(t, 3, ds.Rows())
		earlier, err := f.Fit(ctx, yesterday)
		if err != nil {
			return nil, err
		}
		if f = c.fitter(0, reloaded(earlier), nil); c.use == "update" {
			c.form.prior = nil
			f = c.fitter(c.uncertainty(), nil, reloaded(earlier))
		}
	}
	return f.Fit(ctx, ds)
}

// valuesOf lists what the model says of each row, as gridTarget.draw does.
func valuesOf(m *expit.Model, ds *data.Dataset) (values []float64) {
	pred := must(m.Predict(ds))
	for i := range pred.Len() {
		if proba := pred.Proba(i); len(proba) > 0 {
			values = append(values, proba[len(proba)-1])
		} else {
			values = append(values, pred.Values(i)[0])
		}
	}
	return values
}

// refusal returns part of the error for a cell that cannot work. These are the pairs that docs/models.md lists.
func (c cell) refusal() string {
	scores := c.target.several || c.target.name == "location-scale"
	switch {
	case c.use == "calibration" && c.target.several:
		return "it takes one target"
	case c.use == "calibration" && !c.target.classes:
		return "a classifier"
	case c.form.name == "monotone" && (scores || c.target.name == "three-classes"):
		return "needs a model with one score"
	case c.form.ready != nil && slices.Contains([]string{"intervals", "posterior", "start", "update"}, c.use):
		return "the form chooses f and how it is fitted"
	case c.use == "update" && c.form.learned > 0:
		return "a model with learned priors"
	case c.use == "posterior" && c.target.name == "quantile":
		return "is not a likelihood"
	case c.use == "boosting" && scores:
		return "a likelihood with one score"
	}
	return ""
}

func (c cell) check(t *testing.T) {
	t.Parallel()
	rows := 300
	if c.use == "calibration" { // which has only a quarter of them
		rows *= 2
	}
	train, _ := c.rows(t, 1, rows)
	m, err := c.fit(t, train)
	if want := c.refusal(); want != "" {
		if m != nil || err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want a refusal with %q", err, want)
		}
		return
	} else if err != nil {
		t.Fatal(err)
	}
	test, truth := c.rows(t, 2, 200)
	values, loaded := valuesOf(m, test), reloaded(m)
	// A line in age leaves about a tenth unexplained. Classes tell less than numbers do, and AdaBoost's probabilities are rough.
	least := 0.8
	if c.target.classes && c.use == "boosting" {
		least = 0.4
	} else if c.target.classes {
		least = 0.6
	}
	if explained := stat.RSquaredFrom(values, truth, nil); !(explained > least) {
		t.Errorf("the model explains %.2f of the true values' variance", explained)
	}
	if !slices.Equal(values, valuesOf(loaded, test)) || fmt.Sprint(m.Report()) != fmt.Sprint(loaded.Report()) {
		t.Error("the loaded model differs")
	}
	if priors := m.Report().LearnedPriors; len(priors) < c.form.learned && c.use != "bagging" && c.use != "boosting" {
		t.Errorf("the learned priors are %v", priors)
	}
	must(eval.Measure(t.Context(), loaded, test))
	if err := export.ONNX(io.Discard, loaded); err != nil {
		t.Error(err)
	}
	c.checkContributions(t, loaded)
	if c.uncertainty() != 0 {
		c.checkIntervals(t, loaded, test)
	}
}

func (c cell) checkContributions(t *testing.T, m *expit.Model) {
	row := expit.ValueRow(map[string]any{"age": 33.0, "dose": 0.5, "shop": "s3", "offset": 8.0})
	var result expit.Result
	if err := m.PredictRow(&result, row); err != nil {
		t.Fatal(err)
	}
	sum := make([]float64, len(result.Scores))
	for _, share := range must(m.Contributions(row)) {
		floats.Add(sum, share.Scores)
	}
	allNear(t, "the contributions' sum", sum, result.Scores, 1e-9*max(1, floats.Norm(sum, 1)))
}

func (c cell) checkIntervals(t *testing.T, m *expit.Model, ds *data.Dataset) {
	const level = 0.9
	if c.use == "posterior" && c.target.name == "Tweedie" { // whose distribution function is a series, for each draw
		ds = must(ds.Subset([]int{0}))
	}
	pred, err := m.PredictContext(t.Context(), ds, expit.PredictOptions{Level: level})
	if err != nil {
		t.Fatal(err, m.Report().Notes)
	}
	must(pred.ScoreIntervals(0))
	if c.target.classes || c.target.several || c.target.name == "quantile" {
		return
	}
	covered, n := 0.0, float64(pred.Len())
	for i, y := range must(ds.Targets()) {
		if r := must(pred.Interval(i)); r.Lower <= y && y <= r.Upper {
			covered++
		}
	}
	near(t, "the share of new targets within their intervals", covered/n, level, 4*math.Sqrt(level*(1-level)/n))
}

// TestGrid tries each target with each form, each form in each use, and each target in most uses.
// With EXPIT_WHOLE_GRID set it tries every cell, which takes minutes.
func TestGrid(t *testing.T) {
	// Here the search for the strengths cycles, a level has no row near the corner, members differ in their form, or a softmax has no design.
	hard := []string{"Student,groups,weights", "quantile,groups,folds", "quantile,monotone,weights", "Poisson,best,boosting", "ordinal,best,bagging", "three-classes,groups,weights"}
	whole := os.Getenv("EXPIT_WHOLE_GRID") != ""
	for i, target := range gridTargets() {
		for j, form := range gridForms() {
			for k, use := range gridUses {
				c := cell{target, form, use}
				chosen := k == (i+5*j)%len(gridUses) || slices.Contains(hard, c.String())
				if whole || chosen && (!testing.Short() || (i+j)%3 == 0 && use != "posterior") {
					t.Run(c.String(), c.check)
				}
			}
		}
	}
}

// Curves for a scale can chase single rows. On so few rows they gain little over a line, but must not lose much.
func TestCurvesForAScaleOnFewRows(t *testing.T) {
	targets := gridTargets()
	c := cell{target: targets[slices.IndexFunc(targets, func(g gridTarget) bool { return g.name == "location-scale" })]}
	test, _ := c.rows(t, 99, 1000)
	for seed := range uint64(8) {
		train, _ := c.rows(t, seed, 150)
		loss := func(f graph.Func) float64 {
			return must(eval.Measure(t.Context(), must(models.Regression{F: f, Loss: c.target.loss}.Fit(t.Context(), train)), test)).LogLoss
		}
		if curves, line := loss(layers.Additive()), loss(nil); !(curves < line+0.15) {
			t.Errorf("seed %d: the curves' log loss is %.3f, and a line's %.3f", seed, curves, line)
		}
	}
}
