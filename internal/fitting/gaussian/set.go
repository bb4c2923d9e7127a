package gaussian

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/cpu/kernel"
	"github.com/expit-go/expit/internal/fitting/linalg"
	"github.com/expit-go/expit/internal/model"
)

var logRootTwoPi = math.Log(2*math.Pi) / 2

// A Set is K normal distributions. A constant column has variance 0 and no part in a density.
type Set struct {
	Layout
	Means, Cov []float64
	// Roots are laid out as Cov. A block L has LLᵀ = Σ⁻¹; a diagonal one holds 1/σ.
	Roots []float64
	// Peaks holds each distribution's log density at its mean.
	Peaks []float64
	// LowRank, unless nil, is added to the covariances of a diagonal set: a term for each distribution, or one for all.
	LowRank []LowRank
}

func newSet(m *Moments) *Set {
	return &Set{Layout: m.Layout, Means: slices.Clone(m.Means), Cov: slices.Clone(m.Cov), Roots: make([]float64, len(m.Cov)), Peaks: make([]float64, m.K)}
}

// setPeak records the peak of the distributions that use block c.
func (s *Set) setPeak(c int, peak float64) {
	for ; c < s.K; c += s.blocks() {
		s.Peaks[c] = peak
	}
}

// invertDiagonal fills in the root and peak of a diagonal block.
func (s *Set) invertDiagonal(c int) {
	root, peak := s.block(s.Roots, c), 0.0
	for j, v := range s.block(s.Cov, c) {
		if v > 0 {
			root[j] = 1 / math.Sqrt(v)
			peak += math.Log(root[j]) - logRootTwoPi
		}
	}
	s.setPeak(c, peak)
}

// invert fills in the root and peak of block c from its Cholesky factor, whose skipped columns are constant.
func (s *Set) invert(ctx context.Context, c int, factor *linalg.Cholesky) error {
	root, err := factor.InverseRootContext(ctx)
	copy(s.block(s.Roots, c), root)
	logDet, rank := factor.LogDet()
	s.setPeak(c, -logDet/2-float64(rank)*logRootTwoPi)
	return err
}

// Free is the number of free means and covariances.
func (s *Set) Free() int {
	d := 0
	for j := range s.D {
		if s.Cov[s.onDiagonal(j)] > 0 {
			d++
		}
	}
	if s.LowRank != nil {
		return s.K*d + len(s.LowRank)*d*(d+1)/2
	}
	return s.K*d + s.blocks()*[...]int{Full: d * (d + 1) / 2, Diagonal: d, Tied: d * (d + 1) / 2, Spherical: 1}[s.Form]
}

// A Stored set is one that lies in slot ir.Theta.
type Stored struct {
	Layout
	means, roots, peaks int
	lowRank             []storedLowRank
}

// Store appends the set to a model's parameters, under names that start with prefix.
func (s *Set) Store(p *model.Parts, prefix string) Stored {
	name, shape := "covariances", []int{s.blocks(), s.D, s.D}
	if s.Form.diagonal() {
		name, shape = "variances", shape[:2]
	}
	if s.LowRank != nil {
		name = "unique_variances"
	}
	p.Theta = slices.Grow(p.Theta, len(s.Means)+2*len(s.Cov)+s.K)
	stored := Stored{Layout: s.Layout, means: p.Append(prefix+"means", s.Means, s.K, s.D)}
	p.Append(prefix+name, s.Cov, shape...)
	stored.roots = p.Append(prefix+"whitening", s.Roots, shape...)
	stored.peaks = p.Append(prefix+"log_peaks", s.Peaks, s.K)
	for c, term := range s.LowRank {
		loadings, root := lowRankNames(prefix, c)
		stored.lowRank = append(stored.lowRank, storedLowRank{
			term.Rank, p.Append(loadings, term.Loadings, term.Rank, s.D), p.Append(root, term.Root, term.Rank, term.Rank),
		})
	}
	return stored
}

func lowRankNames(prefix string, c int) (loadings, root string) {
	return fmt.Sprintf("%sloadings_%d", prefix, c), fmt.Sprintf("%sloadings_whitening_%d", prefix, c)
}

