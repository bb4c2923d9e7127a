package kernel

import (
	"math"
	"math/rand/v2"
	"testing"
)

// longest passes two rounds of the widest unrolled loop, and every tail after the first.
const longest = 200

func TestZip(t *testing.T) { bothWidths(t, testZip[float32], testZip[float64]) }

func testZip[F Float](t *testing.T) {
	r := newRand()
	for op := Add; op <= Mask; op++ {
		for n := range longest {
			for mode := range 5 {
				lines := r.IntN(4)
				operand := func(scalar bool) Operand[F] {
					length := n
					if scalar {
						length = 1
					}
					stride := r.IntN(2) * (length + r.IntN(3))
					return Operand[F]{pad[F](r, max(0, lines-1)*stride+length, awkward).data, stride, scalar}
				}
				a, b, got := operand(mode&1 != 0), operand(mode&2 != 0), pad[F](r, lines*n, awkward)
				want := got.clone()
				if mode == 4 {
					a = Operand[F]{Data: got.data, Stride: n}
				}
				zipGo(op, want.data, a, b, lines, n)
				Zip(op, got.data, a, b, lines, n)
				tolerance := 0.0
				if op == Pow {
					tolerance = 8 * epsilon[F]()
				}
				requireClose(t, got, want, tolerance, "op", op, "n", n, "mode", mode)
			}
		}
	}
}

func TestFolds(t *testing.T) { bothWidths(t, testFolds[float32], testFolds[float64]) }

func testFolds[F Float](t *testing.T) {
	r := newRand()
	negative := func(r *rand.Rand) float64 { return -float64(1 + r.IntN(1000)) }
	rareNaN := func(r *rand.Rand) float64 {
		if r.IntN(60) == 0 {
			return math.NaN()
		}
		return small(r)
	}
	for n := range longest {
		for _, draw := range []func(*rand.Rand) float64{small, negative, rareNaN} {
			for _, op := range []Binary{Add, Max} {
				lines := 1 + r.IntN(5)
				a, got := pad[F](r, lines*n, draw).data, pad[F](r, n, draw)
				want := got.clone()
				Fold(op, got.data, a, lines)
				foldGo(op, want.data, a, lines)
				requireClose(t, got, want, 0, "Fold", op, n)

				got = pad[F](r, lines, draw)
				want = got.clone()
				FoldLines(op, got.data, a, n)
				foldLinesGo(op, want.data, a, n)
				requireClose(t, got, want, 0, "FoldLines", op, n)
			}
		}
		a, got := pad[F](r, n, small).data, pad[F](r, n, small)
		if got, want := Dot(a, got.data), dotGo(a, got.data); got != want {
			t.Fatalf("Dot of %d is %v, want %v", n, got, want)
		}
		want := got.clone()
		Axpy(got.data, 3, a)
		axpyGo(want.data, 3, a)
		requireClose(t, got, want, 0, "Axpy", n)
	}
}

func TestConvertAndGather(t *testing.T) {
	bothWidths(t, testGather[float32, float64], testGather[float64, float32])
}

func TestCopyAndGather(t *testing.T) {
	bothWidths(t, testGather[float32, float32], testGather[float64, float64])
}

func testGather[D, S Float](t *testing.T) {
	r := newRand()
	for n := range longest {
		src, got := pad[S](r, n, awkward).data, pad[D](r, n, small)
		want := got.clone()
		Convert(got.data, src)
		convertGo(want.data, src)
		requireClose(t, got, want, 0, "Convert", n)

		stride, pick := n+r.IntN(3), make([]int32, r.IntN(60))
		for i := range pick {
			pick[i] = r.Int32N(9)
		}
		src, got = pad[S](r, 8*stride+n, normal).data, pad[D](r, len(pick)*n, small)
		want = got.clone()
		GatherRows(got.data, src, stride, n, pick)
		gatherRowsGo(want.data, src, stride, n, pick)
		requireClose(t, got, want, 0, "GatherRows", n)
	}
}

func TestTranspose(t *testing.T) { bothWidths(t, testTranspose[float32], testTranspose[float64]) }

func testTranspose[F Float](t *testing.T) {
	r := newRand()
	for rows := range longest {
		for trial := range 40 {
			cols, gaps := trial/2, trial%2
			dstStride, srcStride := rows+gaps*r.IntN(3), cols+gaps*r.IntN(3)
			src, got := pad[F](r, rows*srcStride, normal).data, pad[F](r, cols*dstStride, small)
			want := got.clone()
			Transpose(got.data, dstStride, src, srcStride, rows, cols)
			for i := range rows * cols {
				want.data[i%cols*dstStride+i/cols] = src[i/cols*srcStride+i%cols]
			}
			requireClose(t, got, want, 0, rows, cols)
		}
	}
}

func TestCopyRows(t *testing.T) { bothWidths(t, testCopyRows[float32], testCopyRows[float64]) }

func testCopyRows[F Float](t *testing.T) {
	r := newRand()
	for trial := range 200 {
		rows, cols := 1+r.IntN(5), 1+trial%40
		dstStride, srcStride := cols+r.IntN(3), cols+r.IntN(3)
		src, got := pad[F](r, rows*srcStride, normal).data, pad[F](r, rows*dstStride, small)
		want := got.clone()
		CopyRows(got.data, dstStride, src, srcStride, rows, cols)
		for i := range rows {
			copy(want.data[i*dstStride:], src[i*srcStride:][:cols])
		}
		requireClose(t, got, want, 0, rows, cols)
	}
}

func TestSparse(t *testing.T) { bothWidths(t, testSparse[float32], testSparse[float64]) }

