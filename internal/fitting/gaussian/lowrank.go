package gaussian

import (
	"context"
	"math"
	"slices"

	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/cpu/kernel"
	"github.com/expit-go/expit/internal/fitting/linalg"
)

// A LowRank is the term FᵀF of a covariance Σ = E + FᵀF, where E is diagonal and F has
// fewer rows than columns. Nothing of size columns × columns is formed: with
//
//	G = I + F·E⁻¹·Fᵀ,  z = G⁻¹·F·E⁻¹·v,  r = v − Fᵀz,
//
// Woodbury's identity gives Σ⁻¹v = E⁻¹r, and det Σ = det E · det G. The distance
// vᵀΣ⁻¹v is taken as rᵀE⁻¹r + zᵀz, in which nothing cancels.
type LowRank struct {
	Rank     int
	Loadings []float64 // F
	Root     []float64 // L, with LLᵀ = G⁻¹
}

// split returns r and z, given the diagonal of E^−½.
func (l *LowRank) split(v, root []float64) (residual, z []float64) {
	residual = make([]float64, len(v))
	for j, r := range root {
		residual[j] = v[j] * r * r
	}
	loadings, inner := linalg.Dense(l.Loadings, l.Rank, len(v)), linalg.Dense(l.Root, l.Rank, l.Rank)
	z = residual
	for _, m := range []kernel.Matrix[float64]{loadings.T(), inner, inner.T()} {
		z = linalg.Product(linalg.Dense(z, 1, len(z)), m)
	}
	copy(residual, v)
	kernel.Axpy(residual, -1, linalg.Product(linalg.Dense(z, 1, l.Rank), loadings))
	return residual, z
}

// storedLowRank is a LowRank in slot ir.Theta.
type storedLowRank struct{ rank, loadings, root int }

// whiten builds E^−½·r followed by z, a linear map of v whose squares sum to its distance.
func (l storedLowRank) whiten(b *ir.Builder, v, root ir.Value) ir.Value {
	d := b.Size(v)
	loadings, inner := b.Arg(ir.Theta, l.loadings, l.rank*d), b.Arg(ir.Theta, l.root, l.rank*l.rank)
	z := b.MatMul(b.Mul(b.Mul(v, root), root), loadings, 1, d, l.rank, false, true)
	z = b.MatMul(b.Linear(z, inner), inner, 1, l.rank, l.rank, false, true)
	return b.Concat(b.Mul(b.Sub(v, b.Linear(z, loadings)), root), z)
}

// Matrices returns the same distributions with their low-rank terms multiplied out.
func (s *Set) Matrices(ctx context.Context) (*Set, error) {
	if s.LowRank == nil {
		return s, nil
	}
	full := &Moments{Layout: Layout{Full, s.K, s.D}, Means: s.Means}
	if err := full.Check(); err != nil {
		return nil, err
	}
	for c := range s.K {
		term := s.LowRank[c%len(s.LowRank)]
		loadings := linalg.Dense(term.Loadings, term.Rank, s.D)
		cov := linalg.Product(loadings.T(), loadings)
		addDiagonal(cov, s.block(s.Cov, c))
		full.Cov = append(full.Cov, cov...)
	}
	set := newSet(full)
	for c := range s.K {
		factor, err := linalg.FactorContext(ctx, full.block(full.Cov, c), s.D, 0)
		if err != nil {
			return nil, err
		}
		if err := set.invert(ctx, c, factor); err != nil {
			return nil, err
		}
	}
	return set, nil
}

