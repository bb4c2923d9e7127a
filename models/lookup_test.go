package models_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	G "gorgonia.org/gorgonia"

	"github.com/expit-go/expit"
	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/eval"
	"github.com/expit-go/expit/graph"
	raw "github.com/expit-go/expit/internal/data/table"
	"github.com/expit-go/expit/internal/testfile"
	"github.com/expit-go/expit/layers"
	"github.com/expit-go/expit/losses"
	"github.com/expit-go/expit/models"
	"github.com/expit-go/expit/optimizers"
)

// effectOf is an f with one number for each level of a column.
func effectOf(column string) graph.Func {
	return func(s *graph.Scope, _ *G.Node) (*G.Node, error) {
		return s.Lookup("effect", column, graph.Init{}, 1), nil
	}
}

// factorisation is c + a[user] + b[item] + taste[user]·trait[item].
func factorisation(width int) graph.Func {
	return func(s *graph.Scope, _ *G.Node) (*G.Node, error) {
		taste, trait := s.Lookup("taste", "user", graph.Normal(0.1), width), s.Lookup("trait", "item", graph.Normal(0.1), width)
		effects := graph.Add(s.Lookup("a", "user", graph.Init{}, 1), s.Lookup("b", "item", graph.Init{}, 1))
		return graph.Add(graph.Add(graph.SumColumns(graph.Mul(taste, trait)), effects), s.Bias("c")), nil
	}
}

// ratings are of rank 3, with effects of the user and the item, and noise of deviation 0.5. All is multiplied by unit.
func ratings(n, users, items int, unit float64) *data.Dataset {
	const rank = 3
	rng := rand.New(rand.NewPCG(1, 2))
	hidden := make([]float64, (users+items)*(rank+1))
	for j := range hidden {
		hidden[j] = 0.7 * rng.NormFloat64()
	}
	user, item, y := make([]float64, n), make([]float64, n), make([]float64, n)
	for i := range n {
		u, v := rng.IntN(users), int(float64(items)*math.Pow(rng.Float64(), 2))
		p, q := hidden[u*(rank+1):], hidden[(users+v)*(rank+1):]
		user[i], item[i] = float64(u), float64(v)
		y[i] = unit * (3 + p[0]*q[0] + p[1]*q[1] + p[2]*q[2] + (p[rank]+q[rank])/2 + 0.5*rng.NormFloat64())
	}
	return must(data.FromColumns([]data.Column{data.NumberColumn("user", user), data.NumberColumn("item", item)}, y))
}

func stretchOf(ds *data.Dataset, lo, hi int) *data.Dataset {
	rows := make([]int, hi-lo)
	for i := range rows {
		rows[i] = lo + i
	}
	return must(ds.Subset(rows))
}

// A level's effect is Σy / (n + λ), however the column is spelled and however many levels it has.
func TestLookupGivesEachLevelItsMean(t *testing.T) {
	for _, levels := range []int{1, 4, 300} {
		for _, strength := range []float64{0, 2} {
			n := levels + levels/3 + 10 // most levels have one row, as identifiers do
			ids, texts, y := make([]float64, n), make([]string, n), make([]float64, n)
			sums, counts := make([]float64, levels), make([]float64, levels)
			for i := range n {
				ids[i], texts[i], y[i] = float64(i%levels*7), fmt.Sprint("u", i%levels), math.Sin(float64(i))+2
				sums[i%levels] += y[i]
				counts[i%levels]++
			}
			want := make([]float64, n)
			for i := range want {
				want[i] = sums[i%levels] / (counts[i%levels] + strength)
			}
			var file strings.Builder
			file.WriteString("who,y\n")
			for i := range n {
				fmt.Fprintf(&file, "%s,%v\n", texts[i], y[i])
			}
			for column, ds := range map[string]*data.Dataset{
				"x1":      dense(ids, y...),
				"user_id": must(data.FromColumns([]data.Column{data.NumberColumn("user_id", ids), data.NumberColumn("row_id", ids)}, y)),
				"who":     must(data.Read(strings.NewReader(file.String()), data.Options{Target: "y"})),
			} {
				m := must(models.Regression{F: effectOf(column), Prior: losses.L2(strength)}.Fit(t.Context(), ds))
				allNear(t, fmt.Sprint(column, levels, strength), outputs(reloaded(m), ds), want, 1e-5)
			}
		}
	}
}

