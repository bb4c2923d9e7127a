package main

import "math/big"

// periodic writes sines and cosines to the named arguments; an empty name leaves that function out.
func (p *program) periodic(sinName, cosName string) {
	// Up to here, π/2 in three parts keeps the remainder right to its last bits.
	limit := byWidth(p, 1e5, 1e12)
	stop := p.newLabel()
	var done reg
	p.mapping(func(s span, x input) {
		done = s.i
		a := p.abs(x())
		huge := combine(p.do(opLess, p.number(limit), a), func(a, b pack) pack { return p.do(opOr, a, b) })
		p.emit(step{op: opJumpAny, src: huge, label: stop})

		t, r := p.reduceBy(a, halfPi, 3, 0)
		z := p.mul(r, r)
		sin := p.fma(p.mul(p.horner(z, trigSeries(3, byWidth(p, 2, 5))), z), r, r)
		cos := p.horner(z, append([]float64{1}, trigSeries(2, byWidth(p, 3, 6))...))

		// The low two bits of t count quarter turns. The first swaps the functions, and the second flips both signs.
		top, piece := 8*p.size-1, s
		piece.count = 1
		for k := range s.count {
			one := func(v pack) pack { return v[k : k+1] }
			odd, flip := p.doImm(opShiftLeft, top, one(t)), p.doImm(opShiftLeft, top-1, one(t))
			place := func(name string) mem { return indexed(p.arg(name), s.i, p.size).plus(k * p.vectorBytes) }
			if sinName != "" {
				sign := p.sign(p.do(opXor, flip, p.readAt(place("a"), piece, p.size)))
				p.writeAt(place(sinName), piece, p.size, p.do(opXor, p.choose(odd, one(cos), one(sin)), sign))
			}
			if cosName != "" {
				sign := p.sign(p.do(opXor, flip, odd))
				p.writeAt(place(cosName), piece, p.size, p.do(opXor, p.choose(odd, one(sin), one(cos)), sign))
			}
		}
	})
	p.emit(step{op: opLabel, label: stop})
	p.storeArg("n", done)
	p.spill()
}

// trigSeries approximates -1/first! + z/(first+2)! - … for z = r² and |r| a little past π/4.
func trigSeries(first, degree int) []float64 {
	return economize(func(k int) *big.Float { return overFactorial(float64(k%2*2-1), first+2*k) }, 0, 0.625, degree)
}
