package models_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	G "gorgonia.org/gorgonia"

	"github.com/expit-go/expit"
	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/graph"
	raw "github.com/expit-go/expit/internal/data/table"
	"github.com/expit-go/expit/internal/model"
	"github.com/expit-go/expit/layers"
	"github.com/expit-go/expit/losses"
	"github.com/expit-go/expit/models"
	"github.com/expit-go/expit/optimizers"
)

// A contract is one specification, and how closely two fits of the same rows must agree.
type contract struct {
	name string
	spec expit.Fitter
	// tol is for scores, relative to the largest. It is wider for fits that end at a tolerance of their own.
	tol float64
	// byRow is set where the fit draws batches or folds of rows, so that it depends on how they are listed and stored.
	byRow bool
	// anyTarget is set where one class is no error.
	anyTarget bool
	// copiesOnly is set where weights must be whole numbers.
	copiesOnly bool
}

func contracts() []contract {
	const closed, iterated = 1e-11, 1e-5
	l2, net := losses.L2(1), layers.Chain(layers.Dense(4), layers.Tanh, layers.Output())
	all := []contract{
		{name: "logistic", spec: models.Logistic{}, tol: iterated},
		{name: "logistic L2", spec: models.Logistic{Prior: l2}, tol: iterated},
		{name: "logistic L1", spec: models.Logistic{Prior: losses.L1(1)}, tol: iterated},
		{name: "logistic Firth", spec: models.Logistic{Prior: models.Firth{}}, tol: iterated},
		{name: "logistic auto", spec: models.Logistic{Prior: models.AutoPrior{}}, tol: 1e-3, byRow: true},
		{name: "polynomial", spec: models.Logistic{F: layers.Chain(layers.Polynomial(2), layers.Output()), Prior: l2}, tol: iterated},
		{name: "network", tol: 1e-3, byRow: true, spec: models.Logistic{
			F: net, Optimizer: optimizers.Adam{Rate: 0.01, Batch: 256}, Stop: optimizers.Stop{Steps: 3}, Precision: graph.Float32, Seed: 3,
		}},
		{name: "dropout", tol: 1e-3, byRow: true, spec: models.Logistic{
			F:         layers.Chain(layers.Dropout(0.1), layers.Dense(4), layers.Tanh, layers.Dropout(0.3), layers.Output()),
			Optimizer: optimizers.Adam{Rate: 0.01, Batch: 1024, WeightDecay: 0.1, Average: 0.9}, Stop: optimizers.Stop{Steps: 3},
		}},
		{name: "embedding", tol: 1e-3, byRow: true, spec: models.Logistic{
			F: layers.Chain(layers.Embed(2), net), Prior: l2, Optimizer: optimizers.Adam{Batch: 256}, Stop: optimizers.Stop{Steps: 3},
		}},
		{name: "regression", spec: models.Regression{}, tol: 1e-9, anyTarget: true},
		{name: "ridge", spec: models.Regression{Prior: l2}, tol: 1e-9, anyTarget: true},
		{name: "Poisson", spec: models.Regression{Loss: losses.Poisson{}}, tol: iterated},
		{name: "negative binomial", spec: models.Regression{Loss: losses.NegativeBinomial{}, Prior: l2}, tol: iterated},
		{name: "gamma", spec: models.Regression{Loss: gammaOfOneMore{}}, tol: iterated},
		{name: "Tweedie", spec: models.Regression{Loss: losses.Tweedie{Power: 1.5}}, tol: iterated},
		{name: "binomial", spec: models.Regression{Loss: losses.Binomial{}}, tol: iterated},
		{name: "Student", spec: models.Regression{Loss: losses.StudentT{Freedom: 8}}, tol: iterated},
		{name: "location and scale", spec: models.Regression{Loss: losses.LocationScale{}, Prior: losses.L2(100)}, tol: iterated},
		{name: "quantile", spec: models.Regression{Loss: losses.Quantile{Level: 0.7}, Prior: l2}, tol: 1e-3, anyTarget: true},
		{name: "probit", spec: models.Logistic{Loss: losses.Probit{}}, tol: iterated},
		{name: "ordinal", spec: models.Logistic{Loss: losses.Ordinal{}}, tol: iterated},
		{name: "bagged counts", spec: models.Bagging{Member: models.Regression{Loss: losses.NegativeBinomial{}, Prior: l2}, Members: 3}, tol: iterated, byRow: true},
		{name: "posterior", tol: 0.05, copiesOnly: true, spec: models.Logistic{Prior: l2, Uncertainty: models.Posterior, Sampling: few}},
		{name: "additive", spec: models.Logistic{F: layers.Additive()}, tol: iterated},
		{name: "additive regression", spec: models.Regression{F: layers.Additive(), Uncertainty: models.StandardErrors}, tol: iterated, anyTarget: true},
		{name: "bagged additive", spec: models.Bagging{Member: models.Logistic{F: layers.Additive()}, Members: 2}, tol: iterated, byRow: true},
		{name: "svm", spec: models.SVM{}, tol: 1e-3},
		{name: "perceptron", spec: models.Perceptron{Stop: optimizers.Stop{Steps: 2}}, tol: 1e-9, byRow: true},
		{name: "lda", spec: models.LDA{Unbiased: true}, tol: closed},
		{name: "qda", spec: models.QDA{Shrink: 0.1}, tol: closed},
		{name: "mixture classifier", spec: models.MixtureClassifier{Components: 2, Stop: optimizers.Stop{Steps: 25}}, tol: iterated},
		{name: "mixture by BIC", spec: models.Mixture{MaxComponents: 2}, tol: iterated, anyTarget: true},
		{name: "bagging", spec: models.Bagging{Member: models.Logistic{Prior: l2}, Members: 3}, tol: iterated, byRow: true},
		{name: "bagged regression", spec: models.Bagging{Member: models.Regression{}, Members: 3}, tol: 1e-9, byRow: true, anyTarget: true},
		{name: "boosting", spec: models.Boosting{Member: models.LDA{}, Members: 3}, tol: 1e-9},
		{name: "boosted regression", spec: models.Boosting{Member: models.Regression{Prior: l2}, Members: 3}, tol: 1e-9, anyTarget: true},
		{name: "Platt", spec: models.Calibrated{Member: models.LDA{}}, tol: iterated, byRow: true},
		{name: "temperature", spec: models.Calibrated{Member: models.NaiveBayes{}, Method: models.Temperature}, tol: iterated, byRow: true},
	}
	if !testing.Short() { // each is several fits of a network
		all = append(all, contract{name: "network form", spec: models.Network{}, tol: 1e-3, byRow: true},
			contract{name: "best form", spec: models.Best{Base: models.Regression{}}, tol: 1e-3, byRow: true, anyTarget: true})
	}
	for d, name := range []string{"by column", "Gaussian", "Bernoulli", "multinomial", "categorical"} {
		all = append(all, contract{name: "naive Bayes " + name, spec: models.NaiveBayes{Distribution: models.Distribution(d)}, tol: closed})
	}
	for c, name := range []string{"full", "diagonal", "tied", "spherical"} {
		spec := models.Mixture{Components: 2, Covariance: models.Covariance(c), Stop: optimizers.Stop{Steps: 25}}
		all = append(all, contract{name: "mixture " + name, spec: spec, tol: iterated, anyTarget: true})
	}
	return all
}

