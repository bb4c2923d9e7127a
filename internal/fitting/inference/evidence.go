package inference

import (
	"math"

	"github.com/expit-go/expit/internal/fitting/curvature"
)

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