func TestAnUnseenLevelReadsZeros(t *testing.T) {
	m := must(models.Regression{F: factorisation(2), Prior: losses.L2(1), Stop: optimizers.Stop{Steps: 5}}.Fit(t.Context(), ratings(3000, 200, 50, 1)))
	var result expit.Result
	row := expit.StringRow(map[string]string{"user": "1000", "item": "3"})
	score := func() {
		if err := m.PredictRow(&result, row); err != nil {
			t.Fatal(err)
		}
	}
	score()
	want := must(m.Param("c")).Values[0] + must(m.Param("b")).Values[3]
	if math.Abs(result.Scores[0]-want) > 1e-12 || result.Flags&expit.Unseen == 0 {
		t.Errorf("got %v with flags %v, want %v", result.Scores[0], result.Flags, want)
	}
	if allocations := testing.AllocsPerRun(100, score); allocations > 0 && !testfile.Racing() {
		t.Errorf("scoring a row allocates %v times", allocations)
	}
}

// Columns and a lookup after a layer that reads the data make the linear model, on dense and on sparse rows.
func TestColumnsByName(t *testing.T) {
	byName := func(s *graph.Scope, x *G.Node) (*G.Node, error) {
		if _, err := layers.Standardize()(s, x); err != nil {
			return nil, err
		}
		if classes := s.Classes(); !slices.Equal(classes, []string{"0", "1"}) {
			return nil, fmt.Errorf("classes %q", classes)
		}
		rest, err := layers.Output()(s, s.Columns("size", "kind"))
		return graph.Add(rest, s.Lookup("effect", "shop", graph.Init{}, 1)), err
	}
	for _, shops := range []int{5, 200} {
		const n = 1000
		rng := rand.New(rand.NewPCG(3, 4))
		shop, shopName, kind, size, y := make([]float64, n), make([]string, n), make([]string, n), make([]float64, n), make([]float64, n)
		for i := range n {
			shop[i], kind[i], size[i] = float64(i%shops), []string{"a", "b", "c"}[rng.IntN(3)], rng.NormFloat64()
			if shopName[i] = fmt.Sprint(shop[i]); size[i]+math.Sin(shop[i]) > 2*rng.NormFloat64() {
				y[i] = 1
			}
			if i%11 == 0 {
				size[i] = math.NaN()
			}
		}
		with := func(shop data.Column) *data.Dataset {
			return must(data.FromColumns([]data.Column{data.CategoryColumn("kind", kind), shop, data.NumberColumn("size", size)}, y))
		}
		numbered, named := with(data.NumberColumn("shop", shop)), with(data.CategoryColumn("shop", shopName))
		got := must(models.Logistic{F: byName, Prior: losses.L2(1)}.Fit(t.Context(), numbered))
		want := must(models.Logistic{Prior: losses.L2(1)}.Fit(t.Context(), named))
		allNear(t, "outputs", outputs(got, numbered), outputs(want, named), 1e-4)
	}
}

func TestLookupErrorsNameTheColumn(t *testing.T) {
	ds := must(data.FromColumns([]data.Column{data.NumberColumn("price", []float64{1, 2.5, 3})}, []float64{1, 2, 3}))
	unknown := func(s *graph.Scope, _ *G.Node) (*G.Node, error) { return layers.Output()(s, s.Columns("cost")) }
	for want, f := range map[string]graph.Func{"Categorical": effectOf("price"), "user": effectOf("user"), "cost": unknown} {
		if _, err := (models.Regression{F: f}).Fit(t.Context(), ds); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error that names %s", err, want)
		}
	}
}

