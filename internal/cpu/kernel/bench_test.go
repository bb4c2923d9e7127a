package kernel

import (
	"fmt"
	"math/rand/v2"
	"testing"
)

func filled[F Float](n int) []F {
	r, data := newRand(), make([]F, n)
	for i := range data {
		data[i] = F(r.Float32()*4 + 0.1)
	}
	return data
}

func rowMajor[F Float](rows, cols int) Matrix[F] {
	return Matrix[F]{filled[F](rows * cols), rows, cols, cols, 1}
}
func colMajor[F Float](rows, cols int) Matrix[F] { return rowMajor[F](cols, rows).T() }

// rate times f, which does so many units of work, and reports units a nanosecond or, if unit starts with ns, the inverse.
func rate(b *testing.B, name string, units int, unit string, f func()) {
	b.Run(name, func(b *testing.B) {
		for b.Loop() {
			f()
		}
		each := float64(b.Elapsed().Nanoseconds()) / float64(b.N) / float64(units)
		if unit[:2] != "ns" {
			each = 1 / each
		}
		b.ReportMetric(each, unit)
	})
}

// BenchmarkLayer times the products of a layer with d inputs and h outputs on a tile of t rows. The input x is
// row-major and the hidden values are column-major.
func BenchmarkLayer(b *testing.B) {
	for _, shape := range [][3]int{
		{64, 784, 128}, {64, 128, 10}, {128, 8, 16}, {128, 16, 1}, {128, 100, 1}, {64, 454, 1}, {64, 784, 10}, {128, 16, 128},
		{1, 30, 1}, {1, 30, 3}, {1, 784, 128}, {128, 2, 1}, {128, 2, 3}, {128, 50, 2}, {128, 50, 3}, {128, 50, 26}, {128, 50, 100},
		{16, 5000, 1}, {16, 5000, 3}, {32, 5000, 100}, {16, 30, 26}, {32, 256, 256},
	} {
		benchmarkLayer[float32](b, shape[0], shape[1], shape[2])
		benchmarkLayer[float64](b, shape[0], shape[1], shape[2])
	}
}

func benchmarkLayer[F Float](b *testing.B, t, d, h int) {
	x, hidden, w, g, z, s := rowMajor[F](t, d), colMajor[F](t, d), rowMajor[F](d, h), rowMajor[F](d, h), colMajor[F](t, h), new(Scratch)
	product := func(name string, c, left, right Matrix[F], add bool) {
		name = fmt.Sprintf("%T/%dx%dx%d/%s", F(0), t, d, h, name)
		rate(b, name, 2*t*d*h, "GFLOP/s", func() { MatMul(c, left, right, add, s) })
	}
	product("XW", z, x, w, false)
	product("XtZ", g, x.T(), z, true)
	product("HW", z, hidden, w, false)
	product("HtZ", g, hidden.T(), z, true)
	product("ZWt", hidden, z, w.T(), false)
}

// BenchmarkStream reads each tile of x from memory, for the forward product, the gradient or both.
func BenchmarkStream(b *testing.B) {
	data, s := filled[float64](20<<20), new(Scratch)
	for _, shape := range [][3]int{{128, 100, 1}, {256, 50, 1}, {128, 100, 3}, {64, 784, 10}, {64, 784, 128}, {16, 5000, 1}} {
		t, d, h := shape[0], shape[1], shape[2]
		w, g, z, at := rowMajor[float64](d, h), rowMajor[float64](d, h), colMajor[float64](t, h), 0
		for _, name := range []string{"XW", "XtZ", "both"} {
			rate(b, fmt.Sprintf("%dx%dx%d/%s", t, d, h, name), 8*t*d, "GB/s", func() {
				at = (at + 1) % (len(data) / (t * d))
				x := Matrix[float64]{data[at*t*d:], t, d, d, 1}
				if name != "XtZ" {
					MatMul(z, x, w, false, s)
				}
				if name != "XW" {
					MatMul(g, x.T(), z, true, s)
				}
			})
		}
	}
}

func BenchmarkSquare(b *testing.B) {
	for _, n := range []int{256, 512, 1000} {
		c, x, y, s := rowMajor[float64](n, n), rowMajor[float64](n, n), rowMajor[float64](n, n), new(Scratch)
		rate(b, fmt.Sprint(n, "/AB"), 2*n*n*n, "GFLOP/s", func() { MatMul(c, x, y, true, s) })
		rate(b, fmt.Sprint(n, "/ABt"), 2*n*n*n, "GFLOP/s", func() { MatMul(c, x, y.T(), true, s) })
		rate(b, fmt.Sprint(n, "/AtB"), 2*n*n*n, "GFLOP/s", func() { MatMul(c, x.T(), y, true, s) })
	}
}

