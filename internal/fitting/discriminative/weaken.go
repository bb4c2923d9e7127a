package discriminative

import (
	"fmt"
	"slices"

	"github.com/expit-go/expit/internal/data/strata"
	"github.com/expit-go/expit/internal/fitting/search"
)

// weaken lets held-out rows weaken all of a ready form's learned priors by one factor. Where classes hardly
// overlap, the posterior is far from Gaussian, and Laplace's approximation shrinks the curves far too much.
func (f *fitting) weaken() error {
	const (
		step, weakest = 4, 256
		clearly       = 0.01 // of the held-out loss, which flatters a weak prior since the strengths have seen those rows
		leastShare    = 0.05 // effective parameters over the summed loss, below which no prior changes that clearly
	)
	p := f.problem
	if p.Pairable == nil || p.Classes == 0 || !p.Likelihood || f.learned.Effective() < leastShare*f.learned.Result.Loss*p.Weight/f.learned.Dispersion {
		return nil
	}
	folds, how, err := f.folds(0, strata.OfDistinct) // a row's twin in the training folds would ask for no prior at all
	if err != nil || folds == nil {
		return err
	}
	thetas, best := slices.Repeat([][]float64{f.learned.Theta}, len(folds)), 0.0
	factor, _, err := search.Widening{Step: step, Lowest: 1, Highest: weakest, Patience: 1}.Run([]float64{1}, func(factor float64) (won bool, err error) {
		var sum float64
		for k, fold := range folds {
			if thetas[k], err = f.learned.ModeOn(fold.train, factor, thetas[k]); err != nil {
				return false, err
			}
			loss, err := f.heldOutLoss(p.On(fold.test), thetas[k])
			if err != nil {
				return false, err
			}
			sum += loss
		}
		if won = factor == 1 || sum < (1-clearly)*best; won {
			best = sum
		}
		return won, nil
	})
	if err != nil || factor == 1 {
		return err
	}
	f.notes = append(f.notes, fmt.Sprintf("the learned priors are %g times weaker than the marginal likelihood asks, as chosen by %s", factor, how))
	return f.learned.Weaken(factor)
}
