package optimizers

import (
	"cmp"
	"fmt"
	"math"

	"github.com/expit-go/expit/internal/cpu/kernel"
)

// Adam is the method of Kingma and Ba. For the gradient g of batch number t,
//
//	m ← β₁·m + (1−β₁)·g
//	v ← β₂·v + (1−β₂)·g²
//	x ← x − Rate·m̂ / (√v̂ + ε), where m̂ = m/(1−β₁ᵗ) and v̂ = v/(1−β₂ᵗ)
type Adam struct {
	Rate         float64 // 0.001 by default
	Batch        int     // rows in a batch; 0 takes all rows at once
	Beta1, Beta2 float64 // 0.9 and 0.999 by default
	Epsilon      float64 // 1e-8 by default
	Schedule     Schedule
	// WeightDecay first multiplies the weights by 1 − Rate·WeightDecay in each update, apart from
	// the gradient. That is AdamW (Loshchilov and Hutter, 2019). A model's biases do not decay.
	WeightDecay float64
	// Average, such as 0.999, makes the result a running average of x, which keeps
	// that share of itself in update t, but at most (1+t)/(10+t).
	Average float64
}

// Name implements [Named].
func (Adam) Name() string { return "adam" }

// Decays implements [Decaying].
func (m Adam) Decays() bool { return m.WeightDecay > 0 }

// Fingerprint implements [Resumable].
func (m Adam) Fingerprint(steps int) string {
	schedule := m.Schedule
	m.Schedule = nil
	return fingerprint(m, schedule, steps)
}

// Start implements Optimizer.
func (m Adam) Start(p *Problem, s *State) (func() error, error) {
	m.Beta1, m.Beta2, m.Epsilon = cmp.Or(m.Beta1, 0.9), cmp.Or(m.Beta2, 0.999), cmp.Or(m.Epsilon, 1e-8)
	if !(min(m.Beta1, m.Beta2, m.Epsilon) > 0 && max(m.Beta1, m.Beta2) < 1) {
		return nil, fmt.Errorf("optimizers: Adam needs betas between 0 and 1 and a positive epsilon, not %g, %g and %g", m.Beta1, m.Beta2, m.Epsilon)
	}
	return firstOrder{cmp.Or(m.Rate, 1e-3), m.Batch, m.Schedule, m.WeightDecay, m.Average, &adamRule[float64]{Adam: m}, &adamRule[float32]{Adam: m}}.start(p, s)
}

type adamRule[F kernel.Float] struct {
	Adam
	rates kernel.AdamRates[F]
}

func (r *adamRule[F]) Prepare(rate float64, t int) {
	r.rates = kernel.AdamRates[F]{
		Beta1: F(r.Beta1), Beta2: F(r.Beta2), Epsilon: F(r.Epsilon),
		Step:  F(rate / (1 - math.Pow(r.Beta1, float64(t)))),
		Scale: F(1 / math.Sqrt(1-math.Pow(r.Beta2, float64(t)))),
	}
}

func (r *adamRule[F]) Update(x, grad, m, v []F) { kernel.Adam(x, m, v, grad, r.rates) }

func (r *adamRule[F]) ProximalRate(v F) float64 {
	return float64(r.rates.Step) / (float64(r.rates.Scale)*math.Sqrt(float64(v)) + r.Epsilon)
}
