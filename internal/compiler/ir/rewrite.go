package ir

import (
	"slices"
	"sync"
)

// spareBuilders serve Program. A new one for each call would be a good part of a small fit.
var spareBuilders = sync.Pool{New: func() any { return new(Builder) }}

// recycle empties b and keeps its memory for another Program.
func (b *Builder) recycle() {
	clear(b.known)
	clear(b.nodes)
	*b = Builder{nodes: b.nodes[:0], known: b.known}
	spareBuilders.Put(b)
}

// Program returns what the outputs need, simplified across marks.
func (b *Builder) Program(outputs ...Value) (*Program, error) {
	if b.err != nil {
		return nil, b.err
	}
	fresh := spareBuilders.Get().(*Builder)
	defer fresh.recycle()
	outputs = fresh.Import(&Program{Nodes: b.nodes, Outputs: outputs}, nil)
	if fresh.err != nil {
		return nil, fresh.err
	}
	live := needed(fresh.nodes, outputs)
	kept, moved := fresh.nodes[:0], make([]Value, len(live))
	for v, n := range fresh.nodes[:len(live)] {
		if live[v] {
			moved[v] = Value(len(kept))
			n.Args = rename(n.Args, moved)
			kept = append(kept, n)
		}
	}
	return &Program{Nodes: slices.Clone(kept), Outputs: rename(outputs, moved)}, nil
}

// RowProgram is Program, with a value of each output for each row.
func (b *Builder) RowProgram(outputs ...Value) (*Program, error) {
	perRow := make([]Value, len(outputs))
	for i, v := range outputs {
		perRow[i] = b.PerRow(v)
	}
	return b.Program(perRow...)
}

// Import copies p in, without its marks, and returns its outputs. Unless it is
// nil, leaf may supply a value to stand for each leaf.
func (b *Builder) Import(p *Program, leaf func(Node) (Value, bool)) []Value {
	return transform(p.Nodes, p.Outputs, func(_ Value, n Node, args []Value) Value {
		if n.Op == Mark {
			return args[0]
		}
		if leaf != nil && n.Op.Kind() == Leaf {
			if v, ok := leaf(n); ok {
				return v
			}
		}
		return b.remake(n, args)
	})
}

// Bind returns a leaf function for Import that turns a slot into constants.
func (b *Builder) Bind(slot int, values []float64) func(Node) (Value, bool) {
	return func(n Node) (Value, bool) {
		if n.Op != Arg || n.Dims[0] != slot {
			return 0, false
		}
		return b.Const(slices.Clone(values[n.Dims[1]:][:n.Size])...), true
	}
}

// Replace returns the outputs as they are with each key of swaps replaced by its
// value. The keys should be leaves or marks.
func (b *Builder) Replace(swaps map[Value]Value, outputs ...Value) []Value {
	return transform(b.nodes, outputs, func(v Value, n Node, args []Value) Value {
		if with, ok := swaps[v]; ok {
			return with
		}
		if slices.Equal(args, n.Args) {
			return v
		}
		return b.remake(n, args)
	})
}

// Uses reports whether v is computed from a node that matches.
func (b *Builder) Uses(v Value, match func(Node) bool) bool {
	for u, live := range needed(b.nodes, []Value{v}) {
		if live && match(b.nodes[u]) {
			return true
		}
	}
	return false
}

// UsesSlot reports whether v is computed from an argument slot.
func (b *Builder) UsesSlot(v Value, slot int) bool {
	return b.Uses(v, func(n Node) bool { return n.Op == Arg && n.Dims[0] == slot })
}

// Unsum returns each row's share of v, which must be linear in its sums over
// rows. A row's share of a gradient is a row of the Jacobian.
func (b *Builder) Unsum(v Value) Value {
	return b.PerRow(transform(b.nodes, []Value{v}, func(v Value, n Node, args []Value) Value {
		switch {
		case n.Class != Total:
			return v
		case n.Op == SumRows:
			return args[0]
		case n.Op == Outer:
			return b.MatMul(args[0], args[1], b.Size(args[0]), 1, b.Size(args[1]), false, false)
		case n.Op == ConvSum:
			return b.Slide(ConvFilters, n.Window(), args...)
		case n.Op == Custom:
			return b.Custom(b.rowByRow(n), n.Size, args...)
		}
		return b.remake(n, args)
	})[0])
}

// rowByRow adapts a custom step on totals to one on each row's share of them.
func (b *Builder) rowByRow(n Node) *Func {
	steps := make([]int, len(n.Args))
	for i, v := range n.Args {
		if b.Class(v) == Total {
			steps[i] = b.Size(v)
		}
	}
	return &Func{Name: n.Func.Name, Call: func(dst []float64, args [][]float64, rows int) error {
		one := slices.Clone(args)
		for r := range rows {
			for i, step := range steps {
				if step > 0 {
					one[i] = args[i][r*step:][:step]
				}
			}
			if err := n.Func.Call(dst[r*n.Size:][:n.Size], one, 1); err != nil {
				return err
			}
		}
		return nil
	}}
}

// remake builds n's op on other arguments.
func (b *Builder) remake(n Node, args []Value) Value {
	d := n.Dims
	switch n.Op {
	case Spread:
		return b.Spread(args[0], n.Size)
	case PerRow:
		return b.PerRow(args[0])
	case Gather:
		return b.Gather(args[0], n.Index)
	case Scatter:
		return b.Scatter(args[0], n.Index, n.Size)
	case Concat:
		return b.Concat(args...)
	case SumAxis, MaxAxis:
		return b.Reduce(n.Op, args[0], d[0], d[1], d[2])
	case MatMul:
		return b.MatMul(args[0], args[1], d[0], d[1], d[2], n.Trans[0], n.Trans[1])
	case SumRows:
		return b.SumRows(args[0])
	case Outer:
		return b.Outer(args[0], args[1])
	case Conv, ConvBack, ConvFilters, ConvSum, MaxPool, PoolPick, PoolBack:
		return b.Slide(n.Op, n.Window(), args...)
	case Moments:
		return b.Moments(args[0], args[1], args[2], args[3], Seconds(d[2]))
	case Mark:
		return args[0]
	}
	switch n.Op.Kind() {
	case Unary:
		return b.Map(n.Op, args[0])
	case Binary:
		return b.Zip(n.Op, args[0], args[1])
	case OverRows:
		return b.overRows(n.Op, n.Size, args...)
	}
	n.Args = args
	return b.add(n)
}

// transform visits what the outputs need, in order. It hands step the results
// for a node's arguments, and returns those for the outputs.
func transform(nodes []Node, outputs []Value, step func(v Value, n Node, args []Value) Value) []Value {
	live := needed(nodes, outputs)
	results := make([]Value, len(live))
	for v := range live {
		if live[v] {
			results[v] = step(Value(v), nodes[v], rename(nodes[v].Args, results))
		}
	}
	return rename(outputs, results)
}

// needed marks, among the nodes up to the last output, those that an output is computed from.
func needed(nodes []Node, outputs []Value) []bool {
	if len(outputs) == 0 {
		return nil
	}
	live := make([]bool, slices.Max(outputs)+1)
	for _, v := range outputs {
		live[v] = true
	}
	for v := len(live) - 1; v >= 0; v-- {
		if live[v] {
			for _, a := range nodes[v].Args {
				live[a] = true
			}
		}
	}
	return live
}

func rename(values, to []Value) []Value {
	out := slices.Clone(values)
	for i, v := range values {
		out[i] = to[v]
	}
	return out
}
