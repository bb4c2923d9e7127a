package optimizers

import (
	"errors"
	"math"

	"github.com/expit-go/expit/internal/cpu/kernel"
	"github.com/expit-go/expit/internal/fitting/linalg"
)

// NewtonCG solves H·d = −∇f roughly, by conjugate gradients on Hessian-vector
// products, and searches along d. The problem's curvature, if any, preconditions it.
type NewtonCG struct{}

// Name implements [Named].
func (NewtonCG) Name() string { return "newton-cg" }

// Needs implements [SecondOrder].
func (NewtonCG) Needs() Need { return Preconditioner }

// Start implements Optimizer.
func (NewtonCG) Start(p *Problem, s *State) (func() error, error) {
	if p.limited() {
		return nil, errors.New("optimizers: NewtonCG takes no L1 or bounds; use LBFGS or Newton")
	}
	line, err := newSearch(p, s)
	if err != nil {
		return nil, err
	}
	n := len(s.X)
	m := &metric{p: p, s: s, optional: true}
	d, residual, solved, along, product := make([]float64, n), make([]float64, n), make([]float64, n), make([]float64, n), make([]float64, n)
	aim := func() error {
		m.measure(solved, s.Grad)
		return nil
	}
	advance := func() error {
		const loosest, fewestSteps = 0.1, 20
		clear(d)
		copy(residual, s.Grad)
		copy(along, solved)
		size := kernel.Dot(residual, solved)
		enough := size * min(loosest, s.GradNorm)
		for i := 0; i < max(fewestSteps, 2*n) && size > enough; i++ {
			if err := p.product(product, s, along); err != nil {
				return err
			}
			t := size / kernel.Dot(along, product)
			if !(t > 0) || math.IsInf(t, 1) { // no positive curvature this way
				if i == 0 {
					kernel.Axpy(d, -1, along)
				}
				break
			}
			m.slow++
			kernel.Axpy(d, -t, along)
			kernel.Axpy(residual, -t, product)
			copy(solved, residual)
			m.apply(solved)
			next := kernel.Dot(residual, solved)
			linalg.Scale(along, next/size)
			kernel.Axpy(along, 1, solved)
			size = next
		}
		return line.wolfe(d, 1)
	}
	return m.run(aim, advance)
}
