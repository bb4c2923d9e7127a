package ir

import "fmt"

// MatMul is the n×m product of x (n×k) and y (k×m), of any classes. A side whose
// flag is set is stored transposed.
func (b *Builder) MatMul(x, y Value, n, k, m int, transX, transY bool) Value {
	transX, transY = transX && n > 1 && k > 1, transY && k > 1 && m > 1
	rowX, rowY := b.Class(x) == Row, b.Class(y) == Row
	switch {
	case product(n, k) != b.Size(x) || product(k, m) != b.Size(y) || product(n, m) == 0:
	case b.Is(x, 0) || b.Is(y, 0):
		return b.Zero(n * m)
	case k == 1 && (n == 1 || m == 1):
		return b.Mul(x, y)
	case rowX && rowY:
		return b.contract(x, y, n, k, m, transX, transY)
	case rowY:
		return b.Transpose(b.MatMul(y, x, m, k, n, !transY, !transX), m, n)
	case rowX && b.nodes[x].Op == PerRow:
		return b.PerRow(b.MatMul(b.nodes[x].Args[0], y, n, k, m, transX, transY))
	case rowX && n > 1:
		if transX {
			x = b.Transpose(x, k, n)
		}
		lines := make([]Value, n)
		for i := range lines {
			lines[i] = b.MatMul(b.Slice(x, i*k, (i+1)*k), y, 1, k, m, false, transY)
		}
		return b.Concat(lines...)
	}
	return b.add(Node{Op: MatMul, Args: []Value{x, y}, Size: cappedProduct(n, m), Dims: [3]int{n, k, m}, Trans: [2]bool{transX, transY}})
}

// contract multiplies two matrices that both differ from row to row.
func (b *Builder) contract(x, y Value, n, k, m int, transX, transY bool) Value {
	if product(k, n, m) == 0 {
		return b.add(Node{Op: MatMul, Size: cappedProduct(k, n, m)})
	}
	if transX {
		x = b.Transpose(x, k, n)
	}
	if transY {
		y = b.Transpose(y, m, k)
	}
	left := b.Gather(x, Table(k*n*m, func(t int) int { return t/m%n*k + t/(n*m) }))
	right := b.Gather(y, Table(k*n*m, func(t int) int { return t/(n*m)*m + t%m }))
	return b.Reduce(SumAxis, b.Mul(left, right), 1, k, n*m)
}

// Linear is the row vector x times the matrix w, which has Size(x) rows.
func (b *Builder) Linear(x, w Value) Value {
	return b.MatMul(x, w, 1, b.Size(x), b.Size(w)/b.Size(x), false, false)
}

// OneHot is, for a class number y, 1 at that position of classes and 0 elsewhere.
func (b *Builder) OneHot(y Value, classes int) Value {
	numbers := make([]float64, classes)
	for i := range numbers {
		numbers[i] = float64(i)
	}
	return b.Zip(Equal, y, b.Const(numbers...))
}

// SumRows is the sum of v over all rows.
func (b *Builder) SumRows(v Value) Value {
	switch n := b.nodes[v]; {
	case b.Is(v, 0):
		return b.Zero(n.Size)
	case n.Op == ConvFilters && n.Class == Row:
		return b.Slide(ConvSum, n.Window(), n.Args...)
	case n.Op == Spread:
		return b.Spread(b.SumRows(n.Args[0]), n.Size)
	}
	return b.overRows(SumRows, b.Size(v), v)
}

// MaxRows is the maximum of v over all rows.
func (b *Builder) MaxRows(v Value) Value { return b.overRows(MaxRows, b.Size(v), v) }

// Outer is the sum of x·yᵀ over all rows.
func (b *Builder) Outer(x, y Value) Value {
	if b.Is(x, 0) || b.Is(y, 0) {
		return b.Zero(cappedProduct(b.Size(x), b.Size(y)))
	}
	return b.overRows(Outer, cappedProduct(b.Size(x), b.Size(y)), x, y)
}

// Gram is, for each k, the sum of w[k]·x·xᵀ over all rows.
func (b *Builder) Gram(x, w Value) Value {
	return b.overRows(Gram, cappedProduct(b.Size(x), b.Size(x), b.Size(w)), x, w)
}

// QR is the upper triangle R of the QR factorisation of the matrix whose rows are v.
func (b *Builder) QR(v Value) Value { return b.overRows(QR, cappedProduct(b.Size(v), b.Size(v)), v) }

func (b *Builder) overRows(op Op, size int, args ...Value) Value {
	for i, v := range args {
		if b.Class(v) == Total && b.err == nil {
			b.err = fmt.Errorf("%v: %w", op, ErrMixesRows)
		}
		args[i] = b.PerRow(v)
	}
	return b.add(Node{Op: op, Args: args, Size: size})
}
