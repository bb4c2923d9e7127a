package models

import (
	"cmp"
	"context"

	"github.com/expit-go/expit"
	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/graph"
	"github.com/expit-go/expit/internal/fitting/checkpoint"
	"github.com/expit-go/expit/internal/fitting/discriminative"
	"github.com/expit-go/expit/losses"
	"github.com/expit-go/expit/optimizers"
)

// Logistic models the classes' probabilities as the sigmoid, or for more than two
// classes the softmax, of f(x;θ). It minimises
//
//	Σᵢ wᵢ·(−log p(yᵢ|xᵢ)) + prior(θ)
type Logistic struct {
	// F is f. Nil is linear, with an intercept.
	F graph.Func
	// Prior is one from package losses, your own, [AutoPrior] or [Firth]. Nil is maximum likelihood.
	Prior losses.Prior
	// Loss replaces the cross-entropy. The model has probabilities only if it is a [losses.Likelihood].
	Loss losses.Loss
	// Optimizer nil picks a method from the graph and the shape of the data.
	Optimizer optimizers.Optimizer
	Stop      optimizers.Stop
	Precision graph.Precision
	// Seed fixes start values, batches and samples. One seed gives the same bits on any number of threads.
	Seed uint64

	// Positive names the positive one of two classes. By default it is the later.
	Positive string
	// Reference fixes the first class's score at zero, so that f has one output fewer than there are classes.
	Reference bool
	// ClassWeights say how much an error on each class counts; a class left out has 1.
	// Balanced multiplies them by what makes all classes count alike in total. Where
	// a model has probabilities, they move its decision and leave those alone.
	ClassWeights map[string]float64
	Balanced     bool
	// Bounds hold coefficients, named by term or by parameter, within limits.
	Bounds map[string]Bound
	// Start supplies start values, which are matched by parameter, column, level and class.
	Start *expit.Model
	// Update continues from a model of earlier rows, whose posterior becomes this fit's prior. That model must have
	// the same F and Loss, and have been fitted with standard errors. Its levels are kept, and new levels get the
	// strength of its prior.
	Update *expit.Model
	// Uncertainty asks for standard errors and intervals, or for the whole posterior.
	Uncertainty Uncertainty
	Sampling    Sampling
	// SamplingWeights marks whole-number row weights as sampling weights, as in a survey. Without it they count copies
	// of a row. Weights with fractions are always sampling weights.
	SamplingWeights bool
	// Baseline names, by column, the level that the others are compared with. By default it is the first.
	Baseline map[string]string
	// Progress is called with the objective after each step.
	Progress func(step int, loss float64)
	// Checkpoint saves a long fit as it goes, and resumes it.
	Checkpoint Checkpoint
}

func (l Logistic) spec(kind string, loss losses.Loss) discriminative.Spec {
	return complete(discriminative.Spec{
		Kind: kind, Target: discriminative.Classes{Positive: l.Positive, Reference: l.Reference, Weights: l.ClassWeights, Balanced: l.Balanced},
		F: l.F, Prior: l.Prior, Loss: cmp.Or(l.Loss, loss), Optimizer: l.Optimizer, Stop: l.Stop, Precision: l.Precision, Seed: l.Seed,
		Start: l.Start, Uncertainty: discriminative.Uncertainty(l.Uncertainty), Progress: l.Progress, Checkpoint: checkpoint.Options(l.Checkpoint),
		SamplingWeights: l.SamplingWeights, Baselines: l.Baseline, Update: l.Update, Sampling: discriminative.Sampling(l.Sampling),
	}, l.Bounds)
}

// complete adds the bounds to a spec, and lets a prior that is a way of fitting steer it.
func complete(s discriminative.Spec, bounds map[string]Bound) discriminative.Spec {
	s.Bounds = map[string]discriminative.Bound{}
	for name, bound := range bounds {
		s.Bounds[name] = discriminative.Bound{Lower: bound.lower, Upper: bound.upper}
	}
	if way, ok := s.Prior.(interface{ steer(*discriminative.Spec) }); ok && discriminative.NilPointer(way) == nil {
		way.steer(&s)
	}
	return s
}

// Fit fits the model to a data set whose target holds classes.
func (l Logistic) Fit(ctx context.Context, ds *data.Dataset) (*expit.Model, error) {
	return l.spec("logistic", losses.CrossEntropy{}).Fit(ctx, ds)
}

// Path returns a model for each of the strengths, which multiply the prior. Each
// fit starts from the one before, so it is quickest to go from strong to weak.
func (l Logistic) Path(ctx context.Context, ds *data.Dataset, strengths []float64) ([]*expit.Model, error) {
	return l.spec("logistic", losses.CrossEntropy{}).Path(ctx, ds, strengths)
}

// Objective compiles the objective without minimising it.
func (l Logistic) Objective(ctx context.Context, ds *data.Dataset) (*Objective, error) {
	return newObjective(l.spec("logistic", losses.CrossEntropy{}).Objective(ctx, ds))
}
