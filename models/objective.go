package models

import (
	"fmt"
	"slices"

	"github.com/expit-go/expit"
	"github.com/expit-go/expit/internal/fitting/discriminative"
	"github.com/expit-go/expit/optimizers"
)

// An Objective is a model's compiled objective on a data set, for a training loop
// of your own. θ holds f's parameters end to end, in the order of their declaration.
// It serves one goroutine at a time, and lives as long as its context.
type Objective struct{ compiled *discriminative.Objective }

func newObjective(compiled *discriminative.Objective, err error) (*Objective, error) {
	if err != nil {
		return nil, err
	}
	return &Objective{compiled}, nil
}

// Start returns a copy of the start values.
func (o *Objective) Start() []float64 { return slices.Clone(o.compiled.Start) }

// Problem states the objective for package optimizers, with its batches, L1 strengths and bounds.
func (o *Objective) Problem() optimizers.Problem {
	p := o.compiled.Plain()
	p.Func = o.Eval
	return p
}

// Eval returns the smooth part of the objective at theta, over the sum of the rows'
// weights, and writes its gradient. [Objective.Problem] has the L1 term and the bounds.
func (o *Objective) Eval(grad, theta []float64) (float64, error) {
	if n := len(o.compiled.Start); len(grad) != n || len(theta) != n {
		return 0, fmt.Errorf("the objective has %d parameters, but theta has %d and grad %d", n, len(theta), len(grad))
	}
	return o.compiled.Eval(grad, theta)
}

// Model returns the model with the given parameters.
func (o *Objective) Model(theta []float64) (*expit.Model, error) {
	if n := len(o.compiled.Start); len(theta) != n {
		return nil, fmt.Errorf("the objective has %d parameters, but theta has %d", n, len(theta))
	}
	return o.compiled.Model(theta)
}

// Close releases the encoded rows.
func (o *Objective) Close() error { return o.compiled.Source.Close() }
