package engine

import (
	"github.com/expit-go/expit/internal/cpu/team"
)

// pieceSize is the most numbers of a sum that are finished at once. They stay in the first-level cache for their update.
const pieceSize = 1 << 13

// share returns the bounds of share i of n things. Those between shares are multiples of unit, a power of two.
func share(n, i, shares, unit int) (lo, hi int) {
	lo, hi = team.Boundary(n, i, shares)&^(unit-1), n
	if i+1 < shares {
		hi = team.Boundary(n, i+1, shares) &^ (unit - 1)
	}
	return lo, hi
}

// slicesFor is the number of threads that so many passes over single numbers are worth.
func slicesFor(passes int) int { return max(1, min(team.Size(), passes/(1<<13))) }

// mergeSlice finishes one slice of each sum of the block. How the sums are sliced changes no bit.
func (r *Runner[F]) mergeSlice(worker, slice int) {
	f, n := r.frames[worker], r.block.N
	for _, v := range r.plan.sums {
		if r.plan.late(v, n) {
			first, end := share(r.plan.pieces(v), slice, r.slices, 1)
			for piece := first; piece < end; piece++ {
				at, sum := f.lateProduct(v, piece, n, !r.fresh, r.streams(v))
				r.finished(f, v, at, sum)
			}
			continue
		}
		node, total := &r.plan.nodes[v], f.at(v)
		for lo, end := share(node.Size, slice, r.slices, 16); lo < end; lo += pieceSize {
			hi := min(lo+pieceSize, end)
			for _, src := range r.sums[1:r.parts] {
				f.merge(node, total, src[r.plan.values[v].sumAt:][:node.Size], lo, hi)
			}
			r.finished(f, v, lo, total[lo:hi])
		}
	}
}

// mergeParts finishes the sums of the block in hand, given the multiplications that its late sums take.
func (r *Runner[F]) mergeParts(lateWork int) {
	const multiplicationsInAPass = 16
	passes := r.plan.sumSize*(r.parts-1) + lateWork/multiplicationsInAPass
	if r.stream != nil { // the update is one more
		passes += r.plan.sumSize
	}
	if passes > 0 {
		r.slices = slicesFor(passes)
		r.hire(r.slices)
		team.Run(r.mergeAll, r.slices, r.slices)
	}
}