// Load returns the k distributions of d columns that Store left in a model. It borrows their numbers.
func Load(p *model.Parts, prefix string, k, d int) (*Set, error) {
	s, name, shape := &Set{Layout: Layout{Full, k, d}}, "covariances", []int{k, d, d}
	if _, has := p.Piece(prefix + name); has == nil {
		s.Form, name, shape = Diagonal, "variances", shape[:2]
	} else if len(has) > 0 && has[0] != k {
		s.Form, shape[0] = Tied, 1
	}
	for c := range k {
		loadings, root := lowRankNames(prefix, c)
		_, has := p.Piece(loadings)
		if len(has) == 0 {
			break
		}
		term := LowRank{Rank: has[0]}
		var errs [2]error
		term.Loadings, errs[0] = p.Shaped(loadings, term.Rank, d)
		term.Root, errs[1] = p.Shaped(root, term.Rank, term.Rank)
		if err := errors.Join(errs[:]...); err != nil {
			return nil, err
		}
		s.LowRank, name = append(s.LowRank, term), "unique_variances"
	}
	var errs [4]error
	s.Means, errs[0] = p.Shaped(prefix+"means", k, d)
	s.Cov, errs[1] = p.Shaped(prefix+name, shape...)
	s.Roots, errs[2] = p.Shaped(prefix+"whitening", shape...)
	s.Peaks, errs[3] = p.Shaped(prefix+"log_peaks", k)
	return s, errors.Join(errs[:]...)
}

// LogDensities is the log density of x under each distribution. Each distribution subtracts its own
// mean first, so nothing cancels however far apart they are.
func (s Stored) LogDensities(b *ir.Builder, x ir.Value) ir.Value {
	return s.logDensities(b, x, b.Const(1), b.Arg(ir.Theta, s.peaks, s.K))
}

// MarginalLogDensities is LogDensities of diagonal distributions, without the columns where present is 0.
func (s Stored) MarginalLogDensities(b *ir.Builder, x, present ir.Value) ir.Value {
	roots := b.Arg(ir.Theta, s.roots, s.K*s.D)
	peaks := b.Zip(ir.Mask, b.Sub(b.Map(ir.Log, roots), b.Const(logRootTwoPi)), roots)
	return s.logDensities(b, x, present, b.MatMul(present, peaks, 1, s.D, s.K, false, true))
}

// whiten builds a linear map of v, whose squares sum to vᵀΣ⁻¹v under covariance c.
func (s Stored) whiten(b *ir.Builder, c int, v ir.Value) ir.Value {
	size := s.size() / s.blocks()
	root := b.Arg(ir.Theta, s.roots+c*size, size)
	switch {
	case s.lowRank != nil:
		return s.lowRank[c].whiten(b, v, root)
	case s.Form.diagonal():
		return b.Mul(v, root)
	}
	return b.Linear(v, root)
}

func (s Stored) logDensities(b *ir.Builder, x, present, peaks ir.Value) ir.Value {
	distances, first := make([]ir.Value, s.K), b.Arg(ir.Theta, s.means, s.D)
	for c := range distances {
		mean := b.Arg(ir.Theta, s.means+c*s.D, s.D)
		var u ir.Value
		if s.Form == Tied || len(s.lowRank) == 1 { // so that a row is whitened once
			u = b.Sub(s.whiten(b, 0, b.Sub(x, first)), s.whiten(b, 0, b.Sub(mean, first)))
		} else {
			u = b.Mul(s.whiten(b, c, b.Sub(x, mean)), present)
		}
		distances[c] = b.Sum(b.Map(ir.Square, u))
	}
	// The cap keeps the scores of an absurdly distant row from being ∞ − ∞.
	return b.Add(b.Mul(b.Zip(ir.Min, b.Concat(distances...), b.Const(1e300)), b.Const(-0.5)), peaks)
}

// Sampler returns a function that draws a row from distribution c.
func (s *Set) Sampler(rng *rand.Rand) func(x []float64, c int) {
	factors := make([]*linalg.Cholesky, s.blocks())
	return func(x []float64, c int) {
		copy(x, s.Means[c*s.D:][:s.D])
		cov, at := s.block(s.Cov, c), c%len(factors)
		if s.Form.diagonal() {
			for j, v := range cov {
				x[j] += math.Sqrt(max(v, 0)) * rng.NormFloat64()
			}
			if s.LowRank != nil {
				for loading := range slices.Chunk(s.LowRank[c%len(s.LowRank)].Loadings, s.D) {
					kernel.Axpy(x, rng.NormFloat64(), loading)
				}
			}
			return
		}
		if factors[at] == nil {
			factors[at] = linalg.Factor(slices.Clone(cov), s.D, 1e-14)
		}
		for j := range s.D {
			kernel.Axpy(x[j:], rng.NormFloat64(), factors[at].R[j*s.D+j:(j+1)*s.D])
		}
	}
}
