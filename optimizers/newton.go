package optimizers

import (
	"errors"
	"math"

	"github.com/expit-go/expit/internal/fitting/linalg"
)

// Newton searches along −H⁻¹∇f. With L1 or bounds it searches towards the
// minimum of the quadratic model under them, which gives exact zeros.
type Newton struct{}

var errNeedsMatrix = errors.New("optimizers: this method needs the curvature as a dense matrix; use LBFGS")

// Name implements [Named].
func (Newton) Name() string { return "newton" }

// Needs implements [SecondOrder].
func (Newton) Needs() Need { return Hessian }

// Start implements Optimizer.
func (Newton) Start(p *Problem, s *State) (func() error, error) {
	line, err := newSearch(p, s)
	if err != nil {
		return nil, err
	}
	m, d := &metric{p: p, s: s}, make([]float64, len(s.X))
	if !p.limited() {
		return m.run(func() error {
			m.measure(d, s.Grad)
			linalg.Scale(d, -1)
			return nil
		}, func() error { return line.wolfe(d, 1) })
	}
	var target []float64
	var predicted float64
	return m.run(func() error {
		if m.Matrix == nil {
			return errNeedsMatrix
		}
		target = p.solveQuadratic(m.Matrix, s.X, s.Grad)
		predicted = p.linearChange(s.X, target, s.Grad)
		m.setNorm(predicted)
		return nil
	}, func() error {
		return line.backtrack(func(t float64) float64 {
			for j, x := range target {
				// The whole step lands exactly on a bound, and a short one towards a far target keeps its digits.
				if line.x[j] = x; t < 1 {
					line.x[j] = s.X[j] + t*(x-s.X[j])
				}
			}
			return t * predicted
		})
	})
}

// linearChange is the change from x to y in the objective, with f taken as linear.
func (p *Problem) linearChange(x, y, grad []float64) (change float64) {
	for j, g := range grad {
		l1, _, _ := p.limits(j)
		change += g*(y[j]-x[j]) + l1*(math.Abs(y[j])-math.Abs(x[j]))
	}
	return change
}
