package curvature

import "cmp"

// A Structure is how much of the Hessian is measured.
type Structure int

// The structures, from the cheapest.
const (
	Diagonal Structure = iota
	Blocks             // a dense matrix for each score
	Dense
)

// A Size is what the cost of a problem follows from. Costs are rough counts of
// floating-point operations. They never depend on a clock, so that a fit can be repeated.
type Size struct {
	Rows, Parameters, Scores int
	// Features is that of the design, or 0 if there is none.
	Features int
	// Nonzeros is the mean for a sparse row, and 0 for dense rows.
	Nonzeros  float64
	KinkWidth float64
	// Latency is what each pass costs before it reads a row.
	Latency float64
}

// Size returns that of p.
func (p Problem) Size() Size {
	s := Size{Rows: p.Shape.Rows, Parameters: len(p.Start), Scores: p.Outputs(), KinkWidth: p.KinkWidth, Latency: p.Shape.Latency}
	if p.Design != nil {
		s.Features = len(p.Design.At)
	}
	if p.Shape.Sparse {
		s.Nonzeros = float64(max(1, p.Shape.Nonzeros)) / float64(max(1, p.Shape.Rows))
	}
	return s
}

// What work other than multiplying costs, in the multiplications that take as long.
const (
	denseRead  = 20  // fetching a number of a dense row from memory
	sparseRead = 50  // fetching one of a sparse row, and its weight
	lossCost   = 100 // the exponentials and logarithms of one score
	gramLine   = 40  // preparing a feature for a Gram matrix
	matrixCell = 100 // clearing, copying and solving with a cell of a matrix
)

func (s Size) width() float64 { return float64(cmp.Or(s.Features, s.Parameters)) }

// Gradient is the cost of one row's loss and gradient.
func (s Size) Gradient() float64 {
	k := float64(s.Scores)
	if s.Nonzeros > 0 {
		return s.Nonzeros*(sparseRead+4*k) + lossCost*k
	}
	return s.width()*max(denseRead, 4*k) + lossCost*k
}

// Pass is the cost of the loss and gradient of all rows.
func (s Size) Pass() float64 { return s.Gradient() * float64(s.Rows) }

// Row is the cost of one row's share of a structure.
func (s Size) Row(of Structure) float64 {
	k, gram := float64(s.Scores), s.width()*(s.width()+gramLine)
	switch {
	case of == Diagonal:
		return 2 * s.Gradient()
	case of == Blocks:
		return gram * k / 2
	case s.Features == 0:
		return 2 * k * gram
	}
	curvedShare := min(1, cmp.Or(2*s.KinkWidth, 1))
	return gram*k*(k+1)/2*curvedShare + s.Gradient()
}

// Passes is the cost of measuring a structure on some rows and factorising it, in passes over all rows.
func (s Size) Passes(of Structure, rows int) float64 {
	cost := float64(rows) * s.Row(of)
	switch d, n := s.width(), float64(s.Parameters); of {
	case Blocks:
		cost += float64(s.Scores)*d*d*(d/3+matrixCell) + s.Row(Diagonal)*float64(s.Rows)
	case Dense:
		cost += n * n * (n/2 + matrixCell)
	}
	return cost / s.Pass()
}

// BlockRows is the number of rows that Blocks are measured on, after so many earlier measurements.
func (s Size) BlockRows(earlier int) int {
	const share, fewest = 32, 1000
	return min(s.Rows, max(s.Rows/share, (1+2*earlier)*s.Features, fewest))
}
