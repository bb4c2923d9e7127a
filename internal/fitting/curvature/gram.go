package curvature

import (
	"context"

	"gonum.org/v1/gonum/floats"

	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/cpu/kernel"
	"github.com/expit-go/expit/internal/fitting/linalg"
	"github.com/expit-go/expit/internal/fitting/objective"
)

// A RowMatrix multiplies a direction in the space of scores by a row's own symmetric matrix M. Both are wide.
type RowMatrix func(u ir.Value) ir.Value

// gram is Σ JᵀMJ in a basis, in the layout that assemble takes.
func (p Problem) gram(s *basis, m RowMatrix) ir.Value {
	b := p.B
	if p.Design == nil {
		sum := b.Const(0)
		pulled := func(u ir.Value) ir.Value { return b.Unsum(b.Concat(p.PullBack(u)...)) }
		for c := range p.Width() {
			sum = b.Add(sum, b.Outer(pulled(p.WideUnit(c)), pulled(m(p.WideUnit(c)))))
		}
		return b.Spread(sum, s.size()*s.size())
	}
	n := s.directions()
	pairs := make([]ir.Value, n)
	for i := range n {
		column := m(p.direction(s, i))
		if s.mix != nil {
			column = b.MatMul(column, b.Const(s.mix...), 1, s.outputs, n, false, true)
		}
		pairs[i] = b.Slice(column, i, n)
	}
	summed := s
	if s.whitenSums != nil {
		summed = s.unwhitened()
	}
	return b.Concat(append([]ir.Value{b.Gram(p.features(summed), b.Concat(pairs...))}, p.border(s, m)...)...)
}

// assemble lays the blocks from gram out as one symmetric matrix.
func (s *basis) assemble(blocks []float64) []float64 {
	d, n, size := len(s.at), s.directions(), s.size()
	h := make([]float64, size*size)
	for i := range n {
		for j := i; j < n; j++ {
			block := blocks[:d*d]
			if s.whitenSums != nil {
				root := linalg.Dense(s.whitenSums, d, d)
				block = linalg.Product(root.T(), linalg.Dense(linalg.Product(linalg.Dense(block, d, d), root), d, d))
			}
			for k := range d {
				copy(h[(i*d+k)*size+j*d:], block[k*d:][:d])
				copy(h[(j*d+k)*size+i*d:], block[k*d:][:d])
			}
			blocks = blocks[d*d:]
		}
	}
	s.assembleBorder(h, blocks)
	// Curvature along a sum on which the objective does not depend keeps that sum in place.
	for _, sum := range s.pinned {
		var pin float64
		for _, i := range sum {
			pin += h[int(i)*size+int(i)] / float64(len(sum))
		}
		for _, i := range sum {
			for _, j := range sum {
				h[int(i)*size+int(j)] += pin
			}
		}
	}
	return h
}

// missesFeature reports whether some feature is constant over the rows that the first of gram's blocks sums.
func (s *basis) missesFeature(blocks []float64) bool {
	d := len(s.at)
	for k := range d {
		own, explained := blocks[k*d+k], 0.0
		if k > 0 && s.centre != nil {
			explained = blocks[k] * blocks[k] / blocks[0]
		}
		if !(own-explained > illConditioned*own) {
			return true
		}
	}
	return false
}

// addPrior adds the prior's Hessian to h, and 1 on the diagonal for aliased features, whose rows are zero.
func (s *basis) addPrior(h []float64, prior *objective.PriorHessian) error {
	d, size := len(s.at), s.size()
	if prior.Separable && s.whiten == nil && (s.centre == nil || prior.Diagonal[s.at[0]] == 0) {
		for i := range size {
			h[i*size+i] += prior.Diagonal[s.position(i)]
		}
		return nil
	}
	theta := make([]float64, len(prior.Diagonal))
	for i := range size {
		if i < size-s.own && s.aliased(i%d) {
			h[i*size+i] = 1
			continue
		} else if prior.Zero {
			continue
		}
		u := make([]float64, size)
		u[i] = 1
		s.push(theta, u)
		column, err := prior.Times(theta)
		if err != nil {
			return err
		}
		kernel.Axpy(h[i*size:][:size], 1, s.pull(column))
	}
	return nil
}

// A Cholesky factor squares the features' condition. Below illConditioned it has lost half
// its digits, and below singular all of them.
// IllConditioned32 is as illConditioned, for sums in float32.
const illConditioned32, illConditioned, nearlySingular, singular = 1e-4, 1e-8, 1e-11, 1e-14

// factor returns the factor of the blocks from gram plus the prior.
func (s *basis) factor(ctx context.Context, blocks []float64, prior *objective.PriorHessian) (*linalg.Cholesky, error) {
	h := s.assemble(blocks)
	if err := s.addPrior(h, prior); err != nil {
		return nil, err
	}
	return linalg.FactorContext(ctx, h, s.size(), singular)
}

// rawMatrix returns the blocks from gram plus the prior in the order of θ. The basis must be raw.
func (s *basis) rawMatrix(blocks []float64, prior *objective.PriorHessian) ([]float64, error) {
	h, size := s.assemble(blocks), s.size()
	err := s.addPrior(h, prior)
	order, raw := ir.Table(size, s.position), make([]float64, len(h))
	for i, row := range order {
		for j, col := range order {
			raw[int(row)*size+int(col)] = h[i*size+j]
		}
	}
	return raw, err
}

// liftSums adds to a softmax's raw matrix a little curvature along the sum of each feature's coefficients.
// The data has none there, and the rounding errors that it has instead may outweigh the prior's.
func (s *basis) liftSums(h []float64) {
	size := s.size()
	for _, j := range s.at {
		var lift float64
		for c := j; c < j+s.outputs; c++ {
			lift += nearlySingular * h[c*size+c] / float64(s.outputs)
		}
		for c := j; c < j+s.outputs; c++ {
			floats.AddConst(lift, h[c*size+j:][:s.outputs])
		}
	}
}
