package solve

import (
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/expit-go/expit/internal/ir"
	"github.com/expit-go/expit/internal/linalg"
	"github.com/expit-go/expit/optimizers"
)

// kroneckerCurvature takes the Hessian as B ⊗ A plus the prior: B is the rows' mean
// Hessian by their scores, and A the features' Gram matrix, weighted by its trace.
// Along B's eigenvectors that falls apart into one small matrix for each.
func (g *gauge) kroneckerCurvature(theta []float64, prior *priorCurvature) (optimizers.Curvature, error) {
	p, b, k, geo := g.p, g.p.B, g.p.outputs(), &g.p.geometry
	var mixed basis
	var factors []*linalg.Cholesky
	err := g.measure(theta, prior, g.sampleSize(kronecker), func(on *Problem) (weakest float64, err error) {
		sums, err := geo.factored.sum(on, g.narrow, theta, func() []ir.Value {
			columns, trace := make([]ir.Value, k), b.Const(0)
			for c := range columns {
				column := p.steadyBend(p.unit(c))
				columns[c], trace = b.SumRows(column), b.Add(trace, b.Slice(column, c, c+1))
			}
			return []ir.Value{b.Concat(columns...), b.Gram(p.features(geo.basis), b.Map(ir.Abs, trace))}
		})
		if err != nil {
			return 0, err
		}
		mixed = *geo.basis
		var shares []float64
		mixed.mix, shares = principal(sums[0], geo.basis)
		// One score's features, under the first score's prior.
		single := *geo.basis
		single.outputs, single.mix = 1, nil
		priorPart := make([]float64, single.size()*single.size())
		if err := single.addPrior(priorPart, prior); err != nil {
			return 0, err
		}
		factors, weakest = make([]*linalg.Cholesky, len(shares)), 1
		for i, share := range shares {
			if i > 0 && share == shares[i-1] {
				factors[i] = factors[i-1]
				continue
			}
			h := make([]float64, len(priorPart))
			for j, a := range sums[1] {
				h[j] = share*a + priorPart[j]
			}
			factors[i] = linalg.Factor(h, single.size(), singular)
			weakest = min(weakest, factors[i].Weakest)
		}
		return weakest, nil
	})
	return optimizers.Curvature{Rough: true, Solve: mixed.solver(func(u []float64) {
		for i, f := range factors {
			f.Solve(u[i*f.N:][:f.N])
		}
	})}, err
}

// principal returns the eigenvectors of a matrix over scores, within the basis's
// directions, and each eigenvalue's share of the trace. Shares are rounded to
// powers of √2, so that many classes need few factorisations.
func principal(matrix []float64, s *basis) (mix, shares []float64) {
	k, n := s.outputs, s.directions()
	if s.mix != nil {
		u := linalg.Dense(s.mix, n, k)
		matrix = linalg.Product(linalg.Dense(linalg.Product(u, linalg.Dense(matrix, k, k)), n, k), u.T())
	}
	var eigen mat.EigenSym
	var vectors mat.Dense
	symmetric := mat.NewSymDense(n, matrix)
	shares = make([]float64, n)
	if !eigen.Factorize(symmetric, true) {
		for i := range shares {
			shares[i] = 1 / float64(n)
		}
		return s.mix, shares
	}
	eigen.VectorsTo(&vectors)
	for i, value := range eigen.Values(nil) {
		shares[i] = math.Exp2(math.Round(2*math.Log2(max(1e-6, math.Abs(value/symmetric.Trace())))) / 2)
	}
	mix = mat.DenseCopyOf(vectors.T()).RawMatrix().Data
	if s.mix != nil {
		mix = linalg.Product(linalg.Dense(mix, n, n), linalg.Dense(s.mix, n, k))
	}
	return mix, shares
}
