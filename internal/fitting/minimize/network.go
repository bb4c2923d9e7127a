package minimize

import (
	"cmp"

	"github.com/expit-go/expit/internal/fitting/curvature"
	"github.com/expit-go/expit/optimizers"
)

// runNetwork is runStandardised with a second try. Under a prior, zero weights are a local minimum of a deep network, and a start
// whose signal fades from layer to layer falls into it. So a network that ends constant first learns without its prior.
func runNetwork(p curvature.Problem, run Run, mayRetry bool) (Result, error) {
	const warmUpSteps = 50
	r, err := runStandardised(p, run)
	if !mayRetry || !p.Penalised() || err != nil && !FellShort(err) {
		return r, err
	}
	if constant, failed := p.Constant(r.X); !constant || failed != nil {
		return r, cmp.Or(failed, err)
	}
	warmUp := Run{Start: run.Start, Optimizer: run.Optimizer, Settings: optimizers.Settings{Stop: optimizers.Stop{Steps: warmUpSteps}}}
	free, failed := runStandardised(p.With(p.Scaled(0)), warmUp)
	if failed != nil {
		return r, cmp.Or(p.Ctx.Err(), err)
	}
	run.Start = free.X
	if second, failed := runStandardised(p, run); second.Loss < r.Loss {
		return second, failed
	}
	return r, cmp.Or(p.Ctx.Err(), err)
}
