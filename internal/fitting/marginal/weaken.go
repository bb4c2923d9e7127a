package marginal

import (
	"errors"

	"github.com/expit-go/expit/internal/data/rows"
	"github.com/expit-go/expit/optimizers"
)

func (f *Fit) scaleStrengths(factor float64) {
	for _, s := range f.ranges {
		*s.value() *= factor
	}
}

// ModeOn returns the mode on some of the rows, roughly, with every strength divided by a factor. The fit stays as it is.
func (f *Fit) ModeOn(b *rows.Block, factor float64, start []float64) ([]float64, error) {
	const mostSteps = 100
	part := *f
	part.p, part.Theta, part.frozen = f.p.On(b), start, true
	part.last, part.Progress, part.Result = optimizers.State{}, nil, optimizers.Result{}
	f.scaleStrengths(1 / factor)
	defer f.scaleStrengths(factor)
	err := part.descend(optimizers.Stop{GradTol: part.roughly(), MaxIter: mostSteps})
	if errors.As(err, new(*optimizers.NotConvergedError)) {
		err = nil
	}
	return part.Theta, err
}

// Weaken divides every strength by a factor, and moves to the mode there. With an error, the Fit holds the last point reached.
func (f *Fit) Weaken(factor float64) error {
	f.scaleStrengths(1 / factor)
	if err := f.factorise(); err != nil {
		return err
	}
	err := f.descend(f.tolerances().last)
	if f.Result.X = f.Theta; err != nil {
		return err
	}
	q, err := f.expand()
	if err != nil {
		return err
	}
	f.final = f.try(q)
	return f.differentiate(q, f.final)
}
