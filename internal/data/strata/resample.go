package strata

import "math/rand/v2"

// Reweigh draws the weights of a Bayesian bootstrap (Rubin, 1981) of n rows: each
// weight, or 1 if w is nil, times an exponential variable, scaled to the same
// total. They vary as much as the counts of a sample with replacement. Since none
// becomes 0, no resample lacks a class or a level.
func Reweigh(w []float64, n int, r *rand.Rand) []float64 {
	drawn := make([]float64, n)
	var before, after float64
	for i := range drawn {
		v := 1.0
		if w != nil {
			v = w[i]
		}
		drawn[i] = v * r.ExpFloat64()
		before, after = before+v, after+drawn[i]
	}
	for i := 0; after > 0 && i < n; i++ {
		drawn[i] *= before / after
	}
	return drawn
}
