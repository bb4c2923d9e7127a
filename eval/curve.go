package eval

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/expit-go/expit"
	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/internal/data/strata"
)

// A Curve follows a metric on training rows and on held-out rows. A model
// underfits where both are poor, and overfits where they part.
type Curve struct {
	Metric Metric
	Points []Point
	Notes  []string
}

// A Point is one cross-validation of a curve.
type Point struct {
	X           float64 // the setting's value, or the mean number of training rows
	Train, Test float64 // NaN if Err is set
	StdError    float64 // of Test
	Err         error   // why a fit failed or did not converge
}

// ValidationCurve cross-validates a model at each value of a setting. It fails only if every point does.
func ValidationCurve[T int | float64](ctx context.Context, values []T, fitter func(T) expit.Fitter, ds *data.Dataset, o Options) (*Curve, error) {
	if fitter == nil {
		return nil, errNoFitter
	}
	r, err := newRun(ctx, ds, o, len(values))
	if err != nil {
		return nil, err
	}
	r.scoreTrain = true
	trials, err := r.try(ctx, nil, candidatesAt(values, fitter)...)
	if err != nil {
		return nil, err
	}
	return r.curve(trials, func(i int) float64 { return float64(values[i]) })
}

// LearningCurve cross-validates a model on growing shares of each fold's training
// rows: 0.1, 0.2, 0.4, 0.7 and 1 if shares is nil. A share keeps every class, and
// holds the smaller shares. The curve fails only if every point does.
func LearningCurve(ctx context.Context, shares []float64, f expit.Fitter, ds *data.Dataset, o Options) (*Curve, error) {
	if shares == nil {
		shares = []float64{0.1, 0.2, 0.4, 0.7, 1}
	}
	if i := slices.IndexFunc(shares, func(s float64) bool { return !(s > 0 && s <= 1) }); i >= 0 {
		return nil, fmt.Errorf("eval: a share of the training rows must be above 0 and at most 1, not %v", shares[i])
	}
	r, err := newRun(ctx, ds, o, len(shares))
	if err != nil {
		return nil, err
	}
	r.scoreTrain = true
	folds := slices.Clone(r.split.Folds)
	orders := make([]*strata.Strata, len(folds))
	for k, fold := range folds {
		orders[k], err = strata.ByClass(ctx, fold.Train)
		// Many numbers, each in a few rows, are a regression's target: a row of each would be most of the rows.
		if err != nil || orders[k].Numeric && len(orders[k].Names) > max(2, fold.Train.Rows()/10) {
			if orders[k], err = strata.Whole(fold.Train); err != nil {
				return nil, fmt.Errorf("eval: %w", err)
			}
		}
		orders[k].Shuffle(rand.New(rand.NewPCG(uint64(k), 0x1ea2)))
	}
	trials, sizes := make([]Trial, len(shares)), make([]float64, len(shares))
	for i, share := range shares {
		for k := range folds {
			rows, _ := orders[k].Cut(share)
			if folds[k].Train, err = r.split.Folds[k].Train.Subset(rows); err != nil {
				return nil, err
			}
			sizes[i] += float64(len(rows))
		}
		t := &trials[i]
		t.Name, t.index = fmt.Sprint("share ", share), i
		if t.Validation, t.Err = r.validate(ctx, f, folds); ctx.Err() != nil {
			return nil, ctx.Err()
		}
	}
	return r.curve(trials, func(i int) float64 { return sizes[i] / float64(len(folds)) })
}

func (r *run) curve(trials []Trial, x func(i int) float64) (*Curve, error) {
	c, err := r.rank(trials)
	if err != nil {
		return nil, err
	}
	curve := &Curve{Metric: c.Metric, Points: make([]Point, len(trials)), Notes: c.Notes}
	for _, t := range c.Trials {
		p := Point{X: x(t.index), Train: math.NaN(), Test: math.NaN(), StdError: math.NaN(), Err: t.Err}
		if t.Err == nil {
			p.Train, _ = meanOver(t.Validation.train, c.Metric)
			p.Test, p.StdError = t.Value, t.StdError
		}
		curve.Points[t.index] = p
	}
	return curve, nil
}
