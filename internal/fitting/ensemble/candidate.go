package ensemble

import (
	"context"
	"sync"

	"github.com/expit-go/expit"
	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/internal/data/table"
	"github.com/expit-go/expit/internal/fitting/discriminative"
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

// fitForms fits a network to every fold, and any other form to all rows and to the folds that are tested.
func fitForms(ctx context.Context, forms []Form, ds *data.Dataset, folds []fold, tested int) (all []*candidate) {
	// Small batches cannot keep several cores busy, so fits run side by side, unless their copies of the rows would be large.
	const sideBySideBytes = 64 << 20
	t := (*table.Table)(ds)
	sideBySide := t.Memory() != nil && t.Rows() <= sideBySideBytes/t.RowBytes()
	var group sync.WaitGroup
	defer group.Wait()
	start := func(r *result, spec discriminative.Spec, rows *data.Dataset) {
		if group.Go(func() { r.model, r.err = spec.Fit(ctx, rows) }); !sideBySide {
			group.Wait()
		}
	}
	for _, form := range forms {
		c, spec := &candidate{Form: form}, form.Spec
		all = append(all, c)
		if !form.Network {
			spec.Progress, c.byFold = nil, make([]result, tested)
			start(&c.whole, spec, ds)
		} else if spec, c.whole.err = spec.AsNetwork(ctx, ds); c.whole.err == nil {
			c.byFold = make([]result, len(folds))
		}
		for k := range c.byFold {
			if form.Network {
				spec.HeldOut = folds[k].test
			}
			start(&c.byFold[k], spec, folds[k].train)
			spec.Seed, spec.Progress = spec.Seed+1, nil
		}
	}
	return all
}

// members are the fits that the form's own model is the average of.
func (c *candidate) members() []result {
	if c.Network {
		return c.byFold
	}
	return []result{c.whole}
}

// failure returns the first error that left no model.
func (c *candidate) failure() error {
	for _, r := range append([]result{c.whole}, c.byFold...) {
		if r.err != nil && !notConverged(r.model, r.err) {
			return r.err
		}
	}
	return nil
}

// parts returns the form's own model.
func (c *candidate) parts() (model.Parts, error) {
	var members []model.Parts
	for _, r := range c.members() {
		members = append(members, r.parts())
	}
	return evenAverage(members).parts()
}
