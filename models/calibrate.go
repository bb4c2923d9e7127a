package models

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/expit-go/expit"
	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/internal/data/strata"
	"github.com/expit-go/expit/internal/fitting/ensemble"
	"github.com/expit-go/expit/internal/fitting/training"
)

// A Calibration is a way to turn a classifier's scores s, or its
// log-probabilities if it has those, into probabilities that come true.
type Calibration uint8

const (
	// Platt is the sigmoid or softmax of a·s + b, with a b for each class.
	Platt Calibration = iota
	// Temperature is the sigmoid or softmax of s/T. The likeliest class stays the same.
	Temperature
)

// Calibrated fits a model to most of the rows, and calibrates it on the rest.
type Calibrated struct {
	Member expit.Fitter
	Method Calibration
	// HoldOut is the share of each class that is kept for calibration: 0.25 by default.
	HoldOut float64
	Seed    uint64
}

// Fit fits the model to a data set whose target holds classes.
func (c Calibrated) Fit(ctx context.Context, ds *data.Dataset) (*expit.Model, error) {
	share := cmp.Or(c.HoldOut, 0.25)
	switch {
	case c.Member == nil:
		return nil, training.Named("calibration", errors.New("there is no Member; give one such as models.SVM{}"))
	case !(share > 0 && share < 1):
		return nil, training.Named("calibration", fmt.Errorf("HoldOut must be between 0 and 1, not %v", share))
	case ds != nil && ds.Schema() != nil && ds.Schema().Targets() != nil:
		return nil, training.Named("calibration", ensemble.ErrCalibrateSeveral)
	}
	train, heldOut, err := strata.HoldOut(ctx, ds, true, share, c.Seed, true)
	if err != nil {
		return nil, training.Named("calibration", fmt.Errorf("it is for a classifier, and holds out rows of each class: %w", err))
	}
	m, stopped := c.Member.Fit(ctx, train)
	if !training.Usable(m, stopped) {
		return nil, stopped
	}
	if m, err = Calibrate(ctx, m, heldOut, c.Method); err != nil {
		return nil, err
	}
	return m, stopped
}

// Calibrate returns a classifier whose probabilities are fitted to held-out rows,
// which m must not have been trained on. It gives an SVM probabilities. Scores and
// costs stay as they are, and decisions follow the new probabilities.
//
// As in Platt's paper, a row of a class with n rows counts 1/(n+2) for its nearest
// rival, so the fit is finite even if m makes no error.
func Calibrate(ctx context.Context, m *expit.Model, heldOut *data.Dataset, method Calibration) (*expit.Model, error) {
	calibrated, err := ensemble.Calibrate(ctx, m, heldOut, ensemble.Calibration(method))
	return calibrated, training.Named("calibration", err)
}
