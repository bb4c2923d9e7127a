package models

import (
	"context"

	"github.com/expit-go/expit"
	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/losses"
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
	return Logistic(m).spec("perceptron", losses.Perceptron{}).Fit(ctx, ds)
}
