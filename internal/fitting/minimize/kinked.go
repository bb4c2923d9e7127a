package minimize

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/expit-go/expit/internal/fitting/curvature"
	"github.com/expit-go/expit/optimizers"
)

// UsesCurvature reports whether a fit with this optimiser, which may be nil, needs a loss that has some.
func UsesCurvature(o optimizers.Optimizer) bool { return needOf(o) != optimizers.Gradient }

// Kinked returns the Driver for a loss with a kink, which rounded rounds over a width. It follows
// the minimum, with a run of stage for each width, until the true objective stops falling.
func Kinked(rounded func(width float64) (curvature.Problem, error), stage Driver) Driver {
	const (
		sharpening         = 10
		narrowest          = 1e-8
		narrowestNonlinear = 0.05
	)
	return func(p curvature.Problem, run Run) (r Result, _ error) {
		gap := max(looseNetworkTol, run.Stop.GradTol*run.Stop.GradTol/2)
		var last []float64
		best := math.Inf(1)
		for width := 1.0; ; width /= sharpening {
			smooth, err := rounded(width)
			if err != nil {
				return r, err
			}
			smooth.KinkWidth = width
			if p.Linear {
				run.Stop.GradTol = smoothingTol(gap, width)
			}
			next, err := stage(smooth, run)
			if p.Ctx.Err() != nil && next.Step == 0 && r.X != nil { // interrupted between stages
				return r, p.Ctx.Err()
			}
			if next.X == nil || p.Ctx.Err() != nil {
				return next, err
			}
			loss, penalty, failed := p.Terms(next.X)
			if failed != nil {
				return r, failed
			}
			run.Start = slices.Clone(next.X)
			if last != nil && p.Linear && !p.Limited() {
				// While the same rows stay on the kink, the minimum is linear in the width.
				floats.Scale(1+1.0/sharpening, run.Start)
				floats.AddScaled(run.Start, -1.0/sharpening, last)
			}
			last = next.X
			next.Step, next.History, next.Grad = r.Step+next.Step, append(r.History, next.History...), nil
			gain := best - (loss + penalty)
			if gain < 0 {
				next.X = r.X
			}
			r, best = next, min(best, loss+penalty)
			// Each stage gains at most a tenth of what the one before did.
			done := gain <= 3*gap*best || width < narrowest || run.Stop.Steps > 0 || !p.Linear && width < narrowestNonlinear
			if done || err != nil && !FellShort(err) {
				r.Method += " on a smoothed hinge"
				r.Converged = r.Converged && run.Stop.Steps == 0 // the steps all went to the roundest kink
				return r, err
			}
		}
	}
}
