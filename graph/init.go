package graph

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/expit-go/expit/internal/compiler/trace"
)

// An Init gives a parameter its start values. The zero Init starts it at zero.
// Random values depend only on the fit's seed and the parameter's name.
type Init struct{ inner trace.Init }

// Values starts at the given numbers, row-major. A single number stands for all.
func Values(values ...float64) Init {
	values = slices.Clone(values)
	return Init{trace.Init{Given: true, Fill: func(dst []float64, shape []int, _ *rand.Rand) error {
		if len(values) != len(dst) && len(values) != 1 {
			return fmt.Errorf("shape %v needs %d start values, not %d", shape, len(dst), len(values))
		}
		for i := range dst {
			dst[i] = values[i%len(values)]
		}
		return nil
	}}}
}

// Normal draws from a Gaussian with mean zero and the given standard deviation.
func Normal(deviation float64) Init {
	return Init{trace.Init{Fill: func(dst []float64, _ []int, rng *rand.Rand) error {
		if deviation < 0 {
			return fmt.Errorf("a standard deviation cannot be %v", deviation)
		}
		for i := range dst {
			dst[i] = deviation * rng.NormFloat64()
		}
		return nil
	}}}
}

// Uniform draws evenly between low and high.
func Uniform(low, high float64) Init {
	return Init{trace.Init{Fill: func(dst []float64, _ []int, rng *rand.Rand) error {
		if high < low {
			return fmt.Errorf("no number is above %v and below %v", low, high)
		}
		for i := range dst {
			dst[i] = low + (high-low)*rng.Float64()
		}
		return nil
	}}}
}

// Glorot draws a matrix of shape (in, out) evenly within ±√(6/(in+out)), which keeps
// the size of values and gradients from layer to layer (Glorot and Bengio, 2010).
func Glorot() Init {
	return Init{trace.Init{Fill: func(dst []float64, shape []int, rng *rand.Rand) error {
		if len(shape) != 2 {
			return fmt.Errorf("graph.Glorot is for a matrix, not for shape %v", shape)
		}
		bound := math.Sqrt(6 / float64(shape[0]+shape[1]))
		return Uniform(-bound, bound).inner.Fill(dst, shape, rng)
	}}}
}
