package eval

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/expit-go/expit"
	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/internal/fitting/search"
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

// maxWidening is how far ScaleSearch may go past its grid.
const maxWidening = 1e8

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
	grid := make([]float64, 1+int(math.Ceil(2*math.Log10(high/low)-1e-9)))
	for step := range grid {
		grid[step] = low * math.Pow(10, float64(step)/2)
	}
	r, err := newRun(ctx, ds, o, len(grid))
	if err != nil {
		return nil, err
	}
	var values []float64
	var trials []Trial
	var c *Comparison
	widening := search.Widening{Step: math.Sqrt(10), Lowest: low / maxWidening, Highest: slices.Max(grid) * maxWidening, Patience: 1}
	best, cutShort, err := widening.Run(grid, func(value float64) (_ bool, err error) {
		values = append(values, value)
		r.total = max(r.total, len(values)*len(r.split.Folds))
		if trials, err = r.try(ctx, trials, candidatesAt([]float64{value}, fitter)...); err != nil {
			return false, err
		}
		c, err = r.rank(trials)
		if len(values) < len(grid) {
			err = nil // a later value may yet give a figure
		}
		return values[c.Trials[0].index] == value, err
	})
	if err != nil {
		return nil, err
	}
	if cutShort {
		c.Notes = append(c.Notes, fmt.Sprintf("the best value, %.3g, is still on the edge of the widened grid", best))
	}
	return finish(ctx, c, values, ds)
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
