package marginal

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// A ready form's curves are pooled. Where the rows say little about each of many strengths, their likeliest values
// are mostly chance: some curves get far too much freedom, and the rest none. So a hyperprior draws the logarithms
// to a common centre. Its pull fades with distance, and a curve that is plainly flat, or wiggly, escapes it.
const poolSpread, poolReach = 1.5, 2.0

// As in James and Stein's estimator, two gain nothing from pooling, and more gain more. The pull is full from this many beyond two.
const fullPool = 32

// pools lists the ranges of the curves' slopes, and those of their bends.
func (f *Fit) pools() (pools [2][]int) {
	for i, s := range f.ranges {
		if s.prior.Order > 1 && slices.Contains(f.p.Pairable, s.prior.Term) {
			pools[s.matrix] = append(pools[s.matrix], i)
		}
	}
	return pools
}

// pool returns the hyperprior's term, and adds its derivatives to those of a trial that has them.
func (f *Fit) pool(t *trial) (term float64) {
	n := len(t.logs)
	for _, members := range f.pools() {
		if len(members) <= 2 {
			continue
		}
		// A penalty on the dth derivative holds a whole curve with its strength over the (2d−1)th power of the splines' number.
		logs := make([]float64, len(members))
		for m, i := range members {
			s := f.ranges[i]
			logs[m] = t.logs[i] + math.Log(s.pivot) - float64(1+2*s.matrix)*math.Log(float64(s.prior.Order))
		}
		centre, pulls := meanShift(logs)
		floats.Scale(min(1, float64(len(members)-2)/fullPool), pulls)
		total := floats.Sum(pulls)
		term -= poolReach * poolReach * total
		for m := 0; m < len(members) && t.slope != nil; m++ {
			i := members[m]
			t.slope[i] += pulls[m] * (logs[m] - centre)
			t.curvature[i*n+i] += pulls[m]
			for l, j := range members {
				t.curvature[i*n+j] -= pulls[m] * pulls[l] / total
			}
		}
	}
	return term
}

// meanShift returns the centre that is nearest to the median, and its pull on each value for each unit of distance.
func meanShift(values []float64) (centre float64, pulls []float64) {
	const rounds = 30
	centre, pulls = slices.Sorted(slices.Values(values))[(len(values)-1)/2], make([]float64, len(values))
	for range rounds {
		for i, x := range values {
			distance := (x - centre) / poolReach
			pulls[i] = math.Exp(-distance*distance/2) / (poolSpread * poolSpread)
		}
		centre = floats.Dot(pulls, values) / floats.Sum(pulls)
	}
	return centre, pulls
}
