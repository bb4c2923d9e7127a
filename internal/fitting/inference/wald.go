package inference

import (
	"math"

	"gonum.org/v1/gonum/mathext"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/expit-go/expit/internal/cpu/kernel"
	"github.com/expit-go/expit/internal/fitting/linalg"
)

// Wald tests whether several estimates are all zero. Each has its row of a root of their covariance.
// The statistic is χ², or with residual degrees of freedom F. Both results are NaN if the covariance is singular.
func Wald(estimates []float64, root [][]float64, residualFreedom float64) (statistic, p float64) {
	const singular = 1e-12
	n := len(estimates)
	covariance := make([]float64, 0, n*n)
	for _, a := range root {
		for _, b := range root {
			covariance = append(covariance, kernel.Dot(a, b))
		}
	}
	factor := linalg.Factor(covariance, n, singular)
	if n == 0 || !(factor.Weakest > singular) {
		return math.NaN(), math.NaN()
	}
	z := append([]float64(nil), estimates...)
	factor.Forward(z)
	chiSquared, k := kernel.Dot(z, z), float64(n)
	if residualFreedom == 0 {
		return chiSquared, distuv.ChiSquared{K: k}.Survival(chiSquared)
	}
	// F's own Survival subtracts from 1, and so loses a small p.
	return chiSquared / k, mathext.RegIncBeta(residualFreedom/2, k/2, residualFreedom/(residualFreedom+chiSquared))
}
