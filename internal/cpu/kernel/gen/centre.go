package main

// centreFamily takes from each row of src that pick names its group's row of centres, and adds the weighted result to
// that group's row of sums. Rows packs the results into out, and Squares adds their weighted squares to the group's row
// of out. Both prefetch the rows that ahead names.
var centreFamily = &family{
	name: "centre", pointers: "out sums centres src pick ahead group w", ints: "rows n srcRow row",
	variants: func(*target) []variant {
		return []variant{
			{"Rows", "centreRows", func(p *program) { p.centre(false) }},
			{"Squares", "centreSquares", func(p *program) { p.centre(true) }},
		}
	},
}

func (p *program) centre(squares bool) {
	p.each("rows", func(i reg) {
		row := func(array, list, stride string) reg {
			return p.offset(p.arg(array), p.loadInt32(indexed(p.arg(list), i, 4)), stride)
		}
		from, later := row("src", "pick", "srcRow"), row("src", "ahead", "srcRow")
		centre, sums := row("centres", "group", "row"), row("sums", "group", "row")
		var out reg
		if squares {
			out = row("out", "group", "row")
		} else {
			out = p.offset(p.arg("out"), i, "row")
		}
		w := p.broadcast(indexed(p.arg("w"), i, p.size))
		p.prefetch(at(p.address(indexed(later, p.arg("n"), p.size).plus(-1))))
		p.sweep("n", 4, byHalves, func(s span) {
			for line := 0; line < s.count*s.elements*p.size; line += cacheLine {
				p.prefetch(indexed(later, s.i, p.size).plus(line))
			}
			z := p.sub(p.read(from, s), p.read(centre, s))
			weighted := p.mul(z, w)
			p.write(sums, s, p.add(weighted, p.read(sums, s)))
			if squares {
				z = p.fma(weighted, z, p.read(out, s))
			}
			p.write(out, s, z)
		})
	})
}
