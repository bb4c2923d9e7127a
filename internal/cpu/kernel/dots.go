package kernel

// dotsRows is the most rows of a in a tile of dot products.
const dotsRows = 4

// dotsBytes is the longest stretch of a row that is used again from the first-level cache.
const dotsBytes = 3200

func (p *product) dotsCost() int {
	m, n, k := p.c.rows, p.c.cols, p.a.cols
	const summing = 5
	cost := m * n * (p.c.vectors(k) + summing)
	if min(m, n) < 3 { // too few sums to hide their latency
		cost += cost / (2 * min(m, n))
	} else if min(m, n)*k*p.c.size > 2*blockBytes { // neither operand stays in the cache
		cost += cost / 4
	}
	if !p.a.rowMajor() {
		cost += p.transposeCost(k, m)
	}
	if !p.b.colMajor() {
		cost += p.transposeCost(k, n)
	}
	return cost
}

// dots computes each cell of the column-major c as a dot product.
func (p *product) dots(s *Scratch) {
	c, a, b := &p.c, &p.a, &p.b
	b.flip()
	if !a.rowMajor() {
		*a = s.a.hold(a)
	}
	if !b.rowMajor() {
		*b = s.b.hold(b)
	}
	var args dotsArgs
	args.cRow, args.aRow, args.bRow = c.col, a.row, b.row
	var strips, panels [2]part
	strips[0], strips[1] = divide(a.rows, dotsRows)
	panels[0], panels[1] = divide(b.rows, active.dotsCols)
	k, passes := a.cols, panels[0].count+panels[1].count
	// A strip of a is cut short enough to stay in the first-level cache while all the panels pass.
	step := k
	if passes > 1 && k*a.size > dotsBytes {
		step = a.vectors(ceilDiv(k, ceilDiv(k*a.size, dotsBytes))) * a.lanes()
	}
	for i := range strips {
		strip := &strips[i]
		if strip.count == 0 {
			continue
		}
		batch := strip.count
		if panels[0].count > 0 || step < k { // a second call must find its strips still in the cache
			batch = 1 + 8<<10/(dotsRows*k*a.size)
		}
		args.aStrip = strip.size * a.row
		if a.dense() { // the cursor crosses a strip in the time that the strip takes
			args.pace = ceilDiv(args.aStrip, passes*max(1, wholeVectors(k*a.size)))
		}
		for done := 0; done < strip.count; done += batch {
			top := strip.from + done*strip.size
			args.strips = min(batch, strip.count-done)
			args.cursor = int(uintptr(a.at(top, 0))) + max(streamLead, args.aStrip)
			for depth := 0; depth < k; depth += step {
				args.a, args.k, args.add = a.at(top, depth), min(step, k-depth), p.adds(depth)
				for j := range panels {
					if panel := &panels[j]; panel.count > 0 {
						args.c, args.cPanel = c.at(top, panel.from), panel.size*c.col
						args.b, args.bPanel, args.panels = b.at(panel.from, depth), panel.size*b.row, panel.count
						args.run(panel.size*dotsRows+strip.size, c.size)
					}
				}
			}
		}
	}
}
