package optimizers

import (
	"errors"
	"fmt"

	"github.com/expit-go/expit/internal/cpu/kernel"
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
	rate     float64
	batch    int
	schedule Schedule
	rule64   rule[float64]
	rule32   rule[float32]
}

func (m firstOrder) start(p *Problem, s *State) (func() error, error) {
	switch {
	case !(m.rate > 0 && finite(m.rate)) || m.batch < 0:
		return nil, fmt.Errorf("optimizers: the rate (%g) and the batch size (%d) must be positive", m.rate, m.batch)
	case m.batch > 0 && p.Epoch32 != nil:
		return startDescent(m, p, s, m.rule32, p.epochs32.inPieces(p.Epoch32)), nil
	case m.batch > 0 && p.Epoch != nil:
		return startDescent(m, p, s, m.rule64, p.epochs.inPieces(p.Epoch)), nil
	case m.batch > 0:
		return nil, errors.New("optimizers: a batch size is set, but the problem has no Epoch")
	}
	if err := s.begin(p); err != nil {
		return nil, err
	}
	slopes := make([]float64, len(s.X))
	s.GradNorm = length(p.slopes(slopes, s.X, s.Grad))
	return startDescent(m, p, s, m.rule64, shareOut(func(_, _ int, x []float64, update func([]float64)) (float64, error) {
		update(s.Grad)
		f, err := p.Func(s.Grad, x)
		s.GradNorm = length(p.slopes(slopes, x, s.Grad))
		return f, err
	})), nil
}

// A descent is a run of a first-order method.
type descent[F kernel.Float] struct {
	p                *Problem
	rule             rule[F]
	x, first, second []F
}

func startDescent[F kernel.Float](m firstOrder, p *Problem, s *State, r rule[F], epoch PiecewiseEpoch[F]) func() error {
	n := len(s.X)
	if len(s.Memory) != 3 || len(s.Memory[0]) != n || len(s.Memory[1]) != n || len(s.Memory[2]) != 1 {
		s.Memory = [][]float64{make([]float64, n), make([]float64, n), {0}}
	}
	updates := &s.Memory[2][0]
	d := &descent[F]{p: p, rule: r, x: make([]F, n), first: make([]F, n), second: make([]F, n)}
	kernel.Convert(d.x, s.X)
	kernel.Convert(d.first, s.Memory[0])
	kernel.Convert(d.second, s.Memory[1])
	var rate float64
	done := func() {
		*updates++
		r.Prepare(rate, int(*updates)+1)
	}
	return func() error {
		if rate = m.rate; m.schedule != nil {
			rate *= m.schedule(s.Step)
		}
		if !(rate >= 0 && finite(rate)) {
			return fmt.Errorf("optimizers: the schedule gives rate %g at step %d", rate, s.Step)
		}
		r.Prepare(rate, int(*updates)+1)
		f, err := epoch(s.Step, m.batch, d.x, d.update, done)
		if err != nil {
			return err
		}
		kernel.Convert(s.X, d.x)
		kernel.Convert(s.Memory[0], d.first)
		kernel.Convert(s.Memory[1], d.second)
		s.Loss = f + p.penalty(s.X)
		return nil
	}
}

// update moves the parameters from lo on, for which grad holds the gradient.
func (d *descent[F]) update(lo int, grad []F) {
	hi := lo + len(grad)
	d.rule.Update(d.x[lo:hi], grad, d.first[lo:hi], d.second[lo:hi])
	for j := lo; j < hi && d.p.limited(); j++ {
		d.x[j] = F(d.p.prox(j, float64(d.x[j]), d.rule.ProximalRate(d.second[j])))
	}
}
