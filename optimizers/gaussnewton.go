package optimizers

import (
	"math"
	"slices"

	"github.com/expit-go/expit/internal/cpu/kernel"
	"github.com/expit-go/expit/internal/fitting/linalg"
)

// GaussNewton is the Levenberg-Marquardt method: it steps by −(H + μD)⁻¹∇f, where H is the
// problem's curvature (JᵀHJ for a model) and D is the largest diagonal of H so far. The damping μ
// keeps the step within a radius, which grows while steps do as well as predicted, and shrinks if not.
type GaussNewton struct{}

// Name implements [Named].
func (GaussNewton) Name() string { return "gauss-newton" }

// Needs implements [SecondOrder].
func (GaussNewton) Needs() Need { return HessianMatrix }

// A trustRegion is one run. State.Memory holds D, and then the last damping and the radius.
type trustRegion struct {
	*metric
	line            *search
	scales, step    []float64
	damping, radius *float64
}

// The damping's range, as a share of D.
const leastDamping, mostDamping = 1e-20, 1e30

// Start implements Optimizer.
func (GaussNewton) Start(p *Problem, s *State) (func() error, error) {
	line, err := newSearch(p, s)
	if err != nil {
		return nil, err
	}
	n := len(s.X)
	if len(s.Memory) != 2 || len(s.Memory[0]) != n || len(s.Memory[1]) != 2 {
		s.Memory = [][]float64{slices.Repeat([]float64{math.SmallestNonzeroFloat32}, n), {1, 0}}
	}
	r := &trustRegion{&metric{p: p, s: s}, line, s.Memory[0], make([]float64, n), &s.Memory[1][0], &s.Memory[1][1]}
	return r.run(r.aim, r.advance)
}

// propose sets the step and the trial point for H + μ·diag(d), and returns the change if f were linear.
func (r *trustRegion) propose(d []float64, mu float64) float64 {
	p, s := r.p, r.s
	if p.limited() {
		copy(r.line.x, p.solveQuadratic(shifted(r.Matrix, d, mu), s.X, s.Grad))
		move(r.step, r.line.x, -1, s.X)
		return p.linearChange(s.X, r.line.x, s.Grad)
	}
	copy(r.step, s.Grad)
	p.factor(shifted(r.Matrix, d, mu), len(d)).Solve(r.step)
	linalg.Scale(r.step, -1)
	move(r.line.x, s.X, 1, r.step)
	return kernel.Dot(r.step, s.Grad)
}

// length is that of v under D.
func (r *trustRegion) length(v []float64) (sum float64) {
	for j, x := range v {
		sum += r.scales[j] * x * x
	}
	return math.Sqrt(sum)
}

func (r *trustRegion) aim() error {
	if r.Matrix == nil {
		return errNeedsMatrix
	}
	const leastShift = 1e-13 // lifts a singular matrix above its rounding errors
	n := len(r.scales)
	for j := range n {
		r.scales[j] = max(r.scales[j], r.Matrix[j*n+j])
	}
	if *r.radius == 0 {
		r.propose(r.scales, 1)
		*r.radius = max(r.length(r.s.X), r.length(r.step))
	}
	r.setNorm(r.propose(diagonal(r.Matrix, n), leastShift))
	return nil
}

// reach proposes a step that nearly reaches the radius, or the full one if that is shorter. It bisects the damping's logarithm.
func (r *trustRegion) reach() (linear float64) {
	const nearly, resolution = 0.8, 1.5
	tooLittle, enough := leastDamping, mostDamping
	for stride := 2.0; ; stride *= stride {
		mu := *r.damping
		linear = r.propose(r.scales, mu)
		length := r.length(r.step)
		if length <= *r.radius || mu >= enough {
			if enough = mu; !(length < nearly**r.radius) || enough <= resolution*tooLittle {
				return linear
			}
		} else {
			tooLittle = mu
		}
		if *r.damping = min(max(math.Sqrt(tooLittle*enough), mu/stride), mu*stride); enough <= resolution*tooLittle {
			*r.damping = enough
		}
	}
}

func (r *trustRegion) advance() error {
	const poor, good = 0.25, 0.75 // shares of the predicted change
	n, before := len(r.step), *r.radius
	for range maxTrials {
		predicted := r.reach()
		predicted += kernel.Dot(r.step, linalg.Product(linalg.Dense(r.Matrix, n, n), linalg.Dense(r.step, n, 1))) / 2
		rise, err := r.line.try()
		if err != nil {
			return err
		}
		ratio := rise / predicted
		accepted := rise < 0 && ratio > sufficientDecrease && (r.p.limited() || !r.evaporates())
		if !accepted || ratio < poor {
			*r.radius = min(*r.radius, r.length(r.step)) / 4
		} else if ratio > good {
			*r.radius = 2 * r.length(r.step)
		}
		if accepted {
			r.line.accept()
			return nil
		}
	}
	*r.radius, *r.damping = before, 1
	return ErrStalled
}

// evaporates reports whether the step has pushed some parameter out onto a plateau, from which there
// is no way back. After a damped step its gradient should be about μ·D·step; on a plateau it is next to nothing.
func (r *trustRegion) evaporates() bool {
	const damped, carries, nothing = 1e-6, 0.03, 1e-6
	mu, length := *r.damping, r.length(r.step)
	for j, g := range r.line.grad {
		if step := math.Abs(r.step[j]); mu > damped && math.Sqrt(r.scales[j])*step > carries*length && math.Abs(g) < nothing*mu*r.scales[j]*step {
			return true
		}
	}
	return false
}
