package main

import "fmt"

// tileFamily multiplies by broadcasting cells of a against vectors along the rows of b and c. A kernel covers
// strips × panels tiles of one shape, strip by strip. Strides are in bytes.
//
// The last vector of a tile ends with the row. With masks it has last lanes; without, it starts at byte last, and may
// overlap the one before. Two prefetches run beside the arithmetic: b at a distance of bAhead, and a cursor that moves by
// pace for every two steps of k.
//
// If floor is set, so is one of rowBias and colBias. The sums then get the bias of their row or column, and are raised to
// *floor, while they are still in registers.
var tileFamily = &family{
	name:     "tile",
	pointers: "c a b rowBias colBias floor",
	ints:     "strips panels k add last cRow cStrip aRow aCol aStrip bRow bPanel bAhead cursor pace",
	variants: func(t *target) (all []variant) {
		for rows, most := range t.tileVectors {
			for vectors := 1; vectors <= most; vectors++ {
				all = append(all, variant{
					fmt.Sprintf("%dx%d", rows, vectors), fmt.Sprintf("%d*tileRows + %d", vectors, rows),
					func(p *program) { p.tiles(rows, vectors) },
				})
			}
		}
		return all
	},
}

// rowsFrom addresses n rows, the first at base. It returns the registers that must move with them.
func (p *program) rowsFrom(base, stride reg, n int) (rows []mem, bases []reg) {
	for r := range n {
		switch {
		case r%3 != 0:
			rows = append(rows, indexed(base, stride, r%3))
			continue
		case r > 0:
			base = p.address(indexed(base, stride, 2))
			p.advance(base, stride)
		}
		rows, bases = append(rows, at(base)), append(bases, base)
	}
	return rows, bases
}

func (p *program) tiles(rows, vectors int) {
	width := vectors * p.vectorBytes
	cursor, last := p.arg("cursor"), p.arg("last")
	if p.masks {
		p.mask(last)
	}
	vector := func(row reg, v int) (mem, span) {
		if v == vectors-1 && !p.masks {
			return indexed(row, last, 1), p.vector(false)
		}
		return at(row).plus(v * p.vectorBytes), p.vector(v == vectors-1)
	}
	p.each("strips", func(i reg) {
		p.each("panels", func(j reg) {
			sums := make([]pack, rows)
			for r := range sums {
				sums[r] = p.zeros(vectors)
			}
			b, a := p.offset(p.arg("b"), j, "bPanel"), p.offset(p.arg("a"), i, "aStrip")
			cells, bases := p.rowsFrom(a, p.arg("aRow"), rows)
			aCol, bRow, bAhead, pace, k := p.arg("aCol"), p.arg("bRow"), p.arg("bAhead"), p.arg("pace"), p.arg("k")
			once := func() {
				for line := 0; line < width; line += cacheLine {
					p.prefetch(indexed(b, bAhead, 1).plus(line))
				}
				// The shorter side of the tile stays in registers while the longer one passes.
				p.outer(sums, rows < vectors,
					func(r int) pack { return p.broadcast(cells[r]) },
					func(v int) pack {
						m, s := vector(b, v)
						return p.readAt(m, s, p.size)
					})
				for _, base := range bases {
					p.advance(base, aCol)
				}
				p.advance(b, bRow)
			}
			p.drain(k, 2, 1, func() {
				p.prefetch(at(cursor))
				once()
				p.prefetch(at(cursor).plus(cacheLine))
				once()
				p.advance(cursor, pace)
			})
			p.unless(opJumpLess, 1, []reg{k}, once)

			c := p.address(indexed(p.offset(p.arg("c"), i, "cStrip"), p.times(p.set(width), j), 1))
			cRow := p.arg("cRow")
			eachVector := func(row reg, f func(m mem, s span, sum pack)) {
				for _, sum := range sums {
					for v := range sum {
						m, s := vector(row, v)
						f(m, s, sum[v:v+1])
					}
					p.advance(row, cRow)
				}
			}
			// All of c is read before any is written, since vectors may overlap.
			p.unless(opJumpLess, 1, []reg{p.arg("add")}, func() {
				eachVector(p.address(at(c)), func(m mem, s span, sum pack) { p.update(sum, opAdd, sum, p.readAt(m, s, p.size)) })
			})
			p.activate(sums, i, j, vector)
			eachVector(c, func(m mem, s span, sum pack) { p.writeAt(m, s, p.size, sum) })
		})
	})
}

// activate adds the bias, if there is one, to the sums of the tile in strip i and panel j, and raises them to the floor.
func (p *program) activate(sums []pack, i, j reg, vector func(row reg, v int) (mem, span)) {
	p.unless(opJumpLess, 1, []reg{p.arg("floor")}, func() {
		rowBias, colBias := p.arg("rowBias"), p.arg("colBias")
		p.unless(opJumpLess, 1, []reg{rowBias}, func() {
			p.advance(rowBias, p.times(p.set(len(sums)*p.size), i))
			for r, row := range sums {
				p.update(row, opAdd, row, p.broadcast(at(rowBias).plus(r*p.size)))
			}
		})
		p.unless(opJumpLess, 1, []reg{colBias}, func() {
			p.advance(colBias, p.times(p.set(len(sums[0])*p.vectorBytes), j))
			for v := range sums[0] {
				m, s := vector(colBias, v)
				column := pack(column(sums, v))
				p.update(column, opAdd, column, p.readAt(m, s, p.size))
			}
		})
		floor := p.broadcast(at(p.arg("floor")))
		for _, row := range sums {
			p.update(row, opMax, floor, row)
		}
	})
}

