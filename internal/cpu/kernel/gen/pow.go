package main

import "math"

// pow is exp(b·log|a|), with the sign and the special cases of math.Pow. The exponential magnifies an error in its
// argument by that argument's size, so the logarithm and the product each carry a second number for their rounding.
func (p *program) pow(a, b input) pack {
	size := func() pack { return p.abs(a()) }
	log, logLow := p.longLog(size)
	log = p.logLimits(log, size(), 0)
	y := p.mul(b(), log)
	low := p.sub(p.mul(b(), logLow), p.fnma(b(), log, y))
	low = p.do(opAnd, low, p.do(opLess, p.abs(y), p.number(-p.expFloor())))
	power := p.expOfSum(y, low)

	one := p.number(1)
	trivial := p.do(opOr, p.do(opEqual, b(), p.zeros(1)), p.do(opEqual, size(), one))
	power = p.choose(trivial, one, power)
	fraction := func(x pack) pack { return p.do(opNotEqual, p.do(opFloor, x), x) }
	odd := p.do(opAndNot, fraction(b()), fraction(p.mul(b(), p.number(0.5))))
	power = p.do(opOr, power, p.do(opAnd, odd, p.sign(a())))
	negative := p.do(opAnd, p.do(opLess, a(), p.zeros(1)), p.do(opLess, p.number(math.Inf(-1)), a()))
	return p.do(opOr, power, p.do(opAnd, negative, fraction(b())))
}

// longLog returns log(x) for a positive x, and what its rounding left out. It is k·ln 2 + 2·atanh(s), as in logNormal.
func (p *program) longLog(x input) (high, low pack) {
	k, m := p.decompose(p.lifted(x))
	k = p.lowered(k, x)
	f, two := p.sub(m, p.number(1)), p.number(2)
	d := p.add(f, two)
	s := p.div(f, d)
	// What s lacks of the true quotient is remainder/d, where 2/d = 1 - s. The slope of atanh is about 1 + s².
	remainder := p.fnma(s, p.sub(f, p.sub(d, two)), p.fnma(s, d, f))
	z := p.mul(s, s)
	low = p.fnma(remainder, s, remainder)
	low = p.fma(low, z, low)
	low = p.fma(p.mul(s, z), p.horner(z, atanhSeries(reducedSquare, byWidth(p, 3, 7))), low)

	// The first part of ln 2 has so few bits that its product with k is exact.
	scale := math.Ldexp(1, p.mantissa()-byWidth(p, 8, 11))
	coarse := math.Round(math.Ln2*scale) / scale
	low = p.fma(k, p.number(p.split(exact(0).Sub(ln2, exact(coarse)), 1)[0]), low)
	high, lost := p.twoSum(p.mul(k, p.number(coarse)), p.add(s, s))
	return p.twoSum(high, p.add(low, lost))
}

// twoSum returns a + b and its rounding error, where a is 0 or the larger in size (Dekker).
func (p *program) twoSum(a, b pack) (sum, lost pack) {
	sum = p.add(a, b)
	return sum, p.add(p.sub(a, sum), b)
}
