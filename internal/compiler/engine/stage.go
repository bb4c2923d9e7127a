package engine

import (
	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/cpu/kernel"
)

// runStage runs the steps of a stage as one chain, unless they are too few or too short to gain by it.
func (f *frame[F]) runStage(s *stage) {
	if len(s.steps) == 1 || f.n == 1 {
		for _, v := range s.steps {
			f.step(v)
		}
		return
	}
	if len(f.links) < len(s.steps) {
		f.links = make([]kernel.Link[F], len(s.steps))
	}
	for i, v := range s.steps {
		f.link(&f.links[i], v)
	}
	kernel.Chain(f.links[:len(s.steps)], s.lines, f.n)
}

// link describes step v.
func (f *frame[F]) link(l *kernel.Link[F], v ir.Value) {
	node, val := &f.nodes[v], &f.values[v]
	l.Unary, l.Binary = node.Op.Unary(), node.Op.Binary()
	f.point(&l.Dst, v, 0, 1)
	if node.Op.Kind() == ir.Binary {
		l.Kind = kernel.ZipLink
		f.operands(&l.A, &l.B, node, &val.runs[0])
		return
	}
	f.point(&l.A, node.Args[0], 0, 1)
	switch {
	case node.Op.Kind() == ir.OverRows:
		l.Kind, l.Dst.Data = kernel.FoldLink, f.sum(v)
		if f.fresh {
			reset(l.Binary, l.Dst.Data)
		}
	case val.paired:
		l.Kind = kernel.SinCosLink
		f.point(&l.B, val.twin, 0, 1)
		if node.Op == ir.Cos {
			l.Dst, l.B = l.B, l.Dst
		}
	default:
		l.Kind = kernel.MapLink
	}
}

// operands sets a and b to what a binary op reads in one of its runs.
func (f *frame[F]) operands(a, b *kernel.Lines[F], node *ir.Node, r *run) {
	f.point(a, f.source(node, node.Args[0]), r.from[0], r.step[0])
	f.point(b, f.source(node, node.Args[1]), r.from[1], r.step[1])
}

// point sets l to the lines of v that start at from and advance by step.
func (f *frame[F]) point(l *kernel.Lines[F], v ir.Value, from, step int) {
	val := &f.values[v]
	l.Local, l.Scalar = val.local, val.space != tileSpace
	if f.n == 1 { // a line is one number, and numbers side by side make a vector
		l.Scalar = step != 1
	}
	if val.space == tileSpace {
		from, step = from*f.n, step*f.n
	}
	l.Data, l.Stride = f.at(v)[from:], step
}
