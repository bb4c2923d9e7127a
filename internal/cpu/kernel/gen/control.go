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

// span is a stretch of count pieces, each of so many elements, that starts at element i.
type span struct {
	i               reg
	count, elements int
}

// tail says how a sweep covers the elements that do not fill a vector.
type tail bool

const (
	byHalves  tail = false // in pieces of half a vector, a quarter and so on, padded with zeros
	bySingles tail = true  // one at a time
)

// sweep covers the named number of elements: unroll vectors at a time, then fewer, then the tail.
func (p *program) sweep(n string, unroll int, t tail, body func(span)) {
	left, i := p.arg(n), p.set(0)
	piece := func(count, elements int) func() {
		return func() {
			body(span{i, count, elements})
			p.bump(i, count*elements)
		}
	}
	p.drain(left, unroll*p.lanes, 0, piece(unroll, p.lanes))
	if unroll > 4 {
		p.drain(left, 2*p.lanes, 0, piece(2, p.lanes))
	}
	p.drain(left, p.lanes, 0, piece(1, p.lanes))
	if t == bySingles {
		p.drain(left, 1, 0, piece(1, 1))
		return
	}
	p.unless(opJumpLess, 1, []reg{left}, func() {
		for part := p.lanes / 2; part > 0; part /= 2 {
			p.unless(opJumpClear, part, []reg{left}, piece(1, part))
		}
	})
}
