package models

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/expit-go/expit"
	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/internal/solve"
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
		return nil, s.named(errWayOfFitting)
	}
	f, err := s.begin(ctx, ds)
	if err != nil {
		return nil, s.named(err)
	}
	start, err := f.startValues()
	if err != nil {
		return nil, s.named(errors.Join(err, f.src.Close()))
	}
	if start == nil {
		start = f.problem.Start
	}
	return &Objective{f, start}, nil
}

// Start returns a copy of the start values.
func (o *Objective) Start() []float64 { return slices.Clone(o.start) }

// Eval returns the objective at theta over the sum of the rows' weights, and
// writes its gradient. An L1 term is left out. It fits [optimizers.Problem].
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
	r.X, r.Reason = theta, "the parameters were given"
	return o.fitting.model(r)
}

// Close releases the encoded rows.
func (o *Objective) Close() error { return o.fitting.src.Close() }
