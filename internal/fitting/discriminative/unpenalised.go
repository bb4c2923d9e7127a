package discriminative

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/expit-go/expit"
	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/graph"
	"github.com/expit-go/expit/internal/fitting/inference"
	"github.com/expit-go/expit/internal/fitting/minimize"
	"github.com/expit-go/expit/internal/fitting/training"
	"github.com/expit-go/expit/internal/model"
)

// automaticErrors takes the predictions' variance from the posterior, and the table from a fit without the automatic prior.
// That prior is chosen to predict well, and pulls estimates so far from the truth that no interval around them would cover it.
func (o *outcome) automaticErrors() error {
	if !o.Auto.L1 {
		if err := o.measureCovariance(); err != nil && !errors.As(err, new(inference.Unsupported)) {
			return err
		}
	}
	m, err := o.fitUnpenalised()
	if err != nil {
		return err
	}
	parts, report := m.Disassemble()
	e, from := o.parts.Estimates, parts.Estimates
	type name struct{ term, class string }
	places := map[name]int{}
	for i := range from.Values {
		term, class := from.Name(i)
		places[name{term, class}] = i
	}
	e.Unpenalised = slices.Repeat([]float64{math.NaN()}, len(e.Values))
	e.StdErrors, e.AliasedWith = slices.Clone(e.Unpenalised), map[int]string{}
	if from.Freedoms != nil {
		e.Freedoms = slices.Clone(e.Unpenalised)
	}
	for line := range e.Values {
		term, class := e.Name(line)
		if i, ok := places[name{term, class}]; ok && from.AliasedWith[i] != "" {
			e.AliasedWith[line] = from.AliasedWith[i]
		} else if ok {
			e.Unpenalised[line], e.StdErrors[line] = from.Values[i], from.StdErrors[i]
			if from.Freedoms != nil {
				e.Freedoms[line] = from.Freedoms[i]
			}
		}
	}
	e.Freedom, e.Categories = from.Freedom, from.Categories
	o.report.Uncertainty = report.Uncertainty + ", without the automatic prior"
	return nil
}

// fitUnpenalised returns the maximum-likelihood fit or, if there is none, Firth's.
func (o *outcome) fitUnpenalised() (*model.Model, error) {
	p := o.problem
	if p.Network() {
		return nil, inference.Unsupported("a network's weights are not determined without its prior; predictions still have intervals")
	}
	if lines := len(o.parts.Estimates.Values); p.Weight/p.UnitWeight <= float64(lines/o.terms.classesShown()) {
		return nil, inference.Unsupported(fmt.Sprintf("%d rows cannot determine %d coefficients without a prior", p.Shape.Rows, lines))
	}
	s := Spec{
		Kind: o.Kind, Target: o.Target, F: o.F, Loss: o.Loss, Seed: o.Seed, Precision: graph.Float64,
		Uncertainty: o.Uncertainty, SamplingWeights: o.SamplingWeights, Baselines: o.Baselines, onlyForTable: true,
		learning: o.handedOn(o.pairs),
	}
	if !p.Linear { // its bounds may be what keeps f defined
		s.Bounds = o.Bounds
	}
	var err error
	if s.Start, err = training.Assemble(o.parts, o.report); err != nil {
		return nil, err
	}
	var m *expit.Model
	f, err := s.begin(o.ctx, (*data.Dataset)(o.Table))
	if err == nil {
		defer f.Source.Close()
		m, err = f.fitUnlessSeparated((*data.Dataset)(o.Table))
	}
	if separated, ok := errors.AsType[*SeparationError](err); ok {
		if !p.Linear || o.learned != nil || p.Width() > 1 || !p.Likelihood && !p.Canonical() || o.dispersion > 0 {
			return nil, inference.Unsupported(separated.says("some rows") + ", so without a prior there are no finite estimates")
		}
		o.note("%s, so the standard errors are those of Firth's estimates", separated.says("some rows"))
		if separated.Complete {
			o.note("all rows are separated: check that no column gives the target away")
		}
		f.Firth, f.Stop.GradTol = true, minimize.TableTol
		m, err = f.fit(minimize.Run{})
	}
	if o.ctx.Err() != nil {
		return nil, o.ctx.Err()
	}
	if err != nil {
		return nil, inference.Unsupported("without a prior, " + err.Error())
	}
	return (*model.Model)(m), nil
}

// fitUnlessSeparated is fitBegun, but does not set out for an optimum that evidently lies at infinity.
func (f *fitting) fitUnlessSeparated(ds *data.Dataset) (*expit.Model, error) {
	if f.problem.Penalties == nil {
		if s, err := minimize.EvidentSeparation(f.problem, f.start); err != nil {
			return nil, err
		} else if s != nil {
			return nil, f.separation(s)
		}
	}
	return f.fitBegun(ds)
}
