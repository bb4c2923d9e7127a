package minimize

import (
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/expit-go/expit/internal/fitting/curvature"
	"github.com/expit-go/expit/optimizers"
)

// UsesCurvature reports whether a fit with this optimiser, which may be nil, needs a loss that has some.
func UsesCurvature(o optimizers.Optimizer) bool { return needOf(o) != optimizers.Gradient }

// Averaged returns what rounds the corners of a loss that is piecewise linear in one score.
// It is nil for any other loss, and for a network, which has no use for curvature.
func Averaged(p curvature.Problem) func(width float64) (curvature.Problem, error) {
	if p.Width() > 1 || !p.PiecewiseLinear() || p.Network() || p.Dropped != nil {
		return nil
	}
	return func(width float64) (curvature.Problem, error) {
		return curvature.New(p.Averaged(width)), nil
	}
}

// Kinked returns the Driver for a loss with a kink, which rounded rounds over a width. Unless the dual serves,
// it follows the minimum, with a run of stage for each width, until the true objective stops falling.
func Kinked(rounded func(width float64) (curvature.Problem, error), stage Driver) Driver {
	const (
		sharpening         = 10
		narrowest          = 1e-8
		narrowestNonlinear = 0.05
	)
	return func(p curvature.Problem, run Run) (r Result, _ error) {
		kind := "hinge"
		if p.Classes == 0 {
			kind = "loss"
		}
		gap := max(looseNetworkTol, run.Stop.GradTol*run.Stop.GradTol/2)
		if r, solved, err := solveDual(p, run, gap); solved || err != nil {
			return r, err
		}
		sharpens := p.Linear || p.Classes == 0 // a classifier of any other f gains nothing from a sharp corner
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
			if last != nil && sharpens && !p.Limited() {
				// While the same rows stay on the kink, the minimum is linear in the width.
				floats.Scale(1+1.0/sharpening, run.Start)
				floats.AddScaled(run.Start, -1.0/sharpening, last)
			}
			last = next.X
			next.Grad = nil
			next.follow(r)
			gain := best - (loss + penalty)
			if gain < 0 {
				next.X = r.X
			}
			r, best = next, min(best, loss+penalty)
			// Each stage gains at most a tenth of what the one before did, once the width is below a regression's residuals.
			settled := gain <= 3*gap*best && (p.Classes > 0 || err == nil && math.Abs(next.Loss*p.Weight-best) <= gap*best)
			done := settled || width < narrowest || run.Stop.Steps > 0 || !sharpens && width < narrowestNonlinear
			if done || err != nil && !FellShort(err) {
				r.Method += " on a smoothed " + kind
				r.Converged = r.Converged && run.Stop.Steps == 0 // the steps all went to the roundest kink
				if short := new(optimizers.NotConvergedError); errors.As(err, &short) {
					short.Steps = r.Step
				}
				return r, err
			}
		}
	}
}
