package engine

import (
	"slices"

	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/cpu/kernel"
)

// sparseMatrix returns a value that has the sparse input's pattern.
func (f *frame[F]) sparseMatrix(v ir.Value) kernel.Sparse[F] {
	if f.nodes[v].Op == ir.Input {
		return f.csr
	}
	return kernel.Sparse[F]{Starts: f.csr.Starts, Index: f.csr.Index, Values: f.nonzeros[v][:len(f.csr.Index)]}
}

// stepSparse computes v on the nonzeros only, and spreads it into lines if some step needs those.
func (f *frame[F]) stepSparse(v ir.Value) {
	node := &f.nodes[v]
	if node.Op == ir.Input {
		f.loadSparse()
	} else {
		if f.nonzeros == nil {
			f.nonzeros = make([][]F, len(f.nodes))
		}
		dst := grown(&f.nonzeros[v], len(f.csr.Index))
		if node.Op.Kind() == ir.Unary {
			kernel.Map(node.Op.Unary(), dst, f.sparseMatrix(node.Args[0]).Values)
		} else {
			kernel.Zip(node.Op.Binary(), dst, f.atNonzeros(node.Args[0]), f.atNonzeros(node.Args[1]), 1, len(dst))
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

// atNonzeros returns a sparse or Shared value at each nonzero of the input.
func (f *frame[F]) atNonzeros(v ir.Value) kernel.Operand[F] {
	if f.values[v].sparse {
		return kernel.Operand[F]{Data: f.sparseMatrix(v).Values}
	}
	shared := f.at(v)
	if len(shared) == 1 {
		return kernel.Operand[F]{Data: shared, Scalar: true}
	}
	out := grown(&f.temp, len(f.csr.Index))
	for k, j := range f.csr.Index {
		out[k] = shared[j]
	}
	return kernel.Operand[F]{Data: out}
}

// linesOf inverts the index of a Gather that takes different columns of a sparse
// value, so that the others need not be made dense. For any other step it is nil.
func (p *Plan) linesOf(n *ir.Node) []int32 {
	if n.Op != ir.Gather || !p.values[n.Args[0]].sparse {
		return nil
	}
	lineOf := slices.Repeat([]int32{-1}, p.nodes[n.Args[0]].Size)
	for line, j := range n.Index {
		if lineOf[j] >= 0 {
			return nil
		}
		lineOf[j] = int32(line)
	}
	return lineOf
}

func (f *frame[F]) gatherSparse(lines []F, v ir.Value, lineOf []int32) {
	x := f.sparseMatrix(v)
	clear(lines)
	for i := range f.n {
		for k := x.Starts[i]; k < x.Starts[i+1]; k++ {
			if line := int(lineOf[x.Index[k]]); line >= 0 {
				lines[line*f.n+i] = x.Values[k]
			}
		}
	}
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
