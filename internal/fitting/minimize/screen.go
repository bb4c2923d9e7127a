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
			p.Solved(theta)
			return r, nil
		}
		if columns == nil {
			p.Extrapolate(theta)
		}
		on, positions := p, ir.Table(len(theta), func(j int) int { return j })
		if worthNarrowing(len(wanted), p.Shape.Cols) {
			narrow, how := p.Narrow(all, needed, wanted)
			on, columns, positions = p.Narrowed(narrow), how.Columns, how.Positions
		}
		run.Start = objective.Pick(theta, positions)
		var next Result
		next, err = descend(on, run.after(r))
		if next.before != nil {
			next.before = placed(slices.Clone(theta), next.before, positions)
		}
		next.X, next.Grad = placed(theta, next.X, positions), nil
		next.follow(r)
		if r = next; err != nil || on == p {
			return r, err
		}
	}
}

// placed returns theta with some of its numbers replaced.
func placed(theta, some []float64, positions []int32) []float64 {
	for i, x := range some {
		theta[positions[i]] = x
	}
	return theta
}

// widen returns the columns that the next fit needs, and with them those that the fits after it may.
// Both are nil if some columns have been fitted, and all others meet the conditions for the minimum.
func widen(p curvature.Problem, columns []int, theta, grad []float64) (needed, wanted []int) {
	const fewest = 100
	weakest, growth := 0.5, 2
	if p.Shape.Sparse { // columns with a weak pull have few values, so they cost less than another copy would
		weakest, growth = 0.35, 4
	}
	l1, at, scores, strength := p.L1, p.ColumnAt(), p.Outputs(), p.PriorFactor()
	type candidate struct {
		column int
		pull   float64 // over 1, it takes the column off zero
	}
	var others []candidate
	strongest, fitted := 0.0, columns
	for k, j := range at {
		inUse, pull := len(fitted) > 0 && fitted[0] == k, 0.0
		if inUse {
			fitted = fitted[1:]
		}
		for c := j; c < j+scores; c++ {
			inUse = inUse || theta[c] != 0 || l1[c] == 0
			if slope, limit := math.Abs(grad[c]), strength*l1[c]; slope > weakest*limit {
				pull = max(pull, slope/limit)
			}
		}
		if inUse {
			wanted = append(wanted, k)
		} else if pull > 0 {
			strongest, others = max(strongest, pull), append(others, candidate{k, pull})
		}
	}
	if columns != nil && strongest <= 1 {
		return nil, nil
	}
	slices.SortFunc(others, func(a, b candidate) int { return cmp.Or(cmp.Compare(b.pull, a.pull), a.column-b.column) })
	count := len(wanted)
	for _, c := range others[:min(len(others), max(fewest, growth*count))] {
		// By the strong rule, a pull rarely rises by more than the strongest has to fall.
		if wanted = append(wanted, c.column); c.pull >= min(1, 2-strongest) {
			count++
		}
	}
	if wanted == nil {
		wanted = []int{0} // a model needs a column
	}
	return wanted[:count], slices.Sorted(slices.Values(wanted))
}
