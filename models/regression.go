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

// Regression models a number as f(x;θ) plus Gaussian noise. It minimises
//
//	½ Σᵢ wᵢ·(yᵢ − f(xᵢ;θ))² + prior(θ)
//
// so L2(λ) stands for a prior of precision α under noise of precision β with
// λ = α/β. The noise variance is then estimated as twice that minimum over Σw − k,
// where k counts the parameters that no prior holds.
//
// The fields are those of [Logistic].
type Regression struct {
	F     graph.Func
	Prior losses.Prior
	// Loss replaces the half square, as a likelihood such as [losses.Poisson] does. Standard errors take it
	// as a negative log-likelihood. Several targets have [losses.Gaussian] by default.
	Loss      losses.Loss
	Optimizer optimizers.Optimizer
	Stop      optimizers.Stop
	Precision graph.Precision
	Seed      uint64

	Bounds          map[string]Bound
	Start           *expit.Model
	Update          *expit.Model
	Uncertainty     Uncertainty
	Sampling        Sampling
	SamplingWeights bool
	Baseline        map[string]string
	Progress        func(step int, loss float64)
	Checkpoint      Checkpoint
}

func (r Regression) spec() discriminative.Spec {
	target := discriminative.Quantity{}
	if r.Loss == nil {
		target.Several = losses.Gaussian{}
	}
	return complete(discriminative.Spec{
		Kind: "regression", Target: target,
		F: r.F, Prior: r.Prior, Loss: cmp.Or[losses.Loss](r.Loss, losses.Squared{}), Optimizer: r.Optimizer, Stop: r.Stop, Precision: r.Precision, Seed: r.Seed,
		Start: r.Start, Uncertainty: discriminative.Uncertainty(r.Uncertainty), Progress: r.Progress, Checkpoint: checkpoint.Options(r.Checkpoint),
		SamplingWeights: r.SamplingWeights, Baselines: r.Baseline, Update: r.Update, Sampling: discriminative.Sampling(r.Sampling),
	}, r.Bounds)
}

// Fit fits the model to a data set whose target holds numbers.
func (r Regression) Fit(ctx context.Context, ds *data.Dataset) (*expit.Model, error) {
	return r.spec().Fit(ctx, ds)
}

// Path is as [Logistic.Path].
func (r Regression) Path(ctx context.Context, ds *data.Dataset, strengths []float64) ([]*expit.Model, error) {
	return r.spec().Path(ctx, ds, strengths)
}

// Objective compiles the objective without minimising it.
func (r Regression) Objective(ctx context.Context, ds *data.Dataset) (*Objective, error) {
	return newObjective(r.spec().Objective(ctx, ds))
}
