package optimizers

import (
	"math"
	"slices"

	"github.com/expit-go/expit/internal/cpu/kernel"
	"github.com/expit-go/expit/internal/fitting/linalg"
)

// GaussNewton is the Levenberg-Marquardt method: it steps by −(H + μD)⁻¹∇f, where
// H is the problem's curvature (JᵀHJ for a model) and D is the largest diagonal of H
// so far. The damping μ falls while steps do as well as predicted, and rises if not.
type GaussNewton struct{}

// Name implements [Named].
func (GaussNewton) Name() string { return "gauss-newton" }

// Needs implements [SecondOrder].
func (GaussNewton) Needs() Need { return HessianMatrix }

// Start implements Optimizer.
func (GaussNewton) Start(p *Problem, s *State) (func() error, error) {
	line, err := newSearch(p, s)
	if err != nil {
		return nil, err
	}
	n := len(s.X)
	if len(s.Memory) != 2 || len(s.Memory[0]) != n || len(s.Memory[1]) != 1 {
		s.Memory = [][]float64{make([]float64, n), {1}}
	}
	scales, damping := s.Memory[0], &s.Memory[1][0]
	m := &metric{p: p, s: s}

	// propose sets the trial point for H + μD, and returns its linear change.
	propose := func(d []float64, mu float64) float64 {
		if p.limited() {
			h := slices.Clone(m.Matrix)
			for j := range d {
				h[j*n+j] += mu * d[j]
			}
			copy(line.x, p.solveQuadratic(h, s.X, s.Grad))
			return p.linearChange(s.X, line.x, s.Grad)
		}
		step := slices.Clone(s.Grad)
		factorShifted(m.Matrix, d, mu).Solve(step)
		move(line.x, s.X, -1, step)
		return -kernel.Dot(step, s.Grad)
	}
	aim := func() error {
		if m.Matrix == nil {
			return errNeedsMatrix
		}
		for j := range scales {
			scales[j] = max(scales[j], m.Matrix[j*n+j])
		}
		m.setNorm(propose(diagonal(m.Matrix, n), 1e-13))
		return nil
	}
	advance := func() error {
		d, step := slices.Clone(scales), make([]float64, n)
		for j := range d {
			d[j] = max(d[j], math.SmallestNonzeroFloat32)
		}
		for mu, growth := *damping, 2.0; mu < 1e30; mu, growth = mu*growth, 2*growth {
			predicted := propose(d, mu)
			move(step, line.x, -1, s.X)
			predicted += kernel.Dot(step, linalg.Product(linalg.Dense(m.Matrix, n, n), linalg.Dense(step, n, 1))) / 2
			rise, err := line.try()
			if err != nil {
				return err
			}
			if ratio := rise / predicted; rise < 0 && ratio > sufficientDecrease && (p.limited() || !evaporates(line.grad, step, d, mu)) {
				fit := 2*ratio - 1
				*damping = max(1e-20, mu*max(1.0/3, 1-fit*fit*fit)) // Nielsen's rule
				line.accept()
				return nil
			}
		}
		return ErrStalled
	}
	return m.run(aim, advance)
}

// evaporates reports whether a step has pushed some parameter out onto a plateau,
// from which there is no way back. After a damped step its gradient should be
// about μ·D·step; on a plateau it is next to nothing.
func evaporates(grad, step, d []float64, mu float64) bool {
	var length float64
	for j := range step {
		length += d[j] * step[j] * step[j]
	}
	for j, g := range grad {
		if mu > 1e-6 && d[j]*step[j]*step[j] > 1e-3*length && math.Abs(g) < 1e-6*mu*d[j]*math.Abs(step[j]) {
			return true
		}
	}
	return false
}
