package curvature

import (
	"math"

	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/cpu/kernel"
	"github.com/expit-go/expit/internal/fitting/linalg"
	"github.com/expit-go/expit/internal/fitting/objective"
)

// aliasing is the share of a feature's length below which what is left of it is
// rounding error. NIST's Filip has sound features with a share of 6e-8.
const aliasing = 1e-12

// whiten gives the basis features that are orthonormal under the rows' weights or, if asked, their
// curvatures. The first time settles which features are aliased.
func (p Problem) whiten(theta []float64, prior *objective.PriorHessian, byCurvature bool) error {
	s, weight := p.basis, p.Share()
	if byCurvature {
		weight = p.B.Sum(p.ownCurvatures())
	}
	factor, err := p.triangle(s, weight, theta, prior, nil, nil)
	if err != nil {
		return err
	}
	*p.geometry, s.whiten, s.whitenSums, s.needsFloat64 = geometry{basis: s}, factor, nil, true
	if !byCurvature && onlyAliased(factor) {
		s.whitenSums = factor.InverseRoot()
	}
	return nil
}

// onlyAliased reports whether the features, but for those that repeat others, are so far from
// dependent that their Gram matrix keeps its digits, and so few that whitening it takes no time.
func onlyAliased(r *linalg.Cholesky) bool {
	const leastShare, mostFeatures = 1e-3, 500
	for j := range r.N {
		var squares float64
		for i := range j + 1 {
			squares += r.R[i*r.N+j] * r.R[i*r.N+j]
		}
		if left := r.R[j*r.N+j]; left != 0 && left*left < leastShare*squares {
			return false
		}
	}
	return r.N <= mostFeatures
}

// triangle factorises the weighted, centred features by QR, with the prior's
// diagonal as further rows. Unless it is nil, a residual and the prior's
// gradient make up one more column.
func (p Problem) triangle(s *basis, weight ir.Value, theta []float64, prior *objective.PriorHessian, residual *ir.Value, priorGradient []float64) (*linalg.Cholesky, error) {
	b, d := p.B, len(s.at)
	row := p.features(s.unwhitened())
	if residual != nil {
		row = b.Concat(row, *residual)
	}
	n := b.Size(row)
	out, err := p.Sum(theta, b.QR(b.Mul(row, b.Map(ir.Sqrt, weight))))
	if err != nil {
		return nil, err
	}
	r, columns, negligible := out[0], make([][]float64, n), make([]float64, n)
	height := n
	if p.Penalised() {
		height += d
	}
	for j := range columns {
		columns[j] = make([]float64, height)
		for i := range j + 1 {
			columns[j][i] = r[i*n+j]
		}
		negligible[j] = aliasing * math.Sqrt(kernel.Dot(columns[j], columns[j]))
		if s.centre != nil && j > 0 && j < d {
			negligible[j] += aliasing / 100 * math.Abs(s.centre[j-1]*r[0])
		}
		if s.aliased(j) {
			negligible[j] = math.Inf(1)
		} else if s.whiten != nil {
			negligible[j] = 0
		}
	}
	for k, j := range s.at {
		if root := math.Sqrt(prior.Diagonal[j]); root > 0 {
			columns[k][n+k], negligible[k] = root, 0
			if residual != nil {
				columns[d][n+k] = -priorGradient[j] / root
			}
		}
	}
	return linalg.FactorColumns(p.Ctx, columns, negligible)
}

// An Alias is a feature that is a combination of those before it.
type Alias struct {
	Feature int
	With    []int
}

// DropAliased moves the coefficients of aliased features onto the features that
// they repeat, which changes no score, and lists them.
func (p Problem) DropAliased(theta []float64) []Alias {
	if p.basis == nil || theta == nil {
		return nil
	}
	return p.basis.dropAliased(theta)
}

// DropAliasedAmong is DropAliased for some features, in ascending order, of a model that has no prior.
func (p Problem) DropAliasedAmong(features []int, theta []float64) (_ []Alias, err error) {
	if len(features) == 0 {
		return nil, nil
	}
	s := &basis{outputs: p.Outputs(), only: features}
	for _, k := range features {
		s.at = append(s.at, p.Design.At[k])
	}
	if s.whiten, err = p.triangle(s, p.Share(), theta, &objective.PriorHessian{Diagonal: make([]float64, len(theta))}, nil, nil); err != nil {
		return nil, err
	}
	aliases := s.dropAliased(theta)
	for i, alias := range aliases {
		aliases[i].Feature = features[alias.Feature]
		for n, k := range alias.With {
			alias.With[n] = features[k]
		}
	}
	return aliases, nil
}

func (s *basis) dropAliased(theta []float64) (aliases []Alias) {
	const takesPart = 1e-7 // of an alias's length, that another feature gives
	for k := range s.at {
		if !s.aliased(k) {
			continue
		}
		alias, shares, lengths := Alias{Feature: k}, s.whiten.Explain(k), make([]float64, k+1)
		for i := range k {
			for j := i; j <= k; j++ {
				lengths[j] = math.Hypot(lengths[j], s.whiten.R[i*s.whiten.N+j])
			}
		}
		if s.centre != nil && k > 0 {
			shares[0] += s.centre[k-1] - kernel.Dot(s.centre[:k-1], shares[1:])
		}
		for j, share := range shares {
			if math.Abs(share)*lengths[j] > takesPart*lengths[k] && (j == 0 || s.centre == nil || lengths[k] > aliasing*math.Abs(shares[0])) {
				alias.With = append(alias.With, j)
			}
			kernel.Axpy(theta[s.at[j]:][:s.outputs], share, theta[s.at[k]:][:s.outputs])
		}
		clear(theta[s.at[k]:][:s.outputs])
		aliases = append(aliases, alias)
	}
	return aliases
}

// LeastSquares solves a linear regression at once, by QR. It reports false if the prior is not a plain Gaussian.
func (p Problem) LeastSquares(theta []float64) (bool, error) {
	b := p.B
	prior, err := p.PriorAt(theta)
	if err != nil {
		return false, err
	}
	s, err := p.centredBasis(theta, prior, false)
	if err != nil || !prior.Separable || s.centre != nil && prior.Diagonal[s.at[0]] != 0 || !p.QuadraticPrior() {
		return false, err
	}
	gradient, err := p.PriorGradientAt(theta)
	if err != nil {
		return false, err
	}
	residual := b.Sub(b.Target(), p.Scores)
	r, err := p.triangle(s, p.Share(), theta, prior, &residual, gradient)
	if err != nil {
		return false, err
	}
	d, step := len(s.at), make([]float64, len(theta))
	s.push(step, r.Explain(d))
	kernel.Axpy(theta, 1, step)
	s.whiten, s.needsFloat64 = &linalg.Cholesky{N: d}, true
	for k := range d {
		s.whiten.R = append(s.whiten.R, r.R[k*r.N:][:d]...)
	}
	*p.geometry = geometry{basis: s}
	return true, nil
}
