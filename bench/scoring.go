package main

import (
	"fmt"
	"math"
	"testing"

	"github.com/expit-go/expit"
	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/eval"
	"github.com/expit-go/expit/losses"
	"github.com/expit-go/expit/models"
)

// oneRow times the probabilities of one row beside the loop that a Go programmer would write.
type oneRow struct{}

func (oneRow) run(in *input) (timing, request) {
	m := fit(models.Logistic{Prior: losses.L2(1)}, in.ds)
	w, b := must(m.Param("w")), must(m.Param("b"))
	p := make([]float64, 2)
	each := func(score func(dst, row []float64) error) timing {
		const rounds = 20
		sum, seconds := bestOf(func() (sum float64, err error) {
			for range rounds {
				for x := in.x; len(x) > 0 && err == nil; x = x[in.cols:] {
					err = score(p, x[:in.cols])
					sum += p[1]
				}
			}
			return sum, err
		})
		return timing{Seconds: seconds / float64(rounds*in.rows), Values: []float64{sum}}
	}
	ours := each(m.Probabilities)
	loop := each(func(dst, row []float64) error {
		z := b.Values[0]
		for j, v := range w.Values {
			z += v * row[j]
		}
		dst[1] = 1 / (1 + math.Exp(-z))
		dst[0] = 1 - dst[1]
		return nil
	})
	loop.Name = "a hand-written Go loop"
	ours.Note = fmt.Sprintf("%g allocations", testing.AllocsPerRun(100, func() { _ = m.Probabilities(p, in.x[:in.cols]) }))
	return ours, request{agree: 1e-12, timed: []timing{loop}}
}

// allRows times the probabilities of all rows, given as float32, under a briefly trained model.
// The peer runs the same parameters as a plain float32 graph.
type allRows struct {
	network
	into bool // by PredictInto, not Predict
}

func (a allRows) run(in *input) (timing, request) {
	x := convert[float32](in.x)
	ds := must(data.FromDense(x, in.cols, in.y))
	m := fit(a.spec(1), ds)
	classes := len(m.Classes())
	proba := make([]float32, in.rows*classes)
	second, seconds := bestOf(func() (func(row int) float64, error) {
		if a.into {
			return func(row int) float64 { return float64(proba[row*classes+1]) }, expit.PredictInto(m, nil, proba, x)
		}
		p, err := m.Predict(ds)
		return func(row int) float64 { return p.Proba(row)[1] }, err
	})
	sum := 0.0
	for row := range in.rows {
		sum += second(row)
	}
	return timing{Seconds: seconds, Values: []float64{sum}}, request{Job: "predict", Solvers: "onnxruntime", Params: params(m), agree: 1e-5}
}

// metrics times ROC AUC, average precision and log loss, with the sigmoid of the first column as the probability.
type metrics struct{}

func (metrics) run(in *input) (timing, request) {
	y, p := convert[int](in.y), make([]float64, in.rows)
	for i := range p {
		p[i] = 1 / (1 + math.Exp(-in.x[i*in.cols]))
	}
	var values []float64
	seconds := best(func() {
		values = []float64{must(eval.AUC(y, p, nil)), must(eval.AveragePrecision(y, p, nil)), must(eval.LogLoss(y, p, nil))}
	})
	return timing{Seconds: seconds, Values: values}, request{Job: "metrics", Solvers: "metrics", agree: 1e-9}
}
