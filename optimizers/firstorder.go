package optimizers

import (
	"errors"
	"fmt"

	"github.com/expit-go/expit/internal/cpu/kernel"
	"github.com/expit-go/expit/internal/fitting/piecewise"
)

// A rule is a first-order method's update, in one width.
type rule[F kernel.Float] interface {
	// Prepare comes before update number t, from 1.
	Prepare(rate float64, t int)
	// Update changes a stretch of the parameters and of the rule's own vectors.
	Update(x, grad, first, second []F)
	// ProximalRate is how far a steady unit gradient would move a parameter in one
	// update, which is the rate of the proximal step.
	ProximalRate(second F) float64
}

// firstOrder is what GD, SGD and Adam share.
type firstOrder struct {
	rate           float64
	batch          int
	schedule       Schedule
	decay, average float64
	rule64         rule[float64]
	rule32         rule[float32]
}

func (m firstOrder) start(p *Problem, s *State) (func() error, error) {
	epochs := m.batch > 0 || p.Stochastic
	switch {
	case !(m.rate > 0 && finite(m.rate)) || m.batch < 0:
		return nil, fmt.Errorf("optimizers: the rate (%g) and the batch size (%d) must be positive", m.rate, m.batch)
	case !(m.decay >= 0 && m.decay*m.rate < 1):
		return nil, fmt.Errorf("optimizers: the weight decay (%g) must be at least 0, and below 1 over the rate", m.decay)
	case !(m.average >= 0 && m.average < 1):
		return nil, fmt.Errorf("optimizers: the share that the average keeps (%g) is not at least 0 and below 1", m.average)
	case epochs && p.Epoch32 != nil:
		return startDescent(m, p, s, m.rule32, piecewise.Of[float32](p, p.Epoch32)), nil
	case epochs && p.Epoch != nil:
		return startDescent(m, p, s, m.rule64, piecewise.Of[float64](p, p.Epoch)), nil
	case epochs:
		return nil, errors.New("optimizers: a batch size is set, but the problem has no Epoch")
	case m.decay > 0 || m.average > 0: // the gradient then says nothing about s.X, so the run is judged as one of batches
		grad := make([]float64, len(s.X))
		return startDescent(m, p, s, m.rule64, piecewise.ShareOut(func(_, _ int, x []float64, update func([]float64)) (float64, error) {
			f, err := p.Func(grad, x)
			update(grad)
			return f, err
		})), nil
	}
	if err := s.begin(p); err != nil {
		return nil, err
	}
	slopes := make([]float64, len(s.X))
	s.GradNorm = length(p.slopes(slopes, s.X, s.Grad))
	return startDescent(m, p, s, m.rule64, piecewise.ShareOut(func(_, _ int, x []float64, update func([]float64)) (float64, error) {
		update(s.Grad)
		f, err := p.Func(s.Grad, x)
		s.GradNorm = length(p.slopes(slopes, x, s.Grad))
		return f, err
	})), nil
}
