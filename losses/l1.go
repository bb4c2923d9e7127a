package losses

import (
	"fmt"
	"math"
	"slices"

	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/expit-go/expit/graph"
)

// L1 is the Laplace prior λ·Σ |w|, the lasso. It sets weak weights to exactly zero.
type L1 float64

// Term implements [Prior]. No part of L1 is smooth.
func (p L1) Term([]graph.Weight) (*G.Node, error) { return nil, checkStrength("L1", float64(p)) }

// Limits implements [Proximal].
func (p L1) Limits(_ string, shape []int) (Limits, error) {
	if err := checkStrength("L1", float64(p)); err != nil || p == 0 {
		return Limits{}, err
	}
	return Limits{L1: slices.Repeat([]float64{float64(p)}, max(1, tensor.ProdInts(shape)))}, nil
}

// Describe implements [Described].
func (p L1) Describe(factor float64) (string, float64) { return "l1", factor * float64(p) }

// ElasticNet is L1·Σ |w| + (L2/2)·Σ w². It has exact zeros as [L1] has, and
// shares weight among columns that are alike as [L2] does.
type ElasticNet struct{ L1, L2 float64 }

// Term implements [Prior].
func (p ElasticNet) Term(weights []graph.Weight) (*G.Node, error) {
	if err := checkStrength("L1", p.L1); err != nil {
		return nil, err
	}
	return L2(p.L2).Term(weights)
}

// Limits implements [Proximal].
func (p ElasticNet) Limits(name string, shape []int) (Limits, error) {
	return L1(p.L1).Limits(name, shape)
}

// Describe implements [Described].
func (p ElasticNet) Describe(factor float64) (string, float64) {
	if p == (ElasticNet{}) {
		return "none", 0
	}
	return fmt.Sprintf("elastic net (l1 %g, l2 %g)", factor*p.L1, factor*p.L2), math.NaN()
}
