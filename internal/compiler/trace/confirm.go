package trace

import (
	"fmt"
	"math"
	"slices"

	"github.com/expit-go/expit/internal/compiler/ir"
)

// confirm returns a graph that a trace with another row count agrees with. They
// disagree if f has read the count from a shape, or if Gorgonia has merged two
// nodes whose hashes collide, which does not repeat since each trace hashes anew.
func (j *job) confirm(g *Graph, used int) (*Graph, error) {
	other, skipped, err := j.traceAny(rowCounts[used+1 : len(rowCounts)-1])
	if err != nil {
		return nil, err
	}
	step, differs := difference(g, other)
	if !differs {
		return g, nil
	}
	again, err := j.trace(rowCounts[used])
	if err != nil {
		return nil, err
	}
	if _, differs := difference(g, again); differs {
		return other, nil // Either g was the odd one, or f draws constants of its own.
	}
	if other, _, err = j.traceAny(rowCounts[used+skipped+2:]); err != nil {
		return nil, err
	}
	if _, differs := difference(g, other); differs {
		return nil, fmt.Errorf("op %v uses the row count, as from x.Shape()[0]: %w", step, errRows)
	}
	return g, nil
}

// difference returns the first op that does not compute the same in both graphs.
func difference(g, h *Graph) (ir.Op, bool) {
	p, errP := g.B.Program(g.Loss, g.Link, g.Penalty)
	q, errQ := h.B.Program(h.Loss, h.Link, h.Penalty)
	if errP != nil || errQ != nil {
		return 0, false
	}
	sameBits := func(x, y float64) bool { return math.Float64bits(x) == math.Float64bits(y) }
	for i, n := range p.Nodes[:min(len(p.Nodes), len(q.Nodes))] {
		m := q.Nodes[i]
		if n.Op == m.Op && n.Size == m.Size && slices.Equal(n.Args, m.Args) && slices.Equal(n.Index, m.Index) && slices.EqualFunc(n.Data, m.Data, sameBits) {
			continue
		}
		if user := slices.IndexFunc(p.Nodes, func(u ir.Node) bool { return slices.Contains(u.Args, ir.Value(i)) }); n.Op == ir.Const && user >= 0 {
			return p.Nodes[user].Op, true
		}
		return n.Op, true
	}
	return p.Nodes[len(p.Nodes)-1].Op, len(p.Nodes) != len(q.Nodes)
}
