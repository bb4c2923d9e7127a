package engine

import (
	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/cpu/kernel"
)

// The sum of a·bᵀ over a short block, such as a layer's gradient on a mini-batch, is larger than its rows of a and b.
// So the parts do not each make such a sum to be merged. They keep their rows, and the product is taken late, with the
// threads sharing out the sum in place of the rows.

// leastLate is the size below which a sum merges faster than a second round of products starts.
const leastLate = 1 << 13

// late reports whether the sum v is taken late on a block of n rows.
func (p *Plan) late(v ir.Value, n int) bool {
	node := &p.nodes[v]
	if node.Op != ir.Outer || node.Size < leastLate || p.sparse {
		return false
	}
	return n <= 2*node.Size/(p.nodes[node.Args[0]].Size+p.nodes[node.Args[1]].Size)
}

// keepRows makes room for the rows of each late sum's arguments, and of nothing else,
// and returns the multiplications that those sums take.
func (r *Runner[F]) keepRows(n int) (work int) {
	for v := range r.kept {
		r.kept[v] = r.kept[v][:0]
	}
	for _, v := range r.plan.sums {
		if !r.plan.late(v, n) {
			continue
		}
		if r.kept == nil {
			r.kept = make([][]F, len(r.plan.nodes))
		}
		for _, a := range r.plan.nodes[v].Args {
			r.kept[a] = grown(&r.kept[a], n*r.plan.keptStride(a))
		}
		work += n * r.plan.nodes[v].Size
	}
	return work
}

// keptStride is the distance between the kept rows of v. They start on cache lines, except those of the input, which
// are gathered straight into their place.
func (p *Plan) keptStride(v ir.Value) int {
	if p.nodes[v].Op == ir.Input {
		return p.nodes[v].Size
	}
	return (p.nodes[v].Size + 15) &^ 15
}

// keep copies the tile's rows of v to their place among those of the block.
func (f *frame[F]) keep(v ir.Value) {
	size, stride := f.nodes[v].Size, f.keptStride(v)
	dst := f.kept[v][f.lo*stride:]
	switch {
	case f.nodes[v].Op != ir.Input:
		kernel.Transpose(dst, stride, f.at(v), f.n, size, f.n)
	case &dst[0] != &f.x.Data[0]:
		for i := range f.n {
			copy(dst[i*size:][:size], f.x.Data[i*f.x.RowStride:])
		}
	}
}

// pieces is how many pieces a late sum is cut into: a power of two, so that threads share them evenly, and enough that
// each stays in the first-level cache for its update.
func (p *Plan) pieces(v ir.Value) int {
	n, pieces := &p.nodes[v], 2
	for n.Size/pieces > pieceSize && p.nodes[n.Args[0]].Size/pieces >= 2*pieceRows {
		pieces *= 2
	}
	return pieces
}

// A piece of a late sum has a multiple of pieceRows rows, which fill a tile of the product.
const pieceRows = 8

// lateProduct computes one piece of the sum v over the block's n rows, and returns it with its position in v.
// It goes to the frame's own memory if it is only passing, and else to its place in the totals.
func (f *frame[F]) lateProduct(v ir.Value, piece, n int, add, passing bool) (at int, sum []F) {
	a, b := f.nodes[v].Args[0], f.nodes[v].Args[1]
	rows, cols := f.nodes[a].Size, f.nodes[b].Size
	lo, hi := share(rows, piece, f.pieces(v), pieceRows)
	if sum = f.at(v)[lo*cols : hi*cols]; passing {
		sum = grown(&f.temp, len(sum))
	}
	left := kernel.Matrix[F]{Data: f.kept[a][lo:], Rows: hi - lo, Cols: n, RowStride: 1, ColStride: f.keptStride(a)}
	right := kernel.Matrix[F]{Data: f.kept[b], Rows: n, Cols: cols, RowStride: f.keptStride(b), ColStride: 1}
	kernel.MatMul(rowMajor(sum, hi-lo, cols), left, right, add, &f.scratch)
	return lo * cols, sum
}
