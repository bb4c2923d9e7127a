package minimize

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/expit-go/expit/internal/fitting/curvature"
	"github.com/expit-go/expit/internal/fitting/objective"
)

// GainWithout returns the share of a linear model's loss that Newton's step from theta would gain under a Gaussian
// prior of a strength that is next to nothing. It costs one Hessian, and is +Inf where that is too dear.
func GainWithout(p *objective.Problem, strength float64, theta []float64) (float64, error) {
	// The Hessian is taken under a prior that outweighs its rounding errors. What only that prior holds back is scaled up again.
	const stronger = 1e3
	q := curvature.New(p.Scaled(stronger * strength))
	plan := planCurvature(factsOf(q))
	if plan.Raw || q.Size().Passes(curvature.Dense, q.Shape.Rows) > 2*densePasses || plan.Structure != curvature.Dense {
		return math.Inf(1), nil
	}
	grad := make([]float64, len(theta))
	loss, err := q.InFloat64().Eval(grad, theta)
	if err != nil {
		return 0, err
	}
	prior, err := q.PriorAt(theta)
	if err != nil {
		return 0, err
	}
	plan.Rows, plan.Tentative = q.Shape.Rows, true
	h, err := q.Estimator(plan).At(theta)
	if err != nil {
		return 0, err
	}
	step := slices.Clone(grad)
	h.Solve(step)
	gain := floats.Dot(grad, step)
	for j, x := range step {
		gain += stronger * prior.Diagonal[j] * x * x
	}
	return gain / 2 / math.Abs(loss), nil
}
