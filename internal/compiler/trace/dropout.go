package trace

import (
	"slices"

	G "gorgonia.org/gorgonia"
)

// A dropout is one mask, which a value and its gradient share.
type dropout struct{ share float64 }

// Dropout is x, but in Graph.Dropped it has a share of its numbers zeroed at random, and the others scaled up to match.
func Dropout(x *G.Node, share float64) *G.Node {
	if !(share >= 0 && share < 1) {
		Failf("the share of dropout must be at least 0 and below 1, not %v", share)
	}
	if share == 0 {
		return x
	}
	return (&dropout{share}).of(x)
}

func (d *dropout) of(x *G.Node) *G.Node {
	return op{name: "dropout", shape: Shape(x), lower: d.lower, diff: func(_ *op, _ int, _, grad *G.Node) *G.Node { return d.of(grad) }}.on(x)
}

func (d *dropout) lower(l *lowering, o *op, args []value) value {
	if !slices.Contains(l.dropouts, d) {
		l.dropouts = append(l.dropouts, d)
	}
	x := args[0]
	if !l.dropping {
		return x
	}
	if _, rowAxis := l.arg(o, 0); rowAxis >= 0 {
		x.v = l.PerRow(x.v)
	}
	return value{l.Drop(x.v, d.share, slices.Index(l.dropouts, d)), x.outer}
}

// withDropout has nodes lowered anew with dropout on, if the graph has any.
func (t *tracer) withDropout(lower func()) {
	if t.dropouts == nil {
		return
	}
	off := t.done
	t.done, t.dropping = map[*G.Node]value{}, true
	for _, param := range t.params {
		t.done[param] = off[param]
	}
	lower()
	t.done, t.dropping = off, false
}