func testSparse[F Float](t *testing.T) {
	const cols = 11 // few enough that a row repeats some
	r := newRand()
	for trial := range 300 {
		m, rows := trial%60, r.IntN(8)
		x := Sparse[F]{Starts: []int{r.IntN(3)}}
		for i := range rows {
			x.Starts = append(x.Starts, x.Starts[i]+r.IntN(14))
		}
		x.Values = pad[F](r, x.Starts[rows], small).data
		for range x.Values {
			x.Index = append(x.Index, r.Int32N(cols))
		}
		w, got := pad[F](r, cols*m, small), pad[F](r, rows*m, blank)
		want := got.clone()
		SparseMul(got.data, x, w.data, m)
		sparseMulGo(want.data, x, w.data, m)
		requireClose(t, got, want, 0, "SparseMul", m)

		acc := w.clone()
		SparseMulT(w.data, x, got.data, m)
		sparseMulTGo(acc.data, x, got.data, m)
		requireClose(t, w, acc, 0, "SparseMulT", m)
	}
}

func TestSteps(t *testing.T) { bothWidths(t, testSteps[float32], testSteps[float64]) }

func testSteps[F Float](t *testing.T) {
	r, rates := newRand(), AdamRates[F]{0.9, 0.99, 0.1, 1.5, 0.01}
	positive := func(r *rand.Rand) float64 { return 1 + r.Float64() }
	for n := range longest {
		for kind := range 3 {
			x, m, v, g := pad[F](r, n, normal), pad[F](r, n, normal), pad[F](r, n, positive), pad[F](r, n, normal).data
			x2, m2, v2 := x.clone(), m.clone(), v.clone()
			if kind == 0 {
				Adam(x.data, m.data, v.data, g, rates)
				adamGo(x2.data, m2.data, v2.data, g, rates)
			} else {
				Momentum(x.data, v.data, g, 0.9, 0.1, kind == 2)
				momentumGo(x2.data, v2.data, g, 0.9, 0.1, kind == 2)
			}
			requireClose(t, x, x2, 4*epsilon[F](), "x", kind, n)
			requireClose(t, m, m2, 4*epsilon[F](), "m", kind, n)
			requireClose(t, v, v2, 4*epsilon[F](), "v", kind, n)
		}
	}

	// Without flushing, rounding would hold a decaying average at a denormal for ever.
	x, m, v, velocity, g := []F{0}, []F{-1}, []F{1}, []F{1}, []F{0}
	for range 8000 {
		Adam(x, m, v, g, AdamRates[F]{0.9, 0.9, 0.1, 1, 0.01})
		Momentum(x, velocity, g, 0.9, 0.1, false)
	}
	if m[0] != 0 || v[0] != 0 || velocity[0] != 0 {
		t.Errorf("averages linger at %v, %v and %v", m, v, velocity)
	}
}

func TestNothingEscapes(t *testing.T) {
	s := new(Scratch)
	allocations := testing.AllocsPerRun(5, func() {
		var a, b, c [144]float64
		var narrow [144]float32
		square := func(data []float64) Matrix[float64] { return Matrix[float64]{data, 12, 12, 12, 1} }
		sparse := Sparse[float64]{[]int{0, 1}, []int32{0}, a[:]}
		Map(Exp, a[:], b[:])
		SinCos(a[:], b[:], c[:])
		Zip(Add, a[:], Operand[float64]{Data: b[:]}, Operand[float64]{Data: c[:]}, 2, 9)
		Fold(Max, a[:9], b[:], 2)
		FoldLines(Add, a[:9], b[:], 2)
		Axpy(a[:], Dot(a[:], b[:]), c[:])
		Convert(narrow[:], a[:])
		Transpose(a[:], 12, b[:], 12, 12, 12)
		GatherRows(narrow[:], a[:], 12, 12, []int32{3, 1})
		MatMul(square(c[:]).T(), square(a[:]), square(b[:]), true, s)
		Affine(square(c[:]).T(), square(a[:]), square(b[:]), b[:], 0, s)
		MatMulUpper(square(c[:]), square(a[:]), square(b[:]).T(), s)
		SparseMul(b[:], sparse, c[:], 2)
		SparseMulT(b[:], sparse, c[:], 2)
		Adam(a[:], b[:], c[:], c[:], AdamRates[float64]{})
		Momentum(a[:], b[:], c[:], 0, 0, true)
	})
	if allocations != 0 {
		t.Errorf("%v allocations", allocations)
	}
}

func TestShortSlicesPanic(t *testing.T) {
	long, short := make([]float64, 64), make([]float64, 63)
	square := func(data []float64) Matrix[float64] { return Matrix[float64]{data, 8, 8, 8, 1} }
	for name, call := range map[string]func(){
		"Map":        func() { Map(Exp, long, short) },
		"SinCos":     func() { SinCos(long, short, long) },
		"Zip":        func() { Zip(Add, long, Operand[float64]{short, 8, false}, Operand[float64]{Data: long}, 8, 8) },
		"Fold":       func() { Fold(Add, long[:8], short, 8) },
		"Dot":        func() { Dot(long, short) },
		"Transpose":  func() { Transpose(short, 8, long, 8, 8, 8) },
		"GatherRows": func() { GatherRows(long, short, 8, 8, []int32{0, 7}) },
		"negative":   func() { GatherRows(long, short, 8, 8, []int32{-1}) },
		"MatMul":     func() { MatMul(square(short), square(long), square(long), false, new(Scratch)) },
	} {
		t.Run(name, func(t *testing.T) {
			defer func() {
				if recover() == nil {
					t.Error("no panic")
				}
			}()
			call()
		})
	}
}
