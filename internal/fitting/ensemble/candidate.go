package ensemble

import (
	"context"
	"sync"

	"github.com/expit-go/expit"
	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/internal/data/table"
	"github.com/expit-go/expit/internal/fitting/discriminative"
	"github.com/expit-go/expit/internal/fitting/training"
	"github.com/expit-go/expit/internal/model"
)

// A candidate is a form with its fits.
type candidate struct {
	Form
	byFold []result
	whole  result // of all rows; a network has no model here
}

// A result is what a fit returned.
type result struct {
	model *expit.Model
	err   error
}

func (r result) parts() model.Parts { return *(*model.Model)(r.model).Parts() }

// A crew runs fits. Small batches cannot keep several cores busy, so they run side by side, unless their copies of the rows would be large.
type crew struct {
	sync.WaitGroup
	ctx   context.Context
	ds    *data.Dataset
	folds []fold
	cores chan struct{} // holds one for each fit that is running
}

func (w *crew) run(job func()) {
	const sideBySideBytes = 64 << 20
	if t := (*table.Table)(w.ds); t.Memory() != nil && t.Rows() <= sideBySideBytes/t.RowBytes() {
		w.Go(func() {
			w.cores <- struct{}{}
			defer func() { <-w.cores }()
			job()
		})
	} else {
		job()
	}
}

// fitFolds fits a candidate to the training rows of the first folds, as far as it has not been.
func (w *crew) fitFolds(c *candidate, count int) {
	const costlySteps = 25 // after which its predictions hardly change
	done := len(c.byFold)
	c.byFold = append(c.byFold, make([]result, count-done)...)
	for k := done; k < count; k++ {
		spec, r := c.Spec, &c.byFold[k]
		if spec.Seed += uint64(k); k > 0 || c.Kind != Network {
			spec.Progress = nil
		}
		switch c.Kind {
		case Network:
			spec.HeldOut = w.folds[k].test
		case Costly:
			spec.Stop.MaxIter = costlySteps
		}
		w.run(func() { *r = w.fit(spec, w.folds[k].train) })
	}
}

// fitWhole fits a candidate to all rows.
func (w *crew) fitWhole(c *candidate) {
	spec := c.Spec
	spec.Progress = nil
	c.whole = w.fit(spec, w.ds)
}

// fit does not begin once the context has ended.
func (w *crew) fit(spec discriminative.Spec, ds *data.Dataset) (r result) {
	if r.err = w.ctx.Err(); r.err == nil {
		r.model, r.err = spec.Fit(w.ctx, ds)
	}
	return r
}

// begin starts what is fitted of a form before the forms are compared.
func (w *crew) begin(form Form, tested int) *candidate {
	c := &candidate{Form: form}
	switch form.Kind {
	case Quick:
		w.run(func() {
			if w.fitWhole(c); c.failure() == nil {
				c.Spec.AutoStrength = c.whole.model.Report().Lambda
				w.fitFolds(c, tested)
			}
		})
	case Costly:
		w.fitFolds(c, 1)
	case Network:
		if c.Spec, c.whole.err = c.Spec.AsNetwork(w.ctx, w.ds); c.whole.err == nil {
			w.fitFolds(c, len(w.folds))
		}
	}
	return c
}

// members are the fits that the form's own model is the average of.
func (c *candidate) members() []result {
	if c.Kind == Network {
		return c.byFold
	}
	return []result{c.whole}
}

// failure returns the first error that left no model.
func (c *candidate) failure() error {
	for _, r := range append([]result{c.whole}, c.byFold...) {
		if !training.Usable(r.model, r.err) {
			return r.err
		}
	}
	return nil
}

// parts returns the form's own model or, until it has one, that of the first fold.
func (c *candidate) parts() (model.Parts, error) {
	if c.whole.model == nil && c.Kind != Network {
		return c.byFold[0].parts(), nil
	}
	var members []model.Parts
	for _, r := range c.members() {
		members = append(members, r.parts())
	}
	return evenAverage(members).parts()
}