// BenchmarkUpper counts only the cells that are asked for.
func BenchmarkUpper(b *testing.B) {
	for _, d := range []int{17, 31, 51, 101, 455, 785} {
		for _, t := range []int{128, 256} {
			benchmarkUpper[float32](b, t, d)
			benchmarkUpper[float64](b, t, d)
		}
	}
}

func benchmarkUpper[F Float](b *testing.B, t, d int) {
	c, s := rowMajor[F](d, d), new(Scratch)
	for i, matrix := range []func(int, int) Matrix[F]{rowMajor[F], colMajor[F]} {
		x, y := matrix(t, d), matrix(t, d)
		name := fmt.Sprintf("%T/%dx%d/%s", F(0), t, d, []string{"row", "col"}[i])
		rate(b, name, t*d*(d+1), "GFLOP/s", func() { MatMulUpper(c, x.T(), y, s) })
	}
}

func BenchmarkElementwise(b *testing.B) {
	for _, n := range []int{1, 1024} {
		benchmarkElementwise[float32](b, n)
		benchmarkElementwise[float64](b, n)
	}
}

func benchmarkElementwise[F Float](b *testing.B, n int) {
	dst, second, a, wide, side := filled[F](n), filled[F](n), filled[F](n), filled[float64](n), min(n, 128)
	each := func(name string, f func()) { rate(b, fmt.Sprintf("%T/%d/%s", F(0), n, name), n, "ns/element", f) }
	for op := Sqrt; op <= Cos; op++ {
		each(unaryNames[op], func() { Map(op, dst, a) })
	}
	each("SinCos", func() { SinCos(dst, second, a) })
	full, bias := Operand[F]{a, side, false}, Operand[F]{a, 1, true}
	each("Add", func() { Zip(Add, dst, full, bias, n/side, side) })
	each("Max", func() { Zip(Max, dst, full, bias, n/side, side) })
	each("Pow", func() { Zip(Pow, dst, full, bias, n/side, side) })
	each("Fold", func() { Fold(Add, dst[:side], a, n/side) })
	each("FoldLines", func() { FoldLines(Add, dst[:n/side], a, side) })
	each("Dot", func() { Dot(a, second) })
	each("Axpy", func() { Axpy(dst, 1, a) })
	each("Convert", func() { Convert(dst, wide) })
	each("Transpose", func() { Transpose(dst, side, a, n/side, side, n/side) })
}

func BenchmarkAdam(b *testing.B) {
	const n = 50000
	x, m, v, g := filled[float32](n), filled[float32](n), filled[float32](n), filled[float32](n)
	rate(b, "float32", n, "ns/element", func() { Adam(x, m, v, g, AdamRates[float32]{0.9, 0.999, 0.001, 1, 1e-8}) })
}

func BenchmarkGatherRows(b *testing.B) {
	src, pick := filled[float32](40<<20), make([]int32, 64)
	for _, cols := range []int{8, 100, 784} {
		dst := make([]float32, len(pick)*cols)
		rate(b, fmt.Sprint(cols), len(pick), "ns/row", func() {
			for i := range pick {
				pick[i] = rand.Int32N(int32(len(src) / cols))
			}
			GatherRows(dst, src, cols, cols, pick)
		})
	}
}

func BenchmarkSparse(b *testing.B) {
	const rows, cols = 100000, 100000
	r, x := newRand(), Sparse[float64]{Starts: []int{0}}
	for range rows {
		for range 40 + r.IntN(31) {
			x.Index = append(x.Index, r.Int32N(cols))
		}
		x.Starts = append(x.Starts, len(x.Index))
	}
	x.Values = filled[float64](len(x.Index))
	for _, m := range []int{1, 2, 7, 20} {
		z, w := filled[float64](rows*m), filled[float64](cols*m)
		rate(b, fmt.Sprint(m, "/Mul"), len(x.Index), "ns/entry", func() { SparseMul(z, x, w, m) })
		rate(b, fmt.Sprint(m, "/MulT"), len(x.Index), "ns/entry", func() { SparseMulT(w, x, z, m) })
	}
}
