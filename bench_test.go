package expit_test

import (
	"fmt"
	"math"
	"reflect"
	"strconv"
	"testing"

	"github.com/expit-go/expit"
	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/data/encode"
	"github.com/expit-go/expit/internal/model"
	ft "github.com/expit-go/expit/internal/model/modeltest"
	"github.com/expit-go/expit/layers"
	"github.com/expit-go/expit/models"
)

// benchModel is linear in standardised columns, or a network if it has hidden units.
func benchModel(cols, hidden, classes int) *expit.Model {
	d := ft.New(ft.Numeric(cols, classes))
	v := d.Mul(d.Sub(d.X, d.Const(ft.Normal(cols, 2)...)), d.Const(0.2))
	if hidden > 0 {
		v = d.Map(ir.Tanh, d.Dense(v, hidden))
	}
	if classes == 2 {
		classes = 1
	}
	return assemble(d.Finish(d.Dense(v, classes)))
}

var benchShapes = [][3]int{{4, 0, 2}, {30, 0, 2}, {300, 0, 2}, {30, 0, 10}, {30, 64, 2}}

//go:noinline
func byHand(dst, w []float64, bias float64, row []float64) {
	for j, x := range row {
		bias += w[j] * x
	}
	dst[1] = 1 / (1 + math.Exp(-bias))
	dst[0] = 1 - dst[1]
}

func BenchmarkOneRow(b *testing.B) {
	const n = 1024
	for _, s := range benchShapes {
		m, x, dst := benchModel(s[0], s[1], s[2]), ft.Normal(n*s[0], 1), make([]float64, s[2])
		name := fmt.Sprintf("cols=%d,hidden=%d,classes=%d", s[0], s[1], s[2])
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for i := 0; b.Loop(); i++ {
				if err := m.Probabilities(dst, x[i%n*s[0]:][:s[0]]); err != nil {
					b.Fatal(err)
				}
			}
		})
		if w := ft.Normal(s[0], 3); s[1] == 0 && s[2] == 2 {
			b.Run(name+",by-hand", func(b *testing.B) {
				for i := 0; b.Loop(); i++ {
					byHand(dst, w, 0.5, x[i%n*s[0]:][:s[0]])
				}
			})
		}
	}
}

func BenchmarkRawRow(b *testing.B) {
	d := ft.New(ft.Learn(b, ft.Table(60, 1), encode.Options{}))
	m, row := assemble(d.Finish(d.Dense(d.X, 1))), map[string]string{"town": "Oslo", "age": "31", "plan": "basic", "member": "yes", "balance": "0.5"}
	var r expit.Result
	b.ReportAllocs()
	for b.Loop() {
		if err := m.PredictRow(&r, expit.StringRow(row)); err != nil {
			b.Fatal(err)
		}
	}
}

func BenchmarkPredict(b *testing.B) {
	for _, s := range benchShapes {
		for _, n := range []int{100, 200_000} {
			b.Run(fmt.Sprintf("cols=%d,hidden=%d,classes=%d,rows=%d", s[0], s[1], s[2], n), func(b *testing.B) {
				m, ds := benchModel(s[0], s[1], s[2]), dense(s[0], ft.Normal(n*s[0], 1)...)
				for b.Loop() {
					must(m.Predict(ds))
				}
			})
		}
	}
}

func BenchmarkAssembleAndFirstRow(b *testing.B) {
	parts, report := (*model.Model)(benchModel(30, 0, 2)).Disassemble()
	dst, row := make([]float64, 2), ft.Normal(30, 1)
	b.Run("assemble", func(b *testing.B) {
		for b.Loop() {
			must(ft.Assemble(parts, report))
		}
	})
	b.Run("first-row", func(b *testing.B) {
		for b.Loop() {
			must(dst, must(ft.Assemble(parts, report)).Probabilities(dst, row))
		}
	})
}

