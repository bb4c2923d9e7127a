package main

import "math"

// foldFamily reduces lines of n elements in a: across the lines into dst, along each line onto its cell of dst, or, for
// one line, along its product with b into *dst.
var foldFamily = &family{
	name: "fold", pointers: "dst a b", ints: "lines n",
	variants: func(*target) []variant {
		return []variant{
			{"AcrossAdd", "foldAcross", func(p *program) { p.across(opAdd) }},
			{"AcrossMax", "foldAcross + 1", func(p *program) { p.across(opMax) }},
			{"AlongAdd", "foldAlong", func(p *program) { p.along(opAdd) }},
			{"AlongMax", "foldAlong + 1", func(p *program) { p.along(opMax) }},
			{"Dot", "foldDot", (*program).dot},
		}
	},
}

// absorb folds x into total by opAdd or opMax, and returns total. A NaN stays.
func (p *program) absorb(o op, total, x pack) pack {
	if o == opMax {
		p.update(total, opOr, p.do(opMax, x, total), p.do(opNotEqual, x, x))
	} else {
		p.update(total, o, total, x)
	}
	return total
}

func (p *program) across(o op) {
	dst, a, n := p.arg("dst"), p.arg("a"), p.arg("n")
	p.sweep("n", 4, p.maskOr(byHalves), func(s span) {
		line, left := p.address(indexed(a, s.i, p.size)), p.address(at(p.arg("lines")).plus(-1))
		total := p.readAt(at(line), s, p.size)
		p.drain(left, 1, 0, func() {
			p.move(line, indexed(line, n, p.size))
			p.absorb(o, total, p.readAt(at(line), s, p.size))
		})
		p.write(dst, s, total)
	})
}

func (p *program) along(o op) {
	dst, a := p.arg("dst"), p.arg("a")
	absorb := func(total, x pack) pack { return p.absorb(o, total, x) }
	p.repeat(p.arg("lines"), func() {
		var totals pack
		if o == opAdd {
			totals = p.zeros(4)
			p.sweep("n", 4, p.maskOr(byHalves), func(s span) { absorb(totals[:s.count], p.read(a, s)) })
		} else {
			for range 4 {
				totals = append(totals, p.number(math.Inf(-1))...)
			}
			p.sweep("n", 4, bySingles, func(s span) {
				if s.elements == 1 { // padding with zeros would spoil a maximum
					absorb(totals[:1], p.broadcast(indexed(a, s.i, p.size)))
				} else {
					absorb(totals[:s.count], p.read(a, s))
				}
			})
		}
		p.store(at(dst), p.size, absorb(p.reduce(totals, absorb), p.load(at(dst), p.size)))
		p.bump(dst, p.size)
		p.skip(a, "n")
	})
}

func (p *program) dot() {
	a, b, totals := p.arg("a"), p.arg("b"), p.zeros(4)
	p.sweep("n", 4, p.maskOr(byHalves), func(s span) {
		total := totals[:s.count]
		if s.elements < p.lanes { // the pieces of a short tail need not wait for each other
			total = totals[1+s.elements/2:][:1]
		}
		p.update(total, opFMA, p.read(a, s), p.read(b, s), total)
	})
	p.store(at(p.arg("dst")), p.size, p.reduce(totals, p.add))
}
