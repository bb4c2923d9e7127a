package strata

import (
	"math/rand/v2"

	"github.com/expit-go/expit/data"
)

// Resample returns ds under the weights of a Bayesian bootstrap (Rubin, 1981): each
// of its own times an exponential variable, scaled to the same
// total. They vary as much as the counts of a sample with replacement. Since none
// becomes 0, no resample lacks a class or a level.
func Resample(ds *data.Dataset, r *rand.Rand) (*data.Dataset, error) {
	w, err := ds.Weights()
	if err != nil {
		return nil, err
	}
	drawn := make([]float64, ds.Rows())
	var before, after float64
	for i := range drawn {
		v := 1.0
		if w != nil {
			v = w[i]
		}
		drawn[i] = v * r.ExpFloat64()
		before, after = before+v, after+drawn[i]
	}
	for i := 0; after > 0 && i < len(drawn); i++ {
		drawn[i] *= before / after
	}
	return ds.WithWeights(drawn)
}