// gammaOfOneMore is the gamma likelihood of the target plus 1, since the rows here have targets of 0.
type gammaOfOneMore struct{ losses.Gamma }

func (gammaOfOneMore) Support() losses.Support { return losses.NonNegative }

func (gammaOfOneMore) Constant(_, weight *G.Node) (*G.Node, error) { return weight, nil }

func (g gammaOfOneMore) Rows(scores, y *G.Node) (*G.Node, error) {
	return g.Gamma.Rows(scores, graph.Add(y, 1))
}

// contractRows draws whole numbers from 0, which every model takes, in two clear clusters. The two classes overlap.
func contractRows(n int) (x, y []float64) {
	rng := rand.New(rand.NewPCG(uint64(n), 0))
	for i := range n {
		class, cluster := i%2, rng.IntN(2)
		x = append(x, float64(30*cluster+rng.IntN(5)+class), float64(30*cluster+rng.IntN(4+2*class)), float64(9*cluster+rng.IntN(4)))
		y = append(y, float64(class))
	}
	return x, y
}

// compressed stores the same rows as dense does, without their zeros.
func compressed(x, y []float64) *data.Dataset {
	starts, index, values, cols := []int{0}, []int32{}, []float64{}, len(x)/len(y)
	for row := range slices.Chunk(x, cols) {
		for j, v := range row {
			if v != 0 {
				index, values = append(index, int32(j)), append(values, v)
			}
		}
		starts = append(starts, len(index))
	}
	return must(data.FromCSR(starts, index, values, cols, y))
}

