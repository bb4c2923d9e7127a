package pairs

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/expit-go/expit/internal/fitting/linalg"
)

// basis returns the products of a pair's waves over its cells, and the intervals that each needs, the coarsest first.
// Those of one column alone lead, and need none.
func (s *search) basis(p Pair) (values []float64, needs []int) {
	type product struct {
		u, v  []float64
		needs int
	}
	var products []product
	across := s.columns[p.B].waves(p.Intervals)
	for _, u := range s.columns[p.A].waves(p.Intervals) {
		for _, v := range across {
			products = append(products, product{u.values, v.values, min(1, u.intervals, v.intervals) * max(u.intervals, v.intervals)})
		}
	}
	slices.SortStableFunc(products, func(x, y product) int { return x.needs - y.needs })
	values = make([]float64, 0, len(products)*s.columns[p.A].bins*s.columns[p.B].bins)
	for _, x := range products {
		needs = append(needs, x.needs)
		for _, u := range x.u {
			for _, v := range x.v {
				values = append(values, u*v)
			}
		}
	}
	return values, needs
}

// test returns a pair's gains, and its surface's effect on each cell. Each function of the basis counts only for
// what those before it cannot express, so the columns' own effects pass for no interaction, however the columns correlate.
func (s *search) test(p Pair) (gains, effects []float64) {
	const (
		dependent = 1e-8
		floor     = 1e-6 // of the mean curvature, added in each cell; with many all but empty, the factor would be rounding error
	)
	slopes, curvatures := s.tabulate(p)
	values, needs := s.basis(p)
	k, n, cells := s.Scores, len(needs), len(slopes)/s.Scores
	basis, weighted := linalg.Dense(values, n, cells), make([]float64, len(values))
	statistics, information := linalg.Product(linalg.Dense(slopes, k, cells), basis.T()), make([]float64, k*n)
	roots := make([]*linalg.Cholesky, k)
	for c := range roots {
		curvature := curvatures[c*cells:][:cells]
		floats.AddConst(floor*floats.Sum(curvature)/float64(cells), curvature)
		for i := range n {
			floats.MulTo(weighted[i*cells:][:cells], values[i*cells:][:cells], curvature)
		}
		roots[c] = linalg.Factor(linalg.Product(linalg.Dense(weighted, n, cells), basis.T()), n, dependent)
		roots[c].Forward(statistics[c*n:][:n])
		for i, intervals := range needs {
			if pivot := roots[c].R[i*n+i]; intervals > 0 {
				information[c*n+i] = pivot * pivot
			}
		}
	}
	gains, variance := s.weigh(statistics, information, needs, p.Intervals)
	for at, own := range information {
		statistics[at] *= own * variance / (1 + own*variance)
	}
	for c, root := range roots {
		root.Back(statistics[c*n:][:n])
	}
	return gains, linalg.Product(linalg.Dense(statistics, k, n), basis)
}

// weigh returns the log Bayes factor of a surface for each number of intervals, and the likeliest variance of its prior.
// The variances tried start where the data can just be seen, and each larger one is half as probable.
func (s *search) weigh(statistics, information []float64, needs []int, intervals int) (gains []float64, likeliest float64) {
	const variances, ratio = 9, 4
	gains = slices.Repeat([]float64{math.Inf(-1)}, intervals+1)
	own, best := make([]float64, len(gains)), math.Inf(-1)
	variance := 1 / max(slices.Max(information), math.SmallestNonzeroFloat32)
	for step := range variances {
		clear(own)
		own[0] = -float64(step+1) * math.Ln2
		for at, z := range statistics {
			signal := information[at] * variance
			own[needs[at%len(needs)]] += (z*z/s.dispersion*signal/(1+signal) - math.Log1p(signal)) / 2
		}
		for i, gain := range floats.CumSum(own, own) {
			gains[i] = floats.LogSumExp([]float64{gains[i], gain})
		}
		if own[intervals] > best {
			best, likeliest = own[intervals], variance
		}
		variance *= ratio
	}
	return gains, likeliest
}
