package gaussian

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/expit-go/expit/internal/compiler/engine"
	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/cpu/kernel"
	"github.com/expit-go/expit/internal/model"
)

// A stepper makes the passes of EM for one layout. A pass gives the log-likelihood
// of a mixture and the moments of the rows under its responsibilities.
//
// It has two programs. The direct one centres each row on each component. The
// expanded one forms the quadratic terms of a row once for all components, which is
// about twice as fast, but cancels digits where components are tight and far apart.
type stepper struct {
	Layout
	*population
	direct, expanded *engine.Runner[float64]
}

func (p *stepper) pass(ctx context.Context, mix *Mixture) (logLikelihood float64, m *Moments, err error) {
	logWeights := make([]float64, p.K)
	kernel.Map(kernel.Log, logWeights, mix.Weights)
	if p.expands(mix.Set) {
		return p.passExpanded(ctx, mix.Set, logWeights)
	}
	var parts model.Parts
	stored := mix.Store(&parts, "")
	if p.direct == nil {
		if p.direct, err = p.compileDirect(stored); err != nil {
			return 0, nil, err
		}
	}
	if err := p.direct.Sum(ctx, p.src, parts.Theta, logWeights); err != nil {
		return 0, nil, err
	}
	out := func(i int) []float64 { return slices.Clone(p.direct.Output(i)) }
	m, centres := &Moments{Layout: p.Layout, Weights: out(1), Means: out(2), Cov: out(3)}, mix.Means
	if p.poolsAboutMean() {
		centres = slices.Repeat(p.mean, p.K)
	}
	return p.direct.Output(0)[0], m, m.centre(ctx, centres, nil)
}

// mostGrowth is how many times larger than a variance the sums that give it may be: five digits are lost.
const mostGrowth = 1e5

// poolsAboutMean reports whether one product about the mean of all rows can give a tied
// covariance. Far outliers would leave it no digits, and then each component has its own.
func (p *stepper) poolsAboutMean() bool {
	return p.Form == Tied && floats.EqualFunc(p.variance, p.spread, func(all, core float64) bool { return all <= mostGrowth*core })
}

// expands reports whether the expanded program is faster, and keeps enough digits.
func (p *stepper) expands(s *Set) bool {
	const mostColumns = 64
	if p.Form == Tied || p.K < 2 || p.Form == Full && (p.K < 3 || p.D > mostColumns) {
		return false
	}
	for c := range s.K {
		growth, root, width := 0.0, s.block(s.Roots, c), len(s.Roots)/(s.K*s.D)
		for j := range s.D {
			off, row := s.Means[c*s.D+j]-p.mean[j], root[j*width:][:width]
			growth += kernel.Dot(row, row) * (off*off + s.block(s.Cov, c)[s.onDiagonal(j)])
		}
		if !(growth <= mostGrowth) {
			return false
		}
	}
	return true
}

// responsibilities returns each row's weight shared out among the components, and the log-likelihood.
func (p *stepper) responsibilities(b *ir.Builder, joint ir.Value) (r, logLikelihood ir.Value) {
	const least = -200 // keeps denormal numbers, which are slow, out of the products
	w, top := p.rowWeight(b), b.Reduce(ir.MaxAxis, joint, 1, p.K, 1)
	shares, logSum := b.Softmax(b.Zip(ir.Max, joint, b.Add(top, b.Const(least))))
	return b.Mul(shares, w), b.SumRows(b.Mul(w, logSum))
}

func (p *stepper) compileDirect(s Stored) (*engine.Runner[float64], error) {
	var b ir.Builder
	x := b.Input(p.D)
	r, logLikelihood := p.responsibilities(&b, b.Add(s.LogDensities(&b, x), b.Arg(ir.Scales, 0, p.K)))
	if p.poolsAboutMean() {
		z := b.Sub(x, b.Const(p.mean...))
		return p.compile(&b, logLikelihood, b.SumRows(r), b.Outer(r, z), b.Gram(z, p.rowWeight(&b)))
	}
	firsts, seconds := make([]ir.Value, p.K), []ir.Value(nil)
	for c := range p.K {
		z, share := b.Sub(x, b.Arg(ir.Theta, s.means+c*p.D, p.D)), b.Slice(r, c, c+1)
		firsts[c] = b.Outer(z, share)
		switch {
		case p.Form.diagonal():
			seconds = append(seconds, b.Outer(b.Map(ir.Square, z), share))
		case p.Form == Tied && c > 0:
			seconds[0] = b.Add(seconds[0], b.Gram(z, share))
		default:
			seconds = append(seconds, b.Gram(z, share))
		}
	}
	return p.compile(&b, logLikelihood, b.SumRows(r), b.Concat(firsts...), b.Concat(seconds...))
}

func (p *stepper) passExpanded(ctx context.Context, s *Set, logWeights []float64) (logLikelihood float64, m *Moments, err error) {
	k, d, size := p.K, p.D, p.NumTerms()
	if p.expanded == nil {
		var b ir.Builder
		terms := p.Terms(&b, b.Sub(b.Input(d), b.Const(p.mean...)))
		r, logLikelihood := p.responsibilities(&b, b.Add(b.Linear(terms, b.Arg(ir.Theta, 0, size*k)), b.Arg(ir.Scales, 0, k)))
		if p.expanded, err = p.compile(&b, logLikelihood, b.SumRows(r), b.Outer(r, terms)); err != nil {
			return 0, nil, err
		}
	}
	weights, constants := s.Expand(p.mean)
	kernel.Axpy(constants, 1, logWeights)
	if err := p.expanded.Sum(ctx, p.src, weights, constants); err != nil {
		return 0, nil, err
	}
	m = &Moments{Layout: p.Layout, Weights: slices.Clone(p.expanded.Output(1)), Means: make([]float64, k*d), Cov: make([]float64, p.size())}
	for c := range k {
		sums, cov := p.expanded.Output(2)[c*size:][:size], m.block(m.Cov, c)
		sums = sums[copy(m.Means[c*d:][:d], sums):]
		if p.Form.diagonal() {
			copy(cov, sums)
			continue
		}
		for i := range d {
			for j := i; j < d; j++ {
				cov[i*d+j], cov[j*d+i], sums = sums[0], sums[0], sums[1:]
			}
		}
	}
	return p.expanded.Output(0)[0], m, m.centre(ctx, slices.Repeat(p.mean, k), nil)
}

func (p *stepper) compile(b *ir.Builder, outputs ...ir.Value) (*engine.Runner[float64], error) {
	plan, err := engine.CompileValues(b, p.src.Shape().Sparse, outputs...)
	if err != nil {
		return nil, err
	}
	return engine.NewRunner[float64](plan), nil
}

// maximise returns the likeliest mixture, above the floor, for the moments.
// Widened, unless nil, is as in a Footing.
func (p *stepper) maximise(ctx context.Context, m *Moments, widened []bool) (*Mixture, error) {
	return Await(ctx, func() (_ *Mixture, err error) {
		mix, sum := &Mixture{Set: newSet(m), Weights: make([]float64, m.K), pressed: make([]int, m.blocks())}, floats.Sum(m.Weights)
		for c, w := range m.Weights {
			mix.Weights[c] = math.Max(w/sum, math.SmallestNonzeroFloat64)
		}
		for c := 0; c < len(mix.pressed) && err == nil; c++ {
			mix.pressed[c], err = p.floorOf(c, widened).raise(ctx, mix.Set, c)
		}
		return mix, err
	})
}
