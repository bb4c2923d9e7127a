package models

import (
	"math"

	G "gorgonia.org/gorgonia"

	"github.com/expit-go/expit/graph"
	"github.com/expit-go/expit/internal/fitting/discriminative"
)

// Firth is Firth's correction, which is Jeffreys' prior: it adds −½·log det H to
// the objective. Estimates stay finite under separation and lose their first-order
// bias. It needs an f that is linear in θ, and two classes or Poisson or binomial counts.
type Firth struct{}

// Term makes Firth a [losses.Prior]. It always fails, as the term depends on the data.
func (Firth) Term([]graph.Weight) (*G.Node, error) { return nil, discriminative.ErrWayOfFitting }

// Describe implements [losses.Described].
func (Firth) Describe(float64) (string, float64) { return "firth", math.NaN() }

func (Firth) steer(s *discriminative.Spec) { s.Firth = true }
