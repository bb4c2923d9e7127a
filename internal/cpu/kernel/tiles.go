package kernel

import "unsafe"

const (
	tileRows   = 8         // the most rows in a tile of any target
	blockBytes = 160 << 10 // of b, to stay in the second-level cache while all of a passes
	blockDepth = 256       // k is not cut finer than this, since each cut reads and writes c again
	shallow    = 64        // at this depth, the lines under any strip of a stay in the first-level cache
	streamLead = 2 << 10   // how far the prefetching of a stream runs ahead
)

func tallest() int { return len(active.tileVectors) - 1 }

// tilesCost is the price of an m×n result with vectors along n, given whether c and b already run that way.
func (p *product) tilesCost(m, n int, cFits, bFits bool) int {
	const storing = 3
	k, vectors := p.a.cols, p.c.vectors(n)
	cost := max(m*vectors, 8) * (k + storing) // fewer than 8 sums wait for their latency
	if m == 1 || vectors == 1 {               // a load for every multiplication
		cost += cost / 2
	}
	narrow := n < p.c.lanes() && !active.masks
	if !bFits || narrow {
		cost += p.transposeCost(n, k)
	}
	if !cFits || narrow {
		cost += p.transposeCost(m, n)
		if p.add {
			cost += p.transposeCost(n, m)
		}
	}
	return cost
}

// tiles computes c in tiles whose rows are vectors, by way of a copy if the rows of c are not.
func (p *product) tiles(s *Scratch) {
	c := &p.c
	if c.rowMajor() && !c.narrow() {
		p.blocks(s)
		return
	}
	home := *c
	if p.add {
		*c = s.c.hold(&home)
	} else {
		*c = s.c.like(&home)
	}
	if c.narrow() {
		p.b, p.floor = s.a.hold(&p.b), nil // a vector of the bias could reach past its end
		c.cols, p.b.cols = c.lanes(), c.lanes()
	}
	p.blocks(s)
	c.cols = home.cols
	c.copyTo(home.data, home.row, home.col)
}

// tiling is a product cut into strips of rows, with the arguments of the block in hand.
type tiling struct {
	*product
	strips [2]part
	pack   bool // b is copied panel by panel
	depth  int  // where the block starts along k
	args   tileArgs
}

// blocks cuts b into blocks that fit the cache, each a run of equal panels, and takes all of a past each.
func (p *product) blocks(s *Scratch) {
	c, k := &p.c, p.a.cols
	var t tiling
	t.product = p
	vectors, rows := c.vectors(c.cols), tallest()
	if vectors > 1 && vectors < 16 && vectors%active.tileVectors[rows] == 1 { // a panel of one vector would be slow
		rows -= 2
	}
	t.strips[0], t.strips[1] = divide(c.rows, rows)
	most := active.tileVectors[t.strips[1].size]
	if p.upper { // a wider panel would waste more below the diagonal than it gains
		most = min(most, wholeVectors(2*cacheLine))
	}
	var panels [3]part
	panels[0], panels[1] = divide(vectors, most)
	if large := &panels[1]; vectors*c.lanes() > c.cols { // the last panel ends in a short or overlapping vector
		large.count--
		panels[2] = part{vectors - large.size, 1, large.size}
	}
	step := t.stage(s)
	for ; t.depth < k; t.depth += step {
		t.args.k, t.args.add = min(step, k-t.depth), p.adds(t.depth)
		for i := range panels {
			run := &panels[i]
			batch := run.count
			if bytes := step * run.size * vectorBytes(); batch*bytes > blockBytes {
				batch = ceilDiv(batch, ceilDiv(batch*bytes, blockBytes))
			}
			for done := 0; done < run.count; done += batch {
				t.block((run.from+done*run.size)*c.lanes(), min(batch, run.count-done), run.size, s)
			}
		}
	}
}

