package expit_test

import (
	"fmt"
	"math"
	"slices"
	"sync"
	"testing"

	"github.com/expit-go/expit"
	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/internal/compiler/engine"
	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/data/encode"
	"github.com/expit-go/expit/internal/data/rows"
	"github.com/expit-go/expit/internal/model"
	ft "github.com/expit-go/expit/internal/model/modeltest"
	"github.com/expit-go/expit/internal/testfile"
)

const cols = 6

// shapes are functions of six numbers, affine and not.
var shapes = map[string]func(d *ft.Draft, outputs int) ir.Value{
	"linear": func(d *ft.Draft, k int) ir.Value { return d.Dense(d.X, k) },
	"standardised": func(d *ft.Draft, k int) ir.Value {
		return d.Dense(d.Div(d.Sub(d.X, d.Const(1, 2, 3, 4, 5, 6)), d.Map(ir.Exp, d.Random(cols))), k)
	},
	"rearranged": func(d *ft.Draft, k int) ir.Value {
		mixed := d.Concat(d.Map(ir.Neg, d.Gather(d.X, []int32{5, 0, 0})), d.Random(1), d.Spread(d.Sum(d.X), 2), d.Scatter(d.X, []int32{1, 0, 1, 1, 0, 1}, 2))
		folded := d.Sub(d.Random(4), d.Reduce(ir.SumAxis, d.Mul(d.Random(1), mixed), 2, 2, 2))
		return d.MatMul(folded, d.Random(4*k), 1, 4, k, false, true)
	},
	"network": func(d *ft.Draft, k int) ir.Value { return d.Dense(d.Map(ir.Tanh, d.Dense(d.X, 9)), k) },
	"quadratic": func(d *ft.Draft, k int) ir.Value {
		return d.Dense(d.Concat(d.X, d.Mul(d.Gather(d.X, []int32{0, 0, 1}), d.Gather(d.X, []int32{0, 2, 5}))), k)
	},
	"image": func(d *ft.Draft, k int) ir.Value {
		w := ir.Window{Channels: 1, Filters: 2, Y: ir.Span{Length: 2, Taps: 2, Pad: 1, Stride: 1, Dilation: 1}, X: ir.Span{Length: 3, Taps: 2, Stride: 1, Dilation: 1}}
		pool := ir.Window{Channels: 2, Filters: 2, Y: ir.Span{Length: 3, Taps: 2, Stride: 1, Dilation: 1}, X: ir.Span{Length: 2, Taps: 2, Stride: 2, Dilation: 1}}
		return d.Dense(d.Slide(ir.MaxPool, pool, d.Slide(ir.Conv, w, d.X, d.Random(w.FilterSize()))), k)
	},
	"constant": func(d *ft.Draft, k int) ir.Value { return d.Random(k) },
}

// zoo has each shape for two and for four classes, for dense and for sparse rows, and with its own link.
func zoo() map[string]*expit.Model {
	all := map[string]*expit.Model{}
	for name, f := range shapes {
		for classes, outputs := range map[int]int{2: 1, 4: 4} {
			for _, sparse := range []bool{false, true} {
				d := ft.New(ft.Numeric(cols, classes))
				d.Parts.Encoding.Sparse = sparse
				m, name := assemble(d.Finish(f(d, outputs))), fmt.Sprint(name, " ", classes, " ", sparse)
				all[name], all[name+" own"] = m, must(m.WithBaseRates(d.Parts.BaseRates))
			}
		}
	}
	return all
}

