package solve

import (
	"fmt"
	"math"

	"github.com/expit-go/expit/optimizers"
)

// review checks what a method that knows no curvature found for a linear model, by
// finding the minimum itself: such a method can stop far from it, and cannot see separation.
func (p *Problem) review(r *Result, run Run) error {
	c := p.costs()
	cheap := float64(p.shape.Rows)*c.row[dense]+c.setUp[dense] < 1e8
	if run.HeldOut != nil {
		return nil
	}
	if !p.Linear || !p.Likelihood && p.Classes > 0 {
		return p.reviewProgress(r, run)
	}
	if !r.Converged && (!cheap && run.Stop.Steps > 0 || !p.separable()) {
		return nil
	}
	exact, err := p.minimizeCurved(Run{})
	if r.Separation = exact.Separation; r.Separation != nil {
		r.Converged = false
		return nil
	}
	if err != nil || !r.Converged {
		return p.ctx.Err()
	}
	if exact.Aliases != nil && run.Stop.Steps == 0 {
		r.Aliases = p.geometry.basis.dropAliased(r.X)
	}
	grad := make([]float64, len(r.X))
	ours, err := p.Eval(grad, r.X)
	if err != nil {
		return err
	}
	best, err := p.Eval(grad, exact.X)
	ours, best = ours+p.prior*p.l1Term(r.X), best+p.prior*p.l1Term(exact.X)
	// The user's own tolerance, or the noise of batches, may leave this much.
	allowed := max(0.01, 1e3*run.Stop.LossTol, 10*run.Stop.GradTol)
	if gap := (ours - best) / (math.Abs(best) + 1e-3*p.targetVariance); err == nil && gap > allowed {
		r.Converged = false
		if run.Stop.Steps == 0 {
			r.Reason = fmt.Sprintf("%s, but the objective is %.0f%% above its minimum; change the rate, standardise the columns, or let the fit choose its optimiser", r.Reason, 100*gap)
			return &optimizers.NotConvergedError{Steps: r.Step, Reason: r.Reason}
		}
	}
	return err
}

// reviewProgress is for a model whose minimum is not known: a run must at least end below its start.
func (p *Problem) reviewProgress(r *Result, run Run) error {
	if !r.Converged || run.Start != nil || run.Stop.Steps > 0 {
		return nil
	}
	start, err := p.Eval(make([]float64, len(r.X)), p.Start)
	if err != nil || start == 0 || r.Loss <= start+1e-3*math.Abs(start) {
		return err
	}
	r.Converged, r.Reason = false, "the loss is higher than at the start; use a smaller rate, or standardise the columns"
	return &optimizers.NotConvergedError{Steps: r.Step, Reason: r.Reason}
}
