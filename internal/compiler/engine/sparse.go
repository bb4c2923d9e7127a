package engine

import (
	"slices"

	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/cpu/kernel"
)

// findPattern notes whether v is sparse, in a plan for sparse rows. Different columns of a sparse value are sparse too.
func (p *Plan) findPattern(v ir.Value) {
	n, val := &p.nodes[v], &p.values[v]
	switch {
	case n.Op == ir.Input:
		val.sparse, val.pattern = true, v
	case n.Op == ir.Gather && p.values[n.Args[0]].sparse:
		if val.sparse, val.pattern = ir.Contiguous(n.Index), v; !val.sparse {
			val.columnOf = invert(n.Index, p.nodes[n.Args[0]].Size)
			val.sparse = val.columnOf != nil
		}
	case len(n.Args) > 0 && p.keepsZeros(n):
		source := slices.IndexFunc(n.Args, func(a ir.Value) bool { return p.values[a].sparse })
		val.sparse, val.pattern = true, p.values[n.Args[source]].pattern
	}
}

// invert returns the place in index of each number below size, or -1. It is nil if a number comes twice.
func invert(index []int32, size int) []int32 {
	places := slices.Repeat([]int32{-1}, size)
	for place, j := range index {
		if places[j] >= 0 {
			return nil
		}
		places[j] = int32(place)
	}
	return places
}

// sparseMatrix returns the tile's rows of a sparse value.
func (f *frame[F]) sparseMatrix(v ir.Value) kernel.Sparse[F] {
	if f.nodes[v].Op == ir.Input {
		return f.csr
	}
	return f.nonzeros[v]
}

// stepSparse computes v on the nonzeros only, and spreads it into lines if some step needs those.
func (f *frame[F]) stepSparse(v ir.Value) {
	node := &f.nodes[v]
	if f.nonzeros == nil {
		f.nonzeros = make([]kernel.Sparse[F], len(f.nodes))
	}
	switch out := &f.nonzeros[v]; node.Op {
	case ir.Input:
		f.loadSparse()
	case ir.Gather:
		gatherSparse(out, f.sparseMatrix(node.Args[0]), node.Index, f.values[v].columnOf)
	default:
		pattern := f.sparseMatrix(f.values[v].pattern)
		out.Starts, out.Index, out.Values = pattern.Starts, pattern.Index, grown(&out.Values, len(pattern.Index))
		switch {
		case node.Op == ir.Drop:
			f.dropSparse(out.Values, node)
		case node.Op.Kind() == ir.Unary:
			kernel.Map(node.Op.Unary(), out.Values, f.sparseMatrix(node.Args[0]).Values)
		default:
			kernel.Zip(node.Op.Binary(), out.Values, f.atNonzeros(node.Args[0], out.Index), f.atNonzeros(node.Args[1], out.Index), 1, len(out.Values))
		}
	}
	if f.values[v].stored {
		x, lines := f.sparseMatrix(v), f.at(v)
		clear(lines)
		for i := range f.n {
			for k := x.Starts[i]; k < x.Starts[i+1]; k++ {
				lines[int(x.Index[k])*f.n+i] = x.Values[k]
			}
		}
	}
}

// atNonzeros returns a sparse or Shared value at each nonzero of a pattern, given their columns.
func (f *frame[F]) atNonzeros(v ir.Value, index []int32) kernel.Operand[F] {
	if f.values[v].sparse {
		return kernel.Operand[F]{Data: f.sparseMatrix(v).Values}
	}
	shared := f.at(v)
	if len(shared) == 1 {
		return kernel.Operand[F]{Data: shared, Scalar: true}
	}
	out := grown(&f.temp, len(index))
	for k, j := range index {
		out[k] = shared[j]
	}
	return kernel.Operand[F]{Data: out}
}

// gatherSparse sets out to some columns of x. Without columnOf, they lie side by side.
func gatherSparse[F kernel.Float](out *kernel.Sparse[F], x kernel.Sparse[F], columns, columnOf []int32) {
	starts := slices.Grow(out.Starts[:0], len(x.Starts))[:len(x.Starts)]
	index, values := slices.Grow(out.Index[:0], len(x.Index))[:len(x.Index)], grown(&out.Values, len(x.Index))
	first, count, k := columns[0], 0, 0
	for i, end := range x.Starts {
		for ; k < end; k++ {
			j := x.Index[k] - first
			if columnOf != nil {
				j = columnOf[x.Index[k]]
			}
			if index[count], values[count] = j, x.Values[k]; uint32(j) < uint32(len(columns)) {
				count++
			}
		}
		starts[i] = count
	}
	*out = kernel.Sparse[F]{Starts: starts, Index: index[:count], Values: values[:count]}
}

// addSparseOuter adds xᵀ·d to sum. Where each row of d has one number that is not zero, as
// when counts are summed by class, it touches that column alone.
func addSparseOuter[F kernel.Float](sum []F, x kernel.Sparse[F], d []F, m int) {
	const leastColumns = 6
	nonzero := func(v F) bool { return v != 0 }
	oneHot := m >= leastColumns
	for i := 0; oneHot && i < len(x.Starts)-1; i++ {
		row := d[i*m:][:m]
		oneHot = !slices.ContainsFunc(row[slices.IndexFunc(row, nonzero)+1:], nonzero)
	}
	if !oneHot {
		kernel.SparseMulT(sum, x, d, m)
		return
	}
	for i := range len(x.Starts) - 1 {
		if c := slices.IndexFunc(d[i*m:][:m], nonzero); c >= 0 {
			w, column, values := d[i*m+c], sum[c:], x.Values[x.Starts[i]:x.Starts[i+1]]
			for at, j := range x.Index[x.Starts[i]:][:len(values)] {
				column[int(j)*m] += w * values[at]
			}
		}
	}
}
