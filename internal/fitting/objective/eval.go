package objective

import (
	"math"
	"slices"

	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/cpu/kernel"
	"github.com/expit-go/expit/internal/fitting/linalg"
	"github.com/expit-go/expit/internal/fitting/piecewise"
	"github.com/expit-go/expit/optimizers"
)

// A differentiable is a value and its gradient.
type differentiable struct {
	values func() []ir.Value
	// rescaling, unless nil, gives the coordinates that they are in.
	rescaling *Rescaling
	Precisions
}

func (f *Form) costAndGradient() []ir.Value { return f.OneProduct(f.Cost, f.B.Concat(f.Grads...)) }

// Eval returns the smooth part of the objective and writes its gradient.
func (p *Problem) Eval(grad, theta []float64) (float64, error) { return p.plain.eval(p, grad, theta) }

func (o *differentiable) eval(p *Problem, grad, x []float64) (float64, error) {
	if p.Float32 {
		return evalIn(&o.float32, p, o.values, grad, x)
	}
	return evalIn(&o.float64, p, o.values, grad, x)
}

func evalIn[F kernel.Float](s *Pass[F], p *Problem, values func() []ir.Value, grad, x []float64) (float64, error) {
	if err := s.run(p, x, values); err != nil {
		return 0, err
	}
	kernel.Convert(grad, s.runner.Output(1))
	return float64(s.runner.Output(0)[0]), nil
}

// Loss returns the weighted sum of the rows' losses.
func (p *Problem) Loss(theta []float64) (float64, error) { return p.lossIn(p.Float32, theta) }

// Loss64 is Loss in float64, whatever the fit's precision.
func (p *Problem) Loss64(theta []float64) (float64, error) { return p.lossIn(false, theta) }

func (p *Problem) lossIn(inFloat32 bool, theta []float64) (float64, error) {
	b := p.B
	return scalar(p.loss.Vector(p, inFloat32, theta, func() ir.Value { return p.OneProduct(b.SumRows(b.Mul(b.Weight(), p.Graph.Loss)))[0] }))
}

// TemperedLoss is Loss where each row also counts, with a share doubt of its weight, for the other classes or a doubted target.
func (p *Problem) TemperedLoss(theta []float64, doubt float64) (float64, error) {
	p.tempered.Set(ir.Extra, doubt/float64(max(1, p.Classes-1)))
	return scalar(p.tempered.Vector(p, theta, func() ir.Value {
		b, loss := p.B, p.Graph.Loss
		if p.Logit {
			margins, own := p.Margins(p.Scores)
			ifWrong := b.Sum(b.Mul(b.Map(ir.Softplus, margins), b.Sub(b.Const(1), own)))
			loss = b.Add(loss, b.Mul(ifWrong, b.Arg(ir.Extra, 0, 1)))
		} else if p.Doubted != nil {
			loss = b.Add(loss, b.Mul(p.lossOfDoubted(), b.Arg(ir.Extra, 0, 1)))
		}
		return b.SumRows(b.Mul(b.Weight(), loss))
	}))
}

// Constant reports whether f gives all rows practically the same scores.
func (p *Problem) Constant(theta []float64) (bool, error) {
	const negligible = 1e-3 // of a logit, or of the target's deviation
	b := p.B
	f := b.Replace(map[ir.Value]ir.Value{b.Offset(): b.PerRow(b.Const(0))}, p.Scores)[0]
	out, err := p.Sum(theta, b.Add(b.MaxRows(f), b.MaxRows(b.Map(ir.Neg, f))))
	for c := 0; err == nil && c < p.Outputs(); c++ {
		if out[0][c] >= negligible*p.ScoreScale(c) {
			return false, nil
		}
	}
	return err == nil, err
}

// Terms returns the weighted sum of the rows' losses, and what the prior adds to it.
func (p *Problem) Terms(theta []float64) (loss, penalty float64, err error) {
	if loss, err = p.Loss(theta); err == nil {
		penalty, err = p.PriorTerm(theta)
	}
	return loss, penalty, err
}

// Mistakes returns the weight of the rows whose own class does not have the highest score.
func (p *Problem) Mistakes(theta []float64) (float64, error) {
	return scalar(p.mistakes.Vector(p, theta, func() ir.Value {
		b := p.B
		margins, _ := p.Margins(p.Scores)
		rivals := b.Sum(b.Zip(ir.LessEq, margins, b.Const(0)))
		return b.SumRows(b.Mul(b.Weight(), b.Zip(ir.Less, b.Const(1), rivals)))
	}))
}

// Plain states the objective for the optimisers, without curvature.
func (p *Problem) Plain() optimizers.Problem { return p.bind(&p.plain) }

// bind states an objective for the optimisers.
func (p *Problem) bind(o *differentiable) optimizers.Problem {
	q := optimizers.Problem{
		Func: func(grad, x []float64) (float64, error) { return o.eval(p, grad, x) },
		L1:   slices.Clone(p.L1), Lower: p.Lower, Upper: p.Upper,
		Scale: 1e-10, Stochastic: p.Dropped != nil,
	}
	for _, param := range p.Params {
		if !param.Penalised {
			q.Undecayed = append(q.Undecayed, [2]int{param.At, param.At + param.Size})
		}
	}
	linalg.Scale(q.L1, p.prior)
	if p.Float32 {
		q.Epoch32 = piecewise.Set(&q, newBatches[float32](p, o).epoch)
	} else {
		q.Epoch = piecewise.Set(&q, newBatches[float64](p, o).epoch)
	}
	// A residual is a difference of numbers as large as the target, and is rounded like them.
	rounding, large := 1e-15, p.TargetMean*p.TargetMean+p.TargetVariance
	if p.Float32 {
		rounding = 1e-8
	}
	if p.KinkWidth > 0 { // the loss has the residual's units, not their square
		large = math.Sqrt(large)
	}
	if p.Classes == 0 && large > 0 {
		q.Scale = 10 * rounding * large
	}
	if p.Scales != nil && !p.ByClass() { // such a loss may pass through zero
		q.Scale, q.Noise = 1, func(f float64) float64 { return rounding * (100*(math.Abs(f)+1) + p.Cancelling) }
		return q
	}
	q.Noise = func(f float64) float64 { return rounding * (100*math.Abs(f) + 4*math.Sqrt(math.Abs(f)*large)) }
	return q
}

// HessianTimes writes (JᵀHJ + the prior's Hessian)·v.
func (p *Problem) HessianTimes(dst, theta, v []float64) error {
	p.product.Set(ir.Direction, v...)
	err := p.product.run(p, theta, func() []ir.Value {
		b := p.B
		along := b.Tangent(b.AlongSlot(ir.Direction), p.Scores, p.priorSlope())
		return []ir.Value{b.Add(b.Concat(p.PullBack(p.ScoreHessian(p.Widen(along[0], ir.Direction)))...), along[1])}
	})
	if err == nil {
		copy(dst, p.product.runner.Output(0))
	}
	return err
}
