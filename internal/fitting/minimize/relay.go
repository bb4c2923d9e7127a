package minimize

import (
	"errors"

	"github.com/expit-go/expit/internal/fitting/curvature"
	"github.com/expit-go/expit/optimizers"
)

// A relay serves a wide model under L1 or bounds. L-BFGS on the diagonal is cheap,
// but crawls where columns are correlated, so once it has cost as much as a few
// dense Hessians, Newton's method takes over.
type relay struct {
	estimator *curvature.Estimator
	first     optimizers.Optimizer
	after     int
}

func (r relay) Start(p *optimizers.Problem, s *optimizers.State) (func() error, error) {
	if r.estimator.Structure == curvature.Dense { // started again after the handover
		return optimizers.Newton{}.Start(p, s)
	}
	step, err := r.first.Start(p, s)
	handedOver := false
	return func() error {
		if !handedOver && s.Step < r.after {
			if err := step(); !errors.Is(err, optimizers.ErrStalled) {
				return err
			}
		}
		if !handedOver {
			r.estimator.Structure, handedOver, s.Memory = curvature.Dense, true, nil
			var err error
			if step, err = (optimizers.Newton{}).Start(p, s); err != nil {
				return err
			}
		}
		return step()
	}, err
}

func (r relay) Name() string {
	if r.estimator.Structure == curvature.Dense {
		return "lbfgs, then newton"
	}
	return "lbfgs"
}
