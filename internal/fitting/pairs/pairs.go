// Package pairs finds the pairs of columns that explain the residuals of an additive model, and how fine a surface each needs.
//
// Every pair gets a score test on a table of binned rows. The best are then taken one at a time, each from the
// residuals that those before it leave, so that correlated columns do not all bring the same surface.
package pairs

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/expit-go/expit/internal/cpu/team"
)

const (
	mostPairs = 20 // more would gain little, and make the model slow to score and to read
	// A surface has at least leastIntervals along a number. The first test of a pair looks at firstIntervals.
	leastIntervals, firstIntervals = 3, 4
	// A pair is not worth a second fit for less than this in all, or for each telling observation.
	leastGain, leastGainEach = 1, 2e-4
)

// A Pair is two columns, and the intervals that its surface needs along a number.
type Pair struct{ A, B, Intervals int }

// A candidate has, for each number of intervals, the log marginal likelihood that its surface would add.
type candidate struct {
	Pair
	gains []float64
}

func (c *candidate) gain() float64 { return c.gains[len(c.gains)-1] }

func byGain(x, y candidate) int { return cmp.Compare(y.gain(), x.gain()) }

// A search holds the residuals that the pairs so far have left.
type search struct {
	Residuals
	columns    []Column
	dispersion float64
}

// Find returns the pairs that are likelier to matter than not, the best first. Their surfaces have
// at most so many weights in all, for each score. It overwrites the slopes.
func Find(ctx context.Context, columns []Column, r Residuals, mostWeights int) ([]Pair, error) {
	s := &search{r, columns, r.pearson()}
	var all, taken []candidate
	for b := range columns {
		for a := range b {
			if s.weights(Pair{a, b, leastIntervals}) <= mostWeights {
				all = append(all, candidate{Pair: Pair{a, b, firstIntervals}})
			}
		}
	}
	team.Run(team.Func(func(_, i int) {
		if ctx.Err() == nil {
			all[i].gains, _ = s.test(all[i].Pair)
		}
	}), len(all), team.Size())
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	slices.SortStableFunc(all, byGain)
	needed := max(leastGain, leastGainEach*r.telling(), evenOdds(all))
	finest := min(mostBins, int(math.Sqrt(float64(mostWeights)/3))) - 1 // a third of the weights
	for len(all) > 0 && all[0].gain() > needed && len(taken) < mostPairs && ctx.Err() == nil {
		c := all[0]
		c.gains, _ = s.test(c.Pair) // taking a pair seldom raises another's gain, so only the leader's is renewed
		if all = all[1:]; c.gain() <= needed || len(all) > 0 && c.gain() < all[0].gain() {
			at, _ := slices.BinarySearchFunc(all, c, byGain)
			all = slices.Insert(all, at, c)
			continue
		}
		var effects []float64
		c.Intervals = max(c.Intervals, finest)
		c.gains, effects = s.test(c.Pair)
		s.subtract(c.Pair, effects)
		taken = append(taken, c)
	}
	return s.afford(taken, mostWeights), ctx.Err()
}

// evenOdds is the gain at which a pair is as likely to matter as not. The share of the pairs that do is estimated
// by EM, so a table with many interactions admits weak ones, and a table with none asks for strong evidence.
func evenOdds(all []candidate) float64 {
	const (
		rounds = 100
		known  = 0.25 // pairs that are taken to matter, of two more than there are
		itself = 0.5  // that a pair at even odds adds to the count, which is no evidence for it
	)
	share := 0.5
	for range rounds {
		expected := 0.0
		for _, c := range all {
			expected += share / (share + (1-share)*math.Exp(-c.gain()))
		}
		share = (known + max(0, expected-itself)) / float64(len(all)+2)
	}
	return math.Log((1 - share) / share)
}

// afford gives each pair the surface that gains most beyond the price of its weights, or none. The price rises until all fit.
func (s *search) afford(taken []candidate, mostWeights int) []Pair {
	const leastPrice, rise = 0.01, 1.01
	for price := leastPrice; ; price *= rise {
		var pairs []Pair
		weights := 0
		for _, c := range taken {
			var best Pair
			most := 0.0
			for p := (Pair{c.A, c.B, leastIntervals}); p.Intervals < len(c.gains); p.Intervals++ {
				if net := c.gains[p.Intervals] - price*float64(s.weights(p)); net > most {
					best, most = p, net
				}
			}
			if most > 0 {
				pairs, weights = append(pairs, best), weights+s.weights(best)
			}
		}
		if weights <= mostWeights {
			return pairs
		}
	}
}

func (s *search) weights(p Pair) int {
	return s.columns[p.A].weights(p.Intervals) * s.columns[p.B].weights(p.Intervals)
}
