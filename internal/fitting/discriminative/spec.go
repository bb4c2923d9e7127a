// Package discriminative fits the models that minimise a loss on f(x;θ). It encodes the
// rows, traces the graph, has it minimised, and states the result as a model.
package discriminative

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"

	"github.com/expit-go/expit"
	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/graph"
	"github.com/expit-go/expit/internal/fitting/checkpoint"
	"github.com/expit-go/expit/internal/fitting/minimize"
	"github.com/expit-go/expit/internal/fitting/objective"
	"github.com/expit-go/expit/internal/fitting/training"
	"github.com/expit-go/expit/losses"
	"github.com/expit-go/expit/optimizers"
)

// A Spec is what the specifications of package models have in common, which documents the fields.
type Spec struct {
	Kind   string
	Target Target

	F               graph.Func
	Loss            losses.Loss
	Prior           losses.Prior
	Optimizer       optimizers.Optimizer
	Stop            optimizers.Stop
	Precision       graph.Precision
	Seed            uint64
	Bounds          map[string]Bound
	Update          *expit.Model
	Start           *expit.Model
	Uncertainty     Uncertainty
	Sampling        Sampling
	SamplingWeights bool
	Baselines       map[string]string
	Progress        func(step int, loss float64)
	Checkpoint      checkpoint.Options

	// HeldOut, unless nil, has the rows that early stopping watches, in place of a share of the training rows.
	HeldOut *data.Dataset

	// Auto or Firth is set for a Prior that is a way of fitting, and has no term of its own.
	Auto  *AutoPrior
	Firth bool
	// AutoStrength, if above 0, is what Auto has chosen on rows much like these, and spares the search.
	AutoStrength float64

	learning
	onlyForTable bool // the model will not predict
	// firstFormat is set to resume a checkpoint of format 1, whose fit must keep its objective: it
	// set no outliers aside, held no rows out unasked, and did not keep copies of a row together.
	firstFormat bool
}

// ErrWayOfFitting is the error for asking such a prior for its term.
var ErrWayOfFitting = errors.New("AutoPrior and Firth are ways of fitting, and serve only as a model's whole Prior")

// NilPointer returns an error if a loss, prior or optimiser is one, since its methods would panic.
func NilPointer(parts ...any) error {
	for _, part := range parts {
		if v := reflect.ValueOf(part); v.Kind() == reflect.Pointer && v.IsNil() {
			return fmt.Errorf("a nil %T is set; leave the field out for the default", part)
		}
	}
	return nil
}

// describePrior returns the prior in words when multiplied by factor, and its strength if it has just one.
func (s *Spec) describePrior(factor float64) (string, float64) {
	if described, ok := s.Prior.(losses.Described); ok {
		return described.Describe(factor)
	}
	if s.Update != nil {
		return "an earlier model's posterior", math.NaN()
	}
	if s.Prior == nil {
		return "none", math.NaN()
	}
	return fmt.Sprintf("%T", s.Prior), math.NaN()
}

// shrinks reports whether the prior holds weights that the data does not determine.
func (s *Spec) shrinks() bool {
	_, strength := s.describePrior(1)
	return (s.Prior != nil || s.Update != nil) && !s.Firth && strength != 0
}

// Fit fits the model.
func (s Spec) Fit(ctx context.Context, ds *data.Dataset) (_ *expit.Model, err error) {
	defer func() { err = training.Named(s.Kind, err) }()
	s.firstFormat = s.Checkpoint.Format() == 1
	return s.fitOnce(ctx, ds)
}

func (s Spec) fitOnce(ctx context.Context, ds *data.Dataset) (*expit.Model, error) {
	f, err := s.begin(ctx, ds)
	if err == nil && f.wouldOverfit() {
		f.Source.Close()
		f, err = s.stoppingEarly(ds.Rows()).begin(ctx, ds)
	}
	if err != nil {
		return nil, err
	}
	defer f.Source.Close()
	return f.fitBegun(ds)
}

func (f *fitting) fitBegun(ds *data.Dataset) (*expit.Model, error) {
	if f.problem.Penalties != nil {
		return f.fitLearned(ds)
	}
	return f.fitJournalled()
}

