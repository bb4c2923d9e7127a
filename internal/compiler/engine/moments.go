package engine

import (
	"slices"
	"unsafe"

	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/cpu/kernel"
)

// grouping is the working memory of a Moments step.
type grouping[F kernel.Float] struct {
	ends, pick, group []int32
	w, z, scaled      []F
}

// groupRows is how many rows of one group are multiplied at once: enough to pay for touching their matrix.
func groupRows(cols, bytes int) int { return max((20<<10)/(cols*bytes), 192) }

// momentsTile is the least height of a tile for a Moments step.
func momentsTile(node *ir.Node, bytes int) int {
	switch rows := groupRows(node.Dims[1], bytes); ir.Seconds(node.Dims[2]) {
	case ir.Products:
		const mostRows, mostWork = 1 << 14, 1 << 30 // a tile cannot be interrupted
		return min(node.Dims[0]*rows, mostRows, max(rows, mostWork/node.Dims[1]/node.Dims[1]))
	case ir.Pooled:
		return rows
	}
	return 256
}

// list notes the rows that have weight, and adds that to their groups' totals. If sorted, they
// come group by group, and ends says where each group ends.
func (g *grouping[F]) list(totals, groups, weights []F, sorted bool) {
	k, n := len(totals), len(groups)
	ends := slices.Grow(g.ends[:0], k+1)[:k+1]
	pick, group, w := slices.Grow(g.pick[:0], n)[:n], slices.Grow(g.group[:0], n)[:n], grown(&g.w, n)
	clear(ends)
	counts := func(i int) bool { return groups[i] >= 0 && groups[i] < F(k) && weights[i] != 0 }
	if sorted {
		for i, c := range groups {
			if counts(i) {
				ends[int(c)+1]++
			}
		}
		for c := range k {
			ends[c+1] += ends[c]
		}
	}
	listed := 0
	for i, c := range groups {
		if !counts(i) {
			continue
		}
		at := listed
		if listed++; sorted {
			at = int(ends[int(c)])
			ends[int(c)]++
		}
		pick[at], group[at], w[at] = int32(i), int32(c), weights[i]
		totals[int(c)] += weights[i]
	}
	g.ends, g.pick, g.group, g.w = ends, pick[:listed], group[:listed], w[:listed]
}

// moments adds the tile's rows to the sums of their groups.
func (f *frame[F]) moments(node *ir.Node, sum []F) {
	k, d, seconds, g := node.Dims[0], node.Dims[1], ir.Seconds(node.Dims[2]), &f.grouping
	x, stride := f.x.Data, f.x.RowStride
	if f.nodes[node.Args[0]].Op != ir.Input || f.sparse {
		x, stride = f.byRows(node.Args[0]), d
	}
	g.list(sum[:k], f.at(node.Args[1]), f.at(node.Args[2]), seconds == ir.Products)
	firsts, second, centres := sum[k:][:k*d], sum[k+k*d:], f.at(node.Args[3])
	batch := func(lo, hi int) kernel.Grouped[F] {
		return kernel.Grouped[F]{Data: x, Stride: stride, Cols: d, Pick: g.pick[lo:hi], Group: g.group[lo:hi], Weight: g.w[lo:hi]}
	}
	if seconds == ir.Squares {
		kernel.CentreSquares(second, firsts, centres, batch(0, len(g.pick)))
		return
	}
	ends := g.ends[:k]
	if seconds == ir.Pooled {
		ends = append(ends[:0], int32(len(g.pick)))
	}
	most, lo := groupRows(d, int(unsafe.Sizeof(F(0))))*5/4, 0
	for c, end := range ends {
		for batches := (int(end) - lo + most - 1) / most; batches > 0; batches-- {
			n := (int(end) - lo) / batches
			rows, z := batch(lo, lo+n), grown(&g.z, n*d)
			kernel.CentreRows(z, firsts, centres, rows)
			scaled := z
			if slices.ContainsFunc(rows.Weight, func(w F) bool { return w != 1 }) {
				scaled = grown(&g.scaled, n*d)
				kernel.Zip(kernel.Mul, scaled, kernel.Operand[F]{Data: z, Stride: d}, kernel.Operand[F]{Data: rows.Weight, Stride: 1, Scalar: true}, n, d)
			}
			kernel.MatMulUpper(rowMajor(second[c*d*d:][:d*d], d, d), rowMajor(scaled, n, d).T(), rowMajor(z, n, d), &f.scratch)
			lo += n
		}
	}
}
