package engine

import (
	"math"

	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/cpu/kernel"
)

// reset makes dst the sum, or the maximum, of no rows.
func reset[F kernel.Float](op kernel.Binary, dst []F) {
	if op == kernel.Max {
		fill(dst, F(math.Inf(-1)))
	} else {
		clear(dst)
	}
}

// sum returns where the frame adds up v.
func (f *frame[F]) sum(v ir.Value) []F {
	if f.sums != nil {
		return f.sums[f.values[v].sumAt:][:f.nodes[v].Size]
	}
	return f.at(v)
}

// accumulate adds the tile's rows to a sum.
func (f *frame[F]) accumulate(v ir.Value) {
	node, sum := &f.nodes[v], f.sum(v)
	a, b := node.Args[0], node.Args[len(node.Args)-1]
	da, db, n := f.nodes[a].Size, f.nodes[b].Size, f.n
	sparseA, sparseB := f.values[a].sparse, f.values[b].sparse
	if f.late(v, f.block.N) {
		f.keep(a)
		f.keep(b)
		return
	}
	if node.Op == ir.Outer && !sparseA && !sparseB {
		kernel.MatMul(rowMajor(sum, da, db), f.matrix(a).T(), f.matrix(b), !f.fresh, &f.scratch)
		return
	}
	if f.fresh {
		reset(node.Op.Binary(), sum)
	}
	switch {
	case node.Op == ir.Outer && sparseA:
		addSparseOuter(sum, f.sparseMatrix(a), f.byRows(b), db)
	case node.Op == ir.Outer:
		for i := range da {
			kernel.SparseMulT(sum[i*db:][:db], f.sparseMatrix(b), f.at(a)[i*n:][:n], 1)
		}
	case node.Op == ir.Gram:
		f.gram(v, sum)
	case node.Op == ir.ConvSum:
		f.convolve(sum, node)
	case node.Op == ir.Moments:
		f.moments(node, sum)
	case node.Op == ir.Top && !sparseA:
		kernel.FoldLines(kernel.Max, sum, f.at(a), da*n)
	case node.Op == ir.Top:
		if values := f.sparseMatrix(a).Values; len(values) > 0 {
			kernel.FoldLines(kernel.Max, sum, values, len(values))
		}
	case node.Op == ir.QR:
		lines := grown(&f.temp, da*n)
		copy(lines, f.at(a))
		f.absorb(sum, lines, da, n)
	default:
		kernel.FoldLines(node.Op.Binary(), sum, f.at(a), n)
	}
}

// merge adds numbers lo to hi of the sum src to dst. A QR is merged whole, when lo is 0.
func (f *frame[F]) merge(node *ir.Node, dst, src []F, lo, hi int) {
	if node.Op != ir.QR {
		kernel.Zip(node.Op.Binary(), dst[lo:hi], kernel.Operand[F]{Data: dst[lo:]}, kernel.Operand[F]{Data: src[lo:]}, 1, hi-lo)
	} else if lo == 0 {
		d := f.nodes[node.Args[0]].Size
		lines := grown(&f.temp, d*d)
		kernel.Transpose(lines, d, src, d, d, d)
		f.absorb(dst, lines, d, d)
	}
}

// Merge adds the sums src, from Runner.RawSums, to dst.
func (p *Plan) Merge(dst, src []float64) {
	f := frame[float64]{Plan: p}
	for _, v := range p.sums {
		node, at := &p.nodes[v], p.values[v].sumAt
		f.merge(node, dst[at:][:node.Size], src[at:][:node.Size], 0, node.Size)
	}
}

// mirror fills in the lower halves of d×d matrices.
func mirror[F kernel.Float](matrices []F, d int) {
	const band = 32
	for ; len(matrices) > 0; matrices = matrices[d*d:] {
		for lo := 0; lo < d; lo += band {
			hi := min(lo+band, d)
			kernel.Transpose(matrices[lo*d:], d, matrices[lo:], d, lo, hi-lo)
			for i := lo; i < hi; i++ {
				for j := lo; j < i; j++ {
					matrices[i*d+j] = matrices[j*d+i]
				}
			}
		}
	}
}

// absorb updates the d×d triangle r to that of r with n more rows under it, by
// Householder reflections. It takes the rows as d lines and destroys them.
// LAPACK's routine for this shape, dtpqrt, is not in gonum.
func (f *frame[F]) absorb(r, lines []F, d, n int) {
	const between = 16 // columns, between two looks at the context
	for j := range d {
		if j%between == between-1 && f.ctx != nil && f.ctx.Err() != nil {
			return
		}
		v, row := lines[j*n:][:n], r[j*d:][:d]
		squares := float64(kernel.Dot(v, v))
		if squares == 0 {
			continue
		}
		top := float64(row[j])
		norm := -math.Copysign(math.Sqrt(top*top+squares), top)
		tau, scale := F((norm-top)/norm), F(1/(top-norm))
		row[j] = F(norm)
		for k := j + 1; k < d; k++ {
			line := lines[k*n:][:n]
			s := tau * (row[k] + scale*kernel.Dot(v, line))
			row[k] -= s
			kernel.Axpy(line, -s*scale, v)
		}
	}
}
