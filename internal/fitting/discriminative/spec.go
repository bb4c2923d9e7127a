// Package discriminative fits the models that minimise a loss on f(x;θ). It encodes the
// rows, traces the graph, has it minimised, and states the result as a model.
package discriminative

import (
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

	F           graph.Func
	Loss        losses.Loss
	Prior       losses.Prior
	Optimizer   optimizers.Optimizer
	Stop        optimizers.Stop
	Precision   graph.Precision
	Seed        uint64
	Bounds      map[string]Bound
	Start       *expit.Model
	Uncertainty Uncertainty
	Progress    func(step int, loss float64)
	Checkpoint  checkpoint.Options

	// Auto or Firth is set for a Prior that is a way of fitting, and has no term of its own.
	Auto  *AutoPrior
	Firth bool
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
	if s.Prior == nil {
		return "none", math.NaN()
	}
	return fmt.Sprintf("%T", s.Prior), math.NaN()
}

// shrinks reports whether the prior holds weights that the data does not determine.
func (s *Spec) shrinks() bool {
	_, strength := s.describePrior(1)
	return s.Prior != nil && !s.Firth && strength != 0
}

// with runs a job on the compiled objective, and puts the kind of model before any error.
func (s Spec) with(ctx context.Context, ds *data.Dataset, job func(*fitting) error) error {
	f, err := s.begin(ctx, ds)
	if err == nil {
		defer f.Source.Close()
		err = job(f)
	}
	return training.Named(s.Kind, err)
}

// Fit fits the model.
func (s Spec) Fit(ctx context.Context, ds *data.Dataset) (m *expit.Model, err error) {
	err = s.with(ctx, ds, func(f *fitting) error {
		err := f.openCheckpoint()
		if s.Auto != nil && err == nil {
			err = f.settlePrior()
		}
		if err != nil {
			return err
		}
		m, err = f.fit(minimize.Run{})
		return f.journal.Close(err)
	})
	return m, err
}

// Path fits a model for each of the strengths, each from the one before.
func (s Spec) Path(ctx context.Context, ds *data.Dataset, strengths []float64) (path []*expit.Model, err error) {
	err = s.with(ctx, ds, func(f *fitting) error {
		if s.Prior == nil || s.Firth || !allPositive(strengths) {
			return errors.New("a path needs a prior such as L2(1), and positive strengths to multiply it by")
		}
		if s.Checkpoint != (checkpoint.Options{}) {
			return errors.New("a path takes no checkpoint; fit each strength by itself, with the model before as Start")
		}
		for i, strength := range strengths {
			f.setStrength(strength)
			m, err := f.fit(minimize.Run{Near: i > 0})
			if m != nil {
				path = append(path, m)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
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
