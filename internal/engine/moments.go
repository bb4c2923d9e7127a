package engine

import (
	"unsafe"

	"github.com/expit-go/expit/internal/ir"
	"github.com/expit-go/expit/internal/kernel"
)

// grouping is the working memory of a Moments step.
type grouping[F kernel.Float] struct {
	ends, order  []int32
	z, scaled, w []F
}

// groupRows is how many rows of one group a Moments step multiplies at once. Squares
// keep them in the first cache; products need enough to pay for touching their matrix.
func groupRows(node *ir.Node, bytes int) int {
	rows := (20 << 10) / (node.Dims[1] * bytes)
	if ir.Seconds(node.Dims[2]) == ir.Squares {
		return max(rows, 8)
	}
	return max(rows, 192)
}

// sort lists the rows that have weight by group, and notes where each group ends.
func (g *grouping[F]) sort(group, w []F, k int) {
	if cap(g.ends) <= k || cap(g.order) < len(group) {
		g.ends, g.order = make([]int32, max(k+1, cap(g.ends))), make([]int32, max(len(group), cap(g.order)))
	}
	ends := g.ends[:k+1]
	clear(ends)
	for i, c := range group {
		if c >= 0 && c < F(k) && w[i] != 0 {
			ends[int(c)+1]++
		}
	}
	for c := range k {
		ends[c+1] += ends[c]
	}
	for i, c := range group {
		if c >= 0 && c < F(k) && w[i] != 0 {
			g.order[ends[int(c)]] = int32(i)
			ends[int(c)]++
		}
	}
}

// moments adds the tile's rows to the sums of their groups.
func (f *frame[F]) moments(node *ir.Node, sum []F) {
	k, d, seconds, g := node.Dims[0], node.Dims[1], ir.Seconds(node.Dims[2]), &f.grouping
	x, stride := f.x.Data, f.x.RowStride
	if f.nodes[node.Args[0]].Op != ir.Input || f.sparse {
		x, stride = f.byRows(node.Args[0]), d
	}
	weights, centres := f.at(node.Args[2]), f.at(node.Args[3])
	g.sort(f.at(node.Args[1]), weights, k)
	most, lo := groupRows(node, int(unsafe.Sizeof(F(0)))), 0
	for c := range k {
		second := sum[k+k*d:]
		if seconds != ir.Pooled {
			second = second[seconds.Size(c, d):]
		}
		end := int(g.ends[c])
		for batches := (end - lo + most - 1) / most; batches > 0; batches-- {
			pick := g.order[lo:][:(end-lo)/batches]
			n, unit := len(pick), true
			lo += n
			z, w := grown(&g.z, n*d), grown(&g.w, n)
			var total F
			for i, row := range pick {
				w[i] = weights[row]
				total, unit = total+w[i], unit && w[i] == 1
			}
			sum[c] += total
			kernel.GatherRows(z, x, stride, d, pick)
			kernel.Zip(kernel.Sub, z, kernel.Operand[F]{Data: z, Stride: d}, kernel.Operand[F]{Data: centres[c*d:]}, n, d)
			kernel.MatMul(rowMajor(sum[k+c*d:][:d], 1, d), rowMajor(w, 1, n), rowMajor(z, n, d), true, &f.scratch)
			if seconds == ir.Squares {
				kernel.Map(kernel.Square, z, z)
				kernel.MatMul(rowMajor(second[:d], 1, d), rowMajor(w, 1, n), rowMajor(z, n, d), true, &f.scratch)
				continue
			}
			scaled := z
			if !unit {
				scaled = grown(&g.scaled, n*d)
				kernel.Zip(kernel.Mul, scaled, kernel.Operand[F]{Data: z, Stride: d}, kernel.Operand[F]{Data: w, Stride: 1, Scalar: true}, n, d)
			}
			kernel.MatMulUpper(rowMajor(second[:d*d], d, d), rowMajor(scaled, n, d).T(), rowMajor(z, n, d), &f.scratch)
		}
	}
}
