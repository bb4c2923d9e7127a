package optimizers

import (
	"unsafe"

	"github.com/expit-go/expit/internal/cpu/team"
)

// An Epoch goes once through the data in batches of the given size, in an order
// that depends on the epoch's number. For each batch it estimates the gradient at
// x and calls update, which changes x. It returns the mean estimate of f.
type Epoch[F float32 | float64] func(number, size int, x []F, update func(grad []F)) (float64, error)

// A PiecewiseEpoch is an Epoch that hands over each gradient in pieces, so that a piece is used while it is in the
// cache. It may call update from several goroutines at once, and calls done after the last piece of a batch.
type PiecewiseEpoch[F float32 | float64] func(number, size int, x []F, update func(at int, piece []F), done func()) (float64, error)

// SetEpoch sets p.Epoch, or p.Epoch32, to what e does. SGD and Adam take the pieces as they come, unless that field has
// been replaced since.
func SetEpoch[F float32 | float64](p *Problem, e PiecewiseEpoch[F]) {
	whole := Epoch[F](func(number, size int, x []F, update func([]F)) (float64, error) {
		grad := make([]F, len(x))
		return e(number, size, x, func(at int, piece []F) { copy(grad[at:], piece) }, func() { update(grad) })
	})
	switch both := any(epochs[F]{whole, e}).(type) {
	case epochs[float64]:
		p.Epoch, p.epochs = both.whole, both
	case epochs[float32]:
		p.Epoch32, p.epochs32 = both.whole, both
	}
}

// epochs is one walk through the data in its two forms.
type epochs[F float32 | float64] struct {
	whole     Epoch[F]
	piecewise PiecewiseEpoch[F]
}

// inPieces returns the piecewise form of whole: the one that it was made from, or else one that shares out each gradient.
func (e epochs[F]) inPieces(whole Epoch[F]) PiecewiseEpoch[F] {
	// Go does not compare functions, but a copy of one points to the same closure.
	if *(*unsafe.Pointer)(unsafe.Pointer(&whole)) == *(*unsafe.Pointer)(unsafe.Pointer(&e.whole)) {
		return e.piecewise
	}
	return shareOut(whole)
}

func shareOut[F float32 | float64](whole Epoch[F]) PiecewiseEpoch[F] {
	const leastPiece = 1 << 13 // parameters that are worth a thread
	return func(number, size int, x []F, update func(int, []F), done func()) (float64, error) {
		var grad []F
		pieces := max(1, min(team.Size(), len(x)/leastPiece))
		job := team.Func(func(_, i int) {
			lo, hi := team.Boundary(len(x), i, pieces), team.Boundary(len(x), i+1, pieces)
			update(lo, grad[lo:hi])
		})
		return whole(number, size, x, func(g []F) {
			grad = g
			team.Run(job, pieces, pieces)
			done()
		})
	}
}
