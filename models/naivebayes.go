package models

import (
	"context"

	"github.com/expit-go/expit"
	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/internal/fitting/bayes"
	"github.com/expit-go/expit/internal/fitting/generative"
)

// A Distribution is the distribution that naive Bayes gives a column in each class.
type Distribution uint8

const (
	// ByColumn makes a column of 0s and 1s Bernoulli, and other numbers Gaussian. Ten or more
	// columns that are mostly zero and never negative may also be Multinomial or Bernoulli:
	// cross-validation on a sample decides.
	ByColumn = Distribution(bayes.Auto)
	// Gaussian is a normal distribution.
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
// The model's parameters are "priors"; "distributions", each column's Distribution, or 0 if it is unused;
// "means" and "variances" (classes × Gaussian columns); and "probabilities" (classes ×
// values, with a value for each number, level or word, and 0 at Gaussian columns).
type NaiveBayes struct {
	// Distribution is that of the columns of numbers. Categories are always categorical,
	// booleans Bernoulli and dates Gaussian. Text is multinomial unless this is Bernoulli.
	Distribution Distribution
	// Smoothing is added to every count: 1, or with weights that of one observation. The estimate is
	// the mean of the posterior under a Dirichlet or Beta prior whose parameters all equal Smoothing.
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
	return generative.Classes{Priors: n.ClassPriors, Positive: n.Positive}.NaiveBayes(ctx, ds, bayes.Options{
		Forced: bayes.Family(n.Distribution), Smoothing: n.Smoothing, Unsmoothed: n.Unsmoothed, Floor: n.Floor,
	})
}
