package curvature

import (
	"math"
	"slices"

	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/compiler/trace"
	"github.com/expit-go/expit/internal/cpu/kernel"
	"github.com/expit-go/expit/internal/fitting/linalg"
	"github.com/expit-go/expit/internal/fitting/objective"
)

// A basis is the coordinates in which curvature is measured. Features are
// centred, and whitened if they are close to dependent, so that the units of the
// data cost no digits. Softmax scores are mixed into directions that sum to zero.
// A vector in the basis has each direction's features side by side, and then the loss's own parameters.
type basis struct {
	at           []int // where in θ each feature's coefficients start
	outputs      int
	own          int              // how many parameters the loss has, at the end of θ
	only         []int            // the features of the design that it has; nil for all
	centre       []float64        // of each feature but the intercept; nil for none
	whiten       *linalg.Cholesky // of the centred features; nil for none
	mix          []float64        // directions × outputs, orthonormal; nil for the scores themselves
	pinned       [][]int32        // where a softmax's free sums are in the basis, unless scores are mixed
	whitenSums   []float64        // the inverse of whiten, if a Gram matrix is whitened once it is summed and not row by row
	needsFloat64 bool             // float32 would lose too much of the features
}

// sketchRows are enough to place the features' centre, or to weigh the classes.
const sketchRows = 4096

// rawBasis returns the basis that only reorders θ.
func (p Problem) rawBasis() *basis {
	if p.Design != nil {
		return &basis{at: p.Design.At, outputs: p.Outputs(), own: p.Own}
	}
	s := &basis{at: make([]int, len(p.Start)), outputs: 1}
	for j := range s.at {
		s.at[j] = j
	}
	return s
}

// contrasts returns Helmert's orthonormal directions that sum to zero.
func contrasts(n int) []float64 {
	mix := make([]float64, (n-1)*n)
	for i := 1; i < n; i++ {
		row, norm := mix[(i-1)*n:][:n], math.Sqrt(float64(i*(i+1)))
		for c := range i {
			row[c] = -1 / norm
		}
		row[i] = float64(i) / norm
	}
	return mix
}

func (s *basis) directions() int {
	if s.mix != nil {
		return len(s.mix) / s.outputs
	}
	return s.outputs
}

func (s *basis) size() int { return s.directions()*len(s.at) + s.own }

// position is where in θ coordinate i belongs, unless scores are mixed.
func (s *basis) position(i int) int {
	if i >= s.size()-s.own {
		return i
	}
	return s.at[i%len(s.at)] + i/len(s.at)
}

func (s *basis) aliased(k int) bool { return s.whiten != nil && s.whiten.Skipped(k) }

// byScore returns θ with each score's features side by side.
func (s *basis) byScore(theta []float64) []float64 {
	d, u := len(s.at), make([]float64, s.outputs*len(s.at), len(theta))
	for c := range s.outputs {
		for k, j := range s.at {
			u[c*d+k] = theta[j+c]
		}
	}
	return append(u, theta[len(theta)-s.own:]...)
}

// pull returns a gradient in the basis.
func (s *basis) pull(grad []float64) []float64 {
	d, u := len(s.at), s.byScore(grad)
	if s.mix != nil {
		u = linalg.Product(linalg.Dense(s.mix, s.directions(), s.outputs), linalg.Dense(u, s.outputs, d))
	}
	for v := u; len(v) > s.own; v = v[d:] {
		if s.centre != nil {
			kernel.Axpy(v[1:d], -v[0], s.centre)
		}
		if s.whiten != nil {
			s.whiten.Forward(v[:d])
		}
	}
	return u
}

// push writes the change in θ that u stands for, and destroys u.
func (s *basis) push(theta, u []float64) {
	d := len(s.at)
	copy(theta[len(theta)-s.own:], u[len(u)-s.own:])
	for v := u; len(v) > s.own; v = v[d:] {
		if s.whiten != nil {
			s.whiten.Back(v[:d])
		}
		if s.centre != nil {
			v[0] -= kernel.Dot(s.centre, v[1:d])
		}
	}
	if s.mix != nil {
		u = linalg.Product(linalg.Dense(s.mix, s.directions(), s.outputs).T(), linalg.Dense(u, s.directions(), d))
	}
	for c := range s.outputs {
		for k, j := range s.at {
			theta[j+c] = u[c*d+k]
		}
	}
}

