// Package piecewise lets a model hand each mini-batch's gradient to SGD and Adam in pieces. An optimiser
// of the user's own sees only whole gradients.
package piecewise

import (
	"unsafe"

	"github.com/expit-go/expit/internal/cpu/team"
)

// Whole is an optimizers.Epoch, which hands over each batch's gradient in one piece.
type Whole[F float32 | float64] = func(number, size int, x []F, update func(grad []F)) (float64, error)

// An Epoch is a [Whole] that hands over each gradient in pieces, so that a piece is used while it is in the
// cache. A parameter that is in no piece of a batch has a gradient of zero, and SGD and Adam take no step on it.
type Epoch[F float32 | float64] func(number, size int, x []F, update Update[F]) (float64, error)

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

	// Packed is the optimiser's scratch space, for these rows of each vector that it keeps.
	Packed [4][]F
}

// Scatter copies the rows of packed to their places in x.
func (r *Rows[F]) Scatter(x, packed []F) {
	x = x[r.At:]
	for i, row := range r.Index {
		if r.Width == 1 {
			x[row] = packed[i]
		} else {
			copy(x[int(row)*r.Width:][:r.Width], packed[i*r.Width:])
		}
	}
}

// A Slot is embedded in optimizers.Problem, to whose API it adds nothing. It holds what Set was given.
type Slot struct {
	epochs any // of either precision
}

func (s *Slot) slot() *Slot { return s }

// A Problem is one that embeds a Slot.
type Problem interface{ slot() *Slot }

// epochs is one walk through the data in its two forms.
type epochs[F float32 | float64] struct {
	whole     Whole[F]
	piecewise Epoch[F]
}

// Set keeps e in p, and returns its whole form, which belongs in p's Epoch or Epoch32.
func Set[F float32 | float64](p Problem, e Epoch[F]) Whole[F] {
	whole := func(number, size int, x []F, update func([]F)) (float64, error) {
		grad := make([]F, len(x))
		return e(number, size, x, Update[F]{
			Piece: func(at int, piece []F) { copy(grad[at:], piece) },
			Rows:  func(r *Rows[F]) { r.Scatter(grad, r.Grad) },
			Done:  func() { update(grad); clear(grad) },
		})
	}
	p.slot().epochs = epochs[F]{whole, e}
	return whole
}

// Of returns the piecewise form of p's epoch: the one that Set made it from, or, if the user has
// replaced it since, one that shares out each gradient.
func Of[F float32 | float64](p Problem, whole Whole[F]) Epoch[F] {
	e, _ := p.slot().epochs.(epochs[F])
	// Go does not compare functions, but a copy of one points to the same closure.
	if *(*unsafe.Pointer)(unsafe.Pointer(&whole)) == *(*unsafe.Pointer)(unsafe.Pointer(&e.whole)) {
		return e.piecewise
	}
	return ShareOut(whole)
}

// ShareOut cuts each gradient of whole into a piece for each thread.
func ShareOut[F float32 | float64](whole Whole[F]) Epoch[F] {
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
