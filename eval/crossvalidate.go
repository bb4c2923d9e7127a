package eval

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/expit-go/expit"
	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/internal/fitting/training"
)

// Options steer cross-validation. The zero value works.
type Options struct {
	// Splitter is AutoFolds{} if nil.
	Splitter Splitter
	// Metric is what models are ranked by. It is log loss by default, wherever all have it.
	Metric Metric
	// Progress, unless nil, is called after each fit.
	Progress func(done, total int)
}

// A Validation is the result of cross-validating one model.
type Validation struct {
	// Metrics are those of all test rows together, each under the model that did not
	// see it. AUC and average precision are means over the folds, and ROC is nil.
	Metrics *Metrics
	Folds   []*Metrics    // of each fold's test rows
	FitTime time.Duration // of all folds
	Notes   []string

	train []*Metrics // of each fold's training rows; only curves ask for them
}

// StdError is the standard error of a metric's mean over the folds. Folds share
// training rows, so it tends to be too small.
func (v *Validation) StdError(m Metric) float64 {
	if v == nil {
		return math.NaN()
	}
	_, stdError := meanOver(v.Folds, m.resolve(v.Metrics))
	return stdError
}

// meanOver passes over the folds that lack the metric.
func meanOver(folds []*Metrics, m Metric) (mean, stdError float64) {
	var n, weight, squares float64
	for _, s := range folds {
		if v := m.Of(s); !math.IsNaN(v) {
			n, weight, mean = n+1, weight+s.Weight, mean+s.Weight*v
		}
	}
	mean /= weight
	for _, s := range folds {
		if v := m.Of(s); !math.IsNaN(v) {
			squares += s.Weight * (v - mean) * (v - mean)
		}
	}
	if n < 2 {
		return mean, math.NaN()
	}
	return mean, math.Sqrt(squares / weight / (n - 1))
}

// CrossValidate fits a model to each fold's training rows and scores it on the
// fold's test rows. Each fit learns its own encoding, so nothing leaks from them.
// Test rows of a class that their training rows lack are left out, and named in
// the notes.
//
// If a fit does not converge, the result comes with an error that wraps
// [optimizers.NotConvergedError].
func CrossValidate(ctx context.Context, f expit.Fitter, ds *data.Dataset, o Options) (*Validation, error) {
	r, err := newRun(ctx, ds, o, 1)
	if err != nil {
		return nil, err
	}
	v, err := r.validate(ctx, f, r.split.Folds)
	if v != nil {
		v.Notes = slices.Concat(r.split.Notes, v.Notes)
	}
	if err != nil {
		return v, fmt.Errorf("eval: %w", err)
	}
	return v, nil
}

// A run cross-validates models on one split.
type run struct {
	Options
	split       *Split
	scoreTrain  bool
	done, total int
}

func newRun(ctx context.Context, ds *data.Dataset, o Options, models int) (*run, error) {
	if err := o.Metric.check(); err != nil {
		return nil, err
	}
	if models == 0 {
		return nil, errors.New("eval: there is nothing to try; give at least one model or value")
	}
	if o.Splitter == nil {
		o.Splitter = AutoFolds{}
	}
	split, err := o.Splitter.Split(ctx, ds)
	if err != nil {
		return nil, err
	}
	if split == nil || len(split.Folds) == 0 {
		return nil, errors.New("eval: the split has no folds")
	}
	for k, fold := range split.Folds {
		if fold.Train == nil || fold.Test == nil {
			return nil, fmt.Errorf("eval: fold %d lacks its training or test set", k+1)
		}
	}
	return &run{Options: o, split: split, total: models * len(split.Folds)}, nil
}

func (r *run) advance(fits int) {
	if r.done += fits; r.Progress != nil && fits > 0 {
		r.Progress(r.done, r.total)
	}
}

// validate runs the folds in turn: a fit that is worth spreading already uses every core.
func (r *run) validate(ctx context.Context, f expit.Fitter, folds []Fold) (*Validation, error) {
	end := r.done + len(folds)
	defer func() { r.advance(end - r.done) }()
	if f == nil {
		return nil, errors.New("the fitter is nil")
	}
	var v Validation
	var pooled *tally
	var unfinished error
	unknown := map[string]int{}
	for k, fold := range folds {
		inFold := func(err error) error { return fmt.Errorf("fold %d of %d: %w", k+1, len(folds), err) }
		start := time.Now()
		m, err := f.Fit(ctx, fold.Train)
		if v.FitTime += time.Since(start); !training.Usable(m, err) {
			return nil, inFold(err)
		} else if err != nil && unfinished == nil {
			unfinished = inFold(err)
		}
		t, err := measure(ctx, m, fold.Test, true)
		if err != nil {
			return nil, inFold(err)
		}
		for label, rows := range t.unknown {
			unknown[label] += rows
			t.rows -= rows
		}
		if pooled == nil {
			pooled = t.blank()
		}
		pooled.merge(t)
		if v.Folds = append(v.Folds, t.scores()); r.scoreTrain {
			s, err := Measure(ctx, m, fold.Train)
			if err != nil {
				return nil, inFold(err)
			}
			v.train = append(v.train, s)
		}
		r.advance(1)
	}
	if len(unknown) > 0 {
		rows := 0
		for _, n := range unknown {
			rows += n
		}
		v.Notes = []string{fmt.Sprintf("%s: absent from the training rows of some fold, so %d of the test rows could not be scored",
			nameClasses(slices.Sorted(maps.Keys(unknown))), rows)}
	}
	if pooled.weight == 0 {
		return nil, errors.New("no test row could be scored: each has weight 0, or a class that its training rows lack")
	}
	v.Metrics = pooled.scores()
	v.Metrics.AUC, _ = meanOver(v.Folds, ByAUC)
	v.Metrics.AveragePrecision, _ = meanOver(v.Folds, ByAveragePrecision)
	return &v, unfinished
}
