package main

// unless runs body if the jump is not taken.
func (p *program) unless(jump op, imm int, src []reg, body func()) {
	end := p.newLabel()
	p.emit(step{op: jump, src: src, imm: imm, label: end})
	body()
	p.emit(step{op: opLabel, label: end})
}

// loop runs body, then again for as long as the jump that it returns is taken.
func (p *program) loop(align int, body func() step) {
	top := p.newLabel()
	p.emit(step{op: opLoop, label: top, imm: align})
	jump := body()
	jump.label = top
	p.emit(jump)
}

// repeat runs body n times, at least once, and uses n up.
func (p *program) repeat(n reg, body func()) {
	p.loop(0, func() step {
		body()
		return step{op: opCountDown, src: []reg{n}}
	})
}

// each runs body for i from 0 up to the named argument, at least once.
func (p *program) each(count string, body func(i reg)) {
	i := p.set(0)
	p.loop(0, func() step {
		body(i)
		p.bump(i, 1)
		return step{op: opJumpBelow, src: []reg{i, p.arg(count)}}
	})
}

// drain runs body and takes by from left, for as long as left holds that much.
func (p *program) drain(left reg, by, align int, body func()) {
	p.unless(opJumpLess, by, []reg{left}, func() {
		p.loop(align, func() step {
			body()
			p.bump(left, -by)
			return step{op: opJumpAtLeast, src: []reg{left}, imm: by}
		})
	})
}

// span is a stretch of count pieces, each of so many elements, that starts at element i. A masked span is one vector, of
// which only the lanes of the mask are read and written.
type span struct {
	i               reg
	count, elements int
	masked          bool
}

// tail says how a sweep covers the elements that do not fill a vector. The lanes beyond them hold zeros.
type tail int

const (
	byHalves  tail = iota // in pieces of half a vector, a quarter and so on
	bySingles             // one at a time
	byMask                // all at once
)

// maskOr is byMask if the target has masks.
func (p *program) maskOr(t tail) tail {
	if p.masks {
		return byMask
	}
	return t
}

// sweep covers the named number of elements: unroll vectors at a time, then fewer, then the tail.
func (p *program) sweep(n string, unroll int, t tail, body func(span)) {
	left, i := p.arg(n), p.set(0)
	piece := func(s span) {
		s.i = i
		body(s)
		if s.masked {
			p.advance(i, left)
		} else {
			p.bump(i, s.count*s.elements)
		}
	}
	vectors := func(count int) {
		p.drain(left, count*p.lanes, 0, func() { piece(span{count: count, elements: p.lanes}) })
	}
	vectors(unroll)
	if unroll > 4 {
		vectors(2)
	}
	vectors(1)
	p.rest(left, t, piece)
}

// rest covers left elements, which are fewer than a vector holds.
func (p *program) rest(left reg, t tail, body func(span)) {
	if t == bySingles {
		p.drain(left, 1, 0, func() { body(span{count: 1, elements: 1}) })
		return
	}
	p.unless(opJumpLess, 1, []reg{left}, func() {
		if t == byMask {
			p.mask(left)
			body(p.vector(true))
			return
		}
		for part := p.lanes / 2; part > 0; part /= 2 {
			p.unless(opJumpClear, part, []reg{left}, func() { body(span{count: 1, elements: part}) })
		}
	})
}
