package main

import "fmt"

type binary struct {
	name  string
	apply func(p *program, a, b pack) pack
	long  func(p *program, a, b input) pack // in place of apply, for a function that runs short of registers
}

func direct(name string, o op) binary {
	return binary{name: name, apply: func(p *program, a, b pack) pack { return p.do(o, a, b) }}
}

func comparison(name string, o op) binary {
	return binary{name: name, apply: func(p *program, a, b pack) pack { return p.do(opAnd, p.do(o, a, b), p.number(1)) }}
}

// extreme passes on a NaN in either operand. Where a is one, the comparison sets every bit, which is a NaN too.
func extreme(name string, o op) binary {
	return binary{name: name, apply: func(p *program, a, b pack) pack { return p.do(opOr, p.do(o, a, b), p.do(opNotEqual, a, a)) }}
}

var binaries = []binary{
	direct("Add", opAdd), direct("Sub", opSub), direct("Mul", opMul), direct("Div", opDiv),
	extreme("Max", opMax), extreme("Min", opMin),
	comparison("Less", opLess), comparison("LessEq", opLessEq), comparison("Equal", opEqual), comparison("NotEqual", opNotEqual),
	{name: "Pow", long: (*program).pow},
	{name: "Mask", apply: func(p *program, a, b pack) pack { return p.do(opAnd, a, p.do(opNotEqual, b, p.zeros(1))) }},
}

// zipFamily sets dst = a op b for lines of n elements. Each operand is a vector (V) or one scalar (S) for each line.
// Strides are in elements.
var zipFamily = &family{
	name: "zip", pointers: "dst a b", ints: "lines n aStride bStride",
	variants: func(*target) (all []variant) {
		for _, f := range binaries {
			for mode, kinds := range []string{"VV", "VS", "SV", "SS"} {
				all = append(all, variant{f.name + kinds, fmt.Sprintf("int(%s)*4 + %d", f.name, mode), func(p *program) {
					p.zip(f, kinds[0] == 'S', kinds[1] == 'S')
				}})
			}
		}
		return all
	},
}

func (p *program) zip(f binary, aScalar, bScalar bool) {
	dst, a, b := p.arg("dst"), p.arg("a"), p.arg("b")
	side := func(base reg, scalar bool) func(span) pack {
		if !scalar {
			return func(s span) pack { return p.read(base, s) }
		}
		if f.long != nil {
			return func(span) pack { return p.broadcast(at(base)) }
		}
		x := p.broadcast(at(base))
		return func(span) pack { return x }
	}
	p.repeat(p.arg("lines"), func() {
		x, y := side(a, aScalar), side(b, bScalar)
		if f.long == nil {
			p.sweep("n", 4, p.maskOr(byHalves), func(s span) { p.write(dst, s, f.apply(p, x(s), y(s))) })
		} else {
			p.sweep("n", p.interleave/2, p.maskOr(bySingles), func(s span) {
				p.write(dst, s, f.long(p, func() pack { return x(s) }, func() pack { return y(s) }))
			})
		}
		p.skip(dst, "n")
		p.skip(a, "aStride")
		p.skip(b, "bStride")
	})
	if f.long != nil {
		p.spill()
	}
}

// skip moves a pointer on by the named number of elements.
func (p *program) skip(r reg, elements string) { p.move(r, indexed(r, p.arg(elements), p.size)) }

// axpyFamily adds *alpha times a to dst.
var axpyFamily = &family{
	name: "axpy", pointers: "dst a alpha", ints: "n",
	variants: func(*target) []variant {
		return []variant{{"", "0", func(p *program) {
			dst, a, alpha := p.arg("dst"), p.arg("a"), p.broadcast(at(p.arg("alpha")))
			p.sweep("n", 4, p.maskOr(byHalves), func(s span) { p.write(dst, s, p.fma(alpha, p.read(a, s), p.read(dst, s))) })
		}}}
	},
}
