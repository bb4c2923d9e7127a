package gaussian

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/cpu/kernel"
	"github.com/expit-go/expit/internal/fitting/linalg"
	"github.com/expit-go/expit/internal/model"
)

var logRootTwoPi = math.Log(2*math.Pi) / 2

// A Set is K normal laws. A constant column has variance 0 and no part in a density.
type Set struct {
	Layout
	Means, Cov []float64
	// Roots are laid out as Cov. A block L has LLᵀ = Σ⁻¹; a diagonal one holds 1/σ.
	Roots []float64
	// Peaks holds each law's log density at its mean.
	Peaks []float64
}

func newSet(m *Moments) *Set {
	return &Set{Layout: m.Layout, Means: slices.Clone(m.Means), Cov: slices.Clone(m.Cov), Roots: make([]float64, len(m.Cov)), Peaks: make([]float64, m.K)}
}

// setPeak records the peak of the laws that use block c.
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
func (s *Set) invert(c int, factor *linalg.Cholesky) {
	copy(s.block(s.Roots, c), factor.InverseRoot())
	logDet, rank := factor.LogDet()
	s.setPeak(c, -logDet/2-float64(rank)*logRootTwoPi)
}

// Free is the number of free means and covariances.
func (s *Set) Free() int {
	d := 0
	for j := range s.D {
		if s.Cov[s.onDiagonal(j)] > 0 {
			d++
		}
	}
	return s.K*d + s.blocks()*[...]int{Full: d * (d + 1) / 2, Diagonal: d, Tied: d * (d + 1) / 2, Spherical: 1}[s.Form]
}

// A Stored set is one that lies in slot ir.Theta.
type Stored struct {
	Layout
	means, roots, peaks int
}

// Store appends the set to a model's parameters, under names that start with prefix.
func (s *Set) Store(p *model.Parts, prefix string) Stored {
	name, shape := "covariances", []int{s.blocks(), s.D, s.D}
	if s.Form.diagonal() {
		name, shape = "variances", shape[:2]
	}
	p.Theta = slices.Grow(p.Theta, len(s.Means)+2*len(s.Cov)+s.K)
	stored := Stored{Layout: s.Layout, means: p.Append(prefix+"means", s.Means, s.K, s.D)}
	p.Append(prefix+name, s.Cov, shape...)
	stored.roots = p.Append(prefix+"whitening", s.Roots, shape...)
	stored.peaks = p.Append(prefix+"log_peaks", s.Peaks, s.K)
	return stored
}

// Load returns the k laws of d columns that Store left in a model. It borrows their numbers.
func Load(p *model.Parts, prefix string, k, d int) (*Set, error) {
	s, name, shape := &Set{Layout: Layout{Full, k, d}}, "covariances", []int{k, d, d}
	if _, has := p.Piece(prefix + name); has == nil {
		s.Form, name, shape = Diagonal, "variances", shape[:2]
	} else if len(has) > 0 && has[0] != k {
		s.Form, shape[0] = Tied, 1
	}
	var errs [4]error
	s.Means, errs[0] = p.Shaped(prefix+"means", k, d)
	s.Cov, errs[1] = p.Shaped(prefix+name, shape...)
	s.Roots, errs[2] = p.Shaped(prefix+"whitening", shape...)
	s.Peaks, errs[3] = p.Shaped(prefix+"log_peaks", k)
	return s, errors.Join(errs[:]...)
}

// LogDensities is the log density of x under each law. Each law subtracts its own
// mean first, so nothing cancels however far apart they are.
func (s Stored) LogDensities(b *ir.Builder, x ir.Value) ir.Value {
	return s.logDensities(b, x, b.Const(1), b.Arg(ir.Theta, s.peaks, s.K))
}

// MarginalLogDensities is LogDensities of diagonal laws, without the columns where present is 0.
func (s Stored) MarginalLogDensities(b *ir.Builder, x, present ir.Value) ir.Value {
	roots := b.Arg(ir.Theta, s.roots, s.K*s.D)
	peaks := b.Zip(ir.Mask, b.Sub(b.Map(ir.Log, roots), b.Const(logRootTwoPi)), roots)
	return s.logDensities(b, x, present, b.MatMul(present, peaks, 1, s.D, s.K, false, true))
}

func (s Stored) logDensities(b *ir.Builder, x, present, peaks ir.Value) ir.Value {
	d, distances := s.D, make([]ir.Value, s.K)
	first := b.Arg(ir.Theta, s.means, d)
	for c := range distances {
		mean := b.Arg(ir.Theta, s.means+c*d, d)
		var u ir.Value
		switch s.Form {
		case Full:
			u = b.Linear(b.Sub(x, mean), b.Arg(ir.Theta, s.roots+c*d*d, d*d))
		case Tied:
			root := b.Arg(ir.Theta, s.roots, d*d)
			u = b.Sub(b.Linear(b.Sub(x, first), root), b.Linear(b.Sub(mean, first), root))
		default:
			u = b.Mul(b.Mul(b.Sub(x, mean), b.Arg(ir.Theta, s.roots+c*d, d)), present)
		}
		distances[c] = b.Sum(b.Map(ir.Square, u))
	}
	// The cap keeps the scores of an absurdly distant row from being ∞ − ∞.
	return b.Add(b.Mul(b.Zip(ir.Min, b.Concat(distances...), b.Const(1e300)), b.Const(-0.5)), peaks)
}

// Sampler returns a function that draws a row from law c.
func (s *Set) Sampler(rng *rand.Rand) func(x []float64, c int) {
	factors := make([]*linalg.Cholesky, s.blocks())
	return func(x []float64, c int) {
		copy(x, s.Means[c*s.D:][:s.D])
		cov, at := s.block(s.Cov, c), c%len(factors)
		if s.Form.diagonal() {
			for j, v := range cov {
				x[j] += math.Sqrt(max(v, 0)) * rng.NormFloat64()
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
