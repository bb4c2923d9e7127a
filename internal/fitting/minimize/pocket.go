package minimize

import (
	"cmp"
	"errors"
	"math"

	"github.com/expit-go/expit/internal/fitting/curvature"
	"github.com/expit-go/expit/optimizers"
)

var errNoMistakes = errors.New("no mistakes are left")

// Pocket is the Driver for a loss that has no scale: it takes the perceptron's
// steps, and keeps the parameters that make the fewest mistakes.
func Pocket(p curvature.Problem, run Run) (Result, error) {
	const (
		networkRate   = 0.01
		batches       = 4096 // single rows cannot fill a vector unit, so a large set is corrected in batches
		largestBatch  = 256
		rowsToWaitFor = 200_000 // without fewer mistakes
	)
	sgd := optimizers.SGD{Rate: 1, Batch: min(1+p.Shape.Rows/batches, largestBatch)}
	if !p.Linear {
		sgd.Rate = networkRate
	}
	run.Optimizer = sgd
	if run.Stop.Steps > 0 || run.HeldOut != nil {
		return runStandardised(p, run)
	}
	run.HeldOut = p.Mistakes
	run.Stop.LossTol = math.SmallestNonzeroFloat64 // the loss grows with θ, and says little
	run.Stop.Patience = cmp.Or(run.Stop.Patience, patience+rowsToWaitFor/max(p.Shape.Rows, 1000))
	run.watch(func(s *optimizers.State) error {
		if s.HeldOut[len(s.HeldOut)-1] == 0 {
			return errNoMistakes
		}
		return nil
	})
	r, err := runStandardised(p, run)
	r.Converged = errors.Is(err, errNoMistakes)
	if r.Converged {
		return r, nil
	}
	if err == nil {
		r.Reason = "the classes were not separated; the parameters with the fewest training errors are kept"
	}
	return r, err
}
