package main

// sparseFamily multiplies by compressed rows. Each of them has a row of m elements in byRow, and each column has one in
// byColumn. Mul sets byRow from byColumn, and MulT adds to byColumn from byRow. The kernels named One have m = 1.
var sparseFamily = &family{
	name: "sparse", pointers: "byRow byColumn starts index values", ints: "rows m",
	variants: func(*target) []variant {
		return []variant{
			{"Mul", "sparseMul", func(p *program) { p.sparse(false, false) }},
			{"MulOne", "sparseMul + 1", func(p *program) { p.sparse(false, true) }},
			{"MulT", "sparseMulT", func(p *program) { p.sparse(true, false) }},
			{"MulTOne", "sparseMulT + 1", func(p *program) { p.sparse(true, true) }},
		}
	},
}

func (p *program) sparse(transposed, one bool) {
	const entriesAhead = 256
	byRow, starts, index, values := p.arg("byRow"), p.arg("starts"), p.arg("index"), p.arg("values")
	// piece takes one row's entries against the span s of the m columns.
	piece := func(s span) {
		byColumn, m := p.address(indexed(p.arg("byColumn"), s.i, p.size)), p.arg("m")
		unroll := 4
		if s.count > 1 {
			unroll = 2
		}
		var row pack
		if transposed {
			row = p.read(byRow, s)
		} else {
			row = p.zeros(unroll * s.count)
		}
		e := p.loadInt(at(starts))
		left := p.minus(p.loadInt(at(starts).plus(8)), e)
		entries := func(n int) {
			for k := range n {
				column := p.loadInt32(indexed(index, e, 4).plus(4 * k))
				if !one {
					column = p.times(column, m)
				}
				cells := indexed(byColumn, column, p.size)
				x, value := p.readAt(cells, s, p.size), p.broadcast(indexed(values, e, p.size).plus(k*p.size))
				if transposed {
					p.writeAt(cells, s, p.size, p.fma(value, row, x))
				} else {
					sum := row[k*s.count:][:s.count]
					p.update(sum, opFMA, value, x, sum)
				}
			}
			p.bump(e, n)
		}
		p.drain(left, unroll, 0, func() {
			p.prefetch(indexed(index, e, 4).plus(4 * entriesAhead))
			p.prefetch(indexed(values, e, p.size).plus(p.size * entriesAhead))
			entries(unroll)
		})
		p.drain(left, 1, 0, func() { entries(1) })
		if !transposed {
			for len(row) > s.count {
				row = p.add(row[:len(row)/2], row[len(row)/2:])
			}
			p.write(byRow, s, row)
		}
	}
	p.repeat(p.arg("rows"), func() {
		if one {
			piece(span{i: p.set(0), count: 1, elements: 1})
		} else {
			// A masked vector would reach into a second cache line for most columns.
			p.sweep("m", 3, byHalves, piece)
		}
		p.bump(starts, 8)
		p.skip(byRow, "m")
	})
}
