package ir

import (
	"math"

	"github.com/expit-go/expit/internal/cpu/kernel"
)

// Map applies a unary op.
func (b *Builder) Map(op Op, v Value) Value {
	if core := b.core(v); core != v {
		return b.like(b.Map(op, core), v, v)
	}
	switch n := b.nodes[v]; {
	case n.Op == Const:
		out := make([]float64, n.Size)
		kernel.Map(op.Unary(), out, n.Data)
		return b.Const(out...)
	case n.Op == Neg && op == Neg:
		return n.Args[0]
	case n.Op == Neg && (op == Square || op == Abs):
		return b.Map(op, n.Args[0])
	}
	return b.add(Node{Op: op, Args: []Value{v}, Size: b.Size(v)})
}

// Add is x + y.
func (b *Builder) Add(x, y Value) Value { return b.Zip(Add, x, y) }

// Sub is x − y.
func (b *Builder) Sub(x, y Value) Value { return b.Zip(Sub, x, y) }

// Mul is x·y, number by number.
func (b *Builder) Mul(x, y Value) Value { return b.Zip(Mul, x, y) }

// Div is x / y.
func (b *Builder) Div(x, y Value) Value { return b.Zip(Div, x, y) }

// Zip applies a binary op.
func (b *Builder) Zip(op Op, x, y Value) Value {
	n := Node{Op: op, Args: []Value{x, y}, Size: max(b.Size(x), b.Size(y))}
	if _, err := classify(&n, b.nodes); err != nil {
		return b.add(n)
	}
	return b.like(b.zip(op, b.core(x), b.core(y)), x, y)
}

// zip may return a value that still has to be broadcast.
func (b *Builder) zip(op Op, x, y Value) Value {
	if (op == Add || op == Mul) && b.goesSecond(x, y) {
		x, y = y, x
	}
	nx, ny := b.nodes[x], b.nodes[y]
	size := max(nx.Size, ny.Size)
	c, constant := b.Scalar(y)
	switch {
	case nx.Op == Const && ny.Op == Const:
		out := make([]float64, size)
		kernel.Zip(op.Binary(), out, kernel.Operand[float64]{Data: nx.Data, Scalar: nx.Size == 1},
			kernel.Operand[float64]{Data: ny.Data, Scalar: ny.Size == 1}, 1, size)
		return b.Const(out...)
	case constant && c == 0 && (op == Add || op == Sub), constant && c == 1 && (op == Mul || op == Div), constant && c != 0 && op == Mask:
		return x
	case constant && c == 0 && op == Mul:
		return y
	case constant && c == -1 && (op == Mul || op == Div):
		return b.Map(Neg, x)
	case constant && op == Pow && c == 0.5:
		return b.Map(Sqrt, x)
	case constant && op == Pow && c == math.Trunc(c) && math.Abs(c) <= 16:
		return b.power(x, int(c))
	case b.Is(x, 0) && (op == Div || op == Mask):
		return x
	case b.Is(x, 0) && op == Sub:
		return b.Map(Neg, y)
	case op == Mul && x == y:
		return b.Map(Square, x)
	case op == Add && ny.Op == Neg:
		return b.Sub(x, ny.Args[0])
	case op == Add && nx.Op == Neg:
		return b.Sub(y, nx.Args[0])
	case op == Sub && ny.Op == Neg:
		return b.Add(x, ny.Args[0])
	}
	return b.add(Node{Op: op, Args: []Value{x, y}, Size: size})
}

// goesSecond orders the arguments of a commutative op, constants last.
func (b *Builder) goesSecond(x, y Value) bool {
	if cx, cy := b.nodes[x].Op == Const, b.nodes[y].Op == Const; cx != cy {
		return cx
	}
	return x > y
}

func (b *Builder) power(x Value, n int) Value {
	switch {
	case n < 0:
		return b.Div(b.Const(1), b.power(x, -n))
	case n == 0:
		return b.Const(1)
	case n%2 == 1:
		return b.Mul(b.power(x, n-1), x)
	}
	return b.Map(Square, b.power(x, n/2))
}

// core strips the broadcasts from v.
func (b *Builder) core(v Value) Value {
	for b.nodes[v].Op == Spread || b.nodes[v].Op == PerRow {
		v = b.nodes[v].Args[0]
	}
	return v
}

// like broadcasts v to the size and class of a binary op on x and y.
func (b *Builder) like(v, x, y Value) Value {
	v = b.Spread(v, max(b.Size(x), b.Size(y)))
	if b.Class(x) == Row || b.Class(y) == Row {
		return b.PerRow(v)
	}
	return v
}

// Spread repeats a value of size 1. One that has the size already is returned as it is.
func (b *Builder) Spread(v Value, size int) Value {
	switch n := b.nodes[v]; {
	case n.Size == size:
		return v
	case n.Op == PerRow:
		return b.PerRow(b.Spread(n.Args[0], size))
	}
	return b.add(Node{Op: Spread, Args: []Value{v}, Size: size})
}

// PerRow makes v a Row value.
func (b *Builder) PerRow(v Value) Value {
	if b.Class(v) == Row {
		return v
	}
	return b.add(Node{Op: PerRow, Args: []Value{v}, Size: b.Size(v)})
}
