package expit_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/expit-go/expit"
	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/data/encode"
	"github.com/expit-go/expit/internal/model"
	ft "github.com/expit-go/expit/internal/model/modeltest"
)

func sigmoid(s float64) float64 { return 1 / (1 + math.Exp(-s)) }

func read(text string, o data.Options) *data.Dataset {
	return must(data.Read(strings.NewReader(text), o))
}

func TestSaturatedScoresKeepExactLogs(t *testing.T) {
	binary := assemble(identity(1, 2).Parts)
	for _, m := range []*expit.Model{binary, must(binary.WithBaseRates([]float64{0.5, 0.5}))} {
		pred := must(m.Predict(dense(1, 40, -800)))
		near(t, "log p", []float64{pred.LogProba(0)[0], pred.LogProba(1)[1]}, 0, -40, -800)
		near(t, "p", []float64{pred.Proba(0)[0] / math.Exp(-40), pred.Proba(1)[0], pred.Proba(1)[1]}, 1e-14, 1, 1, 0)
	}
	pred := must(assemble(identity(3, 3).Parts).Predict(dense(3, 1000, 960, 200)))
	near(t, "log p", pred.LogProba(0)[1:], 0, -40, -800)
	near(t, "log p of the likeliest", []float64{pred.LogProba(0)[0] / math.Exp(-40)}, 1e-14, -1)
}

func TestNoPredictionIsNaN(t *testing.T) {
	d := ft.New(ft.Numeric(1, 2))
	m := assemble(d.Finish(d.Map(ir.Sqrt, d.X)))
	refused(t, errOf(m.Predict(read("x1\n1\n4\n-1\n", data.Options{}))), "line 4: the model gives no number")
	refused(t, m.Probabilities(make([]float64, 2), []float64{-1}), "no number")

	d = ft.New(ft.Numeric(1, 0))
	m = assemble(d.Finish(d.Mul(d.X, d.Param(1e300))))
	refused(t, errOf(m.Predict(dense(1, 1, 1e300))), "row 2")
	refused(t, m.Scores(make([]float64, 1), []float64{1e300}), "no number")

	// A class that cannot occur has a score of −Inf, which is an answer.
	d = ft.New(ft.Numeric(2, 2))
	m = assemble(d.Finish(d.Map(ir.Log, d.X)))
	near(t, "p", must(m.Predict(dense(2, 0, 3))).Proba(0), 0, 0, 1)
	refused(t, errOf(m.Predict(dense(2, 0, 0))), "row 1")
	refused(t, errOf(m.Label([]float64{0, 0})), "no number")
}

func TestColumnsAreMatchedByNameAndRowsFlagged(t *testing.T) {
	train := read("size,kind,y\n1.5,a,no\n2.5,b,yes\n,a,yes\n5,b,no\n", data.Options{Target: "y"})
	d := ft.New(ft.Learn(t, train, encode.Options{})) // size, kind=a, kind=b, missing(size)
	m := assemble(d.Finish(d.Linear(d.X, d.Param(1, 10, -20, 100))))
	pred := must(m.Predict(read("extra,kind,size\n9,b,1\n9,z,2\n9,a,\n", data.Options{})))
	near(t, "scores", []float64{pred.Scores(0)[0], pred.Scores(1)[0], pred.Scores(2)[0]}, 1e-15, -19, 2, 113)
	if got := fmt.Sprint(pred.Label(0), ",", pred.Label(1), ",", pred.Flags(0), ",", pred.Flags(1), ",", pred.Flags(2)); got != "no,yes,,unseen,imputed" {
		t.Error(got)
	}
	refused(t, errOf(m.Predict(read("size,extra\n1,2\n", data.Options{}))), `"kind"`)
	refused(t, errOf(m.Predict(nil)), "no data set")
}

func TestChunksAddUpToTheWholePrediction(t *testing.T) {
	const n = 150_000
	var text strings.Builder
	text.WriteString("x1,x2\n")
	x := ft.Normal(2*n, 1)
	for i := range n {
		if x[2*i] = math.Round(100 * x[2*i]); i == n-5 {
			x[2*i] = math.NaN()
		}
		x[2*i+1] = math.Round(100 * x[2*i+1])
		fmt.Fprintf(&text, "%g,%g\n", x[2*i], x[2*i+1])
	}
	streamed := read(text.String(), data.Options{MaxMemory: 1 << 20, TempDir: t.TempDir()})
	defer streamed.Close()
	d := ft.New(ft.Numeric(2, 2))
	m := assemble(d.Finish(d.Linear(d.X, d.Param(1, -2))))
	for _, ds := range []*data.Dataset{streamed, dense(2, x...), dense(2, x[:2*(n-5)]...)} {
		whole, next, chunks := must(m.Predict(ds)), 0, 0
		check(t, m.PredictChunks(context.Background(), ds, expit.PredictOptions{}, func(p *expit.Prediction) error {
			for i := range p.Len() {
				want, flags := x[2*next]-2*x[2*next+1], expit.Flags(0)
				if next == n-5 {
					want, flags = -2*x[2*next+1], expit.Imputed
				}
				if p.First()+i != next || p.Scores(i)[0] != want || whole.Scores(next)[0] != want || p.Flags(i) != flags || whole.Flags(next) != flags {
					return fmt.Errorf("row %d has %v %v and %v %v, want %v %v", next, p.Scores(i), p.Flags(i), whole.Scores(next), whole.Flags(next), want, flags)
				}
				next++
			}
			chunks++
			return nil
		}))
		if next != ds.Rows() || chunks < 2 {
			t.Errorf("%d of %d rows in %d chunks", next, ds.Rows(), chunks)
		}
	}
	stop := errors.New("stop")
	if err := m.PredictChunks(context.Background(), streamed, expit.PredictOptions{}, func(*expit.Prediction) error { return stop }); !errors.Is(err, stop) {
		t.Error(err)
	}
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	if _, err := m.PredictContext(ctx, streamed, expit.PredictOptions{}); !errors.Is(err, context.Canceled) {
		t.Error(err)
	}
}

