package export_test

import (
	"bytes"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/expit-go/expit"
	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/export"
	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/data/encode"
	"github.com/expit-go/expit/internal/model"
	ft "github.com/expit-go/expit/internal/model/modeltest"
)

func assemble(p model.Parts) *expit.Model { return must(ft.Assemble(p, model.Report{})) }

func TestEveryOpAgreesWithOnnxruntime(t *testing.T) {
	const cols = 12
	x := ft.Normal(20*cols, 1)
	x = append(x, 0, 1, 1, 1e-300, 1e-17, -1e-12, 3e-9, -0.499, 0.501, 40, -40, 2)
	x = append(x, -700, 700, 1e-5, -1e-5, 355, 1e6, -1e6, 0, 0, 2.5, -2.5, 7)
	rows := must(data.FromDense(x, cols, nil))
	var trials []trial
	covered := map[ir.Op]bool{}
	add := func(name string, relative bool, f func(d *ft.Draft) ir.Value) {
		// Scores that are given for twelve classes come out as they are.
		d := ft.New(ft.Numeric(cols, cols))
		d.Parts.Link = model.None
		parts := d.Finish(f(d))
		c := trial{name: name, model: assemble(parts), rows: rows, relative: relative}
		if parts.NeedsOffset() {
			c.offset = ft.Normal(rows.Rows(), 2)
		}
		for _, n := range parts.Scores.Nodes {
			covered[n.Op] = true
		}
		trials = append(trials, c)
	}
	for op := range ir.Mark {
		switch op.Kind() {
		case ir.Unary:
			add(op.String(), op != ir.Cos, func(d *ft.Draft) ir.Value {
				switch op {
				case ir.Sqrt, ir.Log:
					return d.Map(op, d.Map(ir.Abs, d.X))
				case ir.Log1p:
					return d.Map(op, d.Zip(ir.Max, d.X, d.Const(-1)))
				}
				return d.Map(op, d.X)
			})
		case ir.Binary:
			add(op.String(), true, func(d *ft.Draft) ir.Value {
				a, b := d.X, d.Gather(d.X, ir.Table(cols, func(i int) int { return (i + 1) % cols }))
				switch op {
				case ir.Pow:
					a = d.Map(ir.Abs, a)
				case ir.Div:
					b = d.Add(b, d.Const(0.3))
				}
				return d.Zip(op, a, b)
			})
			add(op.String()+"_shared", true, func(d *ft.Draft) ir.Value { return d.Zip(op, d.Map(ir.Exp, d.Random(1)), d.X) })
		}
	}
	add("layout", false, func(d *ft.Draft) ir.Value {
		scattered := d.Scatter(d.X, ir.Table(cols, func(i int) int { return i * i % 5 }), 5)
		return d.Concat(scattered, d.Random(2), d.Spread(d.Sum(d.X), 3), d.Offset(), d.Reduce(ir.MaxAxis, d.X, 1, cols, 1))
	})
	add("axes", false, func(d *ft.Draft) ir.Value {
		return d.Concat(d.Reduce(ir.SumAxis, d.X, 2, 2, 3), d.Reduce(ir.MaxAxis, d.X, 3, 2, 2))
	})
	add("products", false, func(d *ft.Draft) ir.Value {
		return d.Concat(d.Linear(d.Mul(d.X, d.Const(0.1)), d.Random(cols*5)), d.Mul(d.MatMul(d.X, d.Random(cols*7), 1, cols, 7, false, true), d.Const(1.0/3)))
	})
	add("windows", false, func(d *ft.Draft) ir.Value {
		w := ir.Window{Channels: 2, Filters: 3, Y: ir.Span{Length: 2, Taps: 2, Pad: 1, Stride: 2, Dilation: 1}, X: ir.Span{Length: 3, Taps: 3, Pad: 2, Stride: 1, Dilation: 2}}
		pool := ir.Window{Channels: 3, Filters: 3, Y: ir.Span{Length: 2, Taps: 2, Pad: 1, Stride: 2, Dilation: 1}, X: ir.Span{Length: 3, Taps: 2, Stride: 1, Dilation: 1}}
		return d.Slide(ir.MaxPool, pool, d.Slide(ir.Conv, w, d.X, d.Random(w.FilterSize())))
	})
	add("nearly_zero_and_one", true, func(d *ft.Draft) ir.Value {
		return d.Map(ir.Abs, d.Mul(d.Add(d.Map(ir.Abs, d.X), d.Const(1e-100)), d.Const(1+2e-8)))
	})
	add("constant", true, func(d *ft.Draft) ir.Value { return d.Random(cols) })
	for seed := range uint64(60) {
		d := ft.New(ft.Numeric(5, 3))
		trials = append(trials, trial{name: fmt.Sprint("tangle_", seed), model: assemble(d.Finish(d.Tangle(seed, 3))), rows: must(data.FromDense(x[:200], 5, nil))})
	}
	for op := range ir.Custom {
		training := slices.Contains([]ir.Op{ir.Target, ir.Weight, ir.Draw, ir.Drop, ir.ConvBack, ir.ConvFilters, ir.PoolPick, ir.PoolBack}, op)
		if !covered[op] && !training && op.Kind() != ir.OverRows {
			t.Errorf("no trial has %v", op)
		}
	}
	agree(t, trials)
}

func linear(e *encode.Encoding, scores int) *ft.Draft {
	d := ft.New(e)
	d.Finish(d.Mul(d.Dense(d.X, scores), d.Const(0.25)))
	return d
}

