package engine

import "github.com/expit-go/expit/internal/compiler/ir"

// A run is a stretch of output lines over which each argument's line advances by
// a fixed step, so that one kernel call covers it. Runs let a binary op read
// through a Gather without the copy, which is what makes polynomials cheap.
type run struct {
	at, lines  int
	from, step [2]int
}

// fused reports whether n reads through its argument a, a Gather.
func (p *Plan) fused(n *ir.Node, a ir.Value) bool {
	return n.Op.Kind() == ir.Binary && p.nodes[a].Op == ir.Gather && p.nodes[a].Class == ir.Row && !p.values[a].sparse
}

// source returns the value whose memory n reads for its argument a.
func (p *Plan) source(n *ir.Node, a ir.Value) ir.Value {
	if p.fused(n, a) {
		return p.nodes[a].Args[0]
	}
	return a
}

// findRuns cuts a binary op or a Gather into runs.
func (p *Plan) findRuns(n *ir.Node) []run {
	line := func(side, i int) int {
		if n.Op == ir.Gather {
			return int(n.Index[i])
		}
		a := &p.nodes[n.Args[side]]
		if a.Size == 1 {
			i = 0
		}
		if p.fused(n, n.Args[side]) {
			return int(a.Index[i])
		}
		return i
	}
	if n.Op != ir.Gather && !p.fused(n, n.Args[0]) && !p.fused(n, n.Args[1]) {
		return []run{{lines: n.Size, step: [2]int{line(0, 1), line(1, 1)}}}
	}
	var runs []run
	for i := 0; i < n.Size; {
		r := run{at: i, lines: 1, from: [2]int{line(0, i), line(1, i)}}
		for i++; i < n.Size; i++ {
			step := [2]int{line(0, i) - line(0, i-1), line(1, i) - line(1, i-1)}
			if step[0] < 0 || step[1] < 0 || r.lines > 1 && step != r.step || n.Op == ir.Gather && step[0] != 1 {
				break
			}
			r.step = step
			r.lines++
		}
		runs = append(runs, r)
	}
	return runs
}
