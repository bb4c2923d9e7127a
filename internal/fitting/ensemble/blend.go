package ensemble

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/expit-go/expit"
	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/graph"
	"github.com/expit-go/expit/internal/cpu/team"
	"github.com/expit-go/expit/internal/fitting/discriminative"
	"github.com/expit-go/expit/internal/fitting/training"
	"github.com/expit-go/expit/internal/model"
)

// enoughHeldOut rows settle the weights, so no further fold is fitted for their sake.
const enoughHeldOut = 2000

// A Form is a way to make f.
type Form struct {
	Name string
	Spec discriminative.Spec
	Kind FormKind
}

// A FormKind says how a form is fitted.
type FormKind int

const (
	// Quick is fitted to all rows, and to the folds that are tested.
	Quick FormKind = iota
	// Costly is fitted to the first fold, to the others that are tested, and to all rows, but only while it earns a large share.
	Costly
	// Network has its spec completed as that form, which is the average of every fold's model.
	Network
)

// A Blend weighs forms by their loss on held-out rows. The first is the plain one: the others
// must clearly improve on it, and are left out with a note if they cannot be fitted.
type Blend struct {
	Kind  string
	Forms []Form
}

// Fit fits the forms and joins them.
func (g Blend) Fit(ctx context.Context, ds *data.Dataset) (*expit.Model, error) {
	if ds == nil || ds.Rows() == 0 {
		return nil, errors.New("the data set is empty")
	}
	plain := g.Forms[0]
	folds, err := split(ctx, ds, plain.Spec)
	if errors.Is(err, errFewRows) && plain.Kind != Network {
		m, err := plain.Spec.Fit(ctx, ds)
		return annotated(m, err, g.Kind, fmt.Sprintf("the form is %s, since %v", plain.Name, errFewRows))
	} else if err != nil {
		return nil, err
	}
	tested := folds[:min(len(folds), 1+enoughHeldOut/folds[0].test.Rows())]
	w, c := &crew{ctx: ctx, ds: ds, folds: folds, cores: make(chan struct{}, team.Size())}, contest{}
	for _, form := range g.Forms {
		c.all = append(c.all, w.begin(form, len(tested)))
	}
	w.Wait()
	if first := c.all[0]; first.whole.model != nil && first.failure() != nil && ctx.Err() == nil {
		return annotated(first.whole.model, first.whole.err, g.Kind, fmt.Sprintf("the form is %s, since a fold could not be fitted: %v", plain.Name, first.failure()))
	}
	if err := c.screen(w, 1, func(one *candidate) { w.fitFolds(one, len(tested)) }); err != nil {
		return nil, err
	}
	if err := c.screen(w, len(tested), w.fitWhole); err != nil {
		return nil, err
	}
	h, err := c.test(ctx, tested)
	if err != nil {
		return nil, err
	}
	return g.join(ctx, h, c.all, ds, c.notes)
}

// A contest has the candidates that are left, and notes on the others.
type contest struct {
	all   []*candidate
	notes []string
}

// test leaves out the candidates that have failed, and has the others predict some folds.
func (c *contest) test(ctx context.Context, folds []fold) (*heldOut, error) {
	if err := cmp.Or(ctx.Err(), c.all[0].failure()); err != nil {
		return nil, err
	}
	c.all = slices.DeleteFunc(c.all, func(one *candidate) bool {
		err := one.failure()
		if err != nil {
			c.notes = append(c.notes, fmt.Sprintf("the %s form is left out: %v", one.Name, err))
		}
		return err != nil
	})
	h := new(heldOut)
	for _, one := range c.all {
		if err := h.add(ctx, one, folds); err != nil {
			return nil, err
		}
	}
	return h, nil
}

// screen fails the costly candidates that earn no large share on so many folds. It goes on with the others.
func (c *contest) screen(w *crew, folds int, goOn func(*candidate)) error {
	const largeShare = 0.4
	if !slices.ContainsFunc(c.all, func(one *candidate) bool { return one.Kind == Costly && one.failure() == nil }) {
		return nil
	}
	h, err := c.test(w.ctx, w.folds[:folds])
	if err != nil {
		return err
	}
	weights, err := h.weigh(w.ctx)
	if err != nil {
		return err
	}
	defer w.Wait()
	for i, one := range c.all {
		if one.Kind == Costly && weights[i] >= largeShare {
			goOn(one)
		} else if one.Kind == Costly {
			one.whole.err = fmt.Errorf("on %d held-out rows it did no better than the others", h.labels.N)
		}
	}
	return nil
}

// join weighs the candidates, and states their average as a model.
func (g Blend) join(ctx context.Context, h *heldOut, all []*candidate, ds *data.Dataset, notes []string) (*expit.Model, error) {
	weights, err := h.weigh(ctx)
	if err != nil {
		return nil, err
	}
	loss, err := h.meanLoss(ctx, weights)
	if err != nil {
		return nil, err
	}
	nan := math.NaN()
	report := model.Report{Model: g.Kind, Rows: ds.Rows(), Converged: true, Reason: "all members were fitted", Objective: nan, LogLikelihood: nan, Lambda: nan}
	var used, figures []string
	var unfinished error
	for i, c := range all {
		alone, err := h.meanLoss(ctx, h.only(i))
		if err != nil {
			return nil, err
		}
		if figures = append(figures, fmt.Sprintf("%s %.2g (%.4g)", c.Name, weights[i], alone)); weights[i] == 0 {
			continue
		}
		used = append(used, c.Name)
		for _, member := range c.members() {
			r := member.model.Report()
			report.Iterations, report.Parameters = report.Iterations+r.Iterations, report.Parameters+r.Parameters
			if member.err != nil && unfinished == nil {
				unfinished, report.Converged, report.Reason = member.err, false, c.Name+": "+r.Reason
			}
		}
	}
	if len(g.Forms) > 1 {
		notes = append(notes, fmt.Sprintf("the forms' weights, with their losses on %d held-out rows: %s; together %.4g", h.labels.N, strings.Join(figures, ", "), loss))
	} else {
		notes = append(notes, fmt.Sprintf("the loss on %d held-out rows is %.4g", h.labels.N, loss))
	}
	if only := slices.Index(weights, 1); only >= 0 && all[only].Kind != Network { // it keeps its coefficients
		return annotated(all[only].whole.model, unfinished, g.Kind, notes...)
	}
	parts, err := average{h.forms, weights}.parts()
	if err != nil {
		return nil, err
	}
	if parts.Float32 = g.Forms[0].Spec.Precision == graph.Float32; parts.NoiseVariance > 0 {
		parts.NoiseVariance = 2 * loss
	}
	report.Method, report.Notes = "averaging "+strings.Join(used, ", "), slices.Concat(parts.Encoding.Notes, notes)
	m, err := training.Assemble(parts, report)
	if err != nil {
		return nil, err
	}
	return m, unfinished
}

// annotated returns the result of a fit as that of another kind, with more notes.
func annotated(m *expit.Model, unfinished error, kind string, notes ...string) (*expit.Model, error) {
	if m == nil {
		return nil, unfinished
	}
	parts, report := (*model.Model)(m).Disassemble()
	report.Model, report.Notes = kind, append(report.Notes, notes...)
	m, err := training.Assemble(parts, report)
	return m, cmp.Or(err, unfinished)
}