// messyTable has a column of each kind that every model takes, and missing cells.
func messyTable(n int) *data.Dataset {
	x, y := contractRows(n)
	first, second, level, flag := make([]float64, n), make([]float64, n), make([]string, n), make([]bool, n)
	for i := range n {
		first[i], second[i], level[i], flag[i] = x[3*i], x[3*i+1], []string{"red", "green", "blue", "red", ""}[i%5], int(x[3*i+2])%3 == 0
		if i%7 == 0 {
			first[i] = math.NaN()
		}
	}
	return tableOf(first, second, level, flag, y)
}

func tableOf(first, second []float64, level []string, flag []bool, y []float64) *data.Dataset {
	return must(data.FromColumns([]data.Column{
		data.NumberColumn("first", first), data.CategoryColumn("level", level), data.NumberColumn("second", second), data.BoolColumn("flag", flag),
	}, y))
}

func reloaded(m *expit.Model) *expit.Model {
	var file bytes.Buffer
	if err := m.Save(&file); err != nil {
		panic(err)
	}
	return must(expit.Load(&file))
}

// outputs lists each row's scores, probabilities and log density, as far as the model has them.
func outputs(m *expit.Model, ds *data.Dataset) (all []float64) {
	parts, _ := (*model.Model)(m).Disassemble()
	pred := must(m.PredictContext(context.Background(), ds, expit.PredictOptions{LogDensity: parts.LogDensity != nil}))
	for i := range pred.Len() {
		if all = append(append(all, pred.Scores(i)...), pred.Proba(i)...); parts.LogDensity != nil {
			all = append(all, must(pred.LogDensity(i)))
		}
	}
	return all
}

