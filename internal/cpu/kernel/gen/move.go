package main

import "fmt"

// moveFamily copies, converts or transposes rows of n elements from src to dst. Strides are in bytes, and the width of
// a kernel is that of dst.
var moveFamily = &family{
	name: "move", pointers: "dst src", ints: "rows n dstRow srcRow",
	variants: func(t *target) []variant {
		all := []variant{
			{"Copy", "moveCopy", func(p *program) { p.copyRows(p.size) }},
			{"Convert", "moveConvert", func(p *program) { p.copyRows(byWidth(p, 8, 4)) }},
			{"Transpose", "moveTranspose", func(p *program) { p.transpose(p.lanes, 4) }},
			{"TransposeTall", "moveTransposeTall", func(p *program) { p.transpose(min(2*p.lanes, cacheLine/p.size), 4) }},
		}
		for cols := 2; cols < 4; cols++ {
			all = append(all, variant{fmt.Sprintf("Transpose%dCols", cols), fmt.Sprint("moveTransposeCols + ", cols-2),
				func(p *program) { p.transpose(p.lanes, cols) }})
		}
		for rows := 2; rows < t.vectorBytes/4; rows++ {
			all = append(all, variant{fmt.Sprintf("Transpose%dRows", rows), fmt.Sprint("moveTransposeRows + ", rows-2),
				func(p *program) { p.transpose(rows, 4) }})
		}
		return all
	},
}

// copyRow moves n elements of the given size from src to dst, and calls also at each span.
func (p *program) copyRow(dst, src reg, size int, t tail, also func(span)) {
	p.lanes = p.vectorBytes / max(size, p.size)
	p.sweep("n", 4, t, func(s span) {
		also(s)
		x := p.readAt(indexed(src, s.i, size), s, size)
		if size != p.size {
			x = p.do(byWidth(p, opNarrow, opWiden), x)
		}
		p.write(dst, s, x)
	})
}

func (p *program) copyRows(size int) {
	dst, src := p.arg("dst"), p.arg("src")
	p.repeat(p.arg("rows"), func() {
		p.copyRow(dst, src, size, p.maskOr(byHalves), func(span) {})
		p.advance(dst, p.arg("dstRow"))
		p.advance(src, p.arg("srcRow"))
	})
}

// blocks runs body at 0, size, 2·size and so on, with the last block moved back to end at the named count, which is at
// least size.
func (p *program) blocks(count string, size int, body func(i reg)) {
	i, end := p.set(0), p.arg(count)
	last := p.address(at(end).plus(-size))
	p.loop(0, func() step {
		p.unless(opJumpBelow, 0, []reg{i, last}, func() { p.move(i, at(last)) })
		body(i)
		p.bump(i, size)
		return step{op: opJumpBelow, src: []reg{i, end}}
	})
}

// transpose works in blocks of src that are 128 bits wide and so many rows tall, and writes no more than the
// given number of their columns. Without masks, stores are whole vectors, in ascending order, so after a block that is
// shorter than a vector each overwrites the excess of the one before. A tall block fills a cache line of dst at one
// visit, which matters when a power-of-two stride lets few of its lines stay in the cache.
func (p *program) transpose(height, cols int) {
	side, tall := 16/p.size, max(1, height/p.lanes)
	masked := p.masks && height < p.lanes
	if masked {
		p.mask(p.set(height))
	}
	srcRow, dstRow := p.arg("srcRow"), p.arg("dstRow")
	p.blocks("rows", height, func(i reg) {
		top := p.offset(p.arg("src"), i, "srcRow")
		left := p.address(indexed(p.arg("dst"), i, p.size))
		p.blocks("n", side, func(j reg) {
			from := p.address(indexed(top, j, p.size))
			rows := 0
			next := func() mem {
				if rows++; rows > height {
					return at(from)
				} else if rows%2 == 0 {
					return indexed(from, srcRow, 1)
				}
				if rows > 1 {
					p.move(from, indexed(from, srcRow, 2))
				}
				return at(from)
			}
			turned := make([][]pack, tall)
			for t := range turned {
				x := make([]pack, side)
				for r := range x {
					x[r] = p.load(next(), 16)
				}
				for r := range p.lanes - side {
					x[r%side] = p.value(step{op: opLoadUpper, src: x[r%side], mem: next(), imm: 1 + r/side})
				}
				turned[t] = p.turn(x)
			}
			to := p.address(indexed(left, p.times(j, dstRow), 1))
			for r := range min(side, cols) {
				if r > 0 {
					p.advance(to, dstRow)
				}
				for t := range turned {
					p.writeAt(at(to).plus(t*p.vectorBytes), p.vector(masked), p.size, turned[t][r])
				}
			}
		})
	})
}

// turn transposes the square that each 128 bits of the vectors x form.
func (p *program) turn(x []pack) []pack {
	zip64 := func(a, b pack) []pack { return []pack{p.do(opZipLow64, a, b), p.do(opZipHigh64, a, b)} }
	if p.size == 8 {
		return zip64(x[0], x[1])
	}
	low := zip64(p.do(opZipLow32, x[0], x[1]), p.do(opZipLow32, x[2], x[3]))
	return append(low, zip64(p.do(opZipHigh32, x[0], x[1]), p.do(opZipHigh32, x[2], x[3]))...)
}

// gatherFamily packs the rows of src that pick names into dst, and prefetches those that ahead names.
var gatherFamily = &family{
	name: "gather", pointers: "dst src pick ahead", ints: "rows n srcRow",
	variants: func(*target) []variant {
		return []variant{
			{"Copy", "moveCopy", func(p *program) { p.gather(p.size) }},
			{"Convert", "moveConvert", func(p *program) { p.gather(byWidth(p, 8, 4)) }},
			{"Prefetch", "gatherPrefetch", (*program).prefetchRows},
		}
	},
}

func (p *program) prefetchRows() {
	src := p.arg("src")
	p.each("rows", func(i reg) {
		row, left := p.offset(src, p.loadInt32(indexed(p.arg("ahead"), i, 4)), "srcRow"), p.arg("n")
		p.drain(left, cacheLine/p.size, 0, func() {
			p.prefetch(at(row))
			p.bump(row, cacheLine)
		})
		p.prefetch(at(row))
		p.prefetch(at(p.address(indexed(row, left, p.size).plus(-1))))
	})
}

func (p *program) gather(size int) {
	dst, src := p.arg("dst"), p.arg("src")
	p.each("rows", func(i reg) {
		row := func(list string) reg { return p.offset(src, p.loadInt32(indexed(p.arg(list), i, 4)), "srcRow") }
		from, later := row("pick"), row("ahead")
		p.prefetch(at(p.address(indexed(later, p.arg("n"), size).plus(-1))))
		// A masked load would wait for the cache line after the row, which nothing has fetched.
		p.copyRow(dst, from, size, byHalves, func(s span) {
			for line := 0; line < s.count*s.elements*size; line += cacheLine {
				p.prefetch(indexed(later, s.i, size).plus(line))
			}
		})
		p.skip(dst, "n")
	})
}
