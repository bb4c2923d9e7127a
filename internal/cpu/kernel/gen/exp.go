package main

import (
	"math"
	"math/big"
)

func (p *program) mantissa() int { return byWidth(p, 23, 52) }
func (p *program) bias() int     { return byWidth(p, 127, 1023) }

// reduceBy writes x as n·period + r, with n the nearest integer. The low bits of t hold n + offset: adding
// 1.5·2^mantissa rounds the quotient and leaves it there. The period is taken away in so many parts.
func (p *program) reduceBy(x pack, period *big.Float, parts, offset int) (t, r pack) {
	magic := math.Ldexp(1.5, p.mantissa()) + float64(offset)
	t = p.fma(x, p.number(p.split(quotient(exact(1), period), 1)[0]), p.number(magic))
	n := p.sub(t, p.number(magic))
	for _, part := range p.split(period, parts) {
		x = p.fnma(n, p.number(part), x)
	}
	return t, x
}

// power returns the power of two whose biased exponent is in the low bits of t.
func (p *program) power(t pack) pack { return p.doImm(opShiftLeft, p.mantissa(), t) }

func (p *program) atLeast(x pack, lo float64) pack { return p.do(opMax, p.number(lo), x) }
func (p *program) atMost(x pack, hi float64) pack  { return p.do(opMin, p.number(hi), x) }

// expSeries approximates (eʳ - 1 - r)/r² for |r| ≤ ln(2)/2.
func expSeries(degree int) []float64 {
	return economize(func(k int) *big.Float { return overFactorial(1, k+2) }, -0.3467, 0.3467, degree)
}

// expReduced returns eʳ·2^shift.
func (p *program) expReduced(r pack, shift int) pack {
	series := append([]float64{1, 1}, expSeries(byWidth(p, 4, 9))...)
	for k := range series {
		series[k] = math.Ldexp(series[k], shift)
	}
	return p.horner(r, series)
}

// expm1Reduced returns eʳ - 1.
func (p *program) expm1Reduced(r pack) pack {
	return p.fma(p.mul(p.horner(r, expSeries(byWidth(p, 5, 10))), r), r, r)
}

// Beyond these, eˣ rounds to 0 and to +Inf.
func (p *program) expFloor() float64   { return byWidth(p, -105.0, -746.0) }
func (p *program) expCeiling() float64 { return byWidth(p, 89.0, 710.0) }

func (p *program) exp(x input) pack { return p.expOfSum(x(), nil) }

// expOfSum returns exp(x + low) for a tiny or absent low. It applies 2ⁿ in two halves, so that overflow and gradual
// underflow come from the last multiplication.
func (p *program) expOfSum(x, low pack) pack {
	t, r := p.reduceBy(p.atMost(p.atLeast(x, p.expFloor()), p.expCeiling()), ln2, 2, 2*p.bias())
	if low != nil {
		r = p.add(r, low)
	}
	e := p.expReduced(r, 0)
	half := p.doImm(opShiftRight, 1, t)
	rest := p.power(p.do(opSubBits, t, half))
	return p.mul(p.mul(e, p.power(half)), rest)
}

// decay returns exp(-|x|). The polynomial is scaled down and 2ⁿ up, which keeps both normal.
func (p *program) decay(x pack) pack {
	shift := byWidth(p, 32, 64)
	t, r := p.reduceBy(p.atLeast(p.do(opOr, x, p.signBit()), p.expFloor()), ln2, 2, p.bias()+shift)
	return p.mul(p.expReduced(r, -shift), p.power(t))
}

// expm1 is 2·(h·(eʳ-1) + h - ½) with h = 2ⁿ⁻¹, as 2ⁿ may overflow where the result does not.
func (p *program) expm1(x input) pack {
	t, r := p.reduceBy(p.atMost(p.atLeast(x(), -40), p.expCeiling()), ln2, 2, p.bias()-1)
	e, h := p.expm1Reduced(r), p.power(t)
	half := p.fma(e, h, p.sub(h, p.number(0.5)))
	whole := p.add(half, half)
	return p.choose(p.do(opLess, p.abs(x()), p.number(0x1p-60)), x(), whole)
}

func (p *program) sigmoid(x input) pack {
	e := p.decay(x())
	return p.div(p.choose(x(), e, p.number(1)), p.add(e, p.number(1)))
}

// softplus is max(x, 0) + log(1 + exp(-|x|)).
func (p *program) softplus(x input) pack {
	rest := p.log1pReduced(p.decay(x()), 1.0/9, byWidth(p, 3, 9))
	return p.add(rest, p.atLeast(x(), 0))
}

// tanh is u/(u+2) with u = exp(2|x|) - 1, and the sign of x.
func (p *program) tanh(x input) pack {
	a := p.atMost(p.abs(x()), 20)
	t, r := p.reduceBy(p.add(a, a), ln2, 2, p.bias())
	e, scale := p.expm1Reduced(r), p.power(t)
	u := p.fma(e, scale, p.sub(scale, p.number(1)))
	return p.do(opOr, p.div(u, p.add(u, p.number(2))), p.sign(x()))
}
