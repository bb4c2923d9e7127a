package model

import (
	"math"

	"github.com/expit-go/expit/internal/cpu/special"
)

// Student is Student's t distribution with so many degrees of freedom; zero means the normal distribution.
// It is here because this package must not link gonum.
type Student float64

// Tails is P(|T| > t).
func (s Student) Tails(t float64) float64 {
	nu := float64(s)
	switch {
	case math.IsNaN(t):
		return t
	case nu == 0 || math.IsInf(t*t, 0):
		return math.Erfc(math.Abs(t) / math.Sqrt2)
	case nu > 1e5:
		// The continued fraction loses digits here, and this is right to O(1/ν²).
		return math.Erfc(math.Sqrt((nu - 0.5) * math.Log1p(t*t/nu) / 2))
	}
	// I_x(ν/2, ½) with x = ν/(ν+t²).
	a, b := nu/2, 0.5
	x, y := nu/(nu+t*t), t*t/(nu+t*t)
	front := math.Exp(-a*math.Log1p(t*t/nu) + b*math.Log(y) + special.LogGamma(a+b) - special.LogGamma(a) - special.LogGamma(b))
	if x < (a+1)/(a+b+2) {
		return front / (a * special.BetaFraction(a, b, x))
	}
	return 1 - front/(b*special.BetaFraction(b, a, y))
}

// Critical is the t with P(|T| ≤ t) = level.
func (s Student) Critical(level float64) float64 {
	lo := math.Sqrt2 * math.Erfinv(level)
	if s == 0 {
		return lo
	}
	hi := 2 * lo
	for range 1100 {
		if s.Tails(hi) <= 1-level {
			break
		}
		lo, hi = hi, 2*hi
	}
	for range 53 {
		if mid := (lo + hi) / 2; s.Tails(mid) > 1-level {
			lo = mid
		} else {
			hi = mid
		}
	}
	return hi
}
