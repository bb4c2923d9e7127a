package solve

import (
	"math"
	"slices"

	"github.com/expit-go/expit/optimizers"
)

// Methods that handle L1 and bounds need each parameter to stay a coordinate of
// its own, so their curvature cannot be in a general basis. But a free intercept
// may stand for the score at the features' centre, which is most of the gain.

// coordinateBasis returns the basis for such methods.
func (p *Problem) coordinateBasis(theta []float64) (*basis, error) {
	prior, err := p.priorAt(theta)
	if err != nil {
		return nil, err
	}
	s := p.rawBasis()
	if p.Linear && p.Design != nil && p.Design.Intercept && p.unlimited(p.Design.At[0], p.outputs()) {
		if s, err = p.centredBasis(theta, prior); err != nil {
			return nil, err
		}
	}
	s.mix, s.pinned = nil, p.freeBiases(prior)
	return s, nil
}

// unlimited reports whether a stretch of θ is under no L1 and no bound.
func (f *form) unlimited(at, size int) bool {
	for j := at; j < at+size; j++ {
		if f.L1 != nil && f.L1[j] != 0 || f.Lower != nil && !math.IsInf(f.Lower[j], -1) || f.Upper != nil && !math.IsInf(f.Upper[j], 1) {
			return false
		}
	}
	return true
}

// shifted returns x with sign times the weights' response to the centre added to the intercepts.
func (s *basis) shifted(x []float64, sign float64) []float64 {
	x = slices.Clone(x)
	for k, centre := range s.centre {
		for c := range s.outputs {
			x[s.at[0]+c] += sign * centre * x[s.at[k+1]+c]
		}
	}
	return x
}

// driveCurved runs an optimiser on a gauge's curvature, in the coordinates that the gauge measures in.
func (p *Problem) driveCurved(g *gauge, problem optimizers.Problem, run Run, watch func(*optimizers.State) error) (Result, error) {
	if !g.raw {
		return p.drive(problem, run, watch)
	}
	if !p.geometry.raw {
		s, err := p.coordinateBasis(run.Start)
		if err != nil {
			return Result{}, err
		}
		p.geometry = geometry{basis: s, raw: true}
	}
	s, plain, heldOut := p.geometry.basis, problem, run.HeldOut
	if s.centre == nil {
		return p.drive(problem, run, watch)
	}
	problem.Func = func(grad, x []float64) (float64, error) {
		f, err := plain.Func(grad, s.shifted(x, -1))
		for k, centre := range s.centre {
			for c := range s.outputs {
				grad[s.at[k+1]+c] -= centre * grad[s.at[0]+c]
			}
		}
		return f, err
	}
	problem.Curvature = func(x []float64) (optimizers.Curvature, error) { return plain.Curvature(s.shifted(x, -1)) }
	if heldOut != nil {
		run.HeldOut = func(x []float64) (float64, error) { return heldOut(s.shifted(x, -1)) }
	}
	run.Start = s.shifted(run.Start, 1)
	r, err := p.drive(problem, run, func(state *optimizers.State) error {
		if watch == nil {
			return nil
		}
		seen := *state
		seen.X = s.shifted(state.X, -1)
		return watch(&seen)
	})
	r.X = s.shifted(r.X, -1)
	return r, err
}
