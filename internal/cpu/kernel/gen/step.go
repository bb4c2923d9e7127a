package main

// stepFamily moves n parameters x against their gradient g, and updates the averages m and v. rates points to
// β1, 1-β1, β2, 1-β2, step, scale and epsilon for Adam, and to mu and rate for momentum, which has no m.
var stepFamily = &family{
	name: "step", pointers: "x m v g rates", ints: "n",
	variants: func(*target) []variant {
		return []variant{
			{"Adam", "stepAdam", (*program).adam},
			{"Momentum", "stepMomentum", func(p *program) { p.momentum(false) }},
			{"Nesterov", "stepNesterov", func(p *program) { p.momentum(true) }},
		}
	},
}

func (p *program) rates(n int) (all []pack) {
	rates := p.arg("rates")
	for i := range n {
		all = append(all, p.broadcast(at(rates).plus(i*p.size)))
	}
	return all
}

// flush turns denormals to 0.
func (p *program) flush(x pack) pack { return p.do(opAndNot, p.do(opLess, p.abs(x), p.minNormal()), x) }

func (p *program) adam() {
	x, m, v, g, r := p.arg("x"), p.arg("m"), p.arg("v"), p.arg("g"), p.rates(7)
	p.sweep("n", 2, p.maskOr(byHalves), func(s span) {
		grad := p.read(g, s)
		square := p.flush(p.fma(p.mul(r[3], grad), grad, p.mul(r[2], p.read(v, s))))
		p.write(v, s, square)
		spread := p.fma(p.do(opSqrt, square), r[5], r[6])
		mean := p.flush(p.fma(r[1], grad, p.mul(r[0], p.read(m, s))))
		p.write(m, s, mean)
		p.write(x, s, p.fnma(p.div(mean, spread), r[4], p.read(x, s)))
	})
}

func (p *program) momentum(nesterov bool) {
	x, v, g, r := p.arg("x"), p.arg("v"), p.arg("g"), p.rates(2)
	p.sweep("n", 2, p.maskOr(byHalves), func(s span) {
		grad := p.read(g, s)
		direction := p.flush(p.fma(r[0], p.read(v, s), grad))
		p.write(v, s, direction)
		if nesterov {
			direction = p.fma(r[0], direction, grad)
		}
		p.write(x, s, p.fnma(r[1], direction, p.read(x, s)))
	})
}