// stage copies the operands that would be slow to read where they lie, and returns the depth of a block.
func (t *tiling) stage(s *Scratch) int {
	c, a, b, k := &t.c, &t.a, &t.b, t.a.cols
	if !b.rowMajor() && k*b.cols*b.size < 24<<10 { // one transposition is cheaper than one for each panel
		*b = s.b.hold(b)
	} else {
		t.pack = !b.rowMajor() || c.rows > 4*tallest() && b.row > 16*cacheLine
	}
	if k <= shallow {
		return k
	}
	// A column-major a takes a cache line for each step of k, all in the same few sets if its stride is round.
	if !a.rowMajor() && (c.cols >= 192 || c.cols >= 64 && a.col%(16*cacheLine) == 0) {
		*a = s.a.hold(a)
	}
	depth := max(blockDepth, blockBytes/(c.cols*c.size))
	if !a.rowMajor() && c.rows > tallest() {
		depth = 2 * shallow
		if b.row <= 8*cacheLine {
			depth = shallow
		}
	}
	return ceilDiv(k, ceilDiv(k, depth))
}

// block does so many panels of so many vectors each, from column left on.
func (t *tiling) block(left, panels, vectors int, s *Scratch) {
	c, a, b, args := &t.c, &t.a, &t.b, &t.args
	full := vectors * c.lanes()
	width := min(full, c.cols-left)
	args.last, args.cRow, args.aRow, args.aCol = width*c.size-vectorBytes(), c.row, a.row, a.col
	if active.masks {
		args.last = width - full + c.lanes()
	}

	data := b.at(t.depth, left)
	args.bRow, args.bPanel = b.row, vectors*vectorBytes()
	if t.pack {
		args.bRow, args.bPanel = args.bPanel, args.k*args.bPanel
		data = s.b.reserve(panels * args.bPanel)
		for j := range panels {
			panel := view{b.at(t.depth, left+j*full), args.k, width, b.row, b.col, b.size}
			panel.copyTo(unsafe.Add(data, j*args.bPanel), args.bRow, b.size)
		}
	}
	args.bAhead = 4 * args.bRow
	if c.rows <= tallest() { // b passes once, and may come from memory
		args.bAhead *= 4
	}

	for i := range t.strips {
		strip := &t.strips[i]
		args.aStrip, args.cStrip = strip.size*a.row, strip.size*c.row
		// Above the diagonal, strips go together for as long as they need the same panels.
		for done := 0; done < strip.count; done += args.strips {
			top, skip := strip.from+done*strip.size, 0
			args.strips = strip.count - done
			if t.upper {
				if skip = max(0, top-left) / full; skip >= panels {
					return
				}
				args.strips = min(args.strips, ceilDiv(left+(skip+1)*full-top, strip.size))
			}
			args.c, args.a, args.b = c.at(top, left+skip*full), a.at(top, t.depth), unsafe.Add(data, skip*args.bPanel)
			args.panels = panels - skip
			t.aim()
			t.activate(top, left+skip*full)
			args.run(vectors*tileRows+strip.size, c.size)
		}
	}
}

// activate has the last block along k apply the bias and the floor to the tiles from cell (top, left) on.
func (t *tiling) activate(top, left int) {
	if t.floor == nil || t.depth+t.args.k < t.a.cols {
		return
	}
	t.args.floor, t.activated = t.floor, true
	if t.flipped {
		t.args.rowBias = unsafe.Add(t.bias, top*t.c.size)
	} else {
		t.args.colBias = unsafe.Add(t.bias, left*t.c.size)
	}
}

// aim sets the prefetch cursor to run a strip ahead through a, or else through c, whichever lies in order in memory.
func (t *tiling) aim() {
	args := &t.args
	from, strip := args.c, args.cStrip
	if t.a.dense() && t.a.cols > t.c.cols {
		from, strip = args.a, args.aStrip
	}
	args.cursor, args.pace = int(uintptr(from))+max(streamLead, strip), 0
	if steps := args.panels * (args.k >> 1); t.depth == 0 && args.strips > 1 && strip <= steps*2*cacheLine {
		args.pace = ceilDiv(strip, steps)
	}
}
