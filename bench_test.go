package expit_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/expit-go/expit"
	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/data/encode"
	"github.com/expit-go/expit/internal/model"
	ft "github.com/expit-go/expit/internal/model/modeltest"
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
