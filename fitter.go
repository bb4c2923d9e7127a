package expit

import (
	"context"

	"github.com/expit-go/expit/data"
)

// A Fitter is a model's specification. Every one in package models is a Fitter.
type Fitter interface {
	Fit(ctx context.Context, ds *data.Dataset) (*Model, error)
}
