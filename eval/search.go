package eval

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/expit-go/expit"
	"github.com/expit-go/expit/data"
)

// A Search is a comparison of the values of a setting.
type Search[T any] struct {
	Comparison
	Best  T
	Model *expit.Model // with the best value, fitted to all rows
}

var errNoFitter = errors.New("eval: the function that makes a fitter is nil")

// GridSearch cross-validates a model at each value of a setting, and fits the best
// to all rows. Several settings are the fields of a struct. Of equals the first wins.
func GridSearch[T any](ctx context.Context, values []T, fitter func(T) expit.Fitter, ds *data.Dataset, o Options) (*Search[T], error) {
	if fitter == nil {
		return nil, errNoFitter
	}
	c, err := Compare(ctx, candidatesAt(values, fitter), ds, o)
	if err != nil {
		return nil, err
	}
	return finish(ctx, c, values, ds)
}

// maxWidening is how many powers of ten ScaleSearch may add.
const maxWidening = 8

// ScaleSearch is [GridSearch] for a positive setting, such as a prior's strength,
// over powers of √10 from low to high. While the winner is on the grid's edge, the
// grid grows there, by up to eight powers of ten.
func ScaleSearch(ctx context.Context, low, high float64, fitter func(float64) expit.Fitter, ds *data.Dataset, o Options) (*Search[float64], error) {
	if fitter == nil {
		return nil, errNoFitter
	}
	if !(low >= 1e-100 && low <= high && high <= 1e100) {
		return nil, fmt.Errorf("eval: a search from %v to %v needs 1e-100 ≤ low ≤ high ≤ 1e100", low, high)
	}
	at := func(step int) float64 { return low * math.Pow(10, float64(step)/2) }
	first, last := 0, int(math.Ceil(2*math.Log10(high/low)-1e-9))
	var values []float64
	for step := range last + 1 {
		values = append(values, at(step))
	}
	r, err := newRun(ctx, ds, o, len(values))
	if err != nil {
		return nil, err
	}
	var trials []Trial
	for added := 0; ; added++ {
		if trials, err = r.try(ctx, trials, candidatesAt(values[len(trials):], fitter)...); err != nil {
			return nil, err
		}
		c, err := r.rank(trials)
		if err != nil {
			return nil, err
		}
		switch best := values[c.Trials[0].index]; {
		case best != slices.Min(values) && best != slices.Max(values):
			return finish(ctx, c, values, ds)
		case added == 2*maxWidening:
			c.Notes = append(c.Notes, fmt.Sprintf("the best value, %.3g, is still on the edge of the widened grid", best))
			return finish(ctx, c, values, ds)
		case best == slices.Max(values):
			last++
			values = append(values, at(last))
		default:
			first--
			values = append(values, at(first))
		}
		r.total += len(r.split.Folds)
	}
}

func candidatesAt[T any](values []T, fitter func(T) expit.Fitter) []Candidate {
	candidates := make([]Candidate, len(values))
	for i, v := range values {
		candidates[i] = Candidate{fmt.Sprintf("%+v", v), fitter(v)}
	}
	return candidates
}

func finish[T any](ctx context.Context, c *Comparison, values []T, ds *data.Dataset) (*Search[T], error) {
	best := c.Trials[0]
	m, err := best.Fitter.Fit(ctx, ds)
	s := &Search[T]{Comparison: *c, Best: values[best.index], Model: m}
	if err != nil {
		return s, fmt.Errorf("eval: fitting the best value, %s, to all rows: %w", best.Name, err)
	}
	return s, nil
}