func TestDecisionsAndEncodingsAgreeWithOnnxruntime(t *testing.T) {
	numbers := must(data.FromDense(ft.Normal(200*4, 1), 4, nil))
	binary, softmax := assemble(linear(ft.Numeric(4, 2), 1).Parts), assemble(linear(ft.Numeric(4, 3), 3).Parts)
	trials := []trial{
		{name: "regression", model: assemble(linear(ft.Numeric(4, 0), 1).Parts), rows: numbers},
		{name: "binary_costs", model: must(binary.WithCosts([][]float64{{0, 1}, {3, 0}})), rows: numbers},
		{name: "softmax_costs", model: must(softmax.WithCosts([][]float64{{0, 1, 2}, {4, 0, 1}, {1, 1, 0}})), rows: numbers},
		{name: "base_rates", model: must(softmax.WithBaseRates([]float64{0.7, 0.2, 0.1})), rows: numbers},
	}

	towns := []string{"Oslo", " OSLO\t", "são paulo", "SA\u0303O\u00a0PAULO", "Ｏslo", "NA", "", "  ", "Paris", "Osl", "Oslo2"}
	plans := []string{"7", "7.00", "07", "GOLD (v1.0)", "gold (v1x0)", "basic", "", "basic\n", "7.5", "baſic", "BASİC"}
	ages := ft.Normal(len(towns), 3)
	ages[2] = math.NaN()
	awkward := must(data.FromColumns([]data.Column{
		data.NumberColumn("balance", ages), data.CategoryColumn("plan", plans), data.CategoryColumn("town", towns),
		data.NumberColumn("age", ages), data.BoolColumn("member", make([]bool, len(towns))),
	}, nil))
	for name, o := range map[string]encode.Options{"all_levels": {}, "drop_first": {DropFirst: true}, "skip_missing": {SkipMissing: true}} {
		m := assemble(linear(ft.Learn(t, ft.Table(100, 1), o), 1).Parts)
		trials = append(trials, trial{name: name, model: m, rows: ft.Table(50, 2)}, trial{name: name + "_awkward", model: m, rows: awkward})
	}

	var codes []string
	var y []float64
	for i := range 3000 {
		codes, y = append(codes, fmt.Sprintf("branch office %d", i%600)), append(y, float64(i%7%2))
	}
	wide := must(data.FromColumns([]data.Column{data.CategoryColumn("branch", codes)}, y))
	e := ft.Learn(t, wide, encode.Options{})
	if !e.Sparse {
		t.Fatal("600 levels should be sparse")
	}
	some := must(data.FromColumns([]data.Column{data.CategoryColumn("branch", append(codes[:600:600], "branch office 600"))}, nil))
	agree(t, append(trials, trial{name: "many_levels", model: assemble(linear(e, 1).Parts), rows: some}))
}

// The released model was fitted to testdata/released_spellings.csv.
func TestSpellingsAgreeWithOnnxruntime(t *testing.T) {
	train := must(data.ReadFile(filepath.Join("testdata", "released_spellings.csv"), data.Options{Target: "y"}))
	spellings := []string{
		"Việt", "Viê\u0323t", "VIẸ\u0302T", "Vie\u0302\u0323t.", "Viêt", "İzmir", "I\u0307zmir", "i\u0307zmir", "izmir", "ızmir",
		"mW", "MW", "mw", " Mw", "하\u11ab", "\u1112\u1161\u11ab", "하", "Male", "male", "MALE",
	}
	rows := must(data.FromColumns([]data.Column{data.CategoryColumn("name", spellings), data.CategoryColumn("unit", spellings)}, nil))
	agree(t, []trial{
		{name: "learned", model: assemble(linear(ft.Learn(t, train, encode.Options{}), 1).Parts), rows: rows},
		{name: "released", model: must(expit.LoadFile(filepath.Join("testdata", "released_spellings.expit"))), rows: rows},
	})
}

func TestWhatCannotMatchIsRefusedByName(t *testing.T) {
	texts := must(data.FromColumns([]data.Column{data.TextColumn("message", []string{"free prize", "see you", "free cash", "see me"})}, []float64{1, 0, 1, 0}))
	own := ft.New(ft.Numeric(2, 2))
	own.Finish(own.Custom(&ir.Func{Name: "wobble"}, 1, own.X))
	for want, m := range map[string]*expit.Model{
		`"message" is free text`:         assemble(linear(ft.Learn(t, texts, encode.Options{}), 1).Parts),
		`unseen levels of column "town"`: assemble(linear(ft.Learn(t, ft.Table(50, 1), encode.Options{Unseen: encode.Refuse}), 1).Parts),
		`"wobble"`:                       assemble(own.Parts),
		"empty":                          nil,
	} {
		var file bytes.Buffer
		if err := export.ONNX(&file, m); err == nil || !strings.Contains(err.Error(), want) || file.Len() > 0 {
			t.Errorf("error %v after %d bytes, want one with %s", err, file.Len(), want)
		}
	}
}

func TestONNXFileKeepsPermissions(t *testing.T) {
	path := filepath.Join(t.TempDir(), "private.onnx")
	if err := os.WriteFile(path, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	before := must(os.Stat(path))
	if err := export.ONNXFile(path, assemble(linear(ft.Learn(t, ft.Table(50, 1), encode.Options{}), 1).Parts)); err != nil {
		t.Fatal(err)
	}
	if after := must(os.Stat(path)); after.Mode() != before.Mode() || after.Size() == 0 {
		t.Errorf("%d bytes with mode %v, which was %v", after.Size(), after.Mode(), before.Mode())
	}
}
