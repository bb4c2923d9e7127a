package kernel

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

var unaryNames = []string{
	"Neg", "Abs", "Sign", "Ceil", "Floor", "Square", "Sqrt", "Exp", "Expm1", "Log", "Log1p", "Sigmoid", "Softplus", "Tanh", "Sin", "Cos",
}

func sameBits[F Float](a, b F) bool {
	return a != a && b != b || math.Float64bits(float64(a)) == math.Float64bits(float64(b))
}

func TestMapLengths(t *testing.T) { bothWidths(t, testMapLengths[float32], testMapLengths[float64]) }

func testMapLengths[F Float](t *testing.T) {
	r := newRand()
	someHuge := func(r *rand.Rand) float64 { return awkward(r) * []float64{1, 1e20}[r.IntN(20)/19] }
	for n := range longest {
		a := pad[F](r, n, someHuge).clone()
		for op := Neg; op <= Cos; op++ {
			got := pad[F](r, n, blank)
			copy(got.data, a.data)
			want := got.clone()
			Map(op, got.data, got.data)
			mapGo(op, want.data, a.data)
			requireClose(t, got, want, 4*epsilon[F](), unaryNames[op], n)
			for i, x := range a.data {
				alone := []F{0}
				if Map(op, alone, []F{x}); !sameBits(alone[0], got.data[i]) {
					t.Fatalf("%s(%v) is %v alone and %v among others", unaryNames[op], x, alone[0], got.data[i])
				}
			}
		}
		sin, cos := a.clone(), a.clone()
		Map(Sin, sin.data, a.data)
		Map(Cos, cos.data, a.data)
		for shared := range 2 {
			out := []padded[F]{a.clone(), a.clone()}
			SinCos(out[0].data, out[1].data, out[shared].data)
			requireClose(t, out[0], sin, 0, "SinCos", n)
			requireClose(t, out[1], cos, 0, "SinCos", n)
		}
	}
}

func TestMapLimits(t *testing.T) { bothWidths(t, testMapLimits[float32], testMapLimits[float64]) }

// testMapLimits wants zeros of the right sign, infinities and NaN exactly where the twin has them.
func testMapLimits[F Float](t *testing.T) {
	var a []F
	for _, x := range []float64{0, 5e-324, 1e-45, 1, 2, 200, 800, 1e30, math.MaxFloat32, math.MaxFloat64, math.Inf(1), math.NaN()} {
		a = append(a, F(x), F(-x))
	}
	special := func(x F) bool { return x == 0 || x-x != 0 }
	got, want := slices.Clone(a), slices.Clone(a)
	for op := Neg; op <= Cos; op++ {
		Map(op, got, a)
		mapGo(op, want, a)
		for i, x := range a {
			if (special(x) || special(got[i]) || special(want[i])) && !sameBits(got[i], want[i]) {
				t.Errorf("%s(%v) = %v, want %v", unaryNames[op], x, got[i], want[i])
			}
		}
	}
}

func TestTargetsMapAlike(t *testing.T) { bothWidths(t, testMapAlike[float32], testMapAlike[float64]) }

// testMapAlike holds each vector target to the bits of the first, since they share one formula.
func testMapAlike[F Float](t *testing.T) {
	if len(targets) < 3 || active.index == 0 {
		t.Skip("there is no earlier vector target")
	}
	r, own := newRand(), active.index+1
	spread := func(r *rand.Rand) float64 { return awkward(r) + math.Ldexp(normal(r), r.IntN(40)-30) }
	for op := Neg; op <= Cos; op++ {
		a, got := pad[F](r, 5003, spread).data, pad[F](r, 5003, blank)
		want := got.clone()
		Map(op, got.data, a)
		use(1)
		Map(op, want.data, a)
		use(own)
		requireClose(t, got, want, 0, unaryNames[op])
	}
}

// format returns the exponents of the least denormal and of the overflow, and the bits in a mantissa.
func format[F Float]() (minExp, maxExp, digits int) {
	if sizeOf[F]() == 4 {
		return -149, 128, 24
	}
	return -1074, 1024, 53
}

// ulpsOff is how far got is from want + rest.
func ulpsOff[F Float](got F, want, rest float64) float64 {
	minExp, _, digits := format[F]()
	_, exponent := math.Frexp(want)
	if want == 0 {
		exponent = minExp
	}
	return math.Abs(float64(got)-want-rest) / math.Ldexp(1, max(exponent-digits, minExp))
}

func TestMapAccuracy(t *testing.T) { bothWidths(t, testMapAccuracy[float32], testMapAccuracy[float64]) }

func testMapAccuracy[F Float](t *testing.T) {
	minExp, maxExp, digits := format[F]()
	n := map[int]int{4: 50000, 8: 600}[sizeOf[F]()]
	underflow, overflow := float64(minExp-1)*math.Ln2, float64(maxExp)*math.Ln2
	for op := Exp; op <= Cos; op++ {
		if op >= Sin && !vector {
			continue // package math promises less near the zeros
		}
		r, a := newRand(), make([]F, n)
		for i := range a {
			sign := float64(r.IntN(2)*2 - 1)
			a[i] = F([]float64{
				sign * math.Ldexp(1+r.Float64(), minExp+r.IntN(maxExp-minExp)),
				sign * math.Ldexp(1+r.Float64(), r.IntN(40)-30),
				sign * (1 + math.Ldexp(normal(r), -r.IntN(digits))),
				normal(r), 4 * normal(r), overflow * sign * r.Float64(), overflow - r.Float64(), underflow + 40*r.Float64(),
				float64(r.Int64N(1<<r.IntN(digits*2/3))) * math.Pi / 2,
			}[i%9])
		}
		got, worst, at := make([]F, n), 0.0, F(0)
		Map(op, got, a)
		for i, x := range a {
			if op >= Sin && math.Abs(float64(x)) > 1e12 {
				continue // the twin's own ground
			}
			want := unaryGo[op](float64(x))
			var rest float64
			if sizeOf[F]() == 8 && want == want && math.Abs(float64(x)) < 1000 || op >= Sin && sizeOf[F]() == 8 {
				want, rest = reference(op, float64(x))
			}
			if rounded := F(want); rounded-rounded != 0 {
				if !sameBits(got[i], rounded) {
					t.Fatalf("%s(%v) = %v, want %v", unaryNames[op], x, got[i], rounded)
				}
				continue
			}
			if off := ulpsOff(got[i], want, rest); off > worst || off != off {
				worst, at = off, x
			}
		}
		t.Logf("%s: %.2f ulp at %v", unaryNames[op], worst, at)
		if !(worst <= 3) {
			t.Errorf("%s(%v) is off by %.2f ulp", unaryNames[op], at, worst)
		}
	}
}
