package minimize

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/expit-go/expit/internal/advice"
	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/fitting/curvature"
	"github.com/expit-go/expit/optimizers"
)

// negligible is a share of a loss, or of the target's variance.
const negligible = 1e-3

// affordable reports whether a verdict may finish a run. It may not spend much on one that the user cut short.
func affordable(p curvature.Problem, r *Result, run Run) bool {
	size := p.Size()
	return r.Converged || run.Stop.Steps == 0 && run.Stop.MaxIter == 0 || size.Passes(curvature.Dense, size.Rows)*size.Pass() < 2*cheapHessian
}

// examine looks for what leaves a linear model without a single minimum: separation, and aliases that no dense curvature has shown.
func examine(p curvature.Problem, r *Result, run Run) (err error) {
	if !affordable(p, r, run) {
		return nil
	}
	if separable(p) {
		if r.Separation, err = findSeparation(p, *r); r.Separation != nil || err != nil {
			return err
		}
	}
	if r.structure == curvature.Diagonal && p.Design != nil && !p.Penalised() && !p.Limited() {
		return findAliases(p, r)
	}
	return nil
}

// review checks what a method that knows no curvature found for a linear model, by
// finding the minimum itself: such a method can stop far from it, and cannot see separation.
func review(p curvature.Problem, r *Result, run Run) error {
	if !p.Linear || !p.Likelihood && p.Classes > 0 {
		return reviewProgress(p, r, run)
	}
	if !r.Converged && (!affordable(p, r, run) || !separable(p)) {
		return nil
	}
	exact, err := Smooth(p, Run{})
	if r.Separation = exact.Separation; r.Separation != nil {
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
	const leastAllowed, perLossTol, perGradTol = 0.01, 1e3, 10
	allowed := max(leastAllowed, perLossTol*run.Stop.LossTol, perGradTol*run.Stop.GradTol)
	if gap := (ours - best) / (math.Abs(best) + negligible*p.TargetVariance); err == nil && gap > allowed {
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
	if err != nil || start == 0 || r.Loss <= start+negligible*math.Abs(start) {
		return err
	}
	r.Converged, r.Reason = false, "the loss is higher than at the start"
	return fmt.Errorf("%w; %w", &optimizers.NotConvergedError{Steps: r.Step, Reason: r.Reason}, advice.LowerRate)
}

// reviewStart fails a fit that left parameters at their start because the scores do not respond to them there.
func reviewStart(p curvature.Problem, r *Result, run Run) error {
	const rounding, nearZero, mostNamed = 1e-15, 1e-9, 6
	start, b := p.Start, p.B
	if run.Start != nil {
		start = run.Start
	}
	end, anyStayed := r.X, false
	if !r.Converged { // the steps from such a start may also go astray
		end = start
	}
	for j, x := range end {
		anyStayed = anyStayed || x == start[j]
	}
	if !anyStayed {
		return nil
	}
	squares := b.Const(0)
	for c := range p.Outputs() {
		squares = b.Add(squares, b.SumRows(b.Mul(p.Share(), b.Map(ir.Square, p.Jacobian(c)))))
	}
	here, err := p.Sum(end, squares)
	if err != nil {
		return err
	}
	// A parameter that has no effect near zero either, such as that of an empty column, is not at fault for its start.
	elsewhere, err := p.Sum(slices.Repeat([]float64{nearZero}, len(start)), squares)
	if err != nil {
		return err
	}
	var flat []string
	for _, param := range p.Params {
		for j := param.At; j < param.At+param.Size && len(flat) < mostNamed; j++ {
			effect := math.Sqrt(here[0][j]) * max(1, math.Abs(start[j]))
			if end[j] != start[j] || effect > rounding*math.Sqrt(r.Loss) || r.Loss == 0 || elsewhere[0][j] <= here[0][j] || p.L1 != nil && p.L1[j] > 0 {
				continue
			}
			name := param.Name
			if param.Size > 1 {
				name += fmt.Sprintf("[%d]", j-param.At)
			}
			flat = append(flat, fmt.Sprintf("%s = %g", name, start[j]))
		}
	}
	if flat == nil {
		return nil
	}
	r.Converged, r.Reason = false, "f is flat in these parameters at their start values: "+strings.Join(flat, ", ")
	return fmt.Errorf("%w; choose start values on the scale of the data", &optimizers.NotConvergedError{Steps: r.Step, Reason: r.Reason})
}
