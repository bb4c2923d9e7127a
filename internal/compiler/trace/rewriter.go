package trace

import (
	"slices"

	G "gorgonia.org/gorgonia"

	"github.com/expit-go/expit/internal/compiler/ir"
)

// A rewriter states Gorgonia's ops in this package's.
type rewriter struct {
	g *G.ExprGraph
	// copies says that g is a fresh graph for Grad. Then every node is made
	// anew, and an op whose gradient Gorgonia gets right stays as it is.
	copies bool
	done   map[*G.Node]*G.Node
}

func (r *rewriter) rewrite(n *G.Node) *G.Node {
	if m, ok := r.done[n]; ok {
		return m
	}
	o, ours := n.Op().(*op)
	switch {
	case !r.copies && (ours || n.Op() == nil):
		return n
	case n.Op() == nil:
		failInput(n)
	}
	args := slices.Clone(children(n))
	if patches := inspect(n).patches(); patches != nil {
		args[0] = children(patches)[0] // A convolution takes the images themselves.
	}
	for i, a := range args {
		args[i] = r.rewrite(a)
	}
	var m *G.Node
	switch {
	case ours && o.kind.Kind() == ir.Unary:
		m = Map(o.kind, args[0])
	case ours && o.kind.Kind() == ir.Binary:
		m = Zip(o.kind, args[0], args[1])
	case ours:
		m = o.in(r.g, args...)
	default:
		m = r.foreign(n, args)
	}
	if r.done == nil {
		r.done = make(map[*G.Node]*G.Node)
	}
	r.done[n] = m
	return m
}

func (r *rewriter) foreign(n *G.Node, args G.Nodes) *G.Node {
	native := inspect(n)
	if r.copies && native.sound(args) {
		// This fails where f has worked in a type other than float64.
		if m, err := G.ApplyOp(n.Op(), slices.Clone(args)...); err == nil && slices.Equal(Shape(m), Shape(n)) {
			return m
		}
	}
	before := len(r.g.AllNodes())
	var m *G.Node
	if native.kind == "" {
		m = wrapCustom(n, args, r.copies)
	} else {
		m = Reshape(native.restate(r.g, args), Shape(n)...)
	}
	for _, made := range r.g.AllNodes()[before:] {
		if o, ok := made.Op().(*op); ok {
			o.name = native.name()
		}
	}
	return m
}