const cacheLine = 64

// outer adds left(r)·right(v) to every sums[r][v], loading each factor once and holding those of one side.
func (p *program) outer(sums []pack, holdLeft bool, left, right func(int) pack) {
	lefts, rights := make([]pack, len(sums)), make([]pack, len(sums[0]))
	term := func(r, v int) {
		if lefts[r] == nil {
			lefts[r] = left(r)
		}
		if rights[v] == nil {
			rights[v] = right(v)
		}
		p.update(sums[r][v:v+1], opFMA, lefts[r], rights[v], sums[r][v:v+1])
	}
	for n := range len(lefts) * len(rights) {
		if holdLeft {
			term(n%len(lefts), n/len(lefts))
		} else {
			term(n/len(rights), n%len(rights))
		}
	}
}

// dotsFamily takes dot products of rows of a with rows of b, both of length k, and writes those of each row of b side
// by side in a row of c. A kernel covers strips × panels tiles of up to 4 rows of a by dotsCols of b. Strides are in bytes. A
// cursor prefetches, and moves by pace for every vector of k. It is left where it ends.
var dotsFamily = &family{
	name:     "dots",
	pointers: "c a b",
	ints:     "strips panels k add cRow cPanel aRow aStrip bRow bPanel cursor pace",
	variants: func(t *target) (all []variant) {
		for as := 1; as <= 4; as++ {
			for bs := 1; bs <= t.dotsCols; bs++ {
				all = append(all, variant{
					fmt.Sprintf("%dx%d", as, bs), fmt.Sprintf("%d*dotsRows + %d", bs, as),
					func(p *program) { p.dots(as, bs) },
				})
			}
		}
		return all
	},
}

func (p *program) dots(as, bs int) {
	cursor, pace := p.arg("cursor"), p.arg("pace")
	p.each("strips", func(i reg) {
		p.each("panels", func(j reg) {
			sums := make([]pack, bs)
			for r := range sums {
				sums[r] = p.zeros(as)
			}
			aRows, aBases := p.rowsFrom(p.offset(p.arg("a"), i, "aStrip"), p.arg("aRow"), as)
			bRows, bBases := p.rowsFrom(p.offset(p.arg("b"), j, "bPanel"), p.arg("bRow"), bs)
			once := func(s span) {
				p.outer(sums, true,
					func(r int) pack { return p.readAt(bRows[r], s, p.size) },
					func(r int) pack { return p.readAt(aRows[r], s, p.size) })
				for _, base := range append(aBases, bBases...) {
					p.bump(base, s.elements*p.size)
				}
			}
			k := p.arg("k")
			p.drain(k, p.lanes, 1, func() {
				for line := 0; line < as*p.vectorBytes; line += cacheLine {
					p.prefetch(at(cursor).plus(line))
				}
				p.advance(cursor, pace)
				once(p.vector(false))
			})
			p.rest(k, p.maskOr(byHalves), once)

			c := p.address(indexed(p.offset(p.arg("c"), j, "cPanel"), p.times(p.set(as*p.size), i), 1))
			cRow, add := p.arg("cRow"), p.arg("add")
			for _, row := range sums {
				for from := 0; from < as; from += 16 / p.size {
					group := row[from:min(as, from+16/p.size)]
					p.finish(at(c).plus(from*p.size), len(group)*p.size, p.totals(group), add)
				}
				p.advance(c, cRow)
			}
		})
	})
	p.storeArg("cursor", cursor)
}

// totals sums each of the vectors in x into one lane of a 128-bit result.
func (p *program) totals(x pack) pack {
	pair := func(low, high op, a, b pack) pack { return p.add(p.do(low, a, b), p.do(high, a, b)) }
	nth := func(i int) pack { return x[min(i, len(x)-1):][:1] }
	a, b := nth(0), nth(1)
	if p.size == 4 {
		a, b = pair(opZipLow32, opZipHigh32, a, b), pair(opZipLow32, opZipHigh32, nth(2), nth(3))
	}
	return p.halves(pair(opZipLow64, opZipHigh64, a, b), p.add)
}

// finish stores the first bytes of x at m, or adds them to what is there.
func (p *program) finish(m mem, bytes int, x pack, add reg) {
	if bytes == 12 {
		p.finish(m.plus(8), 4, p.do(opZipHigh64, x, x), add)
		bytes = 8
	}
	p.unless(opJumpLess, 1, []reg{add}, func() { p.update(x, opAdd, x, p.load(m, bytes)) })
	p.store(m, bytes, x)
}
