package minimize

import (
	"fmt"
	"math"

	"github.com/expit-go/expit/internal/advice"
	"github.com/expit-go/expit/internal/fitting/curvature"
	"github.com/expit-go/expit/optimizers"
)

// review checks what a method that knows no curvature found for a linear model, by
// finding the minimum itself: such a method can stop far from it, and cannot see separation.
func review(p curvature.Problem, r *Result, run Run) error {
	size := p.Size()
	cheap := size.Passes(curvature.Dense, size.Rows)*size.Pass() < 2*cheapHessian
	if run.HeldOut != nil {
		return nil
	}
	if !p.Linear || !p.Likelihood && p.Classes > 0 {
		return reviewProgress(p, r, run)
	}
	if !r.Converged && (!cheap && run.Stop.Steps > 0 || !separable(p)) {
		return nil
	}
	exact, err := Smooth(p, Run{})
	if r.Separation = exact.Separation; r.Separation != nil {
		r.Converged = false
		return nil
	}
	if err != nil || !r.Converged {
		return p.Ctx.Err()
	}
	if exact.Aliases != nil && run.Stop.Steps == 0 {
		r.Aliases = p.DropAliased(r.X)
	}
	loss, penalty, err := p.Terms(r.X)
	if err != nil {
		return err
	}
	ours := (loss + penalty) / p.Weight
	loss, penalty, err = p.Terms(exact.X)
	best := (loss + penalty) / p.Weight
	// The user's own tolerance, or the noise of batches, may leave this much.
	allowed := max(0.01, 1e3*run.Stop.LossTol, 10*run.Stop.GradTol)
	if gap := (ours - best) / (math.Abs(best) + 1e-3*p.TargetVariance); err == nil && gap > allowed {
		r.Converged = false
		if run.Stop.Steps == 0 {
			r.Reason = fmt.Sprintf("%s, but the objective is %.0f%% above its minimum", r.Reason, 100*gap)
			return advice.Errorf("%w; change %s, add %s, or leave %s out", &optimizers.NotConvergedError{Steps: r.Step, Reason: r.Reason},
				advice.Setting("Rate"), advice.Setting("layers.Standardize"), advice.Setting("Optimizer"))
		}
	}
	return err
}

// reviewProgress is for a model whose minimum is not known: a run must at least end below its start.
func reviewProgress(p curvature.Problem, r *Result, run Run) error {
	if !r.Converged || run.Start != nil || run.Stop.Steps > 0 {
		return nil
	}
	start, err := p.Eval(make([]float64, len(r.X)), p.Start)
	if err != nil || start == 0 || r.Loss <= start+1e-3*math.Abs(start) {
		return err
	}
	r.Converged, r.Reason = false, "the loss is higher than at the start"
	return fmt.Errorf("%w; %w", &optimizers.NotConvergedError{Steps: r.Step, Reason: r.Reason}, advice.LowerRate)
}