// solver returns the inverse, in θ, of a matrix whose inverse in the basis is solve.
func (s *basis) solver(solve func(u []float64)) func([]float64) {
	return func(v []float64) {
		u := s.pull(v)
		solve(u)
		s.push(v, u)
	}
}

// unwhitened returns the basis of the centred features.
func (s *basis) unwhitened() *basis {
	plain := *s
	plain.whiten, plain.whitenSums = nil, nil
	return &plain
}

// features is a row's features in the basis.
func (p Problem) features(s *basis) ir.Value {
	b := p.B
	var parts []ir.Value
	if p.Design.Intercept {
		parts = append(parts, b.Const(1))
	}
	at := 0
	for _, part := range p.Design.Parts {
		if size := b.Size(part); s.centre != nil {
			part, at = b.Sub(part, b.Const(s.centre[at:][:size]...)), at+size
		}
		parts = append(parts, part)
	}
	if s.only != nil {
		parts = gather(b, parts, s.only)
	}
	phi := b.PerRow(b.Concat(parts...))
	if s.whiten != nil {
		if root, err := s.whiten.InverseRootContext(p.Ctx); err == nil { // or else the pass is cancelled too
			return b.Linear(phi, b.Const(root...))
		}
	}
	return phi
}

// gather picks ascending positions from parts that lie end to end. Joining them first would make a sparse part dense.
func gather(b *ir.Builder, parts []ir.Value, positions []int) (picked []ir.Value) {
	first := 0
	for _, part := range parts {
		if n, _ := slices.BinarySearch(positions, first+b.Size(part)); n > 0 {
			picked = append(picked, b.Gather(part, ir.Table(n, func(i int) int { return positions[i] - first })))
			positions = positions[n:]
		}
		first += b.Size(part)
	}
	return picked
}

// direction is the constant direction i in the space of scores.
func (p Problem) direction(s *basis, i int) ir.Value {
	if s.mix == nil {
		return p.WideUnit(i)
	}
	return p.B.Const(s.mix[i*s.outputs:][:s.outputs]...)
}

// freeSums returns where, in an unmixed basis, a softmax has a feature's coefficients that nothing holds.
// Of a design it takes only the intercept, since the basis may blend the other features.
func (p Problem) freeSums(prior *objective.PriorHessian) (at [][]int32) {
	held := func(param trace.Param) bool { return param.Penalised && !p.QuadraticPrior() }
	for _, j := range p.FreeSums(prior.Diagonal, held) {
		switch k := p.Outputs(); {
		case !p.Unlimited(j, k):
		case p.Design == nil:
			at = append(at, ir.Table(k, func(c int) int { return j + c }))
		case p.Design.Intercept && j == p.Design.At[0]:
			at = append(at, ir.Table(k, func(c int) int { return c * len(p.Design.At) }))
		}
	}
	return at
}

// centredBasis returns a basis that is centred near the features' means at theta. If robust
// is set, a feature whose mean an outlier has pulled far from most rows is centred among those.
func (p Problem) centredBasis(theta []float64, prior *objective.PriorHessian, robust bool) (*basis, error) {
	s := p.rawBasis()
	if p.Balanced(prior) {
		s.mix = contrasts(s.outputs)
	} else {
		s.pinned = p.freeSums(prior)
	}
	if p.Design == nil || !p.Design.Intercept || len(p.Design.Parts) == 0 {
		return s, nil
	}
	few, err := p.Sample(sketchRows)
	if err != nil {
		return nil, err
	}
	powers, err := few.Sum(theta, p.Powers(p.Share())...)
	if err != nil {
		return nil, err
	}
	s.centre = powers[0]
	const leastSpread, widestRange = 1e-5, 1e20 // of the squares that float32 can sum
	for k, squares := range powers[1] {
		s.needsFloat64 = s.needsFloat64 || squares-s.centre[k]*s.centre[k] < leastSpread*squares || squares != 0 && (squares < 1/widestRange || squares > widestRange)
	}
	if !robust {
		return s, nil
	}
	const far = 10 // times the range of the middle rows
	low, high, err := p.Bulk(theta)
	for k := range low {
		if nearest := min(max(s.centre[k], low[k]), high[k]); math.Abs(nearest-s.centre[k]) > far*(high[k]-low[k]) {
			s.centre[k] = nearest
		}
	}
	return s, err
}
