package ir

import "slices"

// Table returns index[i] = at(i) for i below size.
func Table(size int, at func(i int) int) []int32 {
	index := make([]int32, size)
	for i := range index {
		index[i] = int32(at(i))
	}
	return index
}

// Contiguous reports whether each index is one more than the one before.
func Contiguous[I int | int32](index []I) bool {
	for i, j := range index {
		if j != index[0]+I(i) {
			return false
		}
	}
	return true
}

// Slice is the numbers of v from lo up to hi.
func (b *Builder) Slice(v Value, lo, hi int) Value {
	return b.Gather(v, Table(hi-lo, func(i int) int { return lo + i }))
}

// Transpose is the transpose of the rows×cols matrix v.
func (b *Builder) Transpose(v Value, rows, cols int) Value {
	if rows == 1 || cols == 1 {
		return v
	}
	return b.Gather(v, Table(rows*cols, func(i int) int { return i%rows*cols + i/rows }))
}

// Gather is v[index[i]] for each i. It borrows index.
func (b *Builder) Gather(v Value, index []int32) Value {
	n := b.nodes[v]
	switch {
	case len(index) == 0 || !within(index, n.Size):
	case len(index) == n.Size && Contiguous(index):
		return v
	case n.Op == PerRow:
		return b.PerRow(b.Gather(n.Args[0], index))
	case n.Op == Spread:
		return b.Spread(n.Args[0], len(index))
	case len(index) > 1 && slices.Min(index) == slices.Max(index):
		return b.Spread(b.Gather(v, index[:1]), len(index))
	case n.Op == Gather:
		return b.Gather(n.Args[0], Table(len(index), func(i int) int { return int(n.Index[index[i]]) }))
	case n.Op == Arg && Contiguous(index):
		return b.Arg(n.Dims[0], n.Dims[1]+int(index[0]), len(index))
	case n.Op == Const:
		data := make([]float64, len(index))
		for i, j := range index {
			data[i] = n.Data[j]
		}
		return b.Const(data...)
	case n.Op == Concat:
		lo, hi, start := int(slices.Min(index)), int(slices.Max(index)), 0
		for _, part := range n.Args {
			if lo >= start && hi < start+b.Size(part) {
				return b.Gather(part, Table(len(index), func(i int) int { return int(index[i]) - start }))
			}
			start += b.Size(part)
		}
	}
	return b.add(Node{Op: Gather, Args: []Value{v}, Size: len(index), Index: index})
}

// Scatter adds each v[i] to number index[i] of size zeros. It borrows index.
func (b *Builder) Scatter(v Value, index []int32, size int) Value {
	switch {
	case len(index) != b.Size(v) || !within(index, size):
	case b.Is(v, 0):
		return b.Zero(size)
	case len(index) == size && Contiguous(index):
		return v
	case size == 1:
		return b.Sum(v)
	}
	return b.add(Node{Op: Scatter, Args: []Value{v}, Size: size, Index: index})
}

// Concat lays values end to end. If one is a Row value, so is the result.
func (b *Builder) Concat(parts ...Value) Value {
	perRow := slices.ContainsFunc(parts, func(v Value) bool { return b.Class(v) == Row })
	n, zero := Node{Op: Concat}, len(parts) > 0
	for _, v := range parts {
		if perRow {
			v = b.PerRow(v)
		}
		if b.nodes[v].Op == Concat {
			n.Args = append(n.Args, b.nodes[v].Args...)
		} else {
			n.Args = append(n.Args, v)
		}
		n.Size += b.Size(v)
		zero = zero && b.Is(v, 0)
	}
	switch {
	case len(n.Args) == 1:
		return n.Args[0]
	case zero && perRow:
		return b.PerRow(b.Zero(n.Size))
	case zero:
		return b.Zero(n.Size)
	}
	return b.add(n)
}

// Sum adds up the numbers in v.
func (b *Builder) Sum(v Value) Value { return b.Reduce(SumAxis, v, 1, b.Size(v), 1) }

// Reduce applies SumAxis or MaxAxis to the middle axis of v, seen as outer×k×inner.
func (b *Builder) Reduce(op Op, v Value, outer, k, inner int) Value {
	switch n := b.nodes[v]; {
	case product(outer, k, inner) != n.Size:
	case k == 1:
		return v
	case n.Op == PerRow:
		return b.PerRow(b.Reduce(op, n.Args[0], outer, k, inner))
	case n.Op == Square && op == SumAxis && n.Class == Shared && k == n.Size: // a prior's value, in one pass
		return b.MatMul(n.Args[0], n.Args[0], 1, k, 1, false, false)
	case n.Op == Spread && op == SumAxis:
		return b.Spread(b.Mul(n.Args[0], b.Const(float64(k))), outer*inner)
	}
	return b.add(Node{Op: op, Args: []Value{v}, Size: outer * inner, Dims: [3]int{outer, k, inner}})
}
