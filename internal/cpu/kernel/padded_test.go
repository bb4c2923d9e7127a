package kernel

import (
	"math"
	"math/rand/v2"
	"testing"
)

// bothWidths runs a generic test as float32 and as float64.
func bothWidths(t *testing.T, narrow, wide func(*testing.T)) {
	t.Helper()
	t.Run("float32", narrow)
	t.Run("float64", wide)
}

const margin = 40

// padded is data at a random alignment between margins of NaN. A stray read spoils a result, and a stray write shows
// when two of them are compared.
type padded[F Float] struct{ all, data []F }

func newRand() *rand.Rand { return rand.New(rand.NewPCG(1, 2)) }

func pad[F Float](r *rand.Rand, n int, draw func(*rand.Rand) float64) padded[F] {
	from := margin + r.IntN(8)
	all := make([]F, from+n+margin)
	for i := range all {
		all[i] = F(math.NaN())
	}
	p := padded[F]{all, all[from : from+n : from+n]}
	for i := range p.data {
		p.data[i] = F(draw(r))
	}
	return p
}

func (p padded[F]) clone() padded[F] {
	all := append([]F(nil), p.all...)
	return padded[F]{all, all[len(all)-margin-len(p.data):][:len(p.data):len(p.data)]}
}

// small draws integers whose sums and products are exact in any order, so that results must match exactly.
func small(r *rand.Rand) float64 { return float64(r.IntN(15) - 7) }

func normal(r *rand.Rand) float64 { return r.NormFloat64() }
func blank(*rand.Rand) float64    { return math.NaN() }

// awkward draws ties, zeros, infinities and NaN among ordinary values.
func awkward(r *rand.Rand) float64 {
	if r.IntN(4) > 0 {
		return small(r) / 2
	}
	return []float64{math.Copysign(0, -1), math.Inf(1), math.Inf(-1), math.NaN(), normal(r)}[r.IntN(5)]
}

// requireClose compares the margins too. The tolerance is relative to 1+|want|.
func requireClose[F Float](t *testing.T, got, want padded[F], tolerance float64, what ...any) {
	t.Helper()
	for i, w := range want.all {
		g := got.all[i]
		if g == w || g != g && w != w || math.Abs(float64(g-w))/(1+math.Abs(float64(w))) < tolerance {
			continue
		}
		t.Fatalf("%v: element %d is %v, want %v", what, i-(len(want.all)-margin-len(want.data)), g, w)
	}
	for i := range margin {
		for _, g := range []F{got.all[len(got.all)-1-i], got.all[len(got.all)-margin-len(got.data)-1-i]} {
			if g == g || math.Float64bits(float64(g)) != math.Float64bits(float64(want.all[0])) {
				t.Fatalf("%v: wrote %v outside its data", what, g)
			}
		}
	}
}

func epsilon[F Float]() float64 {
	if sizeOf[F]() == 4 {
		return 0x1p-23
	}
	return 0x1p-52
}
