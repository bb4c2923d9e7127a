// Package special has the incomplete gamma and beta functions. They are here because a fitted model must not link gonum.
package special

import "math"

// The series and fractions take about the root of their parameters in terms.
const mostTerms, tolerance = 1 << 20, 1e-15

// LogGamma is log |Γ(x)|.
func LogGamma(x float64) float64 {
	y, _ := math.Lgamma(x)
	return y
}

// GammaCDF is P(X ≤ x) for a gamma variable of the given shape and scale 1. With shape 0, X is 0.
func GammaCDF(x, shape float64) float64 {
	const nearlyNormal = 1e6
	switch {
	case math.IsNaN(x) || !(shape >= 0):
		return math.NaN()
	case x < 0 || x == 0 && shape > 0:
		return 0
	case shape == 0 || math.IsInf(x, 1):
		return 1
	case shape > nearlyNormal: // Wilson and Hilferty's cube root is right to O(1/shape)
		return math.Erfc((1-1/(9*shape)-math.Cbrt(x/shape))*math.Sqrt(4.5*shape)) / 2
	}
	front := math.Exp(shape*math.Log(x) - x - LogGamma(shape))
	if x < shape+1 {
		sum, term := 1/shape, 1/shape
		for n := 1.0; term > tolerance*sum; n++ {
			term *= x / (shape + n)
			sum += term
		}
		return front * sum
	}
	f := x + 1 - shape // Legendre's continued fraction, by Lentz's method
	for n, c, d := 1.0, f, 0.0; n < mostTerms && math.Abs(c*d-1) > tolerance; n++ {
		above, beside := n*(shape-n), x+2*n+1-shape
		c, d = beside+above/c, 1/(beside+above*d)
		f *= c * d
	}
	return 1 - front/f
}

// BetaCDF is P(X ≤ x) for a beta variable. With a = 0, X is 0.
func BetaCDF(x, a, b float64) float64 {
	switch {
	case math.IsNaN(x) || !(a >= 0 && b > 0):
		return math.NaN()
	case x < 0 || x == 0 && a > 0:
		return 0
	case a == 0 || x >= 1:
		return 1
	}
	front := math.Exp(a*math.Log(x) + b*math.Log1p(-x) + LogGamma(a+b) - LogGamma(a) - LogGamma(b))
	if x < (a+1)/(a+b+2) {
		return front / (a * BetaFraction(a, b, x))
	}
	return 1 - front/(b*BetaFraction(b, a, 1-x))
}

// BetaFraction is 1 + d₁/(1 + d₂/(1 + …)), the continued fraction of the
// incomplete beta function, by Lentz's method.
func BetaFraction(a, b, x float64) float64 {
	f, c, d := 1.0, 1.0, 0.0
	for n := 1; n < mostTerms; n++ {
		m := float64(n / 2)
		term := m * (b - m) * x / ((a + 2*m - 1) * (a + 2*m))
		if n%2 == 1 {
			term = -(a + m) * (a + b + m) * x / ((a + 2*m) * (a + 2*m + 1))
		}
		c, d = 1+term/c, 1/(1+term*d)
		f *= c * d
		if n%2 == 1 && !(math.Abs(c*d-1) >= tolerance) {
			break
		}
	}
	return f
}
