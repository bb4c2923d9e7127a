package discriminative

import (
	"slices"

	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/fitting/curvature"
)

// learnRounded learns the priors of a loss with a corner. Only rows within the rounded stretch have curvature, so a regression starts
// among its targets. A stretch much wider than the residuals would take the rows for noisier than they are, so it is narrowed to suit them.
func (f *fitting) learnRounded(rounded func(width float64) (curvature.Problem, error)) error {
	const first, narrowest = 0.5, 1e-6 // shares of the target's scale
	const suited, tooWide = 3, 6       // in mean absolute residuals
	p, start := f.problem, f.start
	if p.Classes == 0 && start == nil && f.near == nil {
		start = slices.Clone(p.Start)
		if _, err := f.centreResiduals(start); err != nil {
			return err
		}
	}
	for width := first; ; {
		smooth, err := rounded(width)
		if err != nil {
			return err
		}
		if err := f.learnOn(smooth, start); err != nil || p.Classes > 0 {
			return err
		}
		start = slices.Clone(f.learned.Theta)
		spread, err := f.centreResiduals(start)
		if spread /= p.TargetScale(); err != nil || !(width > tooWide*spread) || spread < narrowest {
			return err
		}
		width = suited * spread
	}
}

// centreResiduals moves any intercept in theta to where they average zero. It returns their mean distance from their mean.
func (f *fitting) centreResiduals(theta []float64) (spread float64, _ error) {
	p, b := f.problem, f.problem.B
	residual := b.Sub(b.Target(), p.Scores)
	out, err := p.Sum(theta, b.SumRows(b.Mul(p.Share(), residual)))
	if err != nil {
		return 0, err
	}
	mean := out[0][0]
	if out, err = p.Sum(theta, b.SumRows(b.Mul(p.Share(), b.Map(ir.Abs, b.Sub(residual, b.Const(mean)))))); err != nil {
		return 0, err
	}
	if i := p.Intercept(); i >= 0 {
		theta[p.Params[i].At] += mean
	}
	return out[0][0], nil
}
