package engine

import (
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/expit-go/expit/internal/compiler/ir"
)

// layerGradient is a loss and the gradient of Σ log cosh(x·w + bias), to which finish may add steps.
func layerGradient(cols, units int, finish func(b *ir.Builder, grad, w ir.Value) ir.Value) *ir.Program {
	var b ir.Builder
	x, w := b.Input(cols), b.Arg(ir.Theta, 0, cols*units)
	d := b.Map(ir.Tanh, b.Add(b.Linear(x, w), b.Arg(ir.Theta, cols*units, units)))
	loss := b.Add(b.SumRows(b.Sum(d)), b.Const(1))
	return must(b.Program(loss, b.Concat(finish(&b, b.Outer(x, d), w), b.SumRows(d))))
}

var finishes = []struct {
	name     string
	streamed bool
	finish   func(b *ir.Builder, grad, w ir.Value) ir.Value
	want     func(grad, w, first float64) float64
}{
	{"bare", true, func(_ *ir.Builder, g, _ ir.Value) ir.Value { return g }, func(g, _, _ float64) float64 { return g }},
	{"prior", true, func(b *ir.Builder, g, w ir.Value) ir.Value { return b.Sub(b.Map(ir.Square, w), b.Mul(g, b.Const(3))) },
		func(g, w, _ float64) float64 { return w*w - 3*g }},
	{"prior's slope in pieces", true, func(b *ir.Builder, g, w ir.Value) ir.Value { return b.Add(g, b.Mul(w, b.Const(2))) },
		func(g, w, _ float64) float64 { return g + 2*w }},
	{"slope from another piece", true, func(b *ir.Builder, g, w ir.Value) ir.Value { return b.Add(g, b.Mul(w, b.Slice(w, 0, 1))) },
		func(g, w, first float64) float64 { return g + w*first }},
	{"reads the parameters", false, func(b *ir.Builder, g, w ir.Value) ir.Value { return b.Mul(g, w) }, func(g, w, _ float64) float64 { return g * w }},
	{"used twice", false, func(b *ir.Builder, g, _ ir.Value) ir.Value { return b.Add(g, b.Map(ir.Abs, g)) },
		func(g, _, _ float64) float64 { return g + math.Abs(g) }},
}

func TestStepUpdatesEachParameterOnce(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	rng := rand.New(rand.NewPCG(1, 5))
	// The first three have few enough rows for a late product.
	for _, shape := range [][3]int{{1, 90, 100}, {37, 301, 83}, {70, 67, 300}, {300, 90, 100}, {40, 5, 3}} {
		n, cols, units := shape[0], shape[1], shape[2]
		start, blocks := normals(rng, (cols+1)*units), layouts(rng, n, cols)
		grad, loss := make([]float64, len(start)), 1.0
		for x := range slices.Chunk(blocks[0].F64, cols) {
			x = append(slices.Clone(x), 1)
			for u := range units {
				z := 0.0
				for j := range x {
					z += x[j] * start[j*units+u]
				}
				loss += math.Tanh(z)
				for j := range x {
					grad[j*units+u] += x[j] * math.Tanh(z)
				}
			}
		}
		for _, c := range finishes {
			want := slices.Clone(start)
			for i, g := range grad {
				if i < cols*units {
					g = c.want(g, start[i], start[0])
				}
				want[i] -= g
			}
			for _, block := range blocks {
				r := NewRunner[float64](must(Compile(layerGradient(cols, units, c.finish), block.Starts != nil)))
				if err := r.Sum(t.Context(), block, start); err != nil {
					t.Fatal(err)
				}
				whole := slices.Clone(r.Output(Gradient))
				for _, threads := range []int{1, 2, 5} {
					runtime.GOMAXPROCS(threads)
					theta, differs := slices.Clone(start), new(atomic.Bool)
					err := r.Step(t.Context(), block, block.Pick, func(at int, grad []float64) {
						for i, g := range grad {
							theta[at+i] -= g
						}
						if !slices.Equal(grad, whole[at:][:len(grad)]) {
							differs.Store(true)
						}
					}, theta)
					if streamed := r.routes.of != nil; err != nil || differs.Load() || streamed != c.streamed {
						t.Fatalf("%v, %s, %d threads: error %v, bits differ from Sum's: %t, streamed: %t", shape, c.name, threads, err, differs.Load(), streamed)
					}
					near(t, c.name, theta, want, 1e-12)
					near(t, "loss", r.Output(0), []float64{loss}, 1e-12)
				}
			}
		}
	}
}

func TestStepAllocatesNothing(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 6))
	r, theta := NewRunner[float64](must(Compile(layerGradient(200, 64, finishes[1].finish), false))), normals(rng, 201*64)
	block := layouts(rng, 32, 200)[5]
	step := func() {
		if err := r.Step(t.Context(), block, block.Pick, func(int, []float64) {}, theta); err != nil {
			t.Fatal(err)
		}
	}
	if allocs := testing.AllocsPerRun(3, step); allocs != 0 {
		t.Errorf("%v allocations in a step", allocs)
	}
}
