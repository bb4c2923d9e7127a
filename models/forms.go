package models

import (
	"cmp"
	"context"
	"errors"

	"github.com/expit-go/expit"
	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/graph"
	"github.com/expit-go/expit/internal/fitting/checkpoint"
	"github.com/expit-go/expit/internal/fitting/discriminative"
	"github.com/expit-go/expit/internal/fitting/ensemble"
	"github.com/expit-go/expit/internal/fitting/training"
	"github.com/expit-go/expit/layers"
	"github.com/expit-go/expit/losses"
	"github.com/expit-go/expit/optimizers"
)

// A Base tells [Network] and [Best] what to predict, and under which likelihood. It is a [Logistic] or a
// [Regression]. Only its Loss, Seed, Precision, Progress, SamplingWeights and the fields that concern classes may
// be set.
type Base interface {
	expit.Fitter
	base() discriminative.Spec
}

func (l Logistic) base() discriminative.Spec { return l.spec("logistic", losses.CrossEntropy{}) }

func (r Regression) base() discriminative.Spec { return r.spec() }

// Network is a neural network for tables that needs no tuning. Its f is
//
//	hidden := layers.Chain(layers.Dense(128), layers.ReLU, layers.Dropout(0.1))
//	layers.Chain(layers.Embed(4, layers.Ramps(96, 4)), hidden, hidden, layers.Output())
//
// with fewer units and ramps for few rows or many columns. The rows are dealt into five folds. For each, AdamW
// with a running average trains on the other four until the fold's loss stops falling. The model is the average of the five.
type Network struct {
	// Base is Logistic{} if it is nil.
	Base Base
}

// Fit fits the five networks, and joins them into one model.
func (n Network) Fit(ctx context.Context, ds *data.Dataset) (*expit.Model, error) {
	return blend(ctx, ds, "network", n.Base, func(s discriminative.Spec) []ensemble.Form {
		return []ensemble.Form{{Name: "network", Spec: s, Kind: ensemble.Network}}
	})
}

// Best averages the linear model under [AutoPrior], [layers.Additive] and [Network], with the weights that do best
// on held-out rows. Unless that average clearly improves on the linear model, the result is the linear model.
// The report's notes give each form's weight and held-out loss.
type Best struct {
	// Base is Logistic{} if it is nil.
	Base Base
}

// Fit fits the forms on the same folds, and joins them into one model.
func (b Best) Fit(ctx context.Context, ds *data.Dataset) (*expit.Model, error) {
	return blend(ctx, ds, "best", b.Base, func(s discriminative.Spec) []ensemble.Form {
		with := func(f graph.Func) discriminative.Spec {
			s := s
			s.F, s.Prior = f, AutoPrior{}
			return complete(s, nil)
		}
		return []ensemble.Form{
			{Name: "linear", Spec: with(layers.Output())},
			{Name: "additive", Spec: with(layers.Additive()), Kind: ensemble.Costly},
			{Name: "network", Spec: s, Kind: ensemble.Network},
		}
	})
}

func blend(ctx context.Context, ds *data.Dataset, kind string, base Base, forms func(discriminative.Spec) []ensemble.Form) (_ *expit.Model, err error) {
	defer func() { err = training.Named(kind, err) }()
	if err := discriminative.NilPointer(base); err != nil {
		return nil, err
	}
	s := cmp.Or[Base](base, Logistic{}).base()
	if s.F != nil || s.Prior != nil || s.Optimizer != nil || s.Stop != (optimizers.Stop{}) || len(s.Bounds) > 0 || s.Start != nil ||
		s.Update != nil || s.Uncertainty != 0 || s.Baselines != nil || s.Checkpoint != (checkpoint.Options{}) {
		return nil, errors.New("the form chooses f and how it is fitted, so its Base cannot have F, Prior, Optimizer, Stop, Bounds, Start, Update, Uncertainty, Baseline or Checkpoint")
	}
	_, ofClasses := s.Target.(discriminative.Classes)
	if _, likelihood := s.Loss.(losses.Likelihood); ofClasses && !likelihood {
		return nil, errors.New("the form averages probabilities, so the Loss of its Base must be a losses.Likelihood")
	}
	return ensemble.Blend{Kind: kind, Forms: forms(s)}.Fit(ctx, ds)
}
