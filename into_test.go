package expit_test

import (
	"fmt"
	"log"
	"math"
	"slices"
	"testing"

	"github.com/expit-go/expit"
	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/graph"
	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/data/encode"
	ft "github.com/expit-go/expit/internal/model/modeltest"
	"github.com/expit-go/expit/models"
)

func narrow(values []float64) []float32 {
	out := make([]float32, len(values))
	for i, v := range values {
		out[i] = float32(v)
	}
	return out
}

func widen(values []float32) []float64 {
	out := make([]float64, len(values))
	for i, v := range values {
		out[i] = float64(v)
	}
	return out
}

// rowByRow returns the scores and probabilities of each row, by the path for one row.
func rowByRow(t *testing.T, m *expit.Model, x []float64) (scores, proba []float64) {
	var r expit.Result
	for row := range slices.Chunk(x, m.Schema().Width()) {
		check(t, m.PredictRow(&r, expit.NumberRow(row)))
		scores, proba = append(scores, r.Scores...), append(proba, r.Proba...)
	}
	return scores, proba
}

func TestBatchesAgreeWithSingleRows(t *testing.T) {
	const n = 1100 // several tiles, and a part of one
	for name, m := range zoo() {
		for _, missing := range []bool{false, true} {
			x := narrow(ft.Normal(n*cols, 4))
			if missing {
				x[n*cols-3] = float32(math.NaN())
			}
			wantScores, wantProba := rowByRow(t, m, widen(x))

			scores, proba := make([]float64, len(wantScores)), make([]float64, len(wantProba))
			check(t, expit.PredictInto(m, scores, proba, widen(x)))
			near(t, name, slices.Concat(scores, proba), 1e-12, slices.Concat(wantScores, wantProba)...)

			scores32, proba32 := make([]float32, len(scores)), make([]float32, len(proba))
			check(t, expit.PredictInto(m, scores32, nil, x))
			check(t, expit.PredictInto(m, nil, proba32, x))
			near(t, name+" in float32", widen(slices.Concat(scores32, proba32)), 2e-5, slices.Concat(wantScores, wantProba)...)

			pred := must(reload(t, must(m.WithFloat32(true))).Predict(must(data.FromDense(x, cols, nil))))
			near(t, name+" saved with float32", pred.Proba(n-1), 0, widen(proba32[len(proba)-len(m.Classes()):])...)
		}
	}
}

func TestPredictIntoEncodesRows(t *testing.T) {
	train := read("same,size,member,y\n1,1.5,true,no\n1,2.5,false,yes\n1,,true,yes\n1,5,false,no\n", data.Options{Target: "y"})
	d := ft.New(ft.Learn(t, train, encode.Options{}))
	m := assemble(d.Finish(d.Dense(d.X, 1)))
	x, proba := []float64{2, 1, math.NaN(), 0, 4, 0}, make([]float64, 6)
	_, want := rowByRow(t, m, x)
	check(t, expit.PredictInto(m, nil, proba, x))
	near(t, "probabilities", proba, 1e-14, want...)
}

func TestPredictIntoRefuses(t *testing.T) {
	d := ft.New(ft.Numeric(2, 2))
	// The maximum would hide an input of −∞.
	m, one, two := assemble(d.Finish(d.Sum(d.Map(ir.Sqrt, d.Zip(ir.Max, d.X, d.Const(-1, 0)))))), make([]float32, 1), make([]float32, 2)
	refused(t, expit.PredictInto(m, two, nil, []float32{1, 1, -4, 1}), "row 2: the model gives no number")
	refused(t, expit.PredictInto(m, two, nil, []float32{1, 1, 1, float32(math.Inf(-1))}), "row 2")
	refused(t, expit.PredictInto(m, one, nil, []float32{1, 1, 1}), "whole rows")
	refused(t, expit.PredictInto(m, one, nil, []float32{1, 1, 1, 1}), "room for 1 scores")
	refused(t, expit.PredictInto(m, nil, one, []float32{1, 1}), "room for 1 probabilities")
	refused(t, expit.PredictInto(nil, one, nil, one), "empty")
	check(t, expit.PredictInto[float32](m, nil, nil, nil))

	d = ft.New(ft.Numeric(1, 0))
	refused(t, expit.PredictInto(assemble(d.Finish(d.X)), nil, one, one), "no class probabilities")
	refused(t, expit.PredictInto(assemble(d.Finish(d.Add(d.X, d.Offset()))), one, nil, one), "offset")
}

// Multiplied out, this f would lose four of float32's digits.
func TestFloat32KeepsDigitsFarFromZero(t *testing.T) {
	d := ft.New(ft.Numeric(1, 0))
	m, scores := assemble(d.Finish(d.Mul(d.Sub(d.X, d.Const(20_000)), d.Param(0.7)))), make([]float32, 2)
	check(t, expit.PredictInto(m, scores, nil, []float32{20_001, 19_998}))
	near(t, "scores", widen(scores), 1e-7, 0.7, -1.4)
}

func TestAModelScoresInThePrecisionOfItsFit(t *testing.T) {
	ds := must(data.FromDense(ft.Normal(60, 1), 3, ft.Normal(20, 2)))
	inFloat32 := func(m *expit.Model) bool {
		value := must(m.Predict(ds)).Value(0)
		return value == float64(float32(value))
	}
	fit := func(p graph.Precision) *expit.Model {
		return must(models.Regression{Precision: p}.Fit(t.Context(), ds))
	}
	if m := fit(graph.Float32); !inFloat32(m) || !inFloat32(reload(t, m)) || inFloat32(must(m.WithFloat32(false))) || inFloat32(fit(graph.Float64)) {
		t.Error("only a model that was trained in float32 scores in it, until it is told not to")
	}
}

func ExamplePredictInto() {
	m, _ := trial()
	rows := []float32{0, 1, 1}
	proba := make([]float32, len(rows)/m.Schema().Width()*len(m.Classes()))
	if err := expit.PredictInto(m, nil, proba, rows); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.2f\n", proba)
	// Output: [0.75 0.25 0.25 0.75 0.25 0.75]
}

func TestEveryKindScoresInFloat32(t *testing.T) {
	for _, kind := range ft.Kinds() {
		m, _ := kind.Spec.Fit(t.Context(), kind.Data) // A perceptron may not converge.
		want, got := must(m.Predict(kind.Data)), must(must(m.WithFloat32(true)).Predict(kind.Data))
		for i := range want.Len() {
			near(t, kind.Name, got.Scores(i), 1e-3, want.Scores(i)...)
			if kind.Name != "calibrated" { // Its SVM's scores are all −1 to six digits, and the calibration spreads out the rest.
				near(t, kind.Name, got.Proba(i), 1e-3, want.Proba(i)...)
			}
		}
	}
}
