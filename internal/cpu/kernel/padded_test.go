package kernel

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"unsafe"
)

// eachTarget runs a test on every target that the processor has.
func eachTarget(t *testing.T, test func(*testing.T)) {
	defer use(len(targets) - 1)
	for i := range targets {
		use(i)
		t.Run(active.name, test)
	}
}

// bothWidths runs a generic test as float32 and as float64, on each target.
func bothWidths(t *testing.T, narrow, wide func(*testing.T)) {
	eachTarget(t, func(t *testing.T) {
		t.Run("float32", narrow)
		t.Run("float64", wide)
	})
}

const margin = 40

// guarded returns memory that lies between two pages that cannot be touched. It is nil where the system has no such thing.
var guarded func() []byte

// padded is data between margins of NaN. A stray read spoils a result, and a stray write shows when two of them are
// compared. Often one margin is a guard page instead, so that a stray read faults even if its value is not used.
type padded[F Float] struct {
	all, data []F
	from      int // where data starts in all
}

func newRand() *rand.Rand { return rand.New(rand.NewPCG(1, 2)) }

func pad[F Float](r *rand.Rand, n int, draw func(*rand.Rand) float64) padded[F] {
	from := margin + r.IntN(16)
	all := make([]F, from+n+margin)
	if side := r.IntN(4); side > 0 && guarded != nil {
		bytes := guarded()
		if all = unsafe.Slice((*F)(unsafe.Pointer(&bytes[0])), len(bytes)/sizeOf[F]()); side == 1 {
			from, all = 0, all[:n+margin]
		} else {
			all = all[len(all)-from-n:]
		}
	}
	for i := range all {
		all[i] = F(math.NaN())
	}
	p := padded[F]{all, all[from : from+n : from+n], from}
	for i := range p.data {
		p.data[i] = F(draw(r))
	}
	return p
}

func (p padded[F]) clone() padded[F] {
	all := slices.Clone(p.all)
	return padded[F]{all, all[p.from:][:len(p.data):len(p.data)], p.from}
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
		t.Fatalf("%v: element %d is %v, want %v", what, i-want.from, g, w)
	}
	for _, g := range slices.Concat(got.all[:got.from], got.all[got.from+len(got.data):]) {
		if math.Float64bits(float64(g)) != math.Float64bits(float64(F(math.NaN()))) {
			t.Fatalf("%v: wrote %v outside its data", what, g)
		}
	}
}

func epsilon[F Float]() float64 {
	if sizeOf[F]() == 4 {
		return 0x1p-23
	}
	return 0x1p-52
}
