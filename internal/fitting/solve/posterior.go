package solve

import (
	"math"

	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/fitting/linalg"
)

// A Posterior is the Gaussian that the curvature at a minimum implies.
type Posterior struct {
	// Root has Columns numbers for each parameter. Its product with its transpose is the covariance.
	Root    []float64
	Columns int
	// Aliased counts the features that repeat others. Singular is set if some other direction is undetermined.
	Aliased  int
	Singular bool
	// LogOccam is log ∫ prior·exp(−½ΔᵀHΔ), less the prior's exponent at the minimum, with a
	// flat prior of density 1 on free parameters. It is NaN unless the prior is Gaussian.
	LogOccam float64
}

// Posterior measures the exact curvature at theta. The objective is taken as
// dispersion times a negative log density. With sandwich set, the covariance is
// H⁻¹·(Σ w·g·gᵀ)·H⁻¹ instead, which holds for a model that is wrong.
func (p *Problem) Posterior(theta []float64, dispersion float64, sandwich bool) (*Posterior, error) {
	prior, err := p.priorAt(theta)
	if err != nil {
		return nil, err
	}
	if !p.Linear {
		p.geometry = geometry{}
	}
	var factor *linalg.Cholesky
	g := &gauge{p: p, exact: true}
	err = g.measure(theta, prior, p.shape.Rows, func(int) (float64, error) {
		blocks, err := p.sum(theta, p.gram(p.geometry.basis, p.bend))
		if err == nil {
			factor, err = p.geometry.basis.factor(blocks[0], prior)
		}
		if err != nil {
			return 0, err
		}
		return factor.Weakest, nil
	})
	if err != nil {
		return nil, err
	}
	s, size := p.geometry.basis, factor.N
	post := &Posterior{Columns: size, Singular: factor.Weakest < 100*singular, Root: make([]float64, len(theta)*size)}
	post.LogOccam, _ = p.logOccam(s, factor, prior, dispersion)
	for k := range s.at {
		if s.aliased(k) {
			post.Aliased++
		}
	}
	var meat *linalg.Cholesky
	if sandwich {
		b := p.B
		slope := b.Zip(ir.Mask, b.Div(p.Seed, p.share()), b.Weight())
		blocks, err := p.sum(theta, p.gram(s, func(u ir.Value) ir.Value { return b.Mul(p.Seed, b.Sum(b.Mul(slope, u))) }))
		if err != nil {
			return nil, err
		}
		free := *s
		free.pinned = nil
		meat, dispersion = linalg.Factor(free.assemble(blocks[0]), size, singular), 1
	}
	column := make([]float64, len(theta))
	for i := range size {
		u := make([]float64, size)
		if sandwich {
			copy(u[i:], meat.R[i*size+i:(i+1)*size])
			factor.Solve(u)
		} else {
			u[i] = 1
			factor.Back(u[:i+1])
		}
		s.push(column, u)
		for j, x := range column {
			post.Root[j*size+i] = x * math.Sqrt(dispersion/p.weight)
		}
	}
	return post, nil
}

func (p *Problem) logOccam(s *basis, factor *linalg.Cholesky, prior *priorCurvature, dispersion float64) (logOccam float64, rank int) {
	logDet, rank := factor.LogDet()
	if s.whiten != nil {
		features, kept := s.whiten.LogDet()
		logDet, rank = logDet+float64(s.directions())*features, rank-s.directions()*(len(s.at)-kept)
	}
	// Twice the log of a Gaussian's height at its centre, for a precision on the objective's scale.
	height := func(precision float64) float64 { return math.Log(precision * p.weight / (2 * math.Pi * dispersion)) }
	twice := -logDet - float64(rank)*height(1)
	for i := range s.size() {
		if precision := prior.diagonal[s.at[i%len(s.at)]+i/len(s.at)]; precision > 0 {
			twice += height(precision)
		}
	}
	if !prior.separable || s.pinned != nil || !p.quadraticPrior() {
		twice = math.NaN()
	}
	return twice / 2, rank
}

// Variance is a row's variance of each score under a posterior.
func (p *Problem) Variance(post *Posterior) ir.Value {
	b, n := p.B, post.Columns
	variances := make([]ir.Value, p.outputs())
	for c := range variances {
		var spread ir.Value
		if p.Design == nil {
			spread = b.Linear(p.jacobian(c), b.Const(post.Root...))
		} else {
			var root []float64
			for _, j := range p.Design.At {
				root = append(root, post.Root[(j+c)*n:][:n]...)
			}
			spread = b.Linear(p.features(p.rawBasis()), b.Const(root...))
		}
		variances[c] = b.Sum(b.Map(ir.Square, spread))
	}
	return b.Concat(variances...)
}
