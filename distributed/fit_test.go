package distributed

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
	G "gorgonia.org/gorgonia"

	"github.com/expit-go/expit"
	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/graph"
	"github.com/expit-go/expit/internal/data/encode"
	"github.com/expit-go/expit/internal/data/rows"
	"github.com/expit-go/expit/internal/data/table"
	"github.com/expit-go/expit/layers"
	"github.com/expit-go/expit/losses"
	"github.com/expit-go/expit/models"
	"github.com/expit-go/expit/optimizers"
)

// wave is not linear in its parameters, and is registered nowhere.
func wave(s *graph.Scope, x *G.Node) (*G.Node, error) {
	freq := s.Weight("freq", graph.Values(1, 0), 2, 1)
	amp := s.Weight("amp", graph.Values(1), 1, 1)
	return G.BroadcastAdd(G.Must(G.Mul(G.Must(G.Sin(G.Must(G.Mul(x, freq)))), amp)), s.Bias("b", 1, 1), nil, []byte{0})
}

var (
	numbers  = []string{"a", "b", "c"}
	mixed    = []string{"a", "b", "town", "grade", "gappy"}
	logistic = models.Logistic{Uncertainty: models.StandardErrors}
)

// Bounds on the pipelines of a fit, from what its method needs.
const (
	// Newton's method doubles its digits in each step, so from a sample's optimum it takes 5 steps at most.
	// Each is a pass for the gradient and one for the Hessian. Samples, scales and standard errors take 5 more.
	newtonPipelines = 2*5 + 5
	// A lasso, a softmax without a prior and a nonlinear f converge more slowly, but far sooner than gradient descent.
	slowPipelines = 2 * newtonPipelines
	// A generative model takes a sample, and a pass for each of means, scatter and likelihood.
	momentPipelines = 4
	// With many rows the sample gives the Hessian, so a step is one pass.
	manyRowsPipelines = 5 + 5
)

// agree fits a model in memory, from a cache on disk and on Beam.
func agree(t *testing.T, spec expit.Fitter, paths []string, o data.Options, mostPipelines int64) {
	limited := o
	limited.MaxMemory = 1
	memory, streamed, remote := must(data.ReadFiles(t.Context(), paths, o)), must(data.ReadFiles(t.Context(), paths, limited)), open(t, paths, o)
	defer streamed.Close()
	if (*table.Table)(streamed).Memory() != nil {
		t.Fatal("the streamed set is in memory")
	}
	want := must(spec.Fit(t.Context(), memory))
	if l, ok := spec.(models.Logistic); ok && l.Uncertainty != models.NoUncertainty && want.Report().Uncertainty == "" {
		t.Fatal("there are no standard errors to compare")
	}
	sameFit(t, "streamed", must(spec.Fit(t.Context(), streamed)), want, memory)
	opening := pipelines(remote)
	sameFit(t, "on Beam", must(spec.Fit(t.Context(), remote)), want, memory)
	used := pipelines(remote) - opening
	if t.Logf("pipelines: %d to open, %d to fit", opening, used); used > mostPipelines {
		t.Errorf("the fit took %d pipelines, want at most %d", used, mostPipelines)
	}
}

