package curvature

import (
	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/cpu/kernel"
	"github.com/expit-go/expit/internal/cpu/team"
	"github.com/expit-go/expit/internal/fitting/linalg"
	"github.com/expit-go/expit/internal/fitting/objective"
	"github.com/expit-go/expit/optimizers"
)

// ownCurvatures is the diagonal of a row's Hessian by its scores.
func (p Problem) ownCurvatures() ir.Value {
	if b := p.B; p.Softmax && p.Logit { // p·(1−p), without the whole matrix
		return b.Add(b.Mul(p.Share(), b.Mul(p.Link, b.Sub(b.Const(1), p.Link))), p.floor())
	}
	own := make([]ir.Value, p.Outputs())
	for c := range own {
		own[c] = p.B.Slice(p.positiveHessian(p.Unit(c)), c, c+1)
	}
	return p.B.Map(ir.Abs, p.B.Concat(own...))
}

// thinned rounds each weight below least to 0 or to least, at random and without
// bias, so that a Gram matrix need multiply only the rows that matter most.
func (p Problem) thinned(w, least ir.Value) ir.Value {
	b, turns := p.B, make([]float64, p.B.Size(w))
	for c := range turns {
		turns[c] = 0.7548776662 * float64(c) // far from every simple fraction
	}
	draw := b.Add(b.Draw(), b.Const(turns...))
	draw = b.Sub(draw, b.Map(ir.Floor, draw))
	return b.Mul(b.Zip(ir.Max, w, least), b.Zip(ir.Less, b.Mul(draw, least), w))
}

// blockCurvature is the Hessian without its terms between different scores: a Gram
// matrix for each score, over the rows for which that score is in doubt.
func (e *Estimator) blockCurvature(theta []float64, prior *objective.PriorHessian) (optimizers.Curvature, error) {
	p, b, k := e.p, e.p.B, e.p.Outputs()
	few, err := p.Sample(sketchRows)
	if err != nil {
		return optimizers.Curvature{}, err
	}
	totals, err := p.totals.Vector(few, theta, func() ir.Value { return b.SumRows(p.ownCurvatures()) })
	if err != nil {
		return optimizers.Curvature{}, err
	}
	var plain basis
	factors := make([]*linalg.Cholesky, k)
	err = e.measure(theta, prior, e.sampleSize(Blocks), func(rows int) (weakest float64, err error) {
		least := make([]float64, k)
		if rows < p.Shape.Rows {
			kernel.Axpy(least, 1/float64(rows), totals)
		}
		p.blocks.Set(ir.Extra, least...)
		sums, err := p.blocks.Vector(p.Problem, e.inFloat32, theta, func() ir.Value {
			return b.Gram(p.features(p.basis), p.thinned(p.ownCurvatures(), b.Arg(ir.Extra, 0, k)))
		})
		plain = *p.basis
		plain.mix = nil
		d := len(plain.at)
		for c := 0; c < k && err == nil; c++ {
			err = plain.score(c).addPrior(sums[c*d*d:][:d*d], prior)
		}
		if err != nil {
			return 0, err
		}
		team.Run(team.Func(func(_, c int) { factors[c], _ = linalg.FactorContext(p.Ctx, sums[c*d*d:][:d*d], d, singular) }), k, team.Size())
		if err := p.Ctx.Err(); err != nil {
			return 0, err
		}
		weakest = 1
		for _, f := range factors {
			weakest = min(weakest, f.Weakest)
		}
		return weakest, nil
	})
	solve := plain.solver(func(u []float64) {
		team.Run(team.Func(func(_, c int) { factors[c].Solve(u[c*factors[c].N:][:factors[c].N]) }), k, team.Size())
	})
	return optimizers.Curvature{Rough: true, Solve: func(v []float64) {
		solve(v)
		if p.basis.mix != nil {
			p.Balance(v)
		}
	}}, err
}

// score returns the basis of one score's coefficients.
func (s *basis) score(c int) *basis {
	one := *s
	one.outputs, one.own, one.mix, one.pinned, one.at = 1, 0, nil, nil, make([]int, len(s.at))
	for k, j := range s.at {
		one.at[k] = j + c
	}
	return &one
}
