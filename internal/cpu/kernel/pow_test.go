package kernel

import (
	"math"
	"testing"
)

func pow[F Float](a, b F) F {
	out := []F{0}
	Zip(Pow, out, Operand[F]{Data: []F{a}}, Operand[F]{Data: []F{b}}, 1, 1)
	return out[0]
}

func TestPowLimits(t *testing.T) { bothWidths(t, testPowLimits[float32], testPowLimits[float64]) }

// testPowLimits wants zeros, ones, infinities and NaN exactly where math.Pow has them, and its signs everywhere.
func testPowLimits[F Float](t *testing.T) {
	var all []F
	for _, x := range []float64{0, 1e-40, 0.5, 1, 2, 3, 2.5, 2001, 1e30, math.MaxFloat32, math.Inf(1), math.NaN()} {
		all = append(all, F(x), F(-x))
	}
	for _, a := range all {
		for _, b := range all {
			got, want := pow(a, b), F(math.Pow(float64(a), float64(b)))
			exact := want == 0 || want*want == 1 || want-want != 0
			if exact && !sameBits(got, want) || !exact && !(math.Abs(float64(got/want)-1) < 1e-4) {
				t.Errorf("Pow(%v, %v) = %v, want %v", a, b, got, want)
			}
		}
	}
}

func TestPowAccuracy(t *testing.T) { bothWidths(t, testPowAccuracy[float32], testPowAccuracy[float64]) }

func testPowAccuracy[F Float](t *testing.T) {
	if !vector {
		t.Skip("package math promises less")
	}
	minExp, maxExp, digits := format[F]()
	r, worst := newRand(), 0.0
	for i := range 3000 {
		a := F([]float64{
			math.Ldexp(1+r.Float64(), minExp+r.IntN(maxExp-minExp-1)), 0.5 + r.Float64(), 10 * r.Float64(),
			1 + math.Ldexp(r.Float64()-0.5, -r.IntN(digits-4)),
		}[i%4])
		logResult := math.Ldexp((2*r.Float64()-1)*float64(maxExp-1)*math.Ln2, -r.IntN(2)*r.IntN(10))
		b := F(logResult / log(float64(a)))
		if b-b != 0 {
			continue
		}
		y := longExp(long(0).Mul(long(float64(b)), longLog(long(float64(a)))))
		want, _ := y.Float64()
		rest, _ := y.Sub(y, long(want)).Float64()
		off, allowed := ulpsOff(pow(a, b), want, rest), 2+math.Abs(logResult)/16
		if worst = max(worst, off/allowed); !(off <= allowed) {
			t.Fatalf("Pow(%v, %v) is off by %.2f ulp", a, b, off)
		}
	}
	t.Logf("at worst %.2f of the allowed error", worst)
}
