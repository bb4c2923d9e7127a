package models

import (
	"context"
	"errors"

	"github.com/expit-go/expit"
	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/data/encode"
	"github.com/expit-go/expit/internal/fitting/gaussian"
)

// QDA is quadratic discriminant analysis: each class is a normal law with its own
// mean and covariance,
//
//	p(x, y=c) = π_c · N(x; μ_c, Σ_c).
//
// The model's parameters are "priors", "means" (classes × columns) and "covariances"
// (classes × columns × columns). A covariance with no inverse is mended, with a note.
// The limits are 4,096 columns and 2²⁵ numbers in all covariances.
type QDA struct {
	// ClassPriors gives π by label, up to a common factor. Nil means the classes' shares of the training weight.
	ClassPriors map[string]float64
	// Unbiased divides by n−1, or for LDA by n less the number of classes, as R does. The default, n, is maximum likelihood.
	Unbiased bool
	// Shrink, from 0 to 1, gives (1−Shrink)·Σ + Shrink·D, where the diagonal D holds each column's variance within classes.
	Shrink float64
	// Floor is the share of D that takes the place of a variance of zero: 0.01.
	Floor float64
	// Positive names the class, of two, that the score is the log odds of.
	Positive string
}

// Fit estimates the model in one pass over the rows.
func (q QDA) Fit(ctx context.Context, ds *data.Dataset) (*expit.Model, error) {
	return q.generative("qda").fit(ctx, ds, func(f *jointFit) (*expit.Model, error) {
		laws, err := q.estimate(f, gaussian.Full)
		if err != nil {
			return nil, err
		}
		var b ir.Builder
		joint := b.Add(laws.Store(&f.parts, "").LogDensities(&b, b.Input(laws.D)), f.logPriors(&b))
		return f.assemble(&b, f.logOdds(&b, joint), joint)
	})
}

func (q QDA) generative(name string) generative {
	return generative{
		name: name, encode: encode.Options{Positive: q.Positive, DropFirst: true}, classPriors: q.ClassPriors,
		invalid: errors.Join(checkShare("Shrink", q.Shrink), checkShare("Floor", q.Floor)),
	}
}

func (q QDA) estimate(f *jointFit, form gaussian.Form) (*gaussian.ClassFit, error) {
	query := gaussian.Query{Layout: gaussian.Layout{Form: form, K: len(f.priors), D: f.Encoding.Width()}, Name: f.termName}
	fit, err := gaussian.FitClasses(f.ctx, f.Source, query, gaussian.Options{
		Unbiased: q.Unbiased, Shrink: q.Shrink, Floor: q.Floor, Classes: f.Encoding.Classes, Indicator: f.isIndicator,
	})
	if err != nil {
		return nil, err
	}
	f.record(fit.LogLikelihood, fit.Free(), fit.Notes)
	return fit, nil
}
