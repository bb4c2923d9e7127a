package models

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/internal/data/encode"
	"github.com/expit-go/expit/internal/data/rows"
	"github.com/expit-go/expit/internal/data/table"
	"github.com/expit-go/expit/internal/model"
)

// training is a data set encoded for one fit. Its source must be closed.
type training struct {
	src      rows.Source
	encoding *encode.Encoding
}

func encodeTraining(ctx context.Context, ds *data.Dataset, o encode.Options) (*training, error) {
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
	return &training{src: src, encoding: encoding}, nil
}

// reasonInterrupted is the Reason of a fit whose context ended.
const reasonInterrupted = "interrupted"

// report returns a report with no figures yet.
func (t *training) report(kind string) model.Report {
	nan := math.NaN()
	return model.Report{
		Model: kind, Rows: t.src.Shape().Rows, Notes: slices.Clone(t.encoding.Notes),
		Objective: nan, LogLikelihood: nan, Lambda: nan, NoiseVariance: nan, AIC: nan, BIC: nan, LogEvidence: nan,
	}
}

// criteria fills in AIC and BIC from the log-likelihood and the count of parameters.
func (t *training) criteria(r *model.Report) {
	k := float64(r.Parameters)
	r.AIC, r.BIC = 2*k-2*r.LogLikelihood, k*math.Log(t.encoding.Weight)-2*r.LogLikelihood
}

// baseRates returns each class's share of the training weight.
func (t *training) baseRates() []float64 {
	rates := slices.Clone(t.encoding.ClassWeights)
	for c := range rates {
		rates[c] /= t.encoding.Weight
	}
	return rates
}

// learnEncoding learns from ds or, for an ensemble's member, from the ensemble's
// rows. The totals are always those of ds.
func learnEncoding(ctx context.Context, ds *data.Dataset, o encode.Options) (*encode.Encoding, error) {
	own, err := encode.Learn(ctx, (*table.Table)(ds), o)
	common := commonRowsOf(ctx, ds)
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