// The reference is the program as it was given, neither folded nor joined to its link.
func TestEveryWayToScoreARowAgrees(t *testing.T) {
	const n = 20
	x := ft.Normal(n*cols, 9)
	all := zoo()
	for seed := range uint64(120) {
		d := ft.New(ft.Numeric(cols, 3))
		d.Parts.Encoding.Sparse = seed%3 == 0
		all[fmt.Sprint("tangle ", seed)] = assemble(d.Finish(d.Tangle(seed, 3)))
	}
	for name, m := range all {
		parts, _ := (*model.Model)(m).Disassemble()
		k := m.NumScores()
		reference := must(engine.Map(t.Context(), parts.Scores, &rows.Block{N: n, Cols: cols, Stride: cols, F64: x}, parts.Theta))[0]
		var group sync.WaitGroup
		for range 3 {
			group.Go(func() {
				pred, scores, proba := must(m.Predict(dense(cols, x...))), make([]float64, k), make([]float64, len(m.Classes()))
				var r expit.Result
				for i := range n {
					row, want := x[i*cols:][:cols], reference[i*k:][:k]
					p, sum := slices.Concat(make([]float64, len(proba)-k), want), 0.0
					for c := range p {
						p[c] = math.Exp(p[c])
						sum += p[c]
					}
					for c := range p {
						p[c] /= sum
					}
					label := fmt.Sprint(slices.Index(p, slices.Max(p)))
					same := func(way string, gotScores, gotProba []float64, gotLabel string, err error) {
						close := func(a, b float64) bool { return math.Abs(a-b) < 1e-12 }
						if err != nil || gotLabel != label || !slices.EqualFunc(gotScores, want, close) || !slices.EqualFunc(gotProba, p, close) {
							t.Errorf("%s, %s: %v %v %s %v, want %v %v %s", name, way, gotScores, gotProba, gotLabel, err, want, p, label)
						}
					}
					same("batch", pred.Scores(i), pred.Proba(i), pred.Label(i), nil)
					same("numbers", must(scores, m.Scores(scores, row)), proba, must(m.Label(row)), m.Probabilities(proba, row))
					texts, values := map[string]string{}, map[string]any{}
					for j, v := range row {
						texts[fmt.Sprint("x", j+1)], values[fmt.Sprint("x", j+1)] = fmt.Sprint(v), v
					}
					for _, form := range []expit.Row{expit.NumberRow(row), expit.SparseRow([]int32{0, 1, 2, 3, 4, 5}, row), expit.StringRow(texts), expit.ValueRow(values)} {
						err := m.PredictRow(&r, form)
						same("row", r.Scores, r.Proba, r.Label, err)
					}
				}
			})
		}
		group.Wait()
	}
}

func TestScoringARowAllocatesNothing(t *testing.T) {
	if testfile.Racing() {
		t.Skip("under the race detector a sync.Pool drops what it is given")
	}
	var r expit.Result
	for name, m := range zoo() {
		k, classes := m.NumScores(), len(m.Classes())
		if n := testing.AllocsPerRun(20, func() {
			var dst [4]float64 // these must be able to stay on the stack
			row := [cols]float64{1, 2, 3}
			check(t, m.Probabilities(dst[:classes], row[:]))
			row[1] = math.NaN()
			check(t, m.Scores(dst[:k], row[:]))
			must(m.Label(row[:]))
		}); n > 0 {
			t.Errorf("%s: %v allocations", name, n)
		}
		sparse := expit.SparseRow([]int32{4, 1}, []float64{1, 2})
		if n := testing.AllocsPerRun(20, func() { check(t, m.PredictRow(&r, sparse)) }); n > 0 {
			t.Errorf("%s: %v allocations for a sparse row", name, n)
		}
	}
	d := ft.New(ft.Learn(t, ft.Table(60, 1), encode.Options{}))
	m := assemble(d.Finish(d.Dense(d.X, 1)))
	texts := map[string]string{"town": "OSLO", "age": "", "plan": "none", "member": "yes", "balance": "1,200.5"}
	values := map[string]any{"town": nil, "age": 31, "plan": 7.0, "member": true, "balance": 0.5}
	if n := testing.AllocsPerRun(20, func() {
		check(t, m.PredictRow(&r, expit.ValueRow(values)))
		check(t, m.PredictRow(&r, expit.StringRow(texts)))
	}); n > 0 || r.Flags != expit.Unseen|expit.Imputed {
		t.Errorf("%v allocations for raw values, flags %q", n, r.Flags)
	}
}

func TestFoldingKeepsTheDigitsOfAColumnFarFromZero(t *testing.T) {
	d := ft.New(ft.Numeric(2, 0))
	m := assemble(d.Finish(d.Linear(d.Div(d.Sub(d.X, d.Const(1e12, 0)), d.Const(3, 1)), d.Param(0.1, 1))))
	got, row := make([]float64, 1), []float64{1e12 + 1, 0}
	check(t, m.Scores(got, row))
	near(t, "scores", append(got, must(m.Predict(dense(2, row...))).Value(0)), 1e-15, 0.1/3, 0.1/3)
}

func TestBadRowsAreErrors(t *testing.T) {
	d := ft.New(ft.Numeric(2, 2))
	m, dst := assemble(d.Finish(d.Linear(d.X, d.Param(1, 0)))), make([]float64, 2)
	refused(t, m.Probabilities(dst, []float64{1}), "1 values")
	refused(t, m.Probabilities(dst[:1], []float64{1, 2}), "2 classes")
	refused(t, m.Scores(dst, []float64{1, 2}), "gives 1")
	refused(t, m.Probabilities(dst, []float64{1, math.Inf(1)}), `"x2"`)
	refused(t, m.PredictRow(new(expit.Result), expit.SparseRow([]int32{2}, []float64{1})), "index 2")
	refused(t, m.PredictRow(new(expit.Result), expit.StringRow(nil)), `"x1"`)
	refused(t, m.PredictRow(nil, expit.Row{}), "Result")
}

