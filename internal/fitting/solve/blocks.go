package solve

import (
	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/cpu/kernel"
	"github.com/expit-go/expit/internal/cpu/team"
	"github.com/expit-go/expit/internal/fitting/linalg"
	"github.com/expit-go/expit/optimizers"
)

// ownBends is the diagonal of a row's Hessian by its scores.
func (f *form) ownBends() ir.Value {
	if b := f.B; f.Softmax { // p·(1−p), without the whole matrix
		p, _ := b.Softmax(f.Scores)
		return b.Mul(f.share(), b.Add(b.Mul(p, b.Sub(b.Const(1), p)), b.Const(traceOfBend)))
	}
	own := make([]ir.Value, f.outputs())
	for c := range own {
		own[c] = f.B.Slice(f.steadyBend(f.unit(c)), c, c+1)
	}
	return f.B.Map(ir.Abs, f.B.Concat(own...))
}

// thinned rounds each weight below least to 0 or to least, at random and without
// bias, so that a Gram matrix need multiply only the rows that matter most.
func (f *form) thinned(w, least ir.Value) ir.Value {
	b, turns := f.B, make([]float64, f.B.Size(w))
	for c := range turns {
		turns[c] = 0.7548776662 * float64(c) // far from every simple fraction
	}
	draw := b.Add(b.Draw(), b.Const(turns...))
	draw = b.Sub(draw, b.Map(ir.Floor, draw))
	return b.Mul(b.Zip(ir.Max, w, least), b.Zip(ir.Less, b.Mul(draw, least), w))
}

// blockCurvature is the Hessian without its terms between different scores: a Gram
// matrix for each score, over the rows for which that score is in doubt.
func (g *gauge) blockCurvature(theta []float64, prior *priorCurvature) (optimizers.Curvature, error) {
	p, b, k, geo := g.p, g.p.B, g.p.outputs(), &g.p.geometry
	few, err := p.sample(4096)
	if err != nil {
		return optimizers.Curvature{}, err
	}
	totals, err := geo.totals.sum(few, theta, func() []ir.Value { return []ir.Value{b.SumRows(p.ownBends())} })
	if err != nil {
		return optimizers.Curvature{}, err
	}
	var plain basis
	factors := make([]*linalg.Cholesky, k)
	err = g.measure(theta, prior, g.sampleSize(blocks), func(rows int) (weakest float64, err error) {
		least := make([]float64, k)
		if rows < p.shape.Rows {
			kernel.Axpy(least, 1/float64(rows), totals[0])
		}
		geo.blocks.set(ir.Extra, least...)
		sums, err := geo.blocks.sum(p, g.narrow, theta, func() []ir.Value {
			return []ir.Value{b.Gram(p.features(geo.basis), p.thinned(p.ownBends(), b.Arg(ir.Extra, 0, k)))}
		})
		plain = *geo.basis
		plain.mix = nil
		d := len(plain.at)
		for c := 0; c < k && err == nil; c++ {
			err = plain.score(c).addPrior(sums[0][c*d*d:][:d*d], prior)
		}
		if err != nil {
			return 0, err
		}
		team.Run(team.Func(func(_, c int) { factors[c] = linalg.Factor(sums[0][c*d*d:][:d*d], d, singular) }), k, team.Size())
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
		if solve(v); geo.basis.mix != nil {
			p.balance(v)
		}
	}}, err
}

// score returns the basis of one score's coefficients.
func (s *basis) score(c int) *basis {
	one := *s
	one.outputs, one.mix, one.pinned, one.at = 1, nil, nil, make([]int, len(s.at))
	for k, j := range s.at {
		one.at[k] = j + c
	}
	return &one
}
