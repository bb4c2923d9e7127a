package models

import (
	"cmp"
	"context"
	"errors"
	"math"

	"github.com/expit-go/expit"
	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/internal/fitting/solve"
	"github.com/expit-go/expit/losses"
	"github.com/expit-go/expit/optimizers"
)

// Perceptron minimises Σᵢ wᵢ·max(0, −yᵢ·f(xᵢ;θ)) with y = ±1, by correcting θ after
// each mistake. It gives scores and labels, but no probabilities.
//
// It has the fields of [Logistic]. By default it steps as on standardised columns.
// Unless the classes can be separated it never converges: it then ends once its
// training errors stop falling, keeps its best parameters, and its report says so.
type Perceptron Logistic

// Fit fits the model to a data set whose target holds classes.
func (m Perceptron) Fit(ctx context.Context, ds *data.Dataset) (*expit.Model, error) {
	m.Loss = cmp.Or[losses.Loss](m.Loss, losses.Perceptron{})
	return spec{Logistic: Logistic(m), kind: "perceptron"}.fit(ctx, ds)
}

var errNoMistakes = errors.New("no mistakes are left")

// minimizeMistakes is the pocket algorithm.
func (f *fitting) minimizeMistakes(run solve.Run) (solve.Result, error) {
	rate := 1.0
	if !f.problem.Linear {
		rate = 0.01
	}
	// Single rows cannot fill a vector unit, so a large set is corrected in batches.
	run.Optimizer, run.Standardised = optimizers.SGD{Rate: rate, Batch: min(1+f.src.Shape().Rows/4096, 256)}, true
	if run.Stop.Steps > 0 || run.HeldOut != nil {
		return f.problem.Minimize(run)
	}
	run.Stop.LossTol = math.SmallestNonzeroFloat64 // the loss grows with θ, and says little
	run.HeldOut, run.Stop.Patience = f.problem.Mistakes, cmp.Or(run.Stop.Patience, 10+200_000/max(f.src.Shape().Rows, 1000))
	progress := run.Progress
	run.Progress = func(s *optimizers.State) error {
		if s.HeldOut[len(s.HeldOut)-1] == 0 {
			return errNoMistakes
		}
		return progress(s)
	}
	r, err := f.problem.Minimize(run)
	if r.Converged = errors.Is(err, errNoMistakes); r.Converged {
		return r, nil
	}
	if err == nil {
		r.Reason = "the classes were not separated; the parameters with the fewest training errors are kept"
	}
	return r, err
}