func (c contract) fit(t *testing.T, ds *data.Dataset) *expit.Model {
	t.Helper()
	m, err := c.spec.Fit(t.Context(), ds)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func (c contract) agree(t *testing.T, got, want []float64) {
	t.Helper()
	allNear(t, "outputs", got, want, c.tol*max(1, slices.Max(want), -slices.Min(want)))
}

func TestContract(t *testing.T) {
	for _, c := range contracts() {
		t.Run(c.name, func(t *testing.T) {
			t.Run("input is unchanged", c.inputIsUnchanged)
			t.Run("same bits on any threads", c.sameBits)
			t.Run("dense equals sparse", c.denseEqualsSparse)
			t.Run("save and load", c.saveAndLoad)
			t.Run("cancellation", c.cancellation)
			t.Run("bad input", c.badInput)
			t.Run("gaps and unseen levels", c.gapsAndUnseenLevels)
			t.Run("streamed", c.streamed)
			if !c.byRow {
				t.Run("weights are copies", c.weightsAreCopies)
			}
		})
	}
}

func (c contract) inputIsUnchanged(t *testing.T) {
	x, y := contractRows(120)
	w := slices.Repeat([]float64{1, 2, 0.5}, 40)
	if c.copiesOnly {
		w = slices.Repeat([]float64{1, 2, 3}, 40)
	}
	x[1], x[4] = math.NaN(), math.NaN()
	before := fmt.Sprint(x, y, w)
	for _, ds := range []*data.Dataset{must(dense(x[6:], y[2:]...).WithWeights(w[2:])), dense(x, y...)} {
		if outputs(c.fit(t, ds), ds); fmt.Sprint(x, y, w) != before {
			t.Fatal("the caller's slices were changed")
		}
	}
}

func (c contract) sameBits(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	x, y := contractRows(6000) // enough to be cut into parts
	query := dense(x[:150], y[:50]...)
	want := outputs(c.fit(t, dense(x, y...)), query)
	runtime.GOMAXPROCS(3)
	allNear(t, "outputs", outputs(c.fit(t, dense(x, y...)), query), want, 0)
}

func (c contract) weightsAreCopies(t *testing.T) {
	ds := messyTable(400)
	w, copies := make([]float64, ds.Rows()), []int(nil)
	for i := range w {
		w[i] = float64(i % 3)
		copies = append(copies, slices.Repeat([]int{i}, i%3)...)
	}
	c.agree(t, outputs(c.fit(t, must(ds.WithWeights(w))), ds), outputs(c.fit(t, must(ds.Subset(copies))), ds))
}

func (c contract) denseEqualsSparse(t *testing.T) {
	x, y := contractRows(300)
	want, m := outputs(c.fit(t, dense(x, y...)), dense(x, y...)), c.fit(t, compressed(x, y))
	c.agree(t, outputs(m, compressed(x, y)), want)
	c.agree(t, outputs(m, dense(x, y...)), want)
}

func (c contract) streamed(t *testing.T) {
	x, y := contractRows(3000)
	var text strings.Builder
	text.WriteString("a,b,c,y\n")
	for i, class := range y {
		fmt.Fprintf(&text, "%g,%g,%g,%g\n", x[3*i], x[3*i+1], x[3*i+2], class)
	}
	path := filepath.Join(t.TempDir(), "rows.csv")
	if err := os.WriteFile(path, []byte(text.String()), 0o600); err != nil {
		t.Fatal(err)
	}
	memory, stream := must(data.ReadFile(path, data.Options{Target: "y"})), must(data.ReadFile(path, data.Options{Target: "y", MaxMemory: 64 << 10}))
	defer stream.Close()
	if (*raw.Table)(stream).Memory() != nil {
		t.Fatal("the file was not streamed")
	}
	m := c.fit(t, stream)
	c.agree(t, outputs(m, stream), outputs(m, memory))
	if !c.byRow {
		c.agree(t, outputs(m, memory), outputs(c.fit(t, memory), memory))
	}
}

func (c contract) saveAndLoad(t *testing.T) {
	ds := messyTable(200)
	m := c.fit(t, ds)
	loaded := reloaded(m)
	allNear(t, "outputs", outputs(loaded, ds), outputs(m, ds), 0)
	if got, want := fmt.Sprint(loaded.Report()), fmt.Sprint(m.Report()); got != want {
		t.Errorf("the report became\n%s\nfrom\n%s", got, want)
	}
}

// A fuse is a context that cancels itself when it has been consulted a number of times.
type fuse struct {
	context.Context
	cancel context.CancelFunc
	left   atomic.Int64
}

func (f *fuse) Err() error {
	if f.left.Add(-1) < 0 {
		f.cancel()
	}
	return f.Context.Err()
}

// Promptness is counted in looks at the context, of which there is one for each tile of rows, and not in time.
func (c contract) cancellation(t *testing.T) {
	const never, mostAfter = math.MaxInt32, 40
	x, y := contractRows(3000)
	run := func(looks int64) (left int64, err error) {
		f := &fuse{}
		f.Context, f.cancel = context.WithCancel(t.Context())
		defer f.cancel()
		f.left.Store(looks)
		_, err = c.spec.Fit(f, dense(x, y...))
		return f.left.Load(), err
	}
	left, _ := run(never)
	for _, looks := range []int64{0, (never - left) / 2} {
		if left, err := run(looks); !errors.Is(err, context.Canceled) || -left > mostAfter {
			t.Errorf("cancelled after %d looks, the fit took %d more and returned %v", looks, -left, err)
		}
	}
}

func (c contract) badInput(t *testing.T) {
	x, y := contractRows(40)
	bad := map[string]*data.Dataset{
		"nil": nil, "zero": {}, "empty": must(dense(x, y...).Subset([]int{})),
		"weightless": must(dense(x, y...).WithWeights(make([]float64, 40))),
	}
	if !c.anyTarget {
		bad["one class"], bad["no target"] = dense(x, make([]float64, 40)...), must(data.FromDense(x, 3, nil))
	}
	for name, ds := range bad {
		if m, err := c.spec.Fit(t.Context(), ds); err == nil || m != nil {
			t.Errorf("%s: got a model, or no error: %v", name, err)
		}
	}
}

func (c contract) gapsAndUnseenLevels(t *testing.T) {
	m, nan := c.fit(t, messyTable(200)), math.NaN()
	query := tableOf([]float64{nan, 3, nan}, []float64{2, 3, nan}, []string{"red", "purple", ""}, make([]bool, 3), nil)
	if values := outputs(m, query); slices.ContainsFunc(values, func(v float64) bool { return v-v != 0 }) {
		t.Errorf("outputs %v", values)
	}
	if pred := must(m.Predict(query)); pred.Flags(0)&expit.Imputed == 0 || pred.Flags(1)&expit.Unseen == 0 {
		t.Errorf("flags %v and %v", pred.Flags(0), pred.Flags(1))
	}
}
