package optimizers

import (
	"cmp"
	"fmt"
	"strings"
)

// An Optimizer describes a method. Start begins a run from s and returns the
// function that takes one step. Both leave s describing the point s.X.
//
// It may also be [SecondOrder], [Decaying], [Named] or [Resumable]. Those of this package have no other privilege.
type Optimizer interface {
	Start(p *Problem, s *State) (step func() error, err error)
}

// A Need is what a method asks of [Problem.Curvature].
type Need int

const (
	// Gradient needs no curvature.
	Gradient Need = iota
	// Preconditioner takes any approximation, and corrects it as it goes.
	Preconditioner
	// Hessian needs the exact one at each step.
	Hessian
	// HessianMatrix needs that as [Curvature.Matrix].
	HessianMatrix
)

// A SecondOrder method is given a model's curvature, and the model's tolerances for it.
type SecondOrder interface {
	Optimizer
	Needs() Need
}

// A Decaying method may pull the weights towards zero by itself, and so end away from the objective's minimum.
type Decaying interface {
	Optimizer
	Decays() bool
}

// A Named optimiser gives its name to a model's report. Any other is listed by its Go type.
type Named interface {
	Optimizer
	Name() string
}

// A Resumable optimiser lets a checkpoint detect that a fit is being resumed with other settings.
type Resumable interface {
	Optimizer
	// Fingerprint returns the settings as text, for a run of the given number of steps, which is 0 if it is not known.
	Fingerprint(steps int) string
}

// fingerprint gives a schedule by its values, since a function prints as its address.
func fingerprint(settings Optimizer, schedule Schedule, steps int) string {
	var rates []float64
	for step := 0; schedule != nil && step < cmp.Or(steps, 1000); step += 1 + step/4 {
		rates = append(rates, schedule(step))
	}
	// Checkpoints of format 1 spell no settings after the schedule.
	return strings.Replace(fmt.Sprint(settings, rates), "<nil> 0 0}", "<nil>}", 1)
}