func BenchmarkFloat32(b *testing.B) {
	for _, s := range [][4]int{{30, 0, 2, 1_000_000}, {7, 0, 2, 64}, {101, 0, 7, 100_000}, {784, 128, 10, 20_000}} {
		m, x := must(benchModel(s[0], s[1], s[2]).WithFloat32(true)), narrow(ft.Normal(s[3]*s[0], 1))
		ds, proba := must(data.FromDense(x, s[0], nil)), make([]float32, s[3]*s[2])
		name := fmt.Sprintf("cols=%d,hidden=%d,classes=%d,rows=%d", s[0], s[1], s[2], s[3])
		b.Run(name+",Predict", func(b *testing.B) {
			for b.Loop() {
				must(m.Predict(ds))
			}
		})
		b.Run(name+",PredictInto", func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				must(proba, expit.PredictInto(m, nil, proba, x))
			}
		})
	}
}

type twenty struct{ X1, X2, X3, X4, X5, X6, X7, X8, X9, X10, X11, X12, X13, X14, X15, X16, X17, X18, X19, X20 float64 }

// twenties returns rows of 20 numbers as structs.
func twenties(x []float64) []twenty {
	rows := make([]twenty, len(x)/20)
	for i, v := range x {
		reflect.ValueOf(&rows[i/20]).Elem().Field(i % 20).SetFloat(v)
	}
	return rows
}

// benchRows times score on each of n rows in turn.
func benchRows(b *testing.B, name string, n int, score func(i int) error) {
	b.Run(name, func(b *testing.B) {
		b.ReportAllocs()
		for i := 0; b.Loop(); i++ {
			if i == n {
				i = 0
			}
			if err := score(i); err != nil {
				b.Fatal(err)
			}
		}
	})
}

func BenchmarkStruct(b *testing.B) {
	const n = 256
	m, x, proba := benchModel(20, 0, 2), ft.Normal(n*20, 1), make([]float64, 2)
	rows, scorer := twenties(x), must(expit.Bind[twenty](m))
	var r expit.Result
	benchRows(b, "Probabilities", n, func(i int) error { return m.Probabilities(proba, x[i*20:][:20]) })
	benchRows(b, "NumberRow", n, func(i int) error { return m.PredictRow(&r, expit.NumberRow(x[i*20:][:20])) })
	benchRows(b, "Bind", n, func(i int) error { return scorer.Predict(&r, &rows[i]) })
}

func BenchmarkAdditiveRow(b *testing.B) {
	b.Run("curves", func(b *testing.B) { benchAdditiveRow(b, 0) })
	b.Run("most pairs", func(b *testing.B) { benchAdditiveRow(b, 0.5) })
}

// benchAdditiveRow gives each column a curve, and a product with the next of the given size.
func benchAdditiveRow(b *testing.B, product float64) {
	const n, scored = 8000, 256
	x, y, labels, texts := ft.Normal(n*20, 1), ft.Normal(n, 2), make([]string, n), make([]map[string]string, n)
	for i := range n {
		texts[i] = map[string]string{}
		for j, v := range x[i*20:][:20] {
			y[i] += math.Sin(2*v) + product*v*x[i*20+(j+1)%20]
			texts[i][fmt.Sprint("X", j+1)] = strconv.FormatFloat(v, 'f', 4, 64)
		}
		labels[i] = strconv.FormatBool(y[i] > 0)
	}
	rows := twenties(x)
	m := must(models.Logistic{F: layers.Additive()}.Fit(b.Context(), must(must(data.FromStructs(rows, data.Options{})).WithLabels(labels))))
	b.Log(len(m.Effects()), "terms")
	scorer := must(expit.Bind[twenty](m))
	var r expit.Result
	benchRows(b, "StringRow", scored, func(i int) error { return m.PredictRow(&r, expit.StringRow(texts[i])) })
	benchRows(b, "Bind", scored, func(i int) error { return scorer.Predict(&r, &rows[i]) })
}
