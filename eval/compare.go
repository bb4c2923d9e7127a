package eval

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/expit-go/expit"
	"github.com/expit-go/expit/data"
)

// A Candidate is a model to compare.
type Candidate struct {
	Name   string
	Fitter expit.Fitter
}

// A Trial is how one candidate did.
type Trial struct {
	Candidate
	// Validation is nil if a fit failed.
	Validation *Validation
	// Err says why a fit failed or, if there is a Validation, that one did not converge.
	Err error
	// Value is the comparison's metric, and StdError its standard error. Both may be NaN.
	Value, StdError float64

	index int // among the candidates
}

// A Comparison ranks models that were cross-validated on the same folds.
type Comparison struct {
	Metric Metric
	// Trials has the best first. After the ranked ones come those that lack the
	// metric, those that did not converge, and those that failed.
	Trials []Trial
	Notes  []string
}

// Compare cross-validates the candidates on shared folds and ranks them. By default
// it goes by log loss, or by error rate if some have no probabilities. A candidate
// that fails does not stop the others. If none gives a figure to rank, the
// comparison comes with an error.
func Compare(ctx context.Context, candidates []Candidate, ds *data.Dataset, o Options) (*Comparison, error) {
	r, err := newRun(ctx, ds, o, len(candidates))
	if err != nil {
		return nil, err
	}
	trials, err := r.try(ctx, nil, candidates...)
	if err != nil {
		return nil, err
	}
	return r.rank(trials)
}

// try appends a trial for each candidate. Only the end of the context is an error.
func (r *run) try(ctx context.Context, trials []Trial, candidates ...Candidate) ([]Trial, error) {
	for _, c := range candidates {
		t := Trial{Candidate: c, index: len(trials)}
		if t.Validation, t.Err = r.validate(ctx, c.Fitter, r.split.Folds); ctx.Err() != nil {
			return nil, ctx.Err()
		}
		trials = append(trials, t)
	}
	return trials, nil
}

func (t *Trial) scores() *Metrics {
	if t.Validation == nil {
		return nil
	}
	return t.Validation.Metrics
}

// standing is 0 for a trial that can win.
func (t *Trial) standing() int {
	switch {
	case t.Validation == nil:
		return 3
	case t.Err != nil:
		return 2
	case math.IsNaN(t.Value):
		return 1
	}
	return 0
}

func (r *run) rank(trials []Trial) (*Comparison, error) {
	c := &Comparison{Trials: slices.Clone(trials), Notes: slices.Clone(r.split.Notes)}
	var all []*Metrics
	for _, t := range trials {
		if t.Validation == nil {
			continue
		}
		all = append(all, t.scores())
		for _, note := range t.Validation.Notes {
			if !slices.Contains(c.Notes, note) {
				c.Notes = append(c.Notes, note)
			}
		}
	}
	c.Metric = r.Metric.resolve(all...)
	for i := range c.Trials {
		t := &c.Trials[i]
		t.Value, t.StdError = c.Metric.Of(t.scores()), t.Validation.StdError(c.Metric)
	}
	sign := metrics[c.Metric].sign
	slices.SortStableFunc(c.Trials, func(a, b Trial) int {
		// Negated, a NaN comes last.
		return cmp.Or(a.standing()-b.standing(), cmp.Compare(-sign*b.Value, -sign*a.Value),
			cmp.Compare(-ByLogLoss.Of(b.scores()), -ByLogLoss.Of(a.scores())))
	})
	switch best := c.Trials[0]; {
	case best.Err != nil:
		return c, fmt.Errorf("eval: no model was fitted on every fold; %s: %w", best.Name, best.Err)
	case math.IsNaN(best.Value):
		return c, fmt.Errorf("eval: no model has the metric %q on these folds; choose another", c.Metric)
	}
	return c, nil
}
