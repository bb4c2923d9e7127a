package main

import "slices"

// spill lets a calculation hold more vectors than there are registers. It suits programs in which every vector is set
// once and no jump lands between that and its uses. When registers run out, the value that is needed last waits in the
// frame (Belady's rule), and comes back under a new name.
func (p *program) spill() {
	uses := map[reg][]int{}
	for i, s := range p.steps {
		for _, r := range s.src {
			uses[r] = append(uses[r], i)
		}
	}
	var live, slots []reg
	name := map[reg]reg{}
	makeRoom := func() {
		if len(live) < p.vectors {
			return
		}
		victim := slices.MaxFunc(live, func(a, b reg) int { return uses[a][0] - uses[b][0] })
		live = slices.DeleteFunc(live, func(r reg) bool { return r == victim })
		if slices.Contains(slots, victim) {
			return
		}
		slot := slices.IndexFunc(slots, func(r reg) bool { return len(uses[r]) == 0 })
		if slot < 0 {
			slot, slots = len(slots), append(slots, 0)
		}
		slots[slot] = victim
		p.emit(step{op: opSpill, src: []reg{name[victim]}, imm: slot})
	}
	steps := p.steps
	p.steps = nil
	for _, s := range steps {
		old := s.src
		s.src = slices.Clone(old)
		for k, r := range old {
			if p.isVector[r] {
				if !slices.Contains(live, r) {
					makeRoom()
					live, name[r] = append(live, r), p.value(step{op: opReload, imm: slices.Index(slots, r)})[0]
				}
				s.src[k] = name[r]
			}
		}
		// The result needs a register of its own unless it inherits one.
		inherits := slices.ContainsFunc(p.heirs(step{op: s.op, src: old}), func(r reg) bool { return len(uses[r]) == 1 })
		if p.isVector[s.dst] && !inherits {
			makeRoom()
		}
		for _, r := range old {
			uses[r] = uses[r][1:]
		}
		if p.isVector[s.dst] {
			live, name[s.dst] = append(live, s.dst), s.dst
		}
		live = slices.DeleteFunc(live, func(r reg) bool { return len(uses[r]) == 0 })
		p.emit(s)
	}
	p.frame = len(slots) * p.vectorBytes
}