func TestFitsEqualThoseInMemory(t *testing.T) {
	paths := writeShards(t, 6000)
	for _, c := range []struct {
		name      string
		spec      expit.Fitter
		options   data.Options
		pipelines int64
	}{
		{"logistic", logistic, data.Options{Target: "two", Features: numbers}, newtonPipelines},
		{"softmax", logistic, data.Options{Target: "three", Features: numbers}, slowPipelines},
		{"custom f", models.Logistic{F: wave, Uncertainty: models.StandardErrors}, data.Options{Target: "two", Features: []string{"a", "c"}}, slowPipelines},
		{"naive Bayes", models.NaiveBayes{}, data.Options{Target: "three", Features: mixed}, momentPipelines},
		{"QDA", models.QDA{}, data.Options{Target: "three", Features: numbers}, momentPipelines},
		{"LDA", models.LDA{}, data.Options{Target: "three", Features: numbers}, momentPipelines},
		{"categories that differ", logistic, data.Options{Target: "two", Features: mixed}, newtonPipelines},
		{"weights, offset and sandwich", models.Logistic{Uncertainty: models.SandwichErrors}, data.Options{Target: "two", Features: mixed, Weights: "w", Offset: "c"}, newtonPipelines},
		{"regression", models.Regression{Uncertainty: models.StandardErrors}, data.Options{Target: "amount", Features: mixed}, newtonPipelines},
		{"counts", models.Regression{Loss: losses.Poisson{}, Uncertainty: models.StandardErrors}, data.Options{Target: "w", Features: numbers}, slowPipelines},
		{"ordinal", models.Logistic{Loss: losses.Ordinal{Order: []string{"r", "q", "p"}}}, data.Options{Target: "three", Features: numbers}, slowPipelines},
		{"several targets", models.Regression{}, data.Options{Targets: []string{"amount", "c"}, Features: []string{"a", "b"}}, slowPipelines},
		{"automatic prior", models.Logistic{Prior: models.AutoPrior{}}, data.Options{Target: "two", Features: mixed}, newtonPipelines},
		{"lasso on learned scales", models.Logistic{F: layers.Chain(layers.Standardize(), layers.Output()), Prior: losses.L1(20)}, data.Options{Target: "two", Features: numbers}, slowPipelines},
	} {
		t.Run(c.name, func(t *testing.T) { agree(t, c.spec, paths, c.options, c.pipelines) })
	}
}

// Many rows are solved on a sample first, and take the fewest passes.
func TestManyRowsTakeFewPipelines(t *testing.T) {
	agree(t, logistic, writeShards(t, 60_000), data.Options{Target: "two", Features: mixed}, manyRowsPipelines)
}

func TestOtherModelsRunRemotely(t *testing.T) {
	paths, o := writeShards(t, 4200), data.Options{Target: "two", Features: []string{"a", "c"}}
	memory, remote, steps := must(data.ReadFiles(t.Context(), paths, o)), open(t, paths, o), optimizers.Stop{Steps: 3}
	network := models.Logistic{F: layers.Chain(layers.Dense(2), layers.Tanh, layers.Output()), Stop: steps}
	byLBFGS := network // since by default a network in memory takes batches
	byLBFGS.Optimizer = optimizers.LBFGS{}
	mixture, svm := models.Mixture{Components: 2, Stop: steps}, models.SVM{Stop: steps}
	for _, specs := range [][2]expit.Fitter{{network, byLBFGS}, {mixture, mixture}, {svm, svm}} {
		got, want := must(specs[0].Fit(t.Context(), remote)).Report(), must(specs[1].Fit(t.Context(), memory)).Report()
		if !(math.Abs(got.Objective/want.Objective-1) <= 1e-9) {
			t.Errorf("%s: objective %.15g, but %.15g in memory", want.Model, got.Objective, want.Objective)
		}
	}
}

func TestLookupsAndDropoutRunRemotely(t *testing.T) {
	paths, o := writeShards(t, 4200), data.Options{Target: "two", Features: mixed}
	memory, remote := must(data.ReadFiles(t.Context(), paths, o)), open(t, paths, o)
	// Workers number their rows by themselves, so their dropout draws differ.
	for share, tolerance := range map[float64]float64{0: 1e-9, 0.2: 1e-2} {
		spec := models.Logistic{
			F:         layers.Chain(layers.Embed(2), layers.Standardize(), layers.Dropout(share), layers.Output()),
			Optimizer: optimizers.Adam{Rate: 0.01}, Stop: optimizers.Stop{Steps: 5},
		}
		got, want := must(spec.Fit(t.Context(), remote)).Report().Objective, must(spec.Fit(t.Context(), memory)).Report().Objective
		if !(math.Abs(got/want-1) <= tolerance) {
			t.Errorf("under dropout of %v the objective is %.15g, but %.15g in memory", share, got, want)
		}
	}
}

