package ir

import (
	"math"
	"math/bits"
	"slices"
)

// A Builder makes programs. It merges equal nodes and simplifies each new one,
// so a method may return a value that already exists. The first fault is kept
// for Err, and values made after it mean nothing. The zero value is ready.
type Builder struct {
	nodes []Node
	known map[uint64]Value // by hash; a node whose hash is taken has the next free one
	err   error

	extremes []extremes // of the first nodes, as far as Chain has asked
}

// Err returns the first fault.
func (b *Builder) Err() error { return b.err }

// Node returns the node of v, whose slices must not be changed.
func (b *Builder) Node(v Value) Node { return b.nodes[v] }

// Size returns the count of numbers in v.
func (b *Builder) Size(v Value) int { return b.nodes[v].Size }

// Class returns the class of v.
func (b *Builder) Class(v Value) Class { return b.nodes[v].Class }

func (b *Builder) add(n Node) Value {
	var err error
	if n.Class, err = classify(&n, b.nodes); err != nil {
		if b.err == nil {
			b.err = err
		}
		return b.Const(math.NaN())
	}
	key := n.hash()
	for v, taken := b.known[key]; taken; v, taken = b.known[key] {
		if n.equal(&b.nodes[v]) {
			return v
		}
		key++
	}
	if b.known == nil {
		const smallModel = 100 // nodes, with its derivatives
		b.known, b.nodes = make(map[uint64]Value, smallModel), make([]Node, 0, smallModel)
	}
	v := Value(len(b.nodes))
	b.nodes, b.known[key] = append(b.nodes, n), v
	return v
}

func (n *Node) hash() (h uint64) {
	mix := func(x uint64) { h = bits.RotateLeft64((h^x)*0x9e3779b97f4a7c15, 29) }
	for _, x := range [...]int{int(n.Op), n.Size, n.Dims[0], n.Dims[1], n.Dims[2]} {
		mix(uint64(x))
	}
	for _, v := range n.Args {
		mix(uint64(v))
	}
	for _, i := range n.Index {
		mix(uint64(i))
	}
	for _, x := range n.Data {
		mix(math.Float64bits(x))
	}
	return h
}

func (n *Node) equal(o *Node) bool {
	sameBits := func(x, y float64) bool { return math.Float64bits(x) == math.Float64bits(y) }
	return n.Op == o.Op && n.Size == o.Size && n.Dims == o.Dims && n.Trans == o.Trans && n.Func == o.Func &&
		slices.Equal(n.Args, o.Args) && slices.Equal(n.Index, o.Index) && slices.EqualFunc(n.Data, o.Data, sameBits)
}

// Input is the row x, of the given width.
func (b *Builder) Input(cols int) Value { return b.add(Node{Op: Input, Size: cols}) }

// Target is the row's class number or target.
func (b *Builder) Target() Value { return b.add(Node{Op: Target, Size: 1}) }

// Targets is the row's several targets, or with a count of 0 its only one.
func (b *Builder) Targets(count int) Value {
	if count == 0 {
		return b.Target()
	}
	all := make([]Value, count)
	for j := range all {
		all[j] = b.add(Node{Op: Target, Size: 1, Dims: [3]int{j + 1}})
	}
	return b.Concat(all...)
}

// Weight is the row's weight.
func (b *Builder) Weight() Value { return b.add(Node{Op: Weight, Size: 1}) }

// Offset is the row's offset.
func (b *Builder) Offset() Value { return b.add(Node{Op: Offset, Size: 1}) }

// Draw is a number for sampling rows by.
func (b *Builder) Draw() Value { return b.add(Node{Op: Draw, Size: 1}) }

// Arg is size numbers of an argument slot, starting at the given one.
func (b *Builder) Arg(slot, at, size int) Value {
	return b.add(Node{Op: Arg, Size: size, Dims: [3]int{slot, at}})
}

// Const is the given numbers, which it borrows.
func (b *Builder) Const(data ...float64) Value {
	if len(data) > 1 && !slices.ContainsFunc(data, func(x float64) bool { return x != data[0] }) {
		return b.Spread(b.Const(data[0]), len(data))
	}
	return b.add(Node{Op: Const, Size: len(data), Data: data})
}

// Zero is size zeros.
func (b *Builder) Zero(size int) Value { return b.Spread(b.Const(0), size) }

// Scalar returns the one constant that every number in v equals, if there is one.
func (b *Builder) Scalar(v Value) (float64, bool) {
	if n := &b.nodes[b.core(v)]; n.Op == Const && n.Size == 1 {
		return n.Data[0], true
	}
	return 0, false
}

// Is reports whether every number in v is the constant c.
func (b *Builder) Is(v Value, c float64) bool {
	x, ok := b.Scalar(v)
	return ok && x == c
}

// Custom is the result of f, size numbers for each row or in all.
func (b *Builder) Custom(f *Func, size int, args ...Value) Value {
	return b.add(Node{Op: Custom, Args: args, Size: size, Func: f})
}

// Mark is v under a name of its own that no simplification sees through, so that
// Replace and Tangent can find every use of it.
func (b *Builder) Mark(v Value) Value {
	return b.add(Node{Op: Mark, Args: []Value{v}, Size: b.Size(v), Dims: [3]int{len(b.nodes)}})
}
