package optimizers

import (
	"errors"
	"math"

	"github.com/expit-go/expit/internal/cpu/kernel"
)

// A metric is the curvature that a run keeps, and the rule for renewing it: once
// slow steps have cost as much as a fresh one would.
type metric struct {
	Curvature
	p     *Problem
	s     *State
	solve func([]float64)
	slow  float64 // steps that it has slowed down
	norm  float64 // GradNorm before the last step
	fresh bool    // it was taken at the present point
	// optional makes H the identity for a problem that offers no curvature.
	optional bool
}

func (m *metric) renew() (err error) {
	if m.optional && m.p.Curvature == nil {
		m.Curvature = Curvature{Solve: func([]float64) {}, Rough: true, Cost: math.Inf(1)}
	} else {
		m.Curvature, err = m.p.curvature(m.s)
	}
	m.solve, m.slow, m.fresh = m.Solve, 0, true
	return err
}

// apply replaces v by H⁻¹v.
func (m *metric) apply(v []float64) {
	if m.solve == nil {
		m.solve = m.p.solver(m.Matrix, len(v))
	}
	m.solve(v)
}

// worn reports, after a step and with GradNorm set, whether renewing would pay.
func (m *metric) worn() bool {
	const slowest, perCost = 0.25, 0.05
	fast := min(slowest, perCost*m.Cost) // the cheaper a fresh one is, the more is asked of this one
	if !(m.s.GradNorm < fast*m.norm) {
		m.slow++
	}
	return m.slow > 0 && m.slow >= m.Cost
}

// setNorm records the decrease gᵀH⁻¹g as the state's GradNorm.
func (m *metric) setNorm(decrease float64) {
	m.s.GradNorm = math.Sqrt(math.Abs(decrease) / m.p.size(m.s.Loss))
}

// measure writes H⁻¹g, sets GradNorm and returns gᵀH⁻¹g.
func (m *metric) measure(solved, g []float64) float64 {
	copy(solved, g)
	m.apply(solved)
	decrease := kernel.Dot(g, solved)
	if m.setNorm(decrease); m.optional && m.p.Curvature == nil {
		m.s.GradNorm = math.Sqrt(decrease)
	}
	return decrease
}

// run returns the step of a second-order method. Aim finds the direction at the
// present point and sets GradNorm; advance moves along it.
func (m *metric) run(aim, advance func() error) (func() error, error) {
	refresh := func() error {
		if err := m.renew(); err != nil {
			return err
		}
		return aim()
	}
	return func() error {
		m.norm = m.s.GradNorm
		err := advance()
		if errors.Is(err, ErrStalled) && !m.fresh {
			if err = refresh(); err == nil {
				err = advance()
			}
		}
		if err != nil {
			return err
		}
		if m.fresh = false; m.Cost > 0 {
			if err := aim(); err != nil || !m.worn() {
				return err
			}
		}
		return refresh()
	}, refresh()
}