func TestAnOffsetIsNeverTakenForZero(t *testing.T) {
	const file = "x,exposure,y\n1.5,10,0\n2.5,20,1\n0.5,30,1\n"
	d := ft.New(ft.Learn(t, read(file, data.Options{Target: "y", Offset: "exposure"}), encode.Options{}))
	m := assemble(d.Finish(d.Add(d.Mul(d.X, d.Param(2)), d.Offset())))
	for _, o := range []data.Options{{}, {Schema: m.Schema()}} {
		pred := must(m.Predict(must(read(file, o).Subset([]int{2, 0}))))
		near(t, "scores", []float64{pred.Scores(0)[0], pred.Scores(1)[0]}, 0, 31, 13)
	}
	refused(t, errOf(m.Predict(read("x\n1\n", data.Options{}))), `offset, column "exposure"`)
	refused(t, m.Scores(make([]float64, 1), []float64{1}), "offset")
	var r expit.Result
	for _, row := range []expit.Row{
		expit.NumberRow([]float64{1}).WithOffset(3), expit.StringRow(map[string]string{"x": "1", "exposure": " 3"}), expit.ValueRow(map[string]any{"x": 1, "exposure": 3}),
	} {
		check(t, m.PredictRow(&r, row))
		near(t, "score", r.Scores, 0, 5)
	}
	refused(t, m.PredictRow(&r, expit.StringRow(map[string]string{"x": "1", "exposure": ""})), "offset")
	refused(t, assemble(identity(1, 2).Parts).PredictRow(&r, expit.NumberRow([]float64{1}).WithOffset(3)), "without one")
}

func TestIntervals(t *testing.T) {
	interval := func(d *ft.Draft, edit func(*expit.Model) *expit.Model) []float64 {
		d.Parts.Variance = d.Build(d.Map(ir.Square, d.Mul(d.X, d.Const(1.5))))
		pred := must(edit(assemble(d.Parts)).PredictContext(context.Background(), dense(1, 0, 2), expit.PredictOptions{Level: 0.95}))
		band, value := must(pred.ScoreIntervals(1))[0], must(pred.Interval(1))
		return []float64{band.Lower, band.Upper, value.Lower, value.Upper}
	}
	same := func(m *expit.Model) *expit.Model { return reload(t, m) }
	const z, t10 = 1.959964, 2.228139 // from tables
	d := identity(1, 0)
	d.Parts.NoiseVariance, d.Parts.Freedom = 16, 10
	near(t, "regression", interval(d, same), 1e-5, 2-3*t10, 2+3*t10, 2-5*t10, 2+5*t10)
	near(t, "logistic", interval(identity(1, 2), same), 1e-5, 2-3*z, 2+3*z, sigmoid(2-3*z), sigmoid(2+3*z))
	rarer := func(m *expit.Model) *expit.Model { return must(m.WithBaseRates([]float64{0.9, 0.1})) }
	near(t, "corrected", interval(identity(1, 2), rarer)[2:], 1e-5, sigmoid(2-3*z-math.Log(9)), sigmoid(2+3*z-math.Log(9)))
}

func TestLogDensity(t *testing.T) {
	d := identity(2, 2)
	d.Parts.LogDensity = d.Build(d.Map(ir.Neg, d.Sum(d.X)))
	pred := must(assemble(d.Parts).PredictContext(context.Background(), dense(2, 1, 2, 3, 4), expit.PredictOptions{LogDensity: true}))
	near(t, "log p(x)", []float64{must(pred.LogDensity(0)), must(pred.LogDensity(1))}, 0, -3, -7)
}

func TestAskingForWhatAModelLacksIsAnError(t *testing.T) {
	margins := identity(1, 2)
	margins.Parts.Link = model.None
	svm, regression, ds := assemble(margins.Parts), assemble(identity(1, 0).Parts), dense(1, 0.5)
	ask := func(o expit.PredictOptions) error { return errOf(svm.PredictContext(context.Background(), ds, o)) }
	refused(t, svm.Probabilities(make([]float64, 2), []float64{1}), "calibrate")
	refused(t, errOf(svm.WithCosts(nil)), "calibrate")
	refused(t, errOf(regression.WithBaseRates(nil)), "regression")
	refused(t, errOf(regression.Label([]float64{1})), "regression")
	refused(t, ask(expit.PredictOptions{Level: 0.9}), "no intervals")
	refused(t, ask(expit.PredictOptions{Level: 95}), "between 0 and 1")
	refused(t, ask(expit.PredictOptions{LogDensity: true}), "generative")
	refused(t, ask(expit.PredictOptions{CostColumn: "x1"}), "calibrate")
	pred := must(svm.Predict(ds))
	refused(t, errOf(pred.Interval(0)), "Level")
	refused(t, errOf(pred.ScoreIntervals(0)), "Level")
	refused(t, errOf(pred.LogDensity(0)), "LogDensity")
	if pred.Proba(0) != nil || pred.LogProba(0) != nil || pred.Label(0) != "1" {
		t.Error(pred.Proba(0), pred.Label(0))
	}
	if pred := must(regression.Predict(ds)); pred.Value(0) != 0.5 || pred.Label(0) != "0.5" || pred.Class(0) != -1 {
		t.Error(pred.Value(0), pred.Label(0), pred.Class(0))
	}
}
