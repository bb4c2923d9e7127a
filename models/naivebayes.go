package models

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/expit-go/expit"
	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/data/encode"
	"github.com/expit-go/expit/internal/fitting/bayes"
)

// A Distribution is the law that naive Bayes gives a column in each class.
type Distribution uint8

const (
	// ByColumn makes a column of 0s and 1s Bernoulli, and other numbers Gaussian. But 100
	// or more columns of numbers that are never negative and four fifths zero are Multinomial.
	ByColumn = Distribution(bayes.Auto)
	// Gaussian is a normal law.
	Gaussian = Distribution(bayes.Gaussian)
	// Bernoulli sees only whether a number is above 0, or whether a text has a word.
	Bernoulli = Distribution(bayes.Bernoulli)
	// Multinomial takes the columns together as counts of draws from one urn.
	Multinomial = Distribution(bayes.Multinomial)
	// Categorical takes whole numbers from 0 as the codes of levels.
	Categorical = Distribution(bayes.Categorical)
)

// NaiveBayes takes the columns to be independent within each class,
//
//	p(x, y=c) = π_c · ∏ⱼ p(xⱼ | c).
//
// A missing cell or an unseen level is left out of the product.
//
// The model's parameters are "priors"; "distributions", each column's Distribution;
// "means" and "variances" (classes × Gaussian columns); and "probabilities" (classes ×
// values, with a value for each number, level or word, and 0 at Gaussian columns).
type NaiveBayes struct {
	// Distribution is that of the columns of numbers. Categories are always categorical,
	// booleans Bernoulli and dates Gaussian. Text is multinomial unless this is Bernoulli.
	Distribution Distribution
	// Smoothing is added to every count: 1. The estimate is the mean of the posterior
	// under a Dirichlet or Beta prior whose parameters all equal Smoothing.
	Smoothing float64
	// Unsmoothed is maximum likelihood, under which one value that a class never had rules it out.
	Unsmoothed bool
	// ClassPriors gives π by label, up to a common factor. Nil means the classes' shares of the training weight.
	ClassPriors map[string]float64
	// Floor is the share of a column's variance within classes that takes the place of a variance of zero: 0.01.
	Floor float64
	// Positive names the class, of two, that the score is the log odds of.
	Positive string
}

// Fit estimates the model from sums over the rows.
func (n NaiveBayes) Fit(ctx context.Context, ds *data.Dataset) (*expit.Model, error) {
	g := generative{name: "naive Bayes", classPriors: n.ClassPriors, invalid: n.check(), encode: encode.Options{
		Positive: n.Positive, SkipMissing: true, KeepConstant: n.Distribution == Multinomial,
	}}
	return g.fit(ctx, ds, func(f *jointFit) (*expit.Model, error) {
		o := bayes.Options{Forced: bayes.Family(n.Distribution), Floor: n.Floor, Priors: f.priors}
		if !n.Unsmoothed {
			o.Smoothing = cmp.Or(n.Smoothing, 1)
		}
		if n.Distribution == Categorical {
			if err := f.readCodes(); err != nil {
				return nil, err
			}
		}
		r, err := bayes.Fit(ctx, &f.parts, f.Source, o)
		if err != nil {
			return nil, err
		}
		f.record(r.LogLikelihood, r.Free, r.Notes)
		var b ir.Builder
		scores := r.LogJoint(&b, func(v ir.Value) ir.Value { return f.logOdds(&b, v) })
		return f.assemble(&b, scores, r.LogJoint(&b, func(v ir.Value) ir.Value { return v }))
	})
}

func (n NaiveBayes) check() error {
	switch {
	case n.Distribution > Categorical:
		return fmt.Errorf("there is no Distribution %d", n.Distribution)
	case !(n.Smoothing >= 0) || math.IsInf(n.Smoothing, 0):
		return fmt.Errorf("a Smoothing of %g is not a count; it must be finite and not negative", n.Smoothing)
	case n.Unsmoothed && n.Smoothing != 0:
		return errors.New("set Smoothing or Unsmoothed, not both")
	}
	return checkShare("Floor", n.Floor)
}

// readCodes encodes the rows again, with the columns of numbers as categories.
func (f *jointFit) readCodes() error {
	e, err := bayes.AsCategories(f.ctx, f.Encoding, f.table)
	if err != nil || e == f.Encoding {
		return err
	}
	src, err := e.Apply(f.ctx, f.table, true)
	if err != nil {
		return err
	}
	f.Source, src = src, f.Source
	f.Encoding, f.parts.Encoding = e, e
	return src.Close()
}
