package models

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/expit-go/expit"
	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/internal/fitting/solve"
	"github.com/expit-go/expit/optimizers"
)

// An Objective is a model's compiled objective on a data set, for a training loop
// of your own. θ holds f's parameters end to end, in the order of their declaration.
// It serves one goroutine at a time, and lives as long as its context.
type Objective struct {
	fitting *fitting
	start   []float64
}

func (s spec) objective(ctx context.Context, ds *data.Dataset) (*Objective, error) {
	if _, auto := s.Prior.(AutoPrior); auto || s.firth() {
		return nil, named(s.kind, errWayOfFitting)
	}
	f, err := s.begin(ctx, ds)
	if err != nil {
		return nil, named(s.kind, err)
	}
	start, err := f.startValues()
	if err != nil {
		return nil, named(s.kind, errors.Join(err, f.src.Close()))
	}
	if start == nil {
		start = f.problem.Start
	}
	return &Objective{f, start}, nil
}

// Start returns a copy of the start values.
func (o *Objective) Start() []float64 { return slices.Clone(o.start) }

// Problem states the objective for package optimizers, with its batches, L1 strengths and bounds.
func (o *Objective) Problem() optimizers.Problem {
	p := o.fitting.problem.Plain()
	p.Func = o.Eval
	return p
}

// Eval returns the smooth part of the objective at theta, over the sum of the rows'
// weights, and writes its gradient. [Objective.Problem] has the L1 term and the bounds.
func (o *Objective) Eval(grad, theta []float64) (float64, error) {
	if len(grad) != len(o.start) || len(theta) != len(o.start) {
		return 0, fmt.Errorf("the objective has %d parameters, but theta has %d and grad %d", len(o.start), len(theta), len(grad))
	}
	return o.fitting.problem.Eval(grad, theta)
}

// Model returns the model with the given parameters.
func (o *Objective) Model(theta []float64) (*expit.Model, error) {
	if len(theta) != len(o.start) {
		return nil, fmt.Errorf("the objective has %d parameters, but theta has %d", len(o.start), len(theta))
	}
	r := solve.Result{Method: "given"}
	r.X, r.Loss, r.Reason = theta, math.NaN(), "the parameters were given"
	return o.fitting.model(r)
}

// Close releases the encoded rows.
func (o *Objective) Close() error { return o.fitting.src.Close() }
