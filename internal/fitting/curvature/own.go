package curvature

import (
	"math"
	"slices"

	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/fitting/objective"
)

// border returns the rest of Σ JᵀMJ where the loss has parameters: those against each
// score's features, and then against each other. It costs little beside the Gram matrices.
func (p Problem) border(s *basis, m RowMatrix) (sums []ir.Value) {
	b := p.B
	for c := 0; c < p.Width() && s.own > 0; c++ {
		own := b.Slice(m(p.WideUnit(c)), s.outputs, p.Width())
		if c < s.outputs {
			sums = append(sums, b.Outer(p.features(s), own))
		} else {
			sums = append(sums, b.SumRows(own))
		}
	}
	return sums
}

// assembleBorder fills the last rows and columns of h with the sums from border.
func (s *basis) assembleBorder(h, sums []float64) {
	size := s.size()
	for n, x := range sums[:size*s.own] {
		i, j := n/s.own, size-s.own+n%s.own
		h[i*size+j], h[j*size+i] = x, x
	}
}

// lossDiagonal lists the size of the curvature in each of the loss's parameters.
func (p Problem) lossDiagonal() (sums []ir.Value) {
	b := p.B
	for c := p.Outputs(); c < p.Width(); c++ {
		sums = append(sums, b.Map(ir.Abs, b.SumRows(b.Slice(p.positiveHessian(p.WideUnit(c)), c, c+1))))
	}
	return sums
}

// convexGram is denseGram. But a likelihood that fits its spread is not convex far from its
// minimum, and there each score and each of the loss's parameters steps as if it were alone.
func (e *Estimator) convexGram(theta []float64, prior *objective.PriorHessian, rows int) ([]float64, error) {
	const rounding = 1e-5 // of a pivot, from sums in float32
	sums, err := e.denseGram(theta, rows)
	p, s := e.p, e.p.basis
	if err != nil || p.Scales == nil || p.Width() == 1 {
		return sums, err
	}
	if factor, err := s.factor(p.Ctx, sums, prior); err != nil || factor.Weakest > -rounding {
		return sums, err
	}
	size, d := s.size(), len(s.at)
	// diagonal is where in the sums the curvature of one of the loss's parameters is.
	diagonal := func(j int) int {
		if p.Design == nil {
			return (size - p.Own + j) * (size + 1)
		}
		return len(sums) - p.Own*p.Own + j*(p.Own+1)
	}
	alone := make([]float64, len(sums))
	if p.Design == nil {
		for i, row := range slices.Collect(slices.Chunk(sums, size))[:size-p.Own] {
			copy(alone[i*size:], row[:size-p.Own])
		}
	}
	for c, at := 0, 0; c < s.outputs && p.Design != nil; c++ {
		copy(alone[at:], sums[at:][:d*d])
		at += (s.outputs - c) * d * d
	}
	for j := range p.Own {
		alone[diagonal(j)] = math.Abs(sums[diagonal(j)])
	}
	return alone, nil
}
