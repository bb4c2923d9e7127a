package models

import (
	"errors"
	"fmt"
	"math"

	G "gorgonia.org/gorgonia"

	"github.com/expit-go/expit/graph"
	"github.com/expit-go/expit/internal/fitting/solve"
	"github.com/expit-go/expit/losses"
)

// Firth is Firth's correction, which is Jeffreys' prior: it adds −½·log det H to
// the objective. Estimates stay finite under separation and lose their first-order
// bias. It needs two classes and an f that is linear in θ.
type Firth struct{}

var errWayOfFitting = errors.New("AutoPrior and Firth are ways of fitting, and serve only as a model's whole Prior")

// Term makes Firth a [losses.Prior]. It always fails, as the term depends on the data.
func (Firth) Term([]graph.Weight) (*G.Node, error) { return nil, errWayOfFitting }

func (s spec) firth() bool {
	_, ok := s.Prior.(Firth)
	return ok
}

func (f *fitting) minimizeFirth(run solve.Run) (solve.Result, error) {
	if !f.problem.Likelihood || f.Bounds != nil {
		return solve.Result{}, errors.New("the Firth correction is for a classifier with probabilities and no bounds")
	}
	return f.problem.Firth(run)
}

// shrinks reports whether the prior holds weights that the data does not determine.
func (s spec) shrinks() bool {
	switch p := s.Prior.(type) {
	case nil, Firth:
		return false
	case losses.L2:
		return p != 0
	case losses.L1:
		return p != 0
	case losses.ElasticNet:
		return p != losses.ElasticNet{}
	}
	return true
}

// describePrior returns the prior in words, and its strength if it has just one.
func (f *fitting) describePrior() (string, float64) {
	switch p := f.Prior.(type) {
	case nil:
		return "none", math.NaN()
	case Firth:
		return "firth", math.NaN()
	case losses.L2:
		return "l2", float64(p) * f.strength
	case losses.L1:
		return "l1", float64(p) * f.strength
	case losses.ElasticNet:
		return fmt.Sprintf("elastic net (l1 %g, l2 %g)", p.L1*f.strength, p.L2*f.strength), math.NaN()
	case losses.L2Each:
		return "l2 for each parameter", math.NaN()
	case AutoPrior:
		if p.L1 {
			return "l1 on standardised columns", f.strength
		}
		return "l2 on standardised columns", f.strength
	}
	return fmt.Sprintf("%T", f.Prior), math.NaN()
}
