package expit_test

import (
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"
	G "gorgonia.org/gorgonia"

	"github.com/expit-go/expit"
	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/graph"
	ft "github.com/expit-go/expit/internal/model/modeltest"
	"github.com/expit-go/expit/layers"
	"github.com/expit-go/expit/models"
)

// strokes are noisy images of 8 × 8 with a short stroke anywhere, which is upright in class 1 and level in class 0.
func strokes(n int, seed uint64) (x, y []float64) {
	rng, x := rand.New(rand.NewPCG(seed, 1)), ft.Normal(64*n, seed)
	floats.Scale(0.2, x)
	for i := range n {
		at, step := 64*i+8*rng.IntN(6)+rng.IntN(6), []int{1, 8}[i%2]
		x[at], x[at+step], x[at+2*step], y = 1, 1, 1, append(y, float64(i%2))
	}
	return x, y
}

func TestAConvolutionalNetworkFitsSavesAndScores(t *testing.T) {
	net := layers.Chain(layers.Image(1, 8, 8), layers.Conv(8, 3), layers.ReLU, layers.MaxPool(4), layers.Output())
	x, y := strokes(1000, 1)
	m := reload(t, must(models.Logistic{F: net}.Fit(t.Context(), must(data.FromDense(x, 64, y)))))
	x, y = strokes(200, 2)
	pred, proba, wrong := must(m.Predict(dense(64, x...))), make([]float64, 2), 0
	for i, class := range y {
		check(t, m.Probabilities(proba, x[64*i:][:64]))
		near(t, "one row", proba, 1e-12, pred.Proba(i)...)
		if pred.Value(i) != class {
			wrong++
		}
	}
	if wrong > 10 {
		t.Errorf("%d of %d new images are wrong", wrong, len(y))
	}
}

// A filter as long as the series is a linear regression, whose intervals need no convolution.
func TestIntervalsPassThroughAConvolution(t *testing.T) {
	ds := must(data.FromDense(ft.Normal(4*30, 1), 4, ft.Normal(30, 2)))
	filter := func(s *graph.Scope, x *G.Node) (*G.Node, error) {
		rows := x.Shape()[0]
		h := G.Must(G.Conv1d(G.Must(G.Reshape(x, []int{rows, 2, 1, 2})), s.Free("w", graph.Values(0), 1, 2, 1, 2), 2, 0, 1, 1))
		return graph.Add(G.Must(G.Reshape(h, []int{rows, 1})), s.Bias("b")), nil
	}
	interval := func(f graph.Func) []float64 {
		m := reload(t, must(models.Regression{F: f, Uncertainty: models.StandardErrors}.Fit(t.Context(), ds)))
		i := must(must(m.PredictContext(t.Context(), ds, expit.PredictOptions{Level: 0.9})).Interval(7))
		return []float64{i.Lower, i.Upper}
	}
	near(t, "interval", interval(filter), 1e-8, interval(layers.Output())...)
}

func TestAFileCannotHaveAWrongWindow(t *testing.T) {
	open := func(window ...int32) error {
		index := base64.StdEncoding.EncodeToString(must(binary.Append(nil, binary.LittleEndian, window)))
		nodes := fmt.Sprintf(`{"op":"input","size":4},{"op":"max_pool","args":[0],"size":1,"index":%q}`, index)
		return errOf(load(seal(`{"encoding":{"task":1,"columns":4},"link":"identity","scores":{"nodes":[` + nodes + `],"outputs":[1]}}`)))
	}
	check(t, open(1, 1, 2, 2, 0, 2, 1, 2, 2, 0, 2, 1))
	refused(t, open(1, 1, 2, 2, 0, 2, 1), "does not fit")
	refused(t, open(1, 1, 2, 2, 0, 0, 1, 2, 2, 0, 2, 1), "does not fit")
	refused(t, open(1, 1, 3, 2, 0, 2, 1, 2, 2, 0, 2, 1), "does not fit")
	refused(t, open(1, 1, 2, 2, -1, 2, 1, 2, 2, 0, 2, 1), "does not fit")
	refused(t, open(1, 1, 2, 9000, 4500, 9000, 1, 2, 9000, 4500, 9000, 1), "would hold")
}
