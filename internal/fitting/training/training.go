// Package training is a data set encoded for one fit, and what the reports of all fits share.
package training

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/expit-go/expit"
	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/internal/data/encode"
	"github.com/expit-go/expit/internal/data/rows"
	"github.com/expit-go/expit/internal/data/table"
	"github.com/expit-go/expit/internal/model"
	"github.com/expit-go/expit/optimizers"
)

// A Set must have its Source closed.
type Set struct {
	Table    *table.Table
	Source   rows.Source
	Encoding *encode.Encoding
}

// Encode learns an encoding, or extends an earlier one, and applies it.
func Encode(ctx context.Context, ds *data.Dataset, o encode.Options) (*Set, error) {
	if ds == nil {
		return nil, errors.New("the data set is nil")
	}
	encoding, err := learnEncoding(ctx, ds, o)
	if err != nil {
		return nil, err
	}
	src, err := encoding.Apply(ctx, (*table.Table)(ds), o.Task != encode.Unsupervised)
	if err != nil {
		return nil, err
	}
	return &Set{(*table.Table)(ds), src, encoding}, nil
}

// Interrupted is the Reason of a fit whose context ended.
const Interrupted = "interrupted"

// Report returns a report with no figures yet.
func (t *Set) Report(kind string) model.Report {
	nan := math.NaN()
	return model.Report{
		Model: kind, Rows: t.Source.Shape().Rows, Notes: slices.Clone(t.Encoding.Notes),
		Objective: nan, LogLikelihood: nan, Lambda: nan, NoiseVariance: nan, AIC: nan, BIC: nan, LogEvidence: nan,
	}
}

// Criteria fills in AIC and BIC from the log-likelihood and the count of parameters.
func (t *Set) Criteria(r *model.Report) {
	k := float64(r.Parameters)
	r.AIC, r.BIC = 2*k-2*r.LogLikelihood, k*math.Log(t.Encoding.Weight)-2*r.LogLikelihood
}

// BaseRates returns each class's share of the training weight.
func (t *Set) BaseRates() []float64 {
	rates := slices.Clone(t.Encoding.ClassWeights)
	for c := range rates {
		rates[c] /= t.Encoding.Weight
	}
	return rates
}

// learnEncoding learns from ds or, for an ensemble's member, from the ensemble's
// rows, its pattern. The totals are always those of ds.
func learnEncoding(ctx context.Context, ds *data.Dataset, o encode.Options) (*encode.Encoding, error) {
	if o.Earlier != nil {
		return o.Earlier.Extend(ctx, (*table.Table)(ds))
	}
	own, err := encode.Learn(ctx, (*table.Table)(ds), o)
	common := (*table.Table)(ds).Pattern()
	if err != nil || common == nil {
		return own, err
	}
	e, err := encode.Learn(ctx, common, o)
	if err != nil {
		return nil, err
	}
	e.Weight = own.Weight
	clear(e.ClassWeights)
	for c, name := range own.Classes {
		if at, ok := e.Class(name); ok {
			e.ClassWeights[at] += own.ClassWeights[c]
		}
	}
	return e, nil
}

// TermName names x[j].
func (t *Set) TermName(j int) string { return t.Encoding.Term(j).Name }

// Named puts the kind of model before an error, if there is one.
func Named(kind string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", kind, err)
}

// Assemble is model.Assemble, for the public type.
func Assemble(parts model.Parts, report model.Report) (*expit.Model, error) {
	m, err := model.Assemble(parts, report)
	return (*expit.Model)(m), err
}

// Usable reports whether a fit gave a model, if perhaps one that has not converged.
func Usable(m *expit.Model, err error) bool {
	return err == nil || m != nil && errors.As(err, new(*optimizers.NotConvergedError))
}
