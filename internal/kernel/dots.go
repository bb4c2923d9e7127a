package kernel

// A tile of dot products takes at most so many rows of a and columns of b.
const (
	dotsRows = 4
	dotsCols = 3
)

func (p *product) dotsCost() int {
	m, n, k := p.c.rows, p.c.cols, p.a.cols
	const summing = 6
	cost := m * n * (p.c.vectors(k) + summing)
	if min(m, n) < dotsCols { // too few sums to hide their latency
		cost += cost / 2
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
	args.k, args.cRow, args.aRow, args.bRow = a.cols, c.col, a.row, b.row
	if p.add {
		args.add = 1
	}
	var strips, panels [2]part
	strips[0], strips[1] = divide(a.rows, dotsRows)
	panels[0], panels[1] = divide(b.rows, dotsCols)
	for i := range strips {
		strip := &strips[i]
		// Where panels of two sizes need two passes, each takes few enough strips to find them still in the cache.
		batch := strip.count
		if panels[0].count > 0 {
			batch = 1 + 16<<10/(dotsRows*a.cols*a.size)
		}
		for done := 0; done < strip.count; done += batch {
			top := strip.from + done*strip.size
			args.a, args.strips, args.aStrip = a.at(top, 0), min(batch, strip.count-done), strip.size*a.row
			// The cursor passes over the strips of a once while all the panels are done.
			cursor := int(uintptr(args.a)) + max(streamLead, args.aStrip)
			if a.dense() {
				args.pace = ceilDiv(args.aStrip, (panels[0].count+panels[1].count)*max(1, a.cols*a.size/vectorBytes))
			}
			for j := range panels {
				if panel := &panels[j]; panel.count > 0 {
					args.c, args.cPanel = c.at(top, panel.from), panel.size*c.col
					args.b, args.bPanel, args.panels = b.at(panel.from, 0), panel.size*b.row, panel.count
					args.cursor = cursor
					args.run(panel.size*dotsRows+strip.size, c.size)
					cursor += args.pace * args.strips * panel.count * (a.cols * a.size / vectorBytes)
				}
			}
		}
	}
}
