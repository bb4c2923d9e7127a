package curvature

import (
	"math"

	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/fitting/objective"
	"github.com/expit-go/expit/optimizers"
)

// diagonalCurvature is the Hessian's diagonal for features that are centred, score
// by score. It costs a pass, and keeps sparse features sparse.
func (p Problem) diagonalCurvature(theta []float64, prior *objective.PriorHessian) (optimizers.Curvature, error) {
	const rounding = 1e-13 // of a sum of squares, which centring it cannot go below
	b, k := p.B, p.Outputs()
	sums, err := p.diagonal.Sum(p.Problem, theta, func() []ir.Value {
		h := p.ownCurvatures()
		return append(p.Powers(h), b.Concat(append([]ir.Value{b.SumRows(h)}, p.lossDiagonal()...)...))
	})
	if err != nil {
		return optimizers.Curvature{}, err
	}
	centre, inverse, totals := sums[0], sums[1], sums[2]
	at := p.Design.At
	if p.Design.Intercept {
		at = at[1:]
	}
	centred := p.Design.Intercept && !p.raw
	for f, j := range at {
		for c := range k {
			i := f*k + c
			spread := inverse[i]
			if centre[i] /= totals[c]; centred {
				spread = max(spread-centre[i]*centre[i]*totals[c], rounding*spread)
			} else if s := p.basis; p.raw && s.centre != nil {
				spread = max(spread-(2*centre[i]-s.centre[f])*s.centre[f]*totals[c], rounding*spread)
			}
			if inverse[i] = 1 / (spread + max(0, prior.Diagonal[j+c])); math.IsInf(inverse[i], 0) {
				inverse[i] = 1 // only L1 acts on a feature that is always zero
			}
		}
	}
	even := p.Balanced(prior)
	return optimizers.Curvature{Rough: true, Solve: func(v []float64) {
		for c := range k {
			var intercept, moved float64
			if centred {
				intercept = v[p.Design.At[0]+c]
			}
			for f, j := range at {
				v[j+c] = (v[j+c] - centre[f*k+c]*intercept) * inverse[f*k+c]
				moved += centre[f*k+c] * v[j+c]
			}
			if j := p.Design.At[0] + c; p.Design.Intercept {
				if v[j] /= totals[c] + max(0, prior.Diagonal[j]); centred {
					v[j] -= moved
				}
			}
		}
		for j, h := range totals[k:] {
			v[len(v)-p.Own+j] /= h
		}
		if even {
			p.Balance(v)
		}
	}}, nil
}
