package main

// input loads the argument of a function. Loading it again where it is needed frees registers in between.
type input func() pack

// unaryFamily sets dst = f(a) for n elements; SinCos also writes the cosines to second. The periodic functions stop
// short of a stretch that holds too large an argument, and then leave the number of elements they have done in n.
var unaryFamily = &family{
	name: "unary", pointers: "dst second a", ints: "n",
	variants: func(*target) []variant {
		plain := func(name string, f func(p *program, x input) pack) variant {
			return variant{name, "int(" + name + ")", func(p *program) {
				dst := p.arg("dst")
				p.mapping(func(s span, x input) { p.write(dst, s, f(p, x)) })
				p.spill()
			}}
		}
		single := func(name string, o op) variant {
			return plain(name, func(p *program, x input) pack { return p.do(o, x()) })
		}
		return []variant{
			plain("Neg", func(p *program, x input) pack { return p.do(opXor, x(), p.signBit()) }),
			plain("Abs", func(p *program, x input) pack { return p.abs(x()) }),
			plain("Sign", (*program).signum),
			single("Ceil", opCeil), single("Floor", opFloor), single("Sqrt", opSqrt),
			plain("Square", func(p *program, x input) pack { v := x(); return p.mul(v, v) }),
			plain("Exp", (*program).exp), plain("Expm1", (*program).expm1),
			plain("Log", (*program).log), plain("Log1p", (*program).log1p),
			plain("Sigmoid", (*program).sigmoid), plain("Softplus", (*program).softplus), plain("Tanh", (*program).tanh),
			{"Sin", "int(Sin)", func(p *program) { p.periodic("dst", "") }},
			{"Cos", "int(Cos)", func(p *program) { p.periodic("", "dst") }},
			{"SinCos", "int(sinCos)", func(p *program) { p.periodic("dst", "second") }},
		}
	},
}

func (p *program) mapping(body func(span, input)) {
	a := p.arg("a")
	p.sweep("n", byWidth(p, 4, p.interleave), p.maskOr(bySingles), func(s span) { body(s, func() pack { return p.read(a, s) }) })
}

func (p *program) signum(x input) pack {
	nonzero := p.do(opLess, p.zeros(1), p.abs(x()))
	return p.choose(nonzero, p.do(opOr, p.sign(x()), p.number(1)), x())
}
