package engine

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/data/rows"
)

func TestMomentsMatchPlainGo(t *testing.T) {
	for seed := range uint64(36) {
		rng := rand.New(rand.NewPCG(seed, 4))
		n, d, k := []int{1, 40, 2777}[seed%3], []int{1, 3, 9, 21}[seed%4], 1+rng.IntN(5)
		blocks, centres, y := layouts(rng, n, d), normals(rng, k*d), make([]float64, n)
		if seed%5 < 2 {
			for _, block := range blocks {
				fill(block.W, 1)
			}
		}
		firsts, squares, products, pooled := make([]float64, k+k*d), make([]float64, k*d), make([]float64, k*d*d), make([]float64, d*d)
		for r := range n {
			c, x, w := rng.IntN(k+1), blocks[0].F64[r*d:], blocks[0].W[r]
			if y[r] = float64(c); c == k {
				continue
			}
			firsts[c] += w
			for i := range d {
				z := x[i] - centres[c*d+i]
				firsts[k+c*d+i] += w * z
				squares[c*d+i] += w * z * z
				for j := range d {
					products[(c*d+i)*d+j] += w * z * (x[j] - centres[c*d+j])
					pooled[i*d+j] += w * z * (x[j] - centres[c*d+j])
				}
			}
		}
		for seconds, want := range [][]float64{squares, products, pooled} {
			var b ir.Builder
			x, at := b.Input(d), b.Arg(ir.Theta, 0, k*d)
			program := must(b.Program(b.Moments(x, b.Target(), b.Weight(), at, ir.Seconds(seconds)),
				b.Moments(b.Add(x, b.Const(1)), b.Target(), b.Weight(), b.Add(at, b.Const(1)), ir.Seconds(seconds)), b.Top(b.Map(ir.Abs, x))))
			for _, block := range blocks {
				block.Y = make([]float64, n)
				for i, class := range y {
					block.Y[block.Stored(i)] = class
				}
				got := must(Sum(t.Context(), program, block, centres))
				near(t, "moments", got[0], slices.Concat(firsts, want), 1e-12)
				near(t, "moments of lines", got[1], slices.Concat(firsts, want), 1e-12)
				near(t, "top", []float64{max(got[2][0], 0)}, []float64{max(slices.Max(blocks[0].F64), -slices.Min(blocks[0].F64))}, 0)
			}
		}
	}
}

func TestGatherLeavesWideRowsSparse(t *testing.T) {
	const cols = 4 * maxDensified
	block := &rows.Block{N: 2, Cols: cols, Starts: []int{0, 2, 4}, Index: []int32{5, cols - 1, 6, 9}, Values: []float64{1, 2, 3, 4}}
	var b ir.Builder
	x := b.Input(cols)
	got := must(Map(t.Context(), must(b.Program(b.Add(b.Gather(x, []int32{cols - 1, 9}), b.Slice(x, 5, 7)))), block))
	near(t, "picked columns", got[0], []float64{3, 0, 0, 7}, 0)
}

func TestSparseSumsByClassMatchDense(t *testing.T) {
	const n, d, k = 500, 7, 9
	rng := rand.New(rand.NewPCG(1, 5))
	blocks, y := layouts(rng, n, d), make([]float64, n)
	for i := range y {
		y[i] = float64(rng.IntN(k + 1)) // the last is no class
	}
	blocks[0].Y, blocks[1].Y = y, y
	var b ir.Builder
	x, byClass := b.Input(d), b.Mul(b.OneHot(b.Target(), k), b.Weight())
	program := must(b.Program(b.Concat(b.Outer(x, byClass), b.Outer(x, b.Add(byClass, b.OneHot(b.Const(2), k))))))
	near(t, "sums", must(Sum(t.Context(), program, blocks[1]))[0], must(Sum(t.Context(), program, blocks[0]))[0], 1e-13)
}
