package optimizers

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/expit-go/expit/internal/cpu/kernel"
	"github.com/expit-go/expit/internal/fitting/linalg"
)

// LBFGS builds a Hessian from its last steps and gradient changes, starting from
// the problem's curvature if there is one. With L1 or bounds it steps in the free
// parameters and stops each at zero or at its bound.
type LBFGS struct {
	Memory int // steps remembered; 10 by default
}

// An lbfgs is one run. State.Memory holds step, change, step, change…, oldest first.
type lbfgs struct {
	*metric
	line                 *search
	keep                 int
	d, slopes, solved    []float64
	lower, upper, masked []float64 // with limits: each parameter's cell
	alpha, rho           []float64
	before               []float64 // what solved was at the last aim
	justStepped          bool      // the newest pair is that of the step since then
}

// Name implements [Named].
func (LBFGS) Name() string { return "lbfgs" }

// Needs implements [SecondOrder].
func (LBFGS) Needs() Need { return Preconditioner }

// Fingerprint implements [Resumable].
func (o LBFGS) Fingerprint(int) string { return fingerprint(o, nil, 0) }

// Start implements Optimizer.
func (o LBFGS) Start(p *Problem, s *State) (func() error, error) {
	if o.Memory < 0 {
		return nil, fmt.Errorf("optimizers: LBFGS cannot remember %d steps", o.Memory)
	}
	line, err := newSearch(p, s)
	if err != nil {
		return nil, err
	}
	n := len(s.X)
	if len(s.Memory)%2 != 0 || slices.ContainsFunc(s.Memory, func(v []float64) bool { return len(v) != n }) {
		s.Memory = nil
	}
	r := &lbfgs{metric: &metric{p: p, s: s, optional: true}, line: line, keep: cmp.Or(o.Memory, 10), d: make([]float64, n), solved: make([]float64, n), before: make([]float64, n)}
	if p.limited() {
		r.lower, r.upper, r.masked = make([]float64, n), make([]float64, n), make([]float64, n)
	}
	return r.run(r.aim, r.advance)
}

// aim is the two-loop recursion.
func (r *lbfgs) aim() error {
	s, d := r.s, r.d
	if r.fresh && !r.Rough {
		s.Memory = nil
	}
	r.slopes = r.p.slopes(r.masked, s.X, s.Grad)
	for j := range r.lower {
		r.lower[j], r.upper[j] = r.p.cell(j, s.X[j], r.slopes[j])
	}
	r.solved, r.before = r.before, r.solved
	plain := r.measure(r.solved, r.slopes)
	copy(d, r.solved)
	if pairs := len(s.Memory) / 2; pairs > 0 {
		r.alpha, r.rho = slices.Grow(r.alpha[:0], pairs)[:pairs], slices.Grow(r.rho[:0], pairs)[:pairs]
		copy(d, r.slopes)
		for i := pairs - 1; i >= 0; i-- {
			step, change := s.Memory[2*i], s.Memory[2*i+1]
			r.rho[i] = 1 / kernel.Dot(step, change)
			r.alpha[i] = r.rho[i] * kernel.Dot(step, d)
			kernel.Axpy(d, -r.alpha[i], change)
		}
		r.hold(d)
		r.apply(d)
		if r.Rough {
			change := s.Memory[2*pairs-1]
			linalg.Scale(d, 1/(r.rho[pairs-1]*kernel.Dot(change, r.solveChange(change))))
		}
		r.hold(d)
		for i := range pairs {
			kernel.Axpy(d, r.alpha[i]-r.rho[i]*kernel.Dot(s.Memory[2*i+1], d), s.Memory[2*i])
		}
	}
	r.hold(d)
	if r.p.Curvature != nil {
		r.setNorm(max(plain, kernel.Dot(d, r.slopes)))
	}
	linalg.Scale(d, -1)
	return nil
}

// solveChange returns H⁻¹ times the last change of the gradient. If it can, it subtracts the last two solutions.
func (r *lbfgs) solveChange(change []float64) []float64 {
	if r.justStepped && !r.fresh && r.lower == nil && r.p.Curvature != nil {
		linalg.Scale(r.before, -1)
		kernel.Axpy(r.before, 1, r.solved)
	} else {
		copy(r.before, change)
		r.apply(r.before)
	}
	r.justStepped = false
	return r.before
}

// hold zeroes v where a parameter cannot move.
func (r *lbfgs) hold(v []float64) {
	for j, lo := range r.lower {
		if lo == r.upper[j] {
			v[j] = 0
		}
	}
}

func (r *lbfgs) advance() error {
	s := r.s
	err := r.search()
	if errors.Is(err, ErrStalled) && len(s.Memory) > 0 {
		s.Memory = nil
		if err = r.aim(); err == nil {
			err = r.search()
		}
	}
	if err != nil {
		return err
	}
	var step, change []float64
	if len(s.Memory) >= 2*r.keep {
		step, change = s.Memory[0], s.Memory[1]
		s.Memory = slices.Delete(s.Memory, 0, 2)
	} else {
		step, change = make([]float64, len(s.X)), make([]float64, len(s.X))
	}
	move(step, s.X, -1, r.line.x)
	move(change, s.Grad, -1, r.line.grad)
	r.hold(change)
	curvature := kernel.Dot(step, change)
	if r.justStepped = curvature > 0 && finite(1/curvature); r.justStepped {
		s.Memory = append(s.Memory, step, change)
	}
	return nil
}

func (r *lbfgs) search() error {
	s, first := r.s, 1.0
	if len(s.Memory) == 0 && r.p.Curvature == nil {
		first = min(1, 1/length(r.d))
	}
	if !r.p.limited() {
		return r.line.wolfe(r.d, max(first, 1e-200))
	}
	return r.line.backtrack(func(t float64) (predicted float64) {
		for j, x := range s.X {
			r.line.x[j] = min(max(x+t*first*r.d[j], r.lower[j]), r.upper[j])
			predicted += r.slopes[j] * (r.line.x[j] - x)
		}
		return predicted
	})
}
