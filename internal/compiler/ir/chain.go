package ir

// Chain is Zip for a term of a derivative. In a product or a quotient of such terms an
// exact zero beats an infinity: (x/k)^h is 0 for every k and h where x is 0, so its slopes
// are 0, though the chain rule meets 0·∞ on the way. It costs more than Zip only where
// a zero in the data can make a term infinite.
func (b *Builder) Chain(op Op, x, y Value) Value {
	_, constantX := b.Scalar(x)
	_, constantY := b.Scalar(y)
	switch {
	case op != Mul && op != Div, constantX, constantY, !b.extremesOf(op, x, y).infinite:
		return b.Zip(op, x, y)
	case op == Div:
		y = b.Div(b.Const(1), y)
	}
	product := b.Mul(x, y)
	// A NaN stays unless a factor is 0.
	return b.Zip(Mask, product, b.Add(b.Zip(Equal, product, product), b.Zip(Mask, b.Zip(NotEqual, x, b.Const(0)), y)))
}

// ChainOuter is Outer for a derivative y, as Chain is Zip.
func (b *Builder) ChainOuter(x, y Value) Value {
	if b.Size(y) == 1 && b.extremesAt(y).infinite {
		return b.SumRows(b.Chain(Mul, x, y))
	}
	return b.Outer(x, y)
}

// extremes says what a value may be in a row that has a zero, whatever the parameters are.
type extremes struct{ zero, infinite bool }

func (b *Builder) extremesAt(v Value) extremes {
	for next := Value(len(b.extremes)); next <= v; next++ {
		var e extremes
		switch n := &b.nodes[next]; {
		case n.Op == Input, n.Op == Target, n.Op == Offset, b.Is(next, 0):
			e.zero = true
		case n.Class == Row && n.Op != Mark && len(n.Args) > 0:
			e = b.extremesOf(n.Op, n.Args...)
		}
		b.extremes = append(b.extremes, e)
	}
	return b.extremes[v]
}

func (b *Builder) extremesOf(op Op, args ...Value) extremes {
	x, y := b.extremesAt(args[0]), b.extremesAt(args[len(args)-1])
	var either extremes
	for _, a := range args {
		either = extremes{either.zero || b.extremesAt(a).zero, either.infinite || b.extremesAt(a).infinite}
	}
	switch op {
	case Add:
		return extremes{x.zero && y.zero, either.infinite}
	case Div:
		return extremes{x.zero || y.infinite, x.infinite || y.zero}
	case Pow, Log:
		return extremes{x.zero || either.infinite, x.zero || either.infinite}
	case Exp, Softplus:
		return extremes{x.infinite, x.infinite}
	case Sigmoid:
		return extremes{zero: x.infinite}
	case MatMul, Conv, ConvBack:
		return extremes{zero: x.zero}
	}
	return either
}
