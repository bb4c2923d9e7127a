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
// cache. A parameter that is in no piece of a batch has a gradient of zero, and SGD and Adam take no step on it.
type PiecewiseEpoch[F float32 | float64] func(number, size int, x []F, update Update[F]) (float64, error)

// An Update takes a batch's gradient. Several goroutines may call Piece and Rows at once.
type Update[F float32 | float64] struct {
	Piece func(at int, grad []F) // of the parameters from at on
	Rows  func(*Rows[F])
	Done  func() // after the last piece of the batch
}

// Rows are the gradient of some rows of a matrix of parameters. Using one again saves memory.
type Rows[F float32 | float64] struct {
	At, Width int // where in x the matrix starts, and its columns
	Index     []int32
	Grad      []F // row after row
	// Boost is the factor on each row's L1 strengths, which makes up for the batches that leave the row out.
	Boost []F

	gathered vectors[F]
}

// scatter copies the rows of packed to their places in x.
func (r *Rows[F]) scatter(x, packed []F) {
	x = x[r.At:]
	for i, row := range r.Index {
		if r.Width == 1 {
			x[row] = packed[i]
		} else {
			copy(x[int(row)*r.Width:][:r.Width], packed[i*r.Width:])
		}
	}
}

// SetEpoch sets p.Epoch, or p.Epoch32, to what e does. SGD and Adam take the pieces as they come, unless that field has
// been replaced since.
func SetEpoch[F float32 | float64](p *Problem, e PiecewiseEpoch[F]) {
	whole := Epoch[F](func(number, size int, x []F, update func([]F)) (float64, error) {
		grad := make([]F, len(x))
		return e(number, size, x, Update[F]{
			Piece: func(at int, piece []F) { copy(grad[at:], piece) },
			Rows:  func(r *Rows[F]) { r.scatter(grad, r.Grad) },
			Done:  func() { update(grad); clear(grad) },
		})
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
	return func(number, size int, x []F, update Update[F]) (float64, error) {
		var grad []F
		pieces := max(1, min(team.Size(), len(x)/leastPiece))
		job := team.Func(func(_, i int) {
			lo, hi := team.Boundary(len(x), i, pieces), team.Boundary(len(x), i+1, pieces)
			update.Piece(lo, grad[lo:hi])
		})
		return whole(number, size, x, func(g []F) {
			grad = g
			team.Run(job, pieces, pieces)
			update.Done()
		})
	}
}
