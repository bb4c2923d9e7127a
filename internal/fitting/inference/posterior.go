// Package inference says how sure a fit is of its parameters.
package inference

import (
	"math"

	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/fitting/curvature"
	"github.com/expit-go/expit/internal/fitting/linalg"
)

// Covariance returns the columns of a root of θ's covariance, where the objective
// is dispersion times a negative log density. With sandwich set, the covariance
// is H⁻¹·(Σ w·g·gᵀ)·H⁻¹ instead, which holds for a model that is wrong.
func Covariance(p curvature.Problem, h *curvature.Hessian, dispersion float64, sandwich bool) (root [][]float64, err error) {
	if b := p.B; sandwich {
		slope := b.Zip(ir.Mask, b.Div(p.Seed, p.Share()), b.Weight())
		root, err = h.SandwichRoot(func(u ir.Value) ir.Value { return b.Mul(p.Seed, b.Sum(b.Mul(slope, u))) })
		dispersion = 1
	} else {
		root = h.Root()
	}
	for _, column := range root {
		linalg.Scale(column, math.Sqrt(dispersion/p.Weight))
	}
	return root, err
}

// LogOccam is log ∫ prior·exp(−½ΔᵀHΔ), less the prior's exponent at the minimum, with a
// flat prior of density 1 on free parameters. It is NaN unless the prior is Gaussian.
func LogOccam(p curvature.Problem, h *curvature.Hessian, dispersion float64) float64 {
	precisions := h.PriorPrecisions()
	if precisions == nil {
		return math.NaN()
	}
	// Twice the log of a Gaussian's height at its centre, for a precision on the objective's scale.
	height := func(precision float64) float64 { return math.Log(precision * p.Weight / (2 * math.Pi * dispersion)) }
	logDet, rank := h.LogDet()
	twice := -logDet - float64(rank)*height(1)
	for _, precision := range precisions {
		if precision > 0 {
			twice += height(precision)
		}
	}
	return twice / 2
}
