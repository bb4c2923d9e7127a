package models

import (
	"context"

	"github.com/expit-go/expit"
	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/internal/fitting/ensemble"
	"github.com/expit-go/expit/internal/fitting/training"
)

// Bagging averages models that are fitted to resamples of the rows, which lowers
// the variance of a flexible model. It averages probabilities where the members
// have those, and otherwise scores or a regression's values.
//
// A resample is a Bayesian bootstrap: each row's weight is multiplied by an
// exponential variable. No row drops out, so no member lacks a class or a level.
type Bagging struct {
	// Member is the model to fit to each resample. It must heed weights.
	Member expit.Fitter
	// Members is how many to fit: 25 by default, and at most 1,000.
	Members int
	Seed    uint64
}

// Fit fits the members one after another, and joins them into one model.
func (g Bagging) Fit(ctx context.Context, ds *data.Dataset) (*expit.Model, error) {
	m, err := ensemble.Bagging(g).Fit(ctx, ds)
	return m, training.Named("bagging", err)
}
