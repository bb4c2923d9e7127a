package inference

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/expit-go/expit/internal/cpu/kernel"
	"github.com/expit-go/expit/internal/fitting/curvature"
	"github.com/expit-go/expit/internal/fitting/linalg"
)

// dependent is the share of a column of a covariance below which what the others leave of it is rounding.
const dependent = 1e-13

// A root is one of the Laplace covariance, for one chain.
type root interface {
	// Size is that of z.
	Size() int
	// Push multiplies z by it. Pull multiplies by its transpose, and may destroy slope.
	Push(dst, z []float64)
	Pull(dst, slope []float64)
}

func (s *Posterior) newRoot() root {
	if s.hierarchy != nil {
		return s.hierarchy.NewChain()
	}
	return &denseRoot{columns: s.dense}
}

type denseRoot struct {
	columns kernel.Matrix[float64] // each as a row
	scratch kernel.Scratch
}

func (r *denseRoot) Size() int { return r.columns.Rows }

func (r *denseRoot) Push(dst, z []float64) {
	kernel.MatMul(linalg.Dense(dst, 1, len(dst)), linalg.Dense(z, 1, len(z)), r.columns, false, &r.scratch)
}

func (r *denseRoot) Pull(dst, slope []float64) {
	kernel.MatMul(linalg.Dense(dst, len(dst), 1), r.columns, linalg.Dense(slope, len(slope), 1), false, &r.scratch)
}

// whiten sets the root and the bounds.
func (s *Posterior) whiten() (err error) {
	if s.Learned != nil {
		if err := s.takeHierarchy(); err != nil {
			return err
		}
	}
	s.Mode = slices.Clone(s.Mode)
	for _, log := range s.Logs { // the likelihood alone may be greatest at infinity
		if s.Mode[log.At] > log.Mean+2*logSpread && s.flatAlong(log.At) {
			s.Mode[log.At] = log.Mean + logSpread
		}
	}
	deviation := func(j int, most float64) float64 { return min(s.hierarchy.Deviation(j), most) }
	if s.hierarchy == nil {
		if deviation, err = s.narrow, s.takeHessian(); err != nil {
			return err
		}
	}
	for j := range s.Mode {
		if s.Unlimited(j, 1) {
			continue
		}
		lower, upper := math.Inf(-1), math.Inf(1)
		if s.Lower != nil {
			lower = s.Lower[j]
		}
		if s.Upper != nil {
			upper = s.Upper[j]
		}
		if d := deviation(j, cmp.Or((upper-lower)/2, math.Inf(1))); d > 0 {
			s.bounds = append(s.bounds, newBound(j, lower, upper, d))
		}
	}
	return nil
}

// takeHierarchy takes the root from the sparse factor that the priors were learned with.
func (s *Posterior) takeHierarchy() (err error) {
	var logs []int
	for _, log := range s.Logs {
		logs = append(logs, log.At)
	}
	if s.hierarchy, err = s.Learned.Hierarchy(s.Dispersion, termSize*s.ScoreScale(0), logs, 1.0/(logSpread*logSpread)); err != nil {
		return err
	}
	if s.Problem = curvature.New(s.hierarchy.Problem()); !s.Limited() {
		s.Mode = s.hierarchy.Theta
	}
	return nil
}

// takeHessian takes the root from the dense Hessian.
func (s *Posterior) takeHessian() error {
	columns, err := s.laplaceRoot()
	if err != nil {
		return err
	}
	if columns = s.withoutFreeBias(columns); len(columns) == 0 {
		return errors.New("f has no parameter to sample")
	}
	s.dense = linalg.Dense(slices.Concat(columns...), len(columns), len(s.Mode))
	linalg.Scale(s.dense.Data, math.Sqrt(s.Dispersion/s.Weight))
	for _, log := range s.Logs {
		s.narrow(log.At, logSpread)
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
	for i := range s.dense.Rows {
		deviation = math.Hypot(deviation, s.dense.Data[i*s.dense.Cols+j])
	}
	for i := 0; i < s.dense.Rows && deviation > most; i++ {
		s.dense.Data[i*s.dense.Cols+j] *= most / deviation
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
