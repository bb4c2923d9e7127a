// Package seeding is the start of k-means++ (Arthur and Vassilvitskii, 2007).
package seeding

import (
	"math"
	"math/rand/v2"
	"slices"
	"sort"

	"github.com/expit-go/expit/internal/cpu/kernel"
)

// Spread chooses k weighted points, or fewer if all the others coincide with those.
// Each is drawn with odds of its weight times its squared distance from the ones
// before; after the first, the best of the given number of trials is kept.
// distances gives every point's squared distance from each drawn one, line after line.
func Spread(weights []float64, k, trials int, rng *rand.Rand, distances func(drawn []int) []float64) (chosen []int) {
	n := len(weights)
	nearest, odds := slices.Repeat([]float64{math.Inf(1)}, n), make([]float64, n)
	for drawn := make([]int, 1); len(chosen) < k; drawn = make([]int, trials) {
		sum := 0.0
		for i, w := range weights {
			if chosen != nil {
				w *= nearest[i]
			}
			sum += w
			odds[i] = sum
		}
		if !(sum > 0) {
			break
		}
		for t := range drawn {
			drawn[t] = min(sort.SearchFloat64s(odds, rng.Float64()*sum), n-1)
		}
		lines, best, least := distances(drawn), 0, math.Inf(1)
		for t := range drawn {
			line := lines[t*n:][:n]
			kernel.Zip(kernel.Min, line, kernel.Operand[float64]{Data: line}, kernel.Operand[float64]{Data: nearest}, 1, n)
			if inertia := kernel.Dot(line, weights); inertia < least {
				best, least = t, inertia
			}
		}
		chosen, nearest = append(chosen, drawn[best]), lines[best*n:][:n]
	}
	return chosen
}
