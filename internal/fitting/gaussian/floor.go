package gaussian

import (
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/expit-go/expit/internal/fitting/linalg"
)

// A floor is the constraint Σ ⪰ diag(least). It stays the same through a run of EM,
// and each step finds the likeliest Σ that meets it, so the likelihood never falls.
type floor struct {
	least []float64 // 0 for a constant column
	// fine marks the columns in which no component is expected to reach the floor.
	fine []bool
}

// raise makes block c of s meet the floor, fills in its root and peak, and returns
// in how many directions of fine columns it had to be raised.
func (f *floor) raise(ctx context.Context, s *Set, c int) (pressed int, err error) {
	d, cov := s.D, s.block(s.Cov, c)
	switch s.Form {
	case Spherical:
		live := float64(countLive(f.least))
		v, least := floats.Sum(cov)/live, floats.Sum(f.least)/live
		if v < least && !slices.Contains(f.fine, false) {
			pressed++
		}
		for j := range cov {
			cov[j] = 0
			if f.least[j] > 0 {
				cov[j] = max(v, least)
			}
		}
	case Diagonal:
		for j, least := range f.least {
			if cov[j] < least && f.fine[j] {
				pressed++
			}
			if cov[j] < least || least == 0 {
				cov[j] = least
			}
		}
	default:
		clearConstant(cov, f.least)
		work := slices.Clone(cov)
		for j, least := range f.least {
			work[j*d+j] -= least
		}
		factor, err := linalg.FactorContext(ctx, work, d, 0)
		if err != nil {
			return 0, err
		}
		if _, rank := factor.LogDet(); rank < countLive(f.least) {
			return f.clip(ctx, s, c)
		}
		copy(work, cov)
		if factor, err = linalg.FactorContext(ctx, work, d, 0); err != nil {
			return 0, err
		}
		return 0, s.invert(ctx, c, factor)
	}
	s.invertDiagonal(c)
	return pressed, nil
}

// clip raises to 1 the eigenvalues of Σ in units of the floor. The root comes straight
// from the eigenvectors, since factorising the result would blur its smallest variances.
func (f *floor) clip(ctx context.Context, s *Set, c int) (pressed int, err error) {
	var live []int
	var units []float64
	for j, least := range f.least {
		if least > 0 {
			live, units = append(live, j), append(units, math.Sqrt(least))
		}
	}
	d, n, cov, root := s.D, len(live), s.block(s.Cov, c), s.block(s.Roots, c)
	scaled := mat.NewSymDense(n, nil)
	for a, i := range live {
		for b := a; b < n; b++ {
			scaled.SetSym(a, b, cov[i*d+live[b]]/units[a]/units[b])
		}
	}
	var eigen mat.EigenSym
	if !eigen.Factorize(scaled, true) {
		return 0, errors.New("a component's covariance has no eigenvalues; scale the columns, or use a diagonal covariance")
	}
	vectors := eigen.RawQ()
	peak, lift := 0.0, make([]float64, d*n) // Σ gains lift·liftᵀ
	for e, value := range eigen.RawValues() {
		fine, spread, gain := 0.0, math.Sqrt(max(value, 1)), math.Sqrt(max(1-value, 0))
		for a, j := range live {
			v := vectors.At(a, e)
			root[j*d+e], lift[j*n+e] = v/units[a]/spread, v*units[a]*gain
			if f.fine[j] {
				fine += v * v
			}
		}
		if value < 1 && fine > 0.5 {
			pressed++
		}
		peak -= math.Log(spread*units[e]) + logRootTwoPi
	}
	gain, err := linalg.ProductContext(ctx, linalg.Dense(lift, d, n), linalg.Dense(lift, d, n).T())
	floats.Add(cov, gain)
	s.setPeak(c, peak)
	return pressed, err
}