// The shards differ in their first and last index, and one is empty.
func TestSparseShards(t *testing.T) {
	rng, texts := rand.New(rand.NewPCG(3, 4)), make([]string, 4)
	for k := range 3 {
		var b strings.Builder
		for range 300 {
			j, v := 1-k%2+rng.IntN(4+k), rng.NormFloat64()
			fmt.Fprintf(&b, "%d %d:%.4f %d:1\n", 2*min(max(int(v+rng.NormFloat64()+1), 0), 1)-1, j, v, j+1+rng.IntN(3))
		}
		texts[k] = b.String()
	}
	agree(t, models.Logistic{Prior: losses.L2(1), Uncertainty: models.StandardErrors}, writeFiles(t, texts...), data.Options{}, slowPipelines)
}

func TestShardsOfOtherFormatsAndOrders(t *testing.T) {
	type row struct {
		Y    bool    `parquet:"y"`
		X    float64 `parquet:"x"`
		Town string  `parquet:"town"`
	}
	rng, first, second := rand.New(rand.NewPCG(5, 6)), "x,town,y\n", "town;y;x\n"
	var third []row
	for i := range 300 {
		x, town := float64(rng.IntN(10)), []string{"Oslo", "Bern", "Riga", "Rome"}[i%3+rng.IntN(2)]
		switch y := x+4*rng.NormFloat64() > 5; i % 3 {
		case 0:
			first += fmt.Sprintf("%g,%s,%t\n", x, town, y)
		case 1:
			second += fmt.Sprintf("%s;%t;%g\n", town, y, x)
		default:
			third = append(third, row{y, x, town})
		}
	}
	var columnar strings.Builder
	must(0, parquet.Write(&columnar, third))
	agree(t, logistic, writeFiles(t, first, second, columnar.String(), "x,town,y\n"), data.Options{Target: "y"}, newtonPipelines)
}

func TestPartitionedFolder(t *testing.T) {
	dir := t.TempDir()
	for k, path := range writeShards(t, 600) {
		folder := filepath.Join(dir, "run=7", []string{"region=north", "region=south", "region=north"}[k])
		must(0, errors.Join(os.MkdirAll(folder, 0o700), os.Rename(path, filepath.Join(folder, filepath.Base(path)))))
	}
	must(0, os.WriteFile(filepath.Join(dir, "run=7", "_SUCCESS"), nil, 0o600))
	for _, name := range []string{"run=7", "run=7/*/part-*"} {
		agree(t, logistic, []string{filepath.Join(dir, name)}, data.Options{Target: "two", Features: []string{"a", "region"}}, newtonPipelines)
	}
}

func TestSampleDrawsTheRowsOfMemory(t *testing.T) {
	paths, o := writeShards(t, 600), data.Options{Target: "three", Features: mixed, Weights: "w", Offset: "c"}
	memory := (*table.Table)(must(data.ReadFiles(t.Context(), paths, o)))
	e := must(encode.Learn(t.Context(), memory, encode.Options{}))
	o.MaxMemory = 1 // workers parse their shards to disk
	ds := open(t, paths, o)
	local, remote := must(e.Apply(t.Context(), memory, true)), must(e.Apply(t.Context(), (*table.Table)(ds), true))
	for _, n := range []int{1, 77, 600} {
		var want rows.Block
		appendRows(&want, must(local.Sample(t.Context(), n, 5)))
		before := pipelines(ds)
		for range 2 {
			if got := must(remote.Sample(t.Context(), n, 5)); got.N != n || !reflect.DeepEqual(*got, want) {
				t.Errorf("a sample of %d rows differs", n)
			}
		}
		if used := pipelines(ds) - before; used != 1 {
			t.Errorf("the same sample twice took %d pipelines", used)
		}
	}
}