// fitJournalled settles the prior and minimises, under any checkpoint.
func (f *fitting) fitJournalled() (*expit.Model, error) {
	err := f.openCheckpoint()
	if f.Auto != nil && f.learned == nil && err == nil {
		err = f.settlePrior()
	}
	if err != nil {
		return nil, err
	}
	m, err := f.fit(minimize.Run{})
	return m, f.journal.Close(err)
}

// wouldOverfit reports whether nothing would keep a network from learning its rows by heart, and there are enough to hold
// some out. An automatic prior alone does not: a deep network goes from overfitting to constant within one step of its strength.
func (f *fitting) wouldOverfit() bool {
	const fewestRows = 20
	s := f.Stop
	unheld := !f.shrinks() || f.Auto != nil && f.Uncertainty == noUncertainty
	if f.problem.Penalties != nil && !f.underPrior() {
		return false
	}
	return f.problem.Network() && unheld && s.Steps == 0 && f.heldOut == nil && s.GradTol == 0 && s.LossTol == 0 &&
		f.problem.Shape.Rows >= fewestRows && f.Table.Remote() == nil && !f.firstFormat
}

// stoppingEarly returns the spec with rows held out. Few rows need a larger share, and get steps that are cheap enough to wait for.
func (s Spec) stoppingEarly(rows int) Spec {
	const manyRows, smallShare, largeShare, longPatience = 4000, 0.1, 0.2, 50
	s.Stop.HoldOut = smallShare
	if rows <= manyRows {
		s.Stop.HoldOut, s.Stop.Patience = largeShare, cmp.Or(s.Stop.Patience, longPatience)
	}
	return s
}

// Path fits a model for each of the strengths, each from the one before.
func (s Spec) Path(ctx context.Context, ds *data.Dataset, strengths []float64) (path []*expit.Model, err error) {
	defer func() { err = training.Named(s.Kind, err) }()
	if s.Prior == nil || s.Firth || !allPositive(strengths) {
		return nil, errors.New("a path needs a prior such as L2(1), and positive strengths to multiply it by")
	}
	if s.Checkpoint != (checkpoint.Options{}) {
		return nil, errors.New("a path takes no checkpoint; fit each strength by itself, with the model before as Start")
	}
	f, err := s.begin(ctx, ds)
	if err != nil {
		return nil, err
	}
	defer f.Source.Close()
	if f.problem.Penalties != nil {
		return nil, errLearns
	}
	for i := 0; i < len(strengths) && err == nil; i++ {
		var m *expit.Model
		f.setStrength(strengths[i])
		if m, err = f.fit(minimize.Run{Near: i > 0}); m != nil {
			path = append(path, m)
		}
	}
	return path, err
}

func allPositive(values []float64) bool {
	return !slices.ContainsFunc(values, func(x float64) bool { return !(x > 0) || math.IsInf(x, 1) })
}

// An Objective is a compiled objective that the caller minimises. It must be closed.
type Objective struct {
	*objective.Problem
	Start   []float64
	fitting *fitting
}

// Objective compiles the objective without minimising it.
func (s Spec) Objective(ctx context.Context, ds *data.Dataset) (*Objective, error) {
	if s.Auto != nil || s.Firth {
		return nil, training.Named(s.Kind, ErrWayOfFitting)
	}
	f, err := s.begin(ctx, ds)
	if err != nil {
		return nil, training.Named(s.Kind, err)
	}
	if f.problem.Penalties != nil {
		return nil, training.Named(s.Kind, errors.Join(errLearns, f.Source.Close()))
	}
	if f.start == nil {
		f.start = f.problem.Start
	}
	return &Objective{f.problem.Problem, f.start, f}, nil
}

// Model returns the model with the given parameters.
func (o *Objective) Model(theta []float64) (*expit.Model, error) {
	r := minimize.Result{Method: "given"}
	r.X, r.Loss, r.Reason = theta, math.NaN(), "the parameters were given"
	return o.fitting.model(r)
}
