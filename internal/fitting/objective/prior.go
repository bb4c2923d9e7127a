package objective

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/cpu/kernel"
	"github.com/expit-go/expit/internal/fitting/linalg"
)

// PriorHessian is the Hessian of the prior's smooth term, on the objective's scale.
type PriorHessian struct {
	// Diagonal is all of it if Separable is set, and otherwise its diagonal, or past the dense limit its row sums.
	Diagonal  []float64
	Separable bool
	// Zero is set if there is no smooth term.
	Zero bool
	// Centred is set if the term is ½·Σ diagonal·θ². It is known only for a softmax.
	Centred bool
	// Times multiplies it by a vector.
	Times func(v []float64) ([]float64, error)
}

// priorHessianTimes is the prior's Hessian times the direction.
func (f *Form) priorHessianTimes() ir.Value {
	return f.B.Tangent(f.B.AlongSlot(ir.Direction), f.priorSlope())[0]
}

// QuadraticPrior reports whether the prior's Hessian is the same at every θ.
func (f *Form) QuadraticPrior() bool { return !f.B.UsesSlot(f.priorHessianTimes(), ir.Theta) }

// PriorAt returns the prior's Hessian at theta.
func (p *Problem) PriorAt(theta []float64) (*PriorHessian, error) {
	c := &PriorHessian{Diagonal: make([]float64, len(theta)), Separable: true, Centred: true}
	c.Times = func(v []float64) ([]float64, error) {
		if err := p.Ctx.Err(); err != nil {
			return nil, err
		}
		p.priorProduct.Set(ir.Direction, v...)
		return p.priorProduct.Vector(p.Over(nil), theta, p.priorHessianTimes)
	}
	if c.Zero = p.B.Is(p.Penalty, 0); c.Zero {
		return c, nil
	}
	probe := make([]float64, len(theta))
	for j := range probe {
		probe[j] = 1
	}
	var err error
	if c.Diagonal, err = c.Times(probe); err != nil {
		return nil, err
	}
	for j := range probe {
		probe[j] = 1 + float64(uint32(j*j+j+1)*2654435761>>16)/(1<<16)
	}
	product, err := c.Times(probe)
	for j, got := range product {
		c.Separable = c.Separable && alike(got, c.Diagonal[j]*probe[j])
	}
	c.Centred = false
	if err == nil && !c.Separable && len(theta) <= linalg.MaxDense {
		c.Diagonal, err = p.priorDiagonal(c.Times)
	}
	if err != nil || !p.Softmax {
		return c, err
	}
	gradient, err := p.PriorGradientAt(probe)
	c.Centred = c.Separable && slices.EqualFunc(gradient, product, alike)
	return c, err
}

// priorDiagonal takes a product for each parameter, which a Gaussian prior needs only once.
func (p *Problem) priorDiagonal(times func([]float64) ([]float64, error)) ([]float64, error) {
	if p.unitDiagonal == nil || !p.QuadraticPrior() {
		diagonal, unit := make([]float64, len(p.Start)), make([]float64, len(p.Start))
		for j := range unit {
			unit[j] = 1
			column, err := times(unit)
			if err != nil {
				return nil, err
			}
			diagonal[j], unit[j] = column[j]/p.prior, 0
		}
		p.unitDiagonal = diagonal
	}
	return floats.ScaleTo(make([]float64, len(p.Start)), p.prior, p.unitDiagonal), nil
}

// PriorGradientAt returns the gradient of the prior's smooth term, on the objective's scale.
func (p *Problem) PriorGradientAt(theta []float64) ([]float64, error) {
	return p.priorGradient.Vector(p.Over(nil), theta, p.priorSlope)
}

// PriorTerm returns what the prior, L1 included, adds to the weighted sum of losses.
func (p *Problem) PriorTerm(theta []float64) (float64, error) {
	if !p.Penalised() {
		return 0, nil
	}
	term, err := scalar(p.penalty.Vector(p.Over(nil), theta, func() ir.Value { return p.Penalty }))
	for j, l1 := range p.L1 {
		term += l1 * math.Abs(theta[j])
	}
	return term * p.prior * p.Weight, err
}

// MakeConvex turns a separable prior's curvature upwards where it is not, so that it can steer steps.
func (c *PriorHessian) MakeConvex() {
	if !c.Separable {
		return
	}
	kernel.Map(kernel.Abs, c.Diagonal, c.Diagonal)
	c.Times = func(v []float64) ([]float64, error) { return floats.MulTo(make([]float64, len(v)), c.Diagonal, v), nil }
}

// Balanced reports whether, at the minimum, each feature's coefficients sum to zero over the scores.
func (f *Form) Balanced(prior *PriorHessian) bool {
	if !f.Softmax || f.Design == nil || f.Limited() || !prior.Centred {
		return false
	}
	return !slices.ContainsFunc(f.Design.At, func(j int) bool {
		own := prior.Diagonal[j:][:f.Outputs()]
		return slices.Min(own) != slices.Max(own)
	})
}

// Balance makes each feature's coefficients sum to zero over the scores.
func (f *Form) Balance(theta []float64) {
	k := f.Outputs()
	for _, j := range f.Design.At {
		var sum float64
		for _, x := range theta[j:][:k] {
			sum += x
		}
		for c := range k {
			theta[j+c] -= sum / float64(k)
		}
	}
}