func TestAWarmStartMatchesTablesByLevel(t *testing.T) {
	all := ratings(3000, 600, 80, 1)
	spec := models.Regression{F: factorisation(2), Prior: losses.L2(1), Stop: optimizers.Stop{Steps: 5}}
	old := must(spec.Fit(t.Context(), stretchOf(all, 0, 1500)))
	spec.Start, spec.Optimizer, spec.Stop.Steps = old, optimizers.GD{Rate: 1e-12}, 1
	today := stretchOf(all, 1000, 3000) // some levels have gone, and others are new
	shared := stretchOf(all, 1000, 1500)
	allNear(t, "outputs", outputs(must(spec.Fit(t.Context(), today)), shared), outputs(old, shared), 1e-9)
}

// whole hides an optimiser's pieces from it, so that it is given each batch's whole gradient, and takes the textbook's step.
type whole struct{ optimizers.Optimizer }

func (w whole) Start(p *optimizers.Problem, s *optimizers.State) (func() error, error) {
	q := *p
	q.Epoch = func(number, size int, x []float64, update func([]float64)) (float64, error) {
		return p.Epoch(number, size, x, update)
	}
	return w.Optimizer.Start(&q, s)
}

// pullTo is the prior Σ |w − 1|^power, which is Gaussian if the power is 2.
type pullTo float64

func (power pullTo) Term(weights []graph.Weight) (*G.Node, error) {
	var terms G.Nodes
	for _, w := range weights {
		terms = append(terms, G.Must(G.Sum(graph.Pow(graph.Square(graph.Sub(w.Node, 1)), float64(power)/2))))
	}
	return G.ReduceAdd(terms)
}

// A batch of all rows reads every level, so its steps on rows are the textbook's.
func TestStepsOnRowsEqualThoseOnAllOfTheTable(t *testing.T) {
	const rows = 1000
	ds := ratings(rows, 100, 60, 1)
	each := losses.L2Each{Strengths: map[string][]float64{"a": make([]float64, 100)}, Default: 3}
	for j := range each.Strengths["a"] {
		each.Strengths["a"][j] = float64(j)
	}
	for _, prior := range []losses.Prior{nil, losses.L2(2), each, losses.ElasticNet{L1: 1, L2: 1}, pullTo(2), pullTo(4)} {
		fit := func(batch int) []float64 {
			adam := optimizers.Adam{Rate: 0.05, Batch: batch, WeightDecay: 0.5, Average: 0.5}
			m := must(models.Regression{F: factorisation(3), Prior: prior, Optimizer: adam, Stop: optimizers.Stop{Steps: 8}}.Fit(t.Context(), ds))
			history := m.Report().History
			return append(outputs(m, ds), history[len(history)-1]-history[0])
		}
		allNear(t, fmt.Sprintf("outputs under %T", prior), fit(rows), fit(0), 1e-7)
	}
}

// Small batches reach the minimum of the same objective, though most of them leave a level out.
func TestStepsOnRowsKeepThePrior(t *testing.T) {
	ds := ratings(1500, 300, 10, 1)
	for _, prior := range []losses.Prior{losses.L2(3), losses.L1(3)} {
		spec := models.Regression{F: effectOf("user"), Prior: prior}
		want := outputs(must(spec.Fit(t.Context(), ds)), ds)
		sgd := optimizers.SGD{Rate: 2, Batch: 20, Schedule: optimizers.Cosine(150)}
		spec.Optimizer, spec.Stop.Steps = sgd, 150
		got := outputs(must(spec.Fit(t.Context(), ds)), ds)
		allNear(t, fmt.Sprintf("outputs under %T", prior), got, want, 0.03)
		if _, smooth := prior.(losses.L2); smooth {
			spec.Optimizer = whole{sgd}
			allNear(t, "outputs from whole gradients", outputs(must(spec.Fit(t.Context(), ds)), ds), got, 1e-9)
		}
	}
}

func TestAFactorisationFitsWellByDefault(t *testing.T) {
	const train, test = 12_000, 2000
	for _, unit := range []float64{1, 1000} {
		ds := ratings(train+test, 150, 80, unit)
		for _, prior := range []losses.Prior{nil, losses.L2(2 * unit)} {
			m := must(models.Regression{F: factorisation(8), Prior: prior}.Fit(t.Context(), stretchOf(ds, 0, train)))
			// The noise is 0.5, and the effects alone would leave about 1.
			if rmse := must(eval.Measure(t.Context(), m, stretchOf(ds, train, train+test))).RMSE / unit; rmse > 0.6 {
				t.Errorf("in units of %v and under %v, the test error is %.3f", unit, prior, rmse)
			}
		}
	}
}