// fitLowRank is fitMatrix for a block with too few rows, in the space of those rows.
func (f *classFitter) fitLowRank(ctx context.Context, c int) (logLikelihood float64, notes []string, err error) {
	// leastShare of its scale stands in for no variance of a column's own, which E⁻¹ cannot have.
	const leastShare = 1e-8
	weight, kept, own, err := f.regularisation(c)
	if err != nil {
		return 0, nil, err
	}
	distinct, _ := merge(f.members(c))
	rank, d := len(distinct), f.m.D
	z, variances := make([]float64, rank*d), make([]float64, d) // S = ZᵀZ, and its diagonal
	for i, p := range distinct {
		share := math.Sqrt(p.weight / weight)
		for j, mean := range f.m.Means[p.class*d:][:d] {
			if f.scale[j] > 0 {
				z[i*d+j] = share * (p.x[j] - mean)
				variances[j] += z[i*d+j] * z[i*d+j]
			}
		}
	}
	if singular, err := f.isSingular(ctx, z, own); err != nil {
		return 0, nil, err
	} else if singular {
		gram, err := scaledGram(ctx, z, f.scale)
		if err != nil {
			return 0, nil, err
		}
		trace, squares := 0.0, kept*kept*kernel.Dot(gram, gram)
		for j, scale := range f.scale {
			if scale > 0 {
				sample, extra := kept*variances[j]/scale, own[j]/scale
				trace, squares = trace+sample+extra, squares+extra*(2*sample+extra)
			}
		}
		var share float64
		share, notes = f.oracleShare(c, trace, squares)
		kept *= 1 - share
		linalg.Scale(own, 1-share)
		kernel.Axpy(own, share, f.scale)
	}
	for j, scale := range f.scale {
		own[j] = max(own[j], leastShare*scale)
	}
	trace := 0.0 // of Σ⁻¹S
	if kept == 0 {
		for j, v := range variances {
			if v > 0 {
				trace += v / own[j]
			}
		}
		rank, z = 1, make([]float64, d)
	}
	linalg.Scale(z, math.Sqrt(kept))
	gram, err := scaledGram(ctx, z, own)
	if err != nil {
		return 0, nil, err
	}
	inner := slices.Clone(gram)
	addDiagonal(inner, slices.Repeat([]float64{1}, rank))
	factor, err := linalg.FactorContext(ctx, inner, rank, 0)
	if err != nil {
		return 0, nil, err
	}
	root, err := factor.InverseRootContext(ctx)
	if err != nil {
		return 0, nil, err
	}
	if kept > 0 {
		if trace, err = traceOfProduct(ctx, gram, root, rank); err != nil {
			return 0, nil, err
		}
		trace /= kept
	}
	f.set.LowRank[c] = LowRank{rank, z, root}
	logDet, _ := factor.LogDet()
	for class := c; class < f.m.K; class += f.layout.blocks() {
		copy(f.set.block(f.set.Cov, class), own)
		f.set.invertDiagonal(class)
		f.set.Peaks[class] -= logDet / 2
	}
	return weight * (f.set.Peaks[c] - trace/2), notes, nil
}

// isSingular reports whether ZᵀZ + diag(own) is, which hangs on the columns with no variance of their own.
func (f *classFitter) isSingular(ctx context.Context, z, own []float64) (bool, error) {
	var bare []int
	for j, scale := range f.scale {
		if scale > 0 && own[j] <= dependent*scale {
			bare = append(bare, j)
		}
	}
	n, rank := len(bare), len(z)/len(own)
	if n == 0 || n >= rank {
		return n > 0, nil
	}
	columns := make([]float64, 0, rank*n)
	for row := range slices.Chunk(z, len(own)) {
		for _, j := range bare {
			columns = append(columns, row[j])
		}
	}
	cov, err := linalg.ProductContext(ctx, linalg.Dense(columns, rank, n).T(), linalg.Dense(columns, rank, n))
	if err != nil {
		return false, err
	}
	factor, err := linalg.FactorContext(ctx, cov, n, dependent)
	return err == nil && factor.Weakest <= dependent, err
}

// scaledGram is Z·diag(variances)⁻¹·Zᵀ, without the columns whose variance is 0.
func scaledGram(ctx context.Context, z, variances []float64) ([]float64, error) {
	d, scaled := len(variances), make([]float64, len(z))
	for at := 0; at < len(z); at += d {
		for j, v := range variances {
			if v > 0 {
				scaled[at+j] = z[at+j] / v
			}
		}
	}
	return linalg.ProductContext(ctx, linalg.Dense(scaled, len(z)/d, d), linalg.Dense(z, len(z)/d, d).T())
}
