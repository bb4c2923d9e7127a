package engine

import (
	"context"
	"encoding/json"
	"errors"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/data/rows"
)

// A formula is a value in a builder along with the same thing in plain Go.
type formula struct {
	v  ir.Value
	at func(x, theta []float64) []float64
}

const thetaSize = 400

// randomFormula grows a seeded formula out of every kind of step.
func randomFormula(rng *rand.Rand, b *ir.Builder, cols int) formula {
	pool := []formula{{b.Input(cols), func(x, _ []float64) []float64 { return x }}}
	param := func(size int) formula {
		at := rng.IntN(thetaSize - size)
		return formula{b.Arg(ir.Theta, at, size), func(_, theta []float64) []float64 { return theta[at : at+size] }}
	}
	build := func(v ir.Value, f, g formula, cell func(i int, a, c []float64) float64) formula {
		size := b.Size(v)
		var lastX, last []float64
		return formula{v, func(x, theta []float64) []float64 {
			if lastX == nil || &lastX[0] != &x[0] {
				a, c := f.at(x, theta), g.at(x, theta)
				lastX, last = x, make([]float64, size)
				for i := range last {
					last[i] = cell(i, a, c)
				}
			}
			return last
		}}
	}
	gather := func(f formula, size int) formula {
		from, step := rng.IntN(b.Size(f.v)), rng.IntN(3)
		index := ir.Table(size, func(i int) int { return (from + i*step) % b.Size(f.v) })
		return build(b.Gather(f.v, index), f, f, func(i int, a, _ []float64) float64 { return a[index[i]] })
	}
	concat := func(f, g formula) formula {
		return build(b.Concat(f.v, g.v), f, g, func(i int, a, c []float64) float64 { return slices.Concat(a, c)[i] })
	}
	for range 14 {
		f, g := pool[rng.IntN(len(pool))], pool[rng.IntN(len(pool))]
		size := b.Size(f.v)
		switch rng.IntN(9) {
		case 0, 1:
			k := rng.IntN(5)
			fn := []func(float64) float64{math.Sin, math.Cos, math.Tanh, math.Abs, func(x float64) float64 { return -x }}[k]
			f = build(b.Map([]ir.Op{ir.Sin, ir.Cos, ir.Tanh, ir.Abs, ir.Neg}[k], f.v), f, f, func(i int, a, _ []float64) float64 { return fn(a[i]) })
		case 2, 3, 4:
			if g = []formula{gather(g, size), gather(g, 1), param(size), param(1)}[rng.IntN(4)]; rng.IntN(2) == 0 {
				f, g = g, f
			}
			k := rng.IntN(4)
			f = build(b.Zip([]ir.Op{ir.Add, ir.Sub, ir.Mul, ir.Max}[k], f.v, g.v), f, g, func(i int, a, c []float64) float64 {
				x, y := a[i%len(a)], c[i%len(c)]
				return []float64{x + y, x - y, x * y, max(x, y)}[k]
			})
		case 5:
			m, trans := 1+rng.IntN(5), rng.IntN(2) == 0
			g = param(size * m)
			f = build(b.MatMul(f.v, g.v, 1, size, m, false, trans), f, g, func(i int, a, w []float64) (sum float64) {
				for k := range a {
					if trans {
						sum += a[k] * w[i*size+k]
					} else {
						sum += a[k] * w[k*m+i]
					}
				}
				return sum
			})
			for _, op := range []ir.Op{ir.Add, ir.Max}[:rng.IntN(3)] { // a bias, and then a floor
				if rng.IntN(4) == 0 {
					pool = append(pool, f)
				}
				if g = param(m); op == ir.Add {
					f = build(b.Add(f.v, g.v), f, g, func(i int, a, bias []float64) float64 { return a[i] + bias[i] })
				} else {
					f = build(b.Zip(op, f.v, b.Const(0.1)), f, f, func(i int, a, _ []float64) float64 { return max(a[i], 0.1) })
				}
			}
		case 6:
			if f = concat(f, []formula{g, param(2)}[rng.IntN(2)]); b.Size(f.v) > 40 {
				f = gather(f, 7)
			}
		case 7:
			f = gather(f, 12)
			f = build(b.Reduce(ir.MaxAxis, f.v, 2, 3, 2), f, f, func(i int, a, _ []float64) float64 {
				at := i/2*6 + i%2
				return max(a[at], a[at+2], a[at+4])
			})
		case 8:
			index := ir.Table(size, func(int) int { return rng.IntN(3) })
			f = build(b.Scatter(f.v, index, 3), f, f, func(i int, a, _ []float64) (sum float64) {
				for k, j := range index {
					if int(j) == i {
						sum += a[k]
					}
				}
				return sum
			})
		}
		pool = append(pool, f)
	}
	return concat(concat(pool[len(pool)-1], pool[len(pool)-2]), concat(pool[len(pool)-3], pool[rng.IntN(len(pool))]))
}

