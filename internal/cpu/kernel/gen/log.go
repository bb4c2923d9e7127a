package main

import (
	"math"
	"math/big"
)

// atanhSeries approximates (2·atanh(s) - 2s)/s³ = 2/3 + 2z/5 + … for z = s² ≤ limit.
func atanhSeries(limit float64, degree int) []float64 {
	return economize(func(k int) *big.Float { return quotient(exact(2), exact(float64(2*k+3))) }, 0, limit, degree)
}

// log1pReduced returns log(1+f) = 2·atanh(s) for s = f/(2+f) with s² ≤ limit. As 2s = f - s·f, that is
// f - s·(f - s²·(2/3 + 2s²/5 + …)), whose leading term is exact.
func (p *program) log1pReduced(f pack, limit float64, degree int) pack {
	s := p.div(f, p.add(f, p.number(2)))
	z := p.mul(s, s)
	return p.fnma(s, p.fnma(p.horner(z, atanhSeries(limit, degree)), z, f), f)
}

// reducedSquare bounds s² when 1+f is in [√½, √2).
const reducedSquare = 0.02944

// decompose writes a positive, normal x as 2ᵏ·m with m in [√½, √2).
func (p *program) decompose(x pack) (k, m pack) {
	root := p.bitsOf(math.Sqrt2 / 2)
	shifted := p.do(opAddBits, x, p.bits(p.bitsOf(1)-root))
	m = p.do(opAddBits, p.do(opAnd, shifted, p.bits(1<<p.mantissa()-1)), p.bits(root))
	// The exponent becomes a float by standing in the low bits of 2^mantissa.
	magic := math.Ldexp(1, p.mantissa())
	k = p.do(opOr, p.doImm(opShiftRight, p.mantissa(), shifted), p.number(magic))
	return p.sub(k, p.number(magic+float64(p.bias()))), m
}

// logNormal returns log(2ᵏ·m), for k and m from decompose.
func (p *program) logNormal(k, m pack) pack {
	sum := p.log1pReduced(p.sub(m, p.number(1)), reducedSquare, byWidth(p, 2, 6))
	parts := p.split(ln2, 2)
	sum = p.fma(k, p.number(parts[1]), sum)
	return p.fma(k, p.number(parts[0]), sum)
}

// logLimits replaces y by -Inf where x is at the pole, by NaN below it, and by x where x is +Inf or NaN.
func (p *program) logLimits(y, x pack, pole float64) pack {
	y = p.choose(p.do(opLess, x, p.number(math.Inf(1))), y, x)
	y = p.choose(p.do(opEqual, x, p.number(pole)), p.number(math.Inf(-1)), y)
	return p.do(opOr, y, p.do(opLess, x, p.number(pole)))
}

func (p *program) minNormal() pack { return p.bits(1 << p.mantissa()) }

// lift is a power of two that makes any denormal normal.
const lift = 60

// lifted scales the denormals in x up, and lowered takes that back out of their exponents k.
func (p *program) lifted(x input) pack {
	return p.choose(p.do(opLess, x(), p.minNormal()), p.mul(x(), p.number(1<<lift)), x())
}

func (p *program) lowered(k pack, x input) pack {
	return p.sub(k, p.do(opAnd, p.do(opLess, x(), p.minNormal()), p.number(lift)))
}

func (p *program) log(x input) pack {
	k, m := p.decompose(p.lifted(x))
	return p.logLimits(p.logNormal(p.lowered(k, x), m), x(), 0)
}

// log1p is log(u) + (x - (u-1))/u for u = 1+x, where the second term makes up for the rounding of u.
func (p *program) log1p(x input) pack {
	y := p.logNormal(p.decompose(p.add(x(), p.number(1))))
	u := p.add(x(), p.number(1))
	kept := p.sub(u, p.number(1))
	y = p.add(y, p.div(p.sub(x(), kept), u))
	return p.logLimits(p.do(opOr, y, p.sign(x())), x(), -1)
}
