package engine

import (
	"github.com/expit-go/expit/internal/ir"
	"github.com/expit-go/expit/internal/kernel"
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
