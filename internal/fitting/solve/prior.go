package solve

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/cpu/kernel"
)

// priorCurvature is the Hessian of the prior's smooth term, on the objective's scale.
type priorCurvature struct {
	// diagonal is all of it if separable is set, and otherwise its row sums.
	diagonal  []float64
	separable bool
	centred   bool // it is separable, and ½·Σ diagonal·θ²; known only for a softmax
	times     func(v []float64) ([]float64, error)
}

// priorBend is the prior's Hessian times the direction.
func (f *form) priorBend() ir.Value {
	return f.B.Tangent(f.B.AlongSlot(ir.Direction), f.priorGradient())[0]
}

// quadraticPrior reports whether the prior's Hessian is the same at every θ.
func (f *form) quadraticPrior() bool { return !f.B.UsesSlot(f.priorBend(), ir.Theta) }

func (p *Problem) priorAt(theta []float64) (*priorCurvature, error) {
	c := &priorCurvature{diagonal: make([]float64, len(theta)), separable: true, centred: true}
	c.times = func(v []float64) ([]float64, error) {
		p.priorProduct.set(ir.Direction, v...)
		err := p.priorProduct.run(p, nil, theta, func() []ir.Value { return []ir.Value{p.priorBend()} })
		if err != nil {
			return nil, err
		}
		return slices.Clone(p.priorProduct.runner.Output(0)), nil
	}
	if p.B.Is(p.Penalty, 0) {
		return c, nil
	}
	probe := make([]float64, len(theta))
	for j := range probe {
		probe[j] = 1
	}
	var err error
	if c.diagonal, err = c.times(probe); err != nil {
		return nil, err
	}
	for j := range probe {
		probe[j] = 1 + float64(uint32(j*j+j+1)*2654435761>>16)/(1<<16)
	}
	alike := func(a, b float64) bool { return math.Abs(a-b) <= 1e-9*math.Abs(a) }
	product, err := c.times(probe)
	for j, got := range product {
		c.separable = c.separable && alike(got, c.diagonal[j]*probe[j])
	}
	if c.centred = false; err != nil || !p.Softmax {
		return c, err
	}
	err = p.priorSlope.run(p, nil, probe, func() []ir.Value { return []ir.Value{p.priorGradient()} })
	c.centred = err == nil && c.separable && slices.EqualFunc(p.priorSlope.runner.Output(0), product, alike)
	return c, err
}

// makeConvex turns a separable prior's curvature upwards where it is not, so that it can steer steps.
func (c *priorCurvature) makeConvex() {
	if !c.separable {
		return
	}
	kernel.Map(kernel.Abs, c.diagonal, c.diagonal)
	c.times = func(v []float64) ([]float64, error) { return floats.MulTo(make([]float64, len(v)), c.diagonal, v), nil }
}

// balanced reports whether, at the minimum, each feature's coefficients sum to zero over the scores.
func (f *form) balanced(prior *priorCurvature) bool {
	if !f.Softmax || f.Design == nil || f.Limited() || !prior.centred {
		return false
	}
	return !slices.ContainsFunc(f.Design.At, func(j int) bool {
		own := prior.diagonal[j:][:f.outputs()]
		return slices.Min(own) != slices.Max(own)
	})
}
