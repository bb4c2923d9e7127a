package models

import (
	"context"

	"github.com/expit-go/expit"
	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/internal/fitting/checkpoint"
	"github.com/expit-go/expit/internal/fitting/gaussian"
	"github.com/expit-go/expit/internal/fitting/generative"
	"github.com/expit-go/expit/optimizers"
)

// A Covariance is the shape of a mixture's components.
type Covariance uint8

// The shapes.
const (
	FullCovariance      = Covariance(gaussian.Full)      // a matrix for each component
	DiagonalCovariance  = Covariance(gaussian.Diagonal)  // a variance for each component and column
	TiedCovariance      = Covariance(gaussian.Tied)      // one matrix for all components
	SphericalCovariance = Covariance(gaussian.Spherical) // one variance for each component
)

// Mixture is a mixture of normal distributions, fitted by EM from a k-means++ start,
//
//	p(x) = Σₖ πₖ · N(x; μₖ, Σₖ).
//
// It needs no target. The model's classes are its components, "1", "2" and so on in the
// order of their means in the first column, and its probabilities are their responsibilities.
// Its parameters are "weights", "means" (components × columns), and "covariances" or, for
// DiagonalCovariance and SphericalCovariance, "variances". The limits are 4,096 columns
// (32,768 for variances) and 2²⁵ numbers in all covariances.
type Mixture struct {
	// Components is their number. Zero lets BIC choose, up to MaxComponents, which is 10.
	Components, MaxComponents int
	Covariance                Covariance
	// Restarts is the number of further runs from other starts. The likeliest run is kept.
	Restarts int
	// Floor is the least variance in any direction, as a share of the columns' variances: 1e-10.
	// A component that reaches it has collapsed, which the report notes. While BIC
	// chooses, it is widened instead, to the variances of the columns concerned.
	Floor float64
	// Stop may set Steps, MaxIter and LossTol, the least gain in log-likelihood for each row.
	// By default that is 1e-6, and a run goes on beyond it while the gains shrink quickly.
	Stop optimizers.Stop
	Seed uint64
	// Progress is called after each step of each run with the negative log-likelihood, summed over the rows.
	Progress func(step int, loss float64)
	// Checkpoint saves a long fit as it goes, and resumes it.
	Checkpoint Checkpoint
}

// Fit estimates the model. If it reaches MaxIter, it returns the model so far with a *optimizers.NotConvergedError.
func (m Mixture) Fit(ctx context.Context, ds *data.Dataset) (*expit.Model, error) {
	return m.spec().Cluster(ctx, ds)
}

func (m Mixture) spec() generative.Mixture {
	return generative.Mixture{Checkpoint: checkpoint.Options(m.Checkpoint), MixtureOptions: gaussian.MixtureOptions{
		Form: gaussian.Form(m.Covariance), Components: m.Components, MaxComponents: m.MaxComponents, Restarts: m.Restarts,
		Floor: m.Floor, Stop: m.Stop, Seed: m.Seed, Progress: m.Progress,
	}}
}

// MixtureClassifier gives each class a mixture of normal distributions of its own,
//
//	p(x, y=c) = π_c · Σₖ π_ck · N(x; μ_ck, Σ_ck).
//
// The model's parameters are "priors", and those of a Mixture behind each class's label
// and a slash, such as "fraud/means".
type MixtureClassifier struct {
	// These are as in Mixture, and hold for each class. But Floor is 1e-6, of the variances within classes.
	Components, MaxComponents int
	Covariance                Covariance
	Restarts                  int
	Floor                     float64
	Stop                      optimizers.Stop
	Seed                      uint64
	Progress                  func(step int, loss float64)
	Checkpoint                Checkpoint

	// ClassPriors gives π by label, up to a common factor. Nil means the classes' shares of the training weight.
	ClassPriors map[string]float64
	// Positive names the class, of two, that the score is the log odds of.
	Positive string
}

// Fit estimates the model. If it reaches MaxIter, it returns the model so far with a *optimizers.NotConvergedError.
func (c MixtureClassifier) Fit(ctx context.Context, ds *data.Dataset) (*expit.Model, error) {
	each := Mixture{
		Components: c.Components, MaxComponents: c.MaxComponents, Covariance: c.Covariance, Restarts: c.Restarts,
		Floor: c.Floor, Stop: c.Stop, Seed: c.Seed, Progress: c.Progress, Checkpoint: c.Checkpoint,
	}
	return each.spec().Classify(ctx, ds, generative.Classes{Priors: c.ClassPriors, Positive: c.Positive})
}
