package main

import (
	"fmt"
	"slices"
)

func compile(t *target, f *family, v variant, size int, constants *pool) (*program, error) {
	p := &program{
		target: t, family: f, name: fmt.Sprintf("%s%sF%d%s", f.name, v.name, 8*size, t.name), key: v.key,
		size: size, lanes: t.vectorBytes / size, pool: constants, isVector: []bool{false},
	}
	p.args = p.integer(step{op: opArgs})
	v.build(p)
	if !p.allocate() {
		return nil, fmt.Errorf("%s needs too many registers", p.name)
	}
	return p, nil
}

// heirs lists the operands whose register the result of s may take, the best first.
func (p *program) heirs(s step) []reg {
	switch {
	case s.op != opFMA && s.op != opFNMA:
		return s.reads()
	case p.anyFactor:
		return []reg{s.src[2], s.src[0], s.src[1]}
	}
	return s.src[2:]
}

func (s step) reads() []reg { return append([]reg{s.mem.base, s.mem.index}, s.src...) }

// lastUses returns the last step at which each register matters. What enters a loop lives to the loop's end.
func (p *program) lastUses() []int {
	first, last := make([]int, len(p.isVector)), make([]int, len(p.isVector))
	for i, s := range slices.Backward(p.steps) {
		first[s.dst] = i
	}
	tops := map[int]int{}
	for i, s := range p.steps {
		for _, r := range append(s.reads(), s.dst) {
			last[r] = i
		}
		if top, back := tops[s.label]; back {
			for r := range last {
				if first[r] < top && last[r] >= top {
					last[r] = i
				}
			}
		} else if s.op == opLoop {
			tops[s.label] = i
		}
	}
	return last
}

// allocate replaces virtual registers with real ones in one pass, and reports whether there were enough.
func (p *program) allocate() bool {
	last := p.lastUses()
	home := make([]reg, len(last))
	busyUntil := map[bool][]int{false: make([]int, p.ints), true: make([]int, p.vectors)}
	for i, s := range p.steps {
		if s.dst != 0 && home[s.dst] == 0 {
			busy := busyUntil[p.isVector[s.dst]]
			heirs := p.heirs(s)
			// Taking over from an operand that ends here saves a move in instructions that overwrite one.
			if k := slices.IndexFunc(heirs, func(r reg) bool {
				return r != 0 && last[r] == i && p.isVector[r] == p.isVector[s.dst]
			}); k >= 0 {
				home[s.dst] = home[heirs[k]]
			} else if k := slices.IndexFunc(busy, func(until int) bool { return until < max(i, 1) }); k >= 0 {
				home[s.dst] = reg(k + 1)
			} else {
				return false
			}
			busy[home[s.dst]-1] = last[s.dst]
		}
		s.src = slices.Clone(s.src)
		for k, r := range s.src {
			s.src[k] = home[r]
		}
		s.dst, s.mem.base, s.mem.index = home[s.dst], home[s.mem.base], home[s.mem.index]
		p.steps[i] = s
	}
	return true
}
