package inference

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/expit-go/expit/internal/cpu/kernel"
	"github.com/expit-go/expit/internal/data/rows"
	"github.com/expit-go/expit/internal/fitting/curvature"
	"github.com/expit-go/expit/internal/fitting/linalg"
)

// dependent is the share of a column of a covariance below which what the others leave of it is rounding.
const dependent = 1e-13

func (s *Posterior) inMemory() bool {
	_, is := s.Source.(*rows.Block)
	return is
}

// whiten sets the root and the bounds.
func (s *Posterior) whiten() error {
	n := len(s.Mode)
	s.Mode = slices.Clone(s.Mode)
	for _, log := range s.Logs { // the likelihood alone may be greatest at infinity
		if s.Mode[log.At] > log.Mean+4*logSpread && s.flatAlong(log.At) {
			s.Mode[log.At] = log.Mean + logSpread
		}
	}
	root, err := s.laplaceRoot()
	if err != nil {
		return err
	}
	if root = s.withoutFreeBias(root); len(root) == 0 {
		return errors.New("f has no parameter to sample")
	}
	s.root = linalg.Dense(slices.Concat(root...), len(root), n)
	linalg.Scale(s.root.Data, math.Sqrt(s.Dispersion/s.Weight))
	for _, log := range s.Logs {
		s.narrow(log.At, logSpread)
	}
	for j := range n {
		lower, upper := math.Inf(-1), math.Inf(1)
		if s.Lower != nil {
			lower = s.Lower[j]
		}
		if s.Upper != nil {
			upper = s.Upper[j]
		}
		if s.Unlimited(j, 1) {
			continue
		}
		if deviation := s.narrow(j, cmp.Or((upper-lower)/2, math.Inf(1))); deviation > 0 {
			s.bounds = append(s.bounds, newBound(j, lower, upper, deviation))
		}
	}
	return nil
}

// flatAlong reports whether the rows say less of a logarithm than its prior does.
func (s *Posterior) flatAlong(j int) bool {
	curvature, err := s.curvatureOf(j)
	return err == nil && curvature*s.Weight < 1.0/(logSpread*logSpread)
}

// curvatureOf returns an entry of the Hessian's diagonal.
func (s *Posterior) curvatureOf(j int) (float64, error) {
	unit, column := make([]float64, len(s.Mode)), make([]float64, len(s.Mode))
	unit[j] = 1
	err := s.HessianTimes(column, s.Mode, unit)
	return column[j], err
}

// laplaceRoot returns the columns of a root of the inverse Hessian. Where there is none, but something other than
// the rows may keep the posterior proper, it is that of the Hessian's diagonal, and the sampler's warm-up must do the rest.
func (s *Posterior) laplaceRoot() (root [][]float64, _ error) {
	p := s.Problem
	if p.Limited() {
		p = curvature.New(p.Problem)
	}
	h, err := p.Exact(s.Mode)
	switch {
	case err != nil:
		return nil, err
	case !h.Singular() && h.Aliased() <= s.Aliased:
		return slices.DeleteFunc(h.Root(), func(column []float64) bool { return kernel.Dot(column, column) == 0 }), nil
	case !p.Penalised() && !p.Limited() && p.Own == 0:
		return nil, fmt.Errorf("%w: the data does not determine all of f's parameters", ErrImproper)
	}
	for j := range s.Mode {
		curvature, err := s.curvatureOf(j)
		if err != nil {
			return nil, err
		}
		root = append(root, make([]float64, len(s.Mode)))
		if root[j][j] = 1 / math.Sqrt(curvature); math.IsNaN(0 * root[j][j]) {
			root[j][j] = math.Sqrt(s.Weight/s.Dispersion) * cmp.Or(math.Abs(s.Mode[j]), 1)
		}
	}
	return root, nil
}

// withoutFreeBias holds the first of a softmax's biases still, if nothing else holds their sum. No probability depends on that.
func (s *Posterior) withoutFreeBias(root [][]float64) [][]float64 {
	n, i := len(s.Mode), s.Intercept()
	if !s.Softmax || i < 0 || len(root) < n || s.Params[i].Penalised && s.Penalised() || !s.Unlimited(s.Params[i].At, s.Outputs()) {
		return root
	}
	for _, column := range root {
		biases := column[s.Params[i].At:][:s.Outputs()]
		for c := len(biases) - 1; c >= 0; c-- {
			biases[c] -= biases[0]
		}
	}
	all := linalg.Dense(slices.Concat(root...), n, n)
	factor := linalg.Factor(linalg.Product(all.T(), all), n, dependent)
	root = nil
	for j, row := range slices.Collect(slices.Chunk(factor.R, n)) {
		if clear(row[:j]); !factor.Skipped(j) {
			root = append(root, row)
		}
	}
	return root
}

// narrow gives parameter j a deviation of at most that much under the root, and returns it.
func (s *Posterior) narrow(j int, most float64) (deviation float64) {
	for i := range s.root.Rows {
		deviation = math.Hypot(deviation, s.root.Data[i*s.root.Cols+j])
	}
	for i := 0; i < s.root.Rows && deviation > most; i++ {
		s.root.Data[i*s.root.Cols+j] *= most / deviation
	}
	return min(deviation, most)
}

// priorRank counts the directions that a Gaussian prior holds.
func (s *Posterior) priorRank() (rank int, _ error) {
	prior, err := s.PriorAt(s.Mode)
	if err != nil {
		return 0, err
	}
	if prior.Separable {
		return len(slices.DeleteFunc(prior.Diagonal, func(precision float64) bool { return precision == 0 })), nil
	}
	var matrix []float64
	for j := range s.Mode {
		unit := make([]float64, len(s.Mode))
		unit[j] = 1
		column, err := prior.Times(unit)
		if err != nil {
			return 0, err
		}
		matrix = append(matrix, column...)
	}
	_, rank = linalg.Factor(matrix, len(s.Mode), math.Sqrt(dependent)).LogDet()
	return rank, nil
}
