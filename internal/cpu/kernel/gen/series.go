package main

import "math/big"

const precision = 400

func exact(x float64) *big.Float { return big.NewFloat(x).SetPrec(precision) }

func quotient(a, b *big.Float) *big.Float { return exact(0).Quo(a, b) }
func product(a, b *big.Float) *big.Float  { return exact(0).Mul(a, b) }

func overFactorial(sign float64, n int) *big.Float {
	return quotient(exact(sign), exact(0).SetInt(new(big.Int).MulRange(1, int64(n))))
}

// arc returns Σ signᵏ/((2k+1)·q²ᵏ⁺¹): atanh(1/q) for sign 1, and atan(1/q) for sign -1.
func arc(sign, q float64) *big.Float {
	sum, power := exact(0), quotient(exact(1), exact(q))
	for k := range precision / 3 {
		sum.Add(sum, quotient(power, exact(float64(2*k+1))))
		power = quotient(power, exact(sign*q*q))
	}
	return sum
}

var (
	ln2    = product(exact(2), arc(1, 3))
	halfPi = product(exact(2), exact(0).Add(arc(-1, 2), arc(-1, 3)))
)

// split writes x as a sum of n numbers of the program's width.
func (p *program) split(x *big.Float, n int) (parts []float64) {
	for range n {
		narrow, _ := x.Float32()
		wide, _ := x.Float64()
		part := byWidth(p, float64(narrow), wide)
		parts, x = append(parts, part), exact(0).Sub(x, exact(part))
	}
	return parts
}

// economize returns a polynomial of the given degree, constant term first, that is close to the best for the power
// series Σ term(k)·xᵏ on [lo, hi]. It removes the high terms one by one, each with a multiple of the Chebyshev
// polynomial of that degree (Lanczos's economisation).
func economize(term func(k int) *big.Float, lo, hi float64, degree int) []float64 {
	const terms = 30
	width := exact(0).Sub(exact(hi), exact(lo))
	u := []*big.Float{quotient(exact(-hi-lo), width), quotient(exact(2), width)}
	chebyshev := [][]*big.Float{{exact(1)}, u}
	for n := 2; n < terms; n++ { // Tₙ = 2u·Tₙ₋₁ - Tₙ₋₂
		next := make([]*big.Float, n+1)
		for k := range next {
			next[k] = exact(0)
			if k <= n-2 {
				next[k].Neg(chebyshev[n-2][k])
			}
		}
		for k, c := range chebyshev[n-1] {
			for d := range u {
				next[k+d].Add(next[k+d], product(exact(2), product(u[d], c)))
			}
		}
		chebyshev = append(chebyshev, next)
	}
	series := make([]*big.Float, terms)
	for k := range series {
		series[k] = term(k)
	}
	for n := terms - 1; n > degree; n-- {
		scale := quotient(series[n], chebyshev[n][n])
		for k, c := range chebyshev[n] {
			series[k].Sub(series[k], product(scale, c))
		}
	}
	out := make([]float64, degree+1)
	for k := range out {
		out[k], _ = series[k].Float64()
	}
	return out
}

// horner evaluates a polynomial, constant term first.
func (p *program) horner(x pack, coefficients []float64) pack {
	sum := p.number(coefficients[len(coefficients)-1])
	for k := len(coefficients) - 2; k >= 0; k-- {
		sum = p.fma(sum, x, p.number(coefficients[k]))
	}
	return sum
}
