package optimizers

import (
	"cmp"
	"fmt"

	"github.com/expit-go/expit/internal/cpu/kernel"
)

// GD is gradient descent: x ← x − Rate·∇f(x).
type GD struct {
	Rate     float64 // 0.1 by default
	Schedule Schedule
}

// Name implements [Named].
func (GD) Name() string { return "gd" }

// Fingerprint implements [Resumable].
func (m GD) Fingerprint(steps int) string {
	schedule := m.Schedule
	m.Schedule = nil
	return fingerprint(m, schedule, steps)
}

// Start implements Optimizer.
func (m GD) Start(p *Problem, s *State) (func() error, error) {
	return SGD{Rate: cmp.Or(m.Rate, 0.1), Schedule: m.Schedule}.Start(p, s)
}

// SGD is stochastic gradient descent with momentum. For each batch's gradient g,
//
//	v ← Momentum·v + g
//	x ← x − Rate·v, or with Nesterov x ← x − Rate·(g + Momentum·v)
type SGD struct {
	Rate     float64 // 0.01 by default
	Momentum float64
	Nesterov bool
	Batch    int // rows in a batch; 0 takes all rows at once
	Schedule Schedule
	// WeightDecay and Average are as in [Adam].
	WeightDecay, Average float64
}

// Name implements [Named].
func (m SGD) Name() string {
	if m.Momentum > 0 {
		return "momentum"
	}
	return "sgd"
}

// Decays implements [Decaying].
func (m SGD) Decays() bool { return m.WeightDecay > 0 }

// Fingerprint implements [Resumable].
func (m SGD) Fingerprint(steps int) string {
	schedule := m.Schedule
	m.Schedule = nil
	return fingerprint(m, schedule, steps)
}

// Start implements Optimizer.
func (m SGD) Start(p *Problem, s *State) (func() error, error) {
	if !(m.Momentum >= 0 && m.Momentum < 1) {
		return nil, fmt.Errorf("optimizers: momentum %g is not at least 0 and below 1", m.Momentum)
	}
	return firstOrder{cmp.Or(m.Rate, 0.01), m.Batch, m.Schedule, m.WeightDecay, m.Average, &sgdRule[float64]{SGD: m}, &sgdRule[float32]{SGD: m}}.start(p, s)
}

type sgdRule[F kernel.Float] struct{ SGD }

func (r *sgdRule[F]) Prepare(rate float64, _ int) { r.Rate = rate }

func (r *sgdRule[F]) Update(x, grad, velocity, _ []F) {
	if r.Momentum == 0 {
		kernel.Axpy(x, F(-r.Rate), grad)
	} else {
		kernel.Momentum(x, velocity, grad, F(r.Momentum), F(r.Rate), r.Nesterov)
	}
}

func (r *sgdRule[F]) ProximalRate(F) float64 { return r.Rate / (1 - r.Momentum) }
