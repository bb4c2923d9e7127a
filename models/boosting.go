package models

import (
	"context"

	"github.com/expit-go/expit"
	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/internal/fitting/ensemble"
	"github.com/expit-go/expit/internal/fitting/training"
)

// Boosting adds up weak models, each fitted to what those before it got wrong.
//
// For K classes it is AdaBoost, in the form SAMME of Zhu, Zou, Rosset and Hastie.
// A member with weighted error ε votes with
//
//	α = Rate·(log((1−ε)/ε) + log(K−1))
//
// and the weights of the rows that it got wrong are multiplied by exp(α). The
// probabilities are the softmax of the votes. They tend to be too sure, which
// [Calibrated] mends. It stops early at a member that is perfect, or no better than chance.
//
// For a regression it is Friedman's least-squares boosting: from the mean on, each
// member is fitted to the residuals, and Rate times its value is added. Under a
// likelihood with one score, each member is fitted with the sum so far as its offset.
type Boosting struct {
	// Member is the model to fit in each round. It must heed weights.
	Member expit.Fitter
	// Members is the most to fit: 50 by default, and at most 1,000.
	Members int
	// Rate, at most 1, shrinks each member's part. By default it is 1, or 0.1 for a regression.
	Rate float64
}

// Fit fits the members, and joins them into one model.
func (g Boosting) Fit(ctx context.Context, ds *data.Dataset) (*expit.Model, error) {
	m, err := ensemble.Boosting(g).Fit(ctx, ds)
	return m, training.Named("boosting", err)
}