// An update adds the new ids of a column of numbers, and gives what one fit to all rows does.
func TestALookupIsUpdated(t *testing.T) {
	all := ratings(400, 200, 5, 1)
	spec := models.Regression{F: effectOf("user"), Prior: losses.L2(1), Uncertainty: models.StandardErrors}
	old := must(spec.Fit(t.Context(), stretchOf(all, 0, 200)))
	updated := must(models.Regression{F: spec.F, Update: old}.Fit(t.Context(), stretchOf(all, 200, 400)))
	allNear(t, "outputs", outputs(updated, all), outputs(must(spec.Fit(t.Context(), all)), all), 1e-5)
}

func TestLookupsGiveTheSameBitsOnAnyThreads(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	ds := ratings(6000, 500, 100, 1)
	spec := models.Regression{
		F: layers.Chain(layers.Sum(factorisation(8)), layers.Dropout(0.1), layers.Output()), Prior: losses.L2(1),
		Optimizer: optimizers.Adam{Batch: 2000}, Stop: optimizers.Stop{Steps: 2}, Precision: graph.Float32,
	}
	want := outputs(must(spec.Fit(t.Context(), ds)), ds)
	runtime.GOMAXPROCS(3)
	allNear(t, "outputs", outputs(must(spec.Fit(t.Context(), ds)), ds), want, 0)
}

func TestLookupsStream(t *testing.T) {
	ds, path := ratings(8000, 150, 50, 1), filepath.Join(t.TempDir(), "ratings.csv")
	user, item := must(ds.Numbers("user")), must(ds.Numbers("item"))
	text := []byte("user,item,y\n")
	for i, y := range must(ds.Targets()) {
		text = fmt.Appendf(text, "%g,%g,%g\n", user[i], item[i], y)
	}
	if err := os.WriteFile(path, text, 0o600); err != nil {
		t.Fatal(err)
	}
	stream := must(data.ReadFile(path, data.Options{Target: "y", MaxMemory: 64 << 10}))
	defer stream.Close()
	if (*raw.Table)(stream).Memory() != nil {
		t.Fatal("the file was not streamed")
	}
	spec := models.Regression{
		F: factorisation(3), Prior: losses.L2(2), Stop: optimizers.Stop{Steps: 20},
		Optimizer: optimizers.Adam{Rate: 0.03, Batch: 100, Schedule: optimizers.Cosine(20)},
	}
	got, want := must(spec.Fit(t.Context(), stream)).Report().Objective, must(spec.Fit(t.Context(), ds)).Report().Objective
	allNear(t, "objective", []float64{got}, []float64{want}, 0.005*want) // the batches differ
}

// The error of a level's mean is σ/√n.
func TestALookupHasStandardErrors(t *testing.T) {
	ds := ratings(3000, 200, 5, 1)
	counts := map[string]float64{}
	for _, id := range must(ds.Numbers("user")) {
		counts[fmt.Sprint("user=", id)]++
	}
	report := must(models.Regression{F: effectOf("user"), Uncertainty: models.StandardErrors}.Fit(t.Context(), ds)).Report()
	var got, want []float64
	for _, c := range report.Coefficients {
		got, want = append(got, c.StdError), append(want, math.Sqrt(report.NoiseVariance/counts[c.Term]))
	}
	if allNear(t, "errors", got, want, 1e-9); len(got) != len(counts) {
		t.Errorf("%d lines for %d levels", len(got), len(counts))
	}
}

func TestALargeTableIsSavedWhole(t *testing.T) {
	ds := ratings(60_000, 100_000, 500, 1)
	m := must(models.Regression{F: factorisation(2), Stop: optimizers.Stop{Steps: 1}}.Fit(t.Context(), ds))
	allNear(t, "outputs", outputs(reloaded(m), ds), outputs(m, ds), 0)
}
