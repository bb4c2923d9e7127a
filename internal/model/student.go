package model

import "math"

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
	front := math.Exp(-a*math.Log1p(t*t/nu) + b*math.Log(y) + logGamma(a+b) - logGamma(a) - logGamma(b))
	if x < (a+1)/(a+b+2) {
		return front / (a * betaFraction(a, b, x))
	}
	return 1 - front/(b*betaFraction(b, a, y))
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

func logGamma(x float64) float64 {
	y, _ := math.Lgamma(x)
	return y
}

// betaFraction is 1 + d₁/(1 + d₂/(1 + …)), the continued fraction of the
// incomplete beta function, by Lentz's method.
func betaFraction(a, b, x float64) float64 {
	f, c, d := 1.0, 1.0, 0.0
	for n := 1; n < 2000; n++ {
		m := float64(n / 2)
		term := m * (b - m) * x / ((a + 2*m - 1) * (a + 2*m))
		if n%2 == 1 {
			term = -(a + m) * (a + b + m) * x / ((a + 2*m) * (a + 2*m + 1))
		}
		c, d = 1+term/c, 1/(1+term*d)
		f *= c * d
		if n%2 == 1 && math.Abs(c*d-1) < 1e-15 {
			break
		}
	}
	return f
}
