package engine

import (
	"unsafe"

	"github.com/expit-go/expit/internal/cpu/kernel"
)

// upcoming names the stored rows that a frame will probably take next: those of pick, or else n of them from first on.
// They are fetched from memory while the tile before them is worked on.
type upcoming struct {
	pick     []int32
	first, n int
}

// upcoming names the rows that a part takes after the tile at lo: its next tile, or else its first of the next batch.
func (r *Runner[F]) upcoming(lo, first, end int) upcoming {
	pick := r.block.Pick
	if lo += r.tile; lo >= end {
		pick, lo, end = r.next, first, min(end, len(r.next))
	}
	next := upcoming{first: lo, n: max(0, min(r.tile, end-lo))}
	if pick != nil && next.n > 0 {
		next.pick = pick[lo:][:next.n]
	}
	return next
}

// prefetch goes on from the rows that were asked for up to a share of all the upcoming ones, and returns where it got.
func (f *frame[F]) prefetch(asked int, share float32) int {
	const leastRows = 8 // that are worth the calls
	due, b := int(share*float32(f.next.n)), f.block
	if due < min(asked+leastRows, f.next.n) {
		return asked
	}
	prefetchInput(f, b.F32, asked, due)
	prefetchInput(f, b.F64, asked, due)
	prefetchRows(b.Y, 1, 1, &f.next, asked, due)
	prefetchRows(b.W, 1, 1, &f.next, asked, due)
	return due
}

// prefetchInput leaves out rows that are long enough for a product to stream them by itself, and long rows, which would
// be too many cache lines to ask for without waiting.
func prefetchInput[F, S kernel.Float](f *frame[F], src []S, lo, hi int) {
	const shortRow, longRow = 112, 512 // bytes
	bytes := f.cols * int(unsafe.Sizeof(S(0)))
	if bytes > 0 && bytes < longRow && (bytes <= shortRow || f.transposesInput || f.next.pick != nil) {
		prefetchRows(src, f.block.Stride, f.cols, &f.next, lo, hi)
	}
}

func prefetchRows[F kernel.Float](src []F, stride, cols int, next *upcoming, lo, hi int) {
	switch {
	case src == nil:
	case next.pick != nil:
		kernel.PrefetchRows(src, stride, cols, next.pick[lo:hi])
	default: // as one long row
		kernel.PrefetchRows(src[(next.first+lo)*stride:], 0, (hi-lo-1)*stride+cols, []int32{0})
	}
}
