package solve

import (
	"math"
	"slices"

	"github.com/expit-go/expit/internal/ir"
)

// priorCurvature is the Hessian of the prior's smooth term, on the objective's scale.
type priorCurvature struct {
	// diagonal is all of it if separable is set, and otherwise its row sums.
	diagonal  []float64
	separable bool
	times     func(v []float64) ([]float64, error)
}

func (p *Problem) priorAt(theta []float64) (*priorCurvature, error) {
	c := &priorCurvature{diagonal: make([]float64, len(theta)), separable: true}
	c.times = func(v []float64) ([]float64, error) {
		p.priorProduct.set(ir.Direction, v...)
		err := p.priorProduct.run(p, nil, theta, func() []ir.Value {
			return p.B.Tangent(p.B.AlongSlot(ir.Direction), p.priorGradient())
		})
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
	product, err := c.times(probe)
	for j, got := range product {
		c.separable = c.separable && math.Abs(got-c.diagonal[j]*probe[j]) <= 1e-9*math.Abs(got)
	}
	return c, err
}

// even reports whether the prior treats all of a feature's scores alike.
func (c *priorCurvature) even(at []int, outputs int) bool {
	for _, j := range at {
		for _, d := range c.diagonal[j:][:outputs] {
			if d != c.diagonal[j] {
				return false
			}
		}
	}
	return c.separable
}
