package kernel

import (
	"math"
	"math/rand/v2"
	"testing"
)

// randomMatrix has gaps of NaN between its lines, and any stride along a dimension of size 1.
func randomMatrix[F Float](r *rand.Rand, rows, cols int, colMajor bool, draw func(*rand.Rand) float64) (Matrix[F], padded[F]) {
	if colMajor {
		m, p := randomMatrix[F](r, cols, rows, false, draw)
		return m.T(), p
	}
	stride := cols + r.IntN(2)*r.IntN(5)
	if r.IntN(20) == 0 && rows < 100 {
		stride += 300
	}
	p := pad[F](r, max(0, (rows-1)*stride+cols), blank)
	m := Matrix[F]{p.data, rows, cols, stride, 1}
	for i := range rows {
		for j := range cols {
			p.data[i*stride+j] = F(draw(r))
		}
	}
	if rows == 1 {
		m.RowStride = r.IntN(4)
	}
	if cols == 1 {
		m.ColStride = r.IntN(4)
	}
	return m, p
}

func TestMatMul(t *testing.T) { bothWidths(t, testMatMul[float32], testMatMul[float64]) }

func testMatMul[F Float](t *testing.T) {
	r, s := newRand(), new(Scratch)
	shapes := [][3]int{{26, 400, 128}, {300, 64, 10}, {31, 270, 333}, {64, 784, 10}, {1, 3000, 3}, {1300, 9, 1}, {2, 300, 700}}
	side := func() int { return r.IntN([]int{3, 10, 20, 75}[r.IntN(4)]) + min(1, r.IntN(30)) }
	for range 700 {
		shapes = append(shapes, [3]int{side(), side(), side()})
	}
	for _, shape := range shapes {
		m, k, n := shape[0], shape[1], shape[2]
		for layout := range 8 {
			add, before := r.IntN(2) == 0, blank
			if add {
				before = small
			}
			a, _ := randomMatrix[F](r, m, k, layout&1 != 0, small)
			b, _ := randomMatrix[F](r, k, n, layout&2 != 0, small)
			c, got := randomMatrix[F](r, m, n, layout&4 != 0, before)
			want := got.clone()
			MatMul(c, a, b, add, s)
			c.Data = want.data
			matMulGo(&c, &a, &b, add)
			requireClose(t, got, want, 0, "shape", shape, "layout", layout, "add", add)
		}
	}
}

func TestAffine(t *testing.T) { bothWidths(t, testAffine[float32], testAffine[float64]) }

func testAffine[F Float](t *testing.T) {
	r, s := newRand(), new(Scratch)
	shapes := [][3]int{{26, 700, 128}, {200, 300, 70}}
	for range 400 {
		shapes = append(shapes, [3]int{1 + r.IntN(1<<r.IntN(8)), 1 + r.IntN(40), 1 + r.IntN(1<<r.IntN(8))})
	}
	for _, shape := range shapes {
		m, k, n := shape[0], shape[1], shape[2]
		for layout := range 4 {
			a, _ := randomMatrix[F](r, m, k, layout&1 != 0, small)
			b, _ := randomMatrix[F](r, k, n, layout&2 != 0, small)
			bias, floor, got := pad[F](r, n, awkward).data, []F{0, -3, F(math.Inf(-1))}[r.IntN(3)], pad[F](r, m*n, blank)
			want := got.clone()
			Affine(Matrix[F]{got.data, m, n, 1, m}, a, b, bias, floor, s)
			matMulGo(&Matrix[F]{want.data, m, n, 1, m}, &a, &b, false)
			for i, sum := range want.data {
				want.data[i] = max(sum+bias[i/m], floor)
			}
			requireClose(t, got, want, 0, "shape", shape, "layout", layout, "floor", floor)
		}
	}
}

func TestMatMulByHand(t *testing.T) {
	a := Matrix[float64]{[]float64{1, 2, 3, 4, 5, 6}, 2, 3, 3, 1}
	var c [4]float64
	MatMul(Matrix[float64]{c[:], 2, 2, 2, 1}, a, a.T(), false, new(Scratch))
	if want := [4]float64{14, 32, 32, 77}; c != want {
		t.Errorf("got %v, want %v", c, want)
	}
}

func TestMatMulUpper(t *testing.T) { bothWidths(t, testMatMulUpper[float32], testMatMulUpper[float64]) }

func testMatMulUpper[F Float](t *testing.T) {
	r, s := newRand(), new(Scratch)
	shapes := [][2]int{{101, 300}, {203, 140}}
	for d := range 70 {
		shapes = append(shapes, [2]int{d, r.IntN(40)})
	}
	for _, shape := range shapes {
		d, k := shape[0], shape[1]
		for layout := range 4 {
			a, _ := randomMatrix[F](r, d, k, layout&1 != 0, small)
			b, _ := randomMatrix[F](r, k, d, layout&2 != 0, small)
			c, got := randomMatrix[F](r, d, d, false, small)
			want := got.clone()
			MatMulUpper(c, a, b, s)
			c.Data = want.data
			matMulGo(&c, &a, &b, true)
			for i := range d {
				copy(got.data[i*c.RowStride:][:i], want.data[i*c.RowStride:])
			}
			requireClose(t, got, want, 0, "shape", shape, "layout", layout)
		}
	}
}
