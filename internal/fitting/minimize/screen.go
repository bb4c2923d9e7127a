package minimize

import (
	"cmp"
	"math"
	"slices"

	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/fitting/curvature"
	"github.com/expit-go/expit/internal/fitting/objective"
)

// screened is descend for a wide model under L1. It fits the columns that are in use or near it,
// and is done when the gradient on all columns shows that no other would leave zero.
func screened(p curvature.Problem, run Run) (r Result, _ error) {
	all, err := p.InMemory()
	if err != nil {
		return r, err
	}
	if all == nil {
		return descend(p, run)
	}
	theta := slices.Clone(p.Start)
	copy(theta, run.Start)
	// A checkpoint has the state of a narrower problem, so a resumed fit starts again.
	run.Resume = nil
	for columns := []int(nil); ; {
		grad, failed := p.GradientAt(theta)
		if failed != nil {
			r.Converged = false
			return r, failed
		}
		needed, wanted := widen(p, columns, theta, grad)
		if needed == nil {
			r.Grad = grad
			return r, nil
		}
		on, positions := p, ir.Table(len(theta), func(j int) int { return j })
		if worthNarrowing(len(wanted), p.Shape.Cols) {
			narrow, how := p.Narrow(all, needed, wanted)
			on, columns, positions = p.Narrowed(narrow), how.Columns, how.Positions
		}
		run.Start = objective.Pick(theta, positions)
		var next Result
		next, err = descend(on, run.after(r))
		for i := range next.X {
			theta[positions[i]] = next.X[i]
		}
		next.X, next.Grad = theta, nil
		next.follow(r)
		if r = next; err != nil || on == p {
			return r, err
		}
	}
}

// widen returns the columns that the next fit needs, and with them those that the fits after it may.
// Both are nil if some columns have been fitted, and all others meet the conditions for the minimum.
func widen(p curvature.Problem, columns []int, theta, grad []float64) (needed, wanted []int) {
	const fewest, weakest = 100, 0.5
	l1, at := p.Plain().L1, p.ColumnAt()
	pulls, fitted := make([]float64, len(at)), make([]bool, len(at)) // a pull over 1 takes a column off zero
	for _, k := range columns {
		fitted[k] = true
	}
	var others []int
	strongest := 0.0
	for k, j := range at {
		inUse := fitted[k]
		for c := j; c < j+p.Outputs(); c++ {
			inUse, pulls[k] = inUse || theta[c] != 0 || l1[c] == 0, max(pulls[k], math.Abs(grad[c])/l1[c])
		}
		if inUse {
			wanted = append(wanted, k)
		} else if strongest = max(strongest, pulls[k]); pulls[k] > weakest {
			others = append(others, k)
		}
	}
	if columns != nil && strongest <= 1 {
		return nil, nil
	}
	slices.SortStableFunc(others, func(i, j int) int { return cmp.Compare(pulls[j], pulls[i]) })
	count := len(wanted)
	for _, k := range others[:min(len(others), max(fewest, 2*count))] {
		// By the strong rule, a pull rarely rises by more than the strongest has to fall.
		if wanted = append(wanted, k); pulls[k] >= min(1, 2-strongest) {
			count++
		}
	}
	if wanted == nil {
		wanted = []int{0} // a model needs a column
	}
	return wanted[:count], slices.Sorted(slices.Values(wanted))
}