func TestAUsersOwnOpRunsButIsNotSaved(t *testing.T) {
	d := ft.New(ft.Numeric(1, 0))
	m := assemble(d.Finish(d.Custom(&ir.Func{Name: "triple", Call: func(dst []float64, args [][]float64, _ int) error {
		for i, x := range args[0] {
			dst[i] = 3 * x
		}
		return nil
	}}, 1, d.X)))
	got := make([]float64, 1)
	check(t, m.Scores(got, []float64{2}))
	near(t, "values", append(got, must(m.Predict(dense(1, 1, 5))).Value(1)), 0, 6, 15)
	refused(t, m.Save(nil), `op "triple"`)
}

func TestContributions(t *testing.T) {
	train := read("size,kind,y\n1.5,a,no\n2.5,b,yes\n,a,yes\n5,b,no\n", data.Options{Target: "y"})
	d := ft.New(ft.Learn(t, train, encode.Options{})) // size, kind=a, kind=b, missing(size)
	z := d.Div(d.Sub(d.X, d.Const(3, 0, 0, 0)), d.Const(2, 1, 1, 1))
	size, b := d.Slice(z, 0, 1), d.Slice(z, 2, 3)
	phi := d.Concat(z, d.Mul(size, size), d.Mul(size, b))
	m := assemble(d.Finish(d.Add(d.Add(d.Linear(phi, d.Param(1, 10, -20, 100, 3, 5)), d.Param(0.5)), d.Offset())))
	got := fmt.Sprint(must(m.Contributions(expit.StringRow(map[string]string{"size": "7", "kind": "b"}).WithOffset(4))))
	if want := "[{intercept [0.5]} {size [2]} {kind [-20]} {size^2 [12]} {size*kind [10]} {offset [4]}]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}

	row := ft.Normal(cols, 4)
	for name, m := range zoo() {
		shares, err := m.Contributions(expit.NumberRow(row))
		check(t, err)
		sum, scores := make([]float64, m.NumScores()), make([]float64, m.NumScores())
		for _, c := range shares {
			for k, share := range c.Scores {
				sum[k] += share
			}
		}
		check(t, m.Scores(scores, row))
		near(t, name, sum, 1e-13, scores...)
	}
}

func TestContributionsOfAnyFunctionAreShapleyValues(t *testing.T) {
	train := read("a,b,kind,y\n1,0,x,no\n3,4,y,yes\n2,2,x,yes\n", data.Options{Target: "y"})
	d := ft.New(ft.Learn(t, train, encode.Options{})) // a, b, kind=x, kind=y, and the means are 2 and 2
	a, b, y := d.Slice(d.X, 0, 1), d.Slice(d.X, 1, 2), d.Slice(d.X, 3, 4)
	m := assemble(d.Finish(d.Add(d.Add(d.Zip(ir.Max, d.Mul(a, d.Param(1)), b), d.Mul(y, d.Param(10))), d.Offset())))
	// The maximum is 2 at the means, 5 with a alone, 3 with b alone, and 5 with both.
	got := fmt.Sprint(must(m.Contributions(expit.StringRow(map[string]string{"a": "5", "b": "3", "kind": "y"}).WithOffset(4))))
	if want := "[{intercept [2]} {a [2.5]} {b [0.5]} {kind [10]} {offset [4]}]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestTermNames(t *testing.T) {
	var b ir.Builder
	x, name := b.Input(2), func(j int) string { return "ab"[j : j+1] }
	z := b.Mul(b.Sub(x, b.Const(1, 2)), b.Const(3, 4))
	first, second := b.Slice(z, 0, 1), b.Slice(z, 1, 2)
	phi := b.Concat(b.Const(1), z, b.Mul(second, first), b.Mul(b.Zip(ir.Pow, first, b.Const(3)), second), b.Zip(ir.Pow, second, b.Const(20)))
	if names, ok := model.TermNames(&b, phi, name); !ok || fmt.Sprint(names) != "[intercept a b a*b a^3*b b^20]" {
		t.Error(names, ok)
	}
	for _, v := range []ir.Value{b.Map(ir.Sin, x), b.Add(first, second), b.Div(first, second), b.Sum(x), b.Offset()} {
		if names, ok := model.TermNames(&b, b.Concat(x, v), name); ok {
			t.Error(names)
		}
	}
}