func normals(rng *rand.Rand, size int) []float64 {
	out := make([]float64, size)
	for i := range out {
		out[i] = float64(float32(rng.NormFloat64() * 0.7))
	}
	return out
}

// layouts returns the same n rows stored in every way.
func layouts(rng *rand.Rand, n, cols int) []*rows.Block {
	dense := &rows.Block{N: n, Cols: cols, Stride: cols, F64: normals(rng, n*cols), W: normals(rng, n)}
	for i := n / 2; i < n; i++ {
		dense.W[i] *= float64(i % 5 / 4) // mostly zero
	}
	sparse := &rows.Block{N: n, Cols: cols, Starts: []int{0}, W: dense.W}
	padded := &rows.Block{N: n, Cols: cols, Stride: cols + 1, F32: make([]float32, n*(cols+1)), W: dense.W}
	for i := range n {
		for j := range cols {
			if x := &dense.F64[i*cols+j]; rng.IntN(3) == 0 {
				*x = 0
			} else {
				sparse.Index, sparse.Values = append(sparse.Index, int32(j)), append(sparse.Values, *x)
				padded.F32[i*(cols+1)+j] = float32(*x)
			}
		}
		sparse.Starts = append(sparse.Starts, len(sparse.Index))
	}
	all := ir.Table(n, func(i int) int { return i })
	// The same rows again, stored backwards and picked in order.
	back := ir.Table(n, func(i int) int { return n - 1 - i })
	denseBack, sparseBack := &rows.Block{Cols: cols, Stride: cols}, &rows.Block{Cols: cols, Starts: []int{0}}
	for _, i := range back {
		lo, hi := sparse.Starts[i], sparse.Starts[i+1]
		denseBack.F64, denseBack.W = append(denseBack.F64, dense.F64[int(i)*cols:][:cols]...), append(denseBack.W, dense.W[i])
		sparseBack.Index, sparseBack.Values = append(sparseBack.Index, sparse.Index[lo:hi]...), append(sparseBack.Values, sparse.Values[lo:hi]...)
		sparseBack.Starts, sparseBack.W = append(sparseBack.Starts, len(sparseBack.Index)), denseBack.W
	}
	return []*rows.Block{dense, sparse, padded, dense.View(all), sparse.View(all), denseBack.View(back), sparseBack.View(back)}
}

