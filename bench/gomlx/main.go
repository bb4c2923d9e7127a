// Gomlx times GoMLX's pure-Go backend for the benchmark one folder up. It reads a request from
// standard input and prints a timing. It is a module of its own so that expit does not depend on GoMLX.
package main

import (
	"cmp"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"log"
	"math"
	"os"
	"runtime/debug"
	"slices"
	"time"

	"github.com/gomlx/gomlx/backends"
	"github.com/gomlx/gomlx/backends/simplego"
	"github.com/gomlx/gomlx/pkg/core/dtypes"
	g "github.com/gomlx/gomlx/pkg/core/graph"
	"github.com/gomlx/gomlx/pkg/core/tensors"
	"github.com/gomlx/gomlx/pkg/ml/context"
	"github.com/gomlx/gomlx/pkg/ml/layers/activations"
	"github.com/gomlx/gomlx/pkg/ml/train/losses"
	"github.com/gomlx/gomlx/pkg/ml/train/optimizers"
)

type request struct {
	Job, Kind, Stem string
	Cols, Batch     int
	Params          []struct {
		Shape  []int
		Values []float64
	}
	Once bool
}

// A model is the mean loss of a batch.
type model func(theta []*g.Node, x, y *g.Node) *g.Node

func waves(t []*g.Node, x, y *g.Node) *g.Node {
	affine := func(x, w, b *g.Node) *g.Node { return g.Add(g.MatMul(x, w), b) }
	bumps := g.Exp(g.Neg(g.Square(affine(x, t[4], t[5]))))
	f := g.Add(affine(g.Sin(affine(x, t[0], t[1])), t[2], t[3]), g.MatMul(bumps, t[6]))
	return g.ReduceAllMean(g.Sub(g.Softplus(f), g.Mul(y, f)))
}

func network(t []*g.Node, x, y *g.Node) *g.Node {
	for i := 0; i < len(t); i += 2 {
		if i > 0 {
			x = activations.Relu(x)
		}
		x = g.Add(g.MatMul(x, t[i]), g.Reshape(t[i+1], 1, -1))
	}
	return g.ReduceAllMean(losses.SparseCategoricalCrossEntropyLogits([]*g.Node{g.ConvertDType(y, dtypes.Int32)}, []*g.Node{x}))
}

func main() {
	var ask request
	check(json.NewDecoder(os.Stdin).Decode(&ask))
	backend, err := simplego.New("")
	check(err)
	var run func()
	var values []float64
	switch ask.Job + " " + ask.Kind {
	case "custom waves":
		run, values = prepare[float64](backend, ask, waves)
	case "network relu":
		run, values = prepare[float32](backend, ask, network)
	default:
		log.Fatalf("there is no GoMLX twin of %s %s", ask.Job, ask.Kind)
	}
	least, total := math.Inf(1), 0.0
	for n := 0; n == 0 || !ask.Once && n < 5 && total < 4; n++ {
		start := time.Now()
		run()
		seconds := time.Since(start).Seconds()
		least, total = min(least, seconds), total+seconds
	}
	check(json.NewEncoder(os.Stdout).Encode(struct {
		Name, Version string
		Seconds       float64
		Values        []float64
	}{"GoMLX in pure Go", version(), least, values}))
}

// prepare compiles the job: one loss and gradient or, with batches, an epoch of ADAM.
// The values are the mean loss and the length of its gradient at the start.
func prepare[F float32 | float64](backend backends.Backend, ask request, loss model) (run func(), values []float64) {
	x, y := read[F](ask.Stem+".x.npy"), read[F](ask.Stem+".y.npy")
	ctx := context.New()
	var variables []*context.Variable
	for i, p := range ask.Params {
		variables = append(variables, ctx.VariableWithValue(fmt.Sprint("t", i), tensors.FromFlatDataAndDimensions(convert[F](p.Values), p.Shape...)))
	}
	theta := func(x *g.Node) (nodes []*g.Node) {
		for _, v := range variables {
			nodes = append(nodes, v.ValueGraph(x.Graph()))
		}
		return nodes
	}
	batch := func(lo, rows int) []any {
		return []any{
			tensors.FromFlatDataAndDimensions(x[lo*ask.Cols:][:rows*ask.Cols], rows, ask.Cols),
			tensors.FromFlatDataAndDimensions(y[lo:][:rows], rows, 1),
		}
	}

	gradient := context.MustNewExec(backend, ctx, func(_ *context.Context, x, y *g.Node) []*g.Node {
		t := theta(x)
		value := loss(t, x, y)
		return append([]*g.Node{value}, g.Gradient(value, t...)...)
	})
	// A network's gradient on all rows at once does not fit in memory, so it is the mean over the batches.
	var batches [][]any
	size := cmp.Or(ask.Batch, len(y))
	for lo := 0; lo < len(y); lo += size {
		batches = append(batches, batch(lo, size))
	}
	var mean []float64
	for _, b := range batches {
		at := 0
		for _, out := range gradient.MustExec(b...) {
			for _, v := range tensors.MustCopyFlatData[F](out) {
				if at == len(mean) {
					mean = append(mean, 0)
				}
				mean[at] += float64(v) / float64(len(batches))
				at++
			}
		}
	}
	values = []float64{mean[0], 0}
	for _, v := range mean[1:] {
		values[1] = math.Hypot(values[1], v)
	}
	if ask.Batch == 0 {
		return func() { gradient.MustExec(batches[0]...) }, values
	}

	adam := optimizers.Adam().LearningRate(1e-3).Done()
	step := context.MustNewExec(backend, ctx.Checked(false), func(ctx *context.Context, x, y *g.Node) {
		adam.UpdateGraph(ctx, x.Graph(), loss(theta(x), x, y))
	})
	step.MustExec(batches[0]...)
	return func() {
		for _, b := range batches {
			step.MustExec(b...)
		}
	}, values
}

// read takes the float64 vector that follows the benchmark's header of 128 bytes.
func read[F float32 | float64](path string) []F {
	bytes, err := os.ReadFile(path)
	check(err)
	values := make([]float64, (len(bytes)-128)/8)
	_, err = binary.Decode(bytes[128:], binary.LittleEndian, values)
	check(err)
	return convert[F](values)
}

func convert[F float32 | float64](values []float64) []F {
	out := make([]F, len(values))
	for i, v := range values {
		out[i] = F(v)
	}
	return out
}

func version() string {
	info, _ := debug.ReadBuildInfo()
	i := slices.IndexFunc(info.Deps, func(m *debug.Module) bool { return m.Path == "github.com/gomlx/gomlx" })
	return "GoMLX " + info.Deps[i].Version
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
