package models

import (
	"context"

	"github.com/expit-go/expit"
	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/internal/fitting/gaussian"
	"github.com/expit-go/expit/internal/fitting/generative"
)

// QDA is quadratic discriminant analysis: each class is a normal distribution with its own
// mean and covariance,
//
//	p(x, y=c) = π_c · N(x; μ_c, Σ_c).
//
// The model's parameters are "priors", "means" (classes × columns) and "covariances"
// (classes × columns × columns). A covariance with no inverse is regularised, with a note.
// The limits are 4,096 columns and 2²⁵ numbers in all covariances.
//
// Where the matrices would hold over 2¹⁸ numbers and each has too few rows, Σ_c is kept as a diagonal,
// row c of "unique_variances", plus FᵀF, with F in "loadings_0", "loadings_1" and so on. There
// are then no "covariances", and the limits are 32,768 columns and 2²⁵ cells of data.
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
	return q.fit(ctx, ds, gaussian.Full)
}

func (q QDA) fit(ctx context.Context, ds *data.Dataset, form gaussian.Form) (*expit.Model, error) {
	o := gaussian.Options{Unbiased: q.Unbiased, Shrink: q.Shrink, Floor: q.Floor}
	return generative.Classes{Priors: q.ClassPriors, Positive: q.Positive}.Discriminant(ctx, ds, form, o)
}

// LDA is linear discriminant analysis: the classes are normal distributions that share one covariance,
//
//	p(x, y=c) = π_c · N(x; μ_c, Σ),
//
// so that the log odds are linear in x. Its fields, limits and parameters are those of
// QDA, but "covariances" holds one matrix, or there is only "loadings_0".
type LDA QDA

// Fit estimates the model in one pass over the rows.
func (l LDA) Fit(ctx context.Context, ds *data.Dataset) (*expit.Model, error) {
	return QDA(l).fit(ctx, ds, gaussian.Tied)
}