func near(t *testing.T, what string, got, want []float64, tol float64) {
	t.Helper()
	if len(got) != len(want) {
		t.Fatalf("%s: %d values, want %d", what, len(got), len(want))
	}
	scale := 1 + max(slices.Max(want), -slices.Min(want))
	for i := range want {
		if !(math.Abs(got[i]-want[i]) <= tol*scale) {
			t.Fatalf("%s[%d] = %g, want %g", what, i, got[i], want[i])
		}
	}
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func TestRandomProgramsMatchPlainGo(t *testing.T) {
	for seed := range uint64(400) {
		rng := rand.New(rand.NewPCG(seed, 0))
		n, cols := []int{1, 3, 37, 531}[seed%4], []int{1, 2, 9}[seed%3]
		var b ir.Builder
		f, theta, blocks := randomFormula(rng, &b, cols), normals(rng, thetaSize), layouts(rng, n, cols)
		v, d := b.PerRow(f.v), b.Size(f.v)

		var values []float64
		sum, top, outer, gram, squares := make([]float64, d), slices.Repeat([]float64{math.Inf(-1)}, d), make([]float64, cols*d), make([]float64, d*d), make([]float64, d*d)
		for r := range n {
			x := blocks[0].F64[r*cols:][:cols]
			y := f.at(x, theta)
			values = append(values, y...)
			for i := range y {
				sum[i], top[i] = sum[i]+y[i], max(top[i], y[i])
				for j := range x {
					outer[j*d+i] += x[j] * y[i]
				}
				for j := range y {
					gram[i*d+j] += blocks[0].W[r] * y[i] * y[j]
					squares[i*d+j] += y[i] * y[j]
				}
			}
		}
		r, x := b.QR(v), b.Input(cols)
		sums := must(b.Program(b.Concat(b.SumRows(v), b.MaxRows(v)), b.Outer(x, v), b.Transpose(b.Outer(v, x), d, cols),
			b.Gram(v, b.Weight()), b.MatMul(r, r, d, d, d, true, false)))
		var decoded ir.Program
		if err := json.Unmarshal(must(json.Marshal(sums)), &decoded); err != nil {
			t.Fatal(err)
		}
		for _, block := range blocks {
			near(t, "rows", must(Map(t.Context(), must(b.Program(v)), block, theta))[0], values, 1e-12)
			got := must(Sum(t.Context(), &decoded, block, theta))
			for i, want := range [][]float64{slices.Concat(sum, top), outer, outer, gram, squares} {
				near(t, []string{"sum and max", "outer", "outer, swapped", "gram", "RᵀR"}[i], got[i], want, 1e-11)
			}
		}
	}
}

func TestTangentsAndRowSharesMatchDifferences(t *testing.T) {
	for seed := range uint64(150) {
		rng := rand.New(rand.NewPCG(seed, 1))
		var b ir.Builder
		v := b.PerRow(randomFormula(rng, &b, 4).v)
		block := &rows.Block{N: 5, Cols: 4, Stride: 4, F64: normals(rng, 20)}
		theta, direction := normals(rng, thetaSize), normals(rng, thetaSize)
		total := b.Outer(b.Input(4), v)
		at := func(h float64) []float64 {
			moved := slices.Clone(theta)
			for i := range moved {
				moved[i] += h * direction[i]
			}
			return must(Sum(t.Context(), must(b.Program(total)), block, moved))[0]
		}
		want, below := at(1e-7), at(-1e-7)
		for i := range want {
			want[i] = (want[i] - below[i]) / 2e-7
		}
		slope := b.Tangent(b.AlongSlot(ir.Direction), total)[0]
		got := must(Sum(t.Context(), must(b.Program(slope, b.SumRows(b.Unsum(slope)))), block, theta, nil, direction))
		near(t, "tangent", got[0], want, 1e-6)
		near(t, "sum of row shares", got[1], want, 1e-6)
	}
}

func network(cols int) *ir.Program {
	var b ir.Builder
	x := b.Input(cols)
	h := b.Map(ir.Tanh, b.Linear(x, b.Arg(ir.Theta, 0, cols*8)))
	return must(b.Program(b.Concat(b.SumRows(h), b.Outer(x, h), b.Gram(h, b.Weight()), b.QR(h))))
}

func TestThreadsChangeNoBitAndStepsAllocateNothing(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	rng := rand.New(rand.NewPCG(1, 2))
	theta := normals(rng, 160)
	for _, block := range layouts(rng, 20_001, 20) {
		var first []float64
		r := NewRunner[float64](must(Compile(network(20), block.Starts != nil)))
		run := func() {
			if err := r.Sum(t.Context(), block, theta); err != nil {
				t.Fatal(err)
			}
		}
		for _, threads := range []int{1, 2, 7} {
			runtime.GOMAXPROCS(threads)
			if run(); first == nil {
				first = slices.Clone(r.Output(0))
			} else if !slices.Equal(first, r.Output(0)) {
				t.Errorf("%d threads changed the result", threads)
			}
		}
		if allocs := testing.AllocsPerRun(3, run); allocs != 0 {
			t.Errorf("%v allocations in a step", allocs)
		}
	}
}

func TestCancelledRunFails(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	rng := rand.New(rand.NewPCG(1, 3))
	if _, err := Sum(ctx, network(3), layouts(rng, 100, 3)[0], normals(rng, 24)); !errors.Is(err, context.Canceled) {
		t.Errorf("error %v, want cancellation", err)
	}
}
