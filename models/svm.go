package models

import (
	"cmp"
	"context"

	"github.com/expit-go/expit"
	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/losses"
)

// SVM is a support vector machine on any f. With y = ±1 it minimises
//
//	Σᵢ wᵢ·max(0, 1 − yᵢ·f(xᵢ;θ)) + prior(θ)
//
// and more classes are each set against the rest. It gives scores and labels, but
// no probabilities. It has the fields of [Logistic]; Loss is the hinge by default,
// and Prior is L2(1), without which there is no margin to maximise.
type SVM Logistic

// Fit fits the model to a data set whose target holds classes.
func (m SVM) Fit(ctx context.Context, ds *data.Dataset) (*expit.Model, error) {
	m.Prior = cmp.Or[losses.Prior](m.Prior, losses.L2(1))
	return Logistic(m).spec("svm", losses.Hinge{}).Fit(ctx, ds)
}
