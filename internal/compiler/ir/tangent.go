package ir

import (
	"fmt"
	"math"
	"slices"
)

// Tangent returns the derivatives of the outputs along a direction, by forward
// mode. Gradients come from Gorgonia; this is the second derivative of them that
// curvature needs. The direction of a leaf or mark is what along returns for it.
func (b *Builder) Tangent(along func(Value) (Value, bool), outputs ...Value) []Value {
	return transform(b.nodes, outputs, func(v Value, n Node, d []Value) Value {
		if n.Op.Kind() == Leaf || n.Op == Mark {
			if direction, ok := along(v); ok {
				return b.Spread(direction, n.Size)
			}
		}
		if !slices.ContainsFunc(d, func(t Value) bool { return !b.Is(t, 0) }) {
			return b.Zero(n.Size)
		}
		return b.Spread(b.tangent(v, n, d), n.Size)
	})
}

// AlongSlot is a direction for Tangent: the parameters move along the same positions of a slot.
func (b *Builder) AlongSlot(slot int) func(Value) (Value, bool) {
	return func(v Value) (Value, bool) {
		if n := b.nodes[v]; n.Op == Arg && n.Dims[0] == Theta {
			return b.Arg(slot, n.Dims[1], n.Size), true
		}
		return 0, false
	}
}

// tangent differentiates v, whose node is n and whose arguments have tangents d.
func (b *Builder) tangent(v Value, n Node, d []Value) Value {
	x, y := n.Args[0], n.Args[len(n.Args)-1]
	dx, dy := d[0], d[len(d)-1]
	if n.Op.Kind() == Unary {
		return b.Chain(Mul, b.Slope(n.Op, x, v), dx)
	}
	switch n.Op {
	case Add, Sub, Spread, PerRow, Gather, Scatter, Concat, SumAxis, SumRows, Mark:
		return b.remake(n, d)
	case Mul:
		return b.Add(b.Chain(Mul, dx, y), b.Chain(Mul, x, dy))
	case MaxPool:
		return b.Slide(PoolPick, n.Window(), x, dx)
	case PoolPick, PoolBack:
		return b.Slide(n.Op, n.Window(), x, dy)
	case MatMul, Outer, Conv, ConvBack, ConvFilters, ConvSum:
		return b.Add(b.remake(n, []Value{dx, y}), b.remake(n, []Value{x, dy}))
	case Div:
		return b.Chain(Div, b.Sub(dx, b.Chain(Mul, v, dy)), y)
	case Max, Min:
		first := b.Zip(Equal, v, x)
		return b.Add(b.Chain(Mul, first, dx), b.Chain(Mul, b.Sub(b.Const(1), first), dy))
	case Pow:
		base := b.Chain(Mul, b.Chain(Mul, y, b.Zip(Pow, x, b.Sub(y, b.Const(1)))), dx)
		return b.Add(base, b.Chain(Mul, b.Zip(Mask, b.Mul(v, b.Map(Log, x)), x), dy))
	case Less, LessEq, Equal, NotEqual:
		return b.Const(0)
	case Mask:
		return b.Zip(Mask, dx, y)
	case MaxAxis:
		outer, k, inner := n.Dims[0], n.Dims[1], n.Dims[2]
		top := b.Zip(Equal, x, b.repeatAlong(v, k, inner))
		return b.Div(b.Reduce(SumAxis, b.Mul(top, dx), outer, k, inner), b.Reduce(SumAxis, top, outer, k, inner))
	case Custom:
		for i, a := range n.Args {
			d[i] = b.like(d[i], a, a)
		}
		return b.Custom(differences(n.Func), n.Size, slices.Concat(n.Args, d)...)
	}
	if b.err == nil {
		b.err = fmt.Errorf("%v has no derivative", n.Op)
	}
	return v
}

// differences is f's derivative by central differences. It takes f's arguments and then their directions.
func differences(f *Func) *Func {
	return &Func{Name: f.Name, Call: func(dst []float64, args [][]float64, rows int) error {
		at, along := args[:len(args)/2], args[len(args)/2:]
		h := math.Inf(1)
		for i, arg := range at {
			for j, x := range arg {
				h = min(h, 1e-6*(1+math.Abs(x))/math.Abs(along[i][j]))
			}
		}
		if math.IsInf(h, 1) {
			clear(dst)
			return nil
		}
		call := func(out []float64, h float64) error {
			moved := make([][]float64, len(at))
			for i, arg := range at {
				moved[i] = make([]float64, len(arg))
				for j, x := range arg {
					moved[i][j] = x + h*along[i][j]
				}
			}
			return f.Call(out, moved, rows)
		}
		below := make([]float64, len(dst))
		if err := call(below, -h); err != nil {
			return err
		}
		err := call(dst, h)
		for i := range dst {
			dst[i] = (dst[i] - below[i]) / (2 * h)
		}
		return err
	}}
}

// Slope is the derivative of y = op(a) for a unary op.
func (b *Builder) Slope(op Op, a, y Value) Value {
	if rules[op].slope == nil {
		return b.Const(0)
	}
	return rules[op].slope(b, a, y)
}
