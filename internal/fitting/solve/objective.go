package solve

import (
	"math"

	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/cpu/kernel"
	"github.com/expit-go/expit/internal/data/rows"
	"github.com/expit-go/expit/optimizers"
)

// An objective is a value and its gradient.
type objective struct {
	values func() []ir.Value
	widths
}

func (p *Problem) plain() *objective {
	if p.objective.values == nil {
		p.objective.values = func() []ir.Value { return []ir.Value{p.Cost, p.B.Concat(p.Grads...)} }
	}
	return &p.objective
}

// Eval returns the smooth part of the objective and writes its gradient.
func (p *Problem) Eval(grad, theta []float64) (float64, error) { return p.plain().eval(p, grad, theta) }

func (o *objective) eval(p *Problem, grad, x []float64) (float64, error) {
	if p.Float32 {
		return evalIn(&o.narrow, p, o.values, grad, x)
	}
	return evalIn(&o.wide, p, o.values, grad, x)
}

func evalIn[F kernel.Float](s *pass[F], p *Problem, values func() []ir.Value, grad, x []float64) (float64, error) {
	if err := s.run(p, p.src, x, values); err != nil {
		return 0, err
	}
	kernel.Convert(grad, s.runner.Output(1))
	return float64(s.runner.Output(0)[0]), nil
}

// Loss returns the weighted sum of the rows' losses.
func (p *Problem) Loss(theta []float64) (float64, error) {
	b := p.B
	out, err := p.loss.sum(p, p.Float32, theta, func() []ir.Value { return []ir.Value{b.SumRows(b.Mul(b.Weight(), p.Graph.Loss))} })
	if err != nil {
		return 0, err
	}
	return out[0][0], nil
}

// Mistakes returns the weight of the rows whose own class does not have the highest score.
func (p *Problem) Mistakes(theta []float64) (float64, error) {
	err := p.mistakes.run(p, p.src, theta, func() []ir.Value {
		b := p.B
		margins, _ := p.margins(p.Scores)
		rivals := b.Sum(b.Zip(ir.LessEq, margins, b.Const(0)))
		return []ir.Value{b.SumRows(b.Mul(b.Weight(), b.Zip(ir.Less, b.Const(1), rivals)))}
	})
	if err != nil {
		return 0, err
	}
	return p.mistakes.runner.Output(0)[0], nil
}

// margins returns how far the score of a row's own class is above each class's, and that class one-hot.
func (f *form) margins(scores ir.Value) (margins, own ir.Value) {
	b := f.B
	if f.outputs() < f.Classes {
		scores = b.Concat(b.Const(0), scores)
	}
	own = b.OneHot(b.Target(), f.Classes)
	return b.Sub(b.Sum(b.Mul(own, scores)), scores), own
}

// PriorTerm returns what the prior, L1 included, adds to the weighted sum of losses.
func (p *Problem) PriorTerm(theta []float64) (float64, error) {
	if !p.penalised() {
		return 0, nil
	}
	if err := p.penalty.run(p, nil, theta, func() []ir.Value { return []ir.Value{p.Penalty} }); err != nil {
		return 0, err
	}
	return (p.penalty.runner.Output(0)[0] + p.l1Term(theta)) * p.prior * p.weight, nil
}

// l1Term is the prior's L1 part at strength 1.
func (f *form) l1Term(theta []float64) (sum float64) {
	for j, l1 := range f.L1 {
		sum += l1 * math.Abs(theta[j])
	}
	return sum
}

// Plain states the objective for the optimisers, without curvature.
func (p *Problem) Plain() optimizers.Problem { return p.bind(p.plain()) }

// bind states an objective for the optimisers.
func (p *Problem) bind(o *objective) optimizers.Problem {
	q := optimizers.Problem{
		Func: func(grad, x []float64) (float64, error) { return o.eval(p, grad, x) },
		L1:   scaled(p.L1, p.prior), Lower: p.Lower, Upper: p.Upper,
		Scale: 1e-10,
	}
	if p.Float32 {
		q.Epoch32 = epochIn(&o.narrow, p, o.values)
	} else {
		q.Epoch = epochIn(&o.wide, p, o.values)
	}
	// A residual is a difference of numbers as large as the target, and is rounded like them.
	rounding, large := 1e-15, p.targetMean*p.targetMean+p.targetVariance
	if p.Float32 {
		rounding = 1e-8
	}
	if p.Classes == 0 && large > 0 {
		q.Scale = 10 * rounding * large
	}
	q.Noise = func(f float64) float64 { return rounding * (100*math.Abs(f) + 4*math.Sqrt(math.Abs(f)*large)) }
	return q
}

// epochIn returns the walk through shuffled batches. A batch's loss is scaled to
// be an unbiased estimate of the whole.
func epochIn[F kernel.Float](s *pass[F], p *Problem, values func() []ir.Value) optimizers.Epoch[F] {
	return func(number, size int, x []F, update func([]F)) (float64, error) {
		if err := s.ready(p, values); err != nil {
			return 0, err
		}
		var batch rows.Block
		var mean float64
		scales := []F{0, F(p.prior)}
		err := p.src.Shuffled(p.ctx, p.Shuffle*0x9e3779b97f4a7c15+uint64(number), func(b *rows.Block) error {
			batch = *b
			order := b.Pick
			if order == nil {
				order = ir.Table(b.N, func(i int) int { return i })
			}
			for lo := 0; lo < b.N; lo += size {
				batch.N = min(size, b.N-lo)
				batch.Pick = order[lo:][:batch.N]
				part := float64(batch.N) / float64(p.shape.Rows)
				scales[0] = F(1 / (part * p.weight))
				if err := s.runner.Sum(p.ctx, &batch, x, scales); err != nil {
					return err
				}
				mean += part * float64(s.runner.Output(0)[0])
				update(s.runner.Output(1))
			}
			return nil
		})
		return mean, err
	}
}

// hessianTimes writes (JᵀHJ + the prior's Hessian)·v.
func (p *Problem) hessianTimes(dst, theta, v []float64) error {
	p.product.set(ir.Direction, v...)
	err := p.product.run(p, p.src, theta, func() []ir.Value {
		b := p.B
		along := b.Tangent(b.AlongSlot(ir.Direction), p.Scores, p.priorGradient())
		return []ir.Value{b.Add(b.Concat(p.pullBack(p.bend(along[0]))...), along[1])}
	})
	if err == nil {
		copy(dst, p.product.runner.Output(0))
	}
	return err
}
