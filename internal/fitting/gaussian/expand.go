package gaussian

import (
	"gonum.org/v1/gonum/floats"

	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/cpu/kernel"
	"github.com/expit-go/expit/internal/fitting/linalg"
)

// Terms is x followed by its squares, for a diagonal form, and otherwise by every
// product xᵢxⱼ with i ≤ j in dictionary order.
func (l Layout) Terms(b *ir.Builder, x ir.Value) ir.Value {
	if l.Form.diagonal() {
		return b.Concat(x, b.Map(ir.Square, x))
	}
	var left, right []int32
	for i := range int32(l.D) {
		for j := i; j < int32(l.D); j++ {
			left, right = append(left, i), append(right, j)
		}
	}
	return b.Concat(x, b.Mul(b.Gather(x, right), b.Gather(x, left)))
}

// NumTerms is the size of Terms.
func (l Layout) NumTerms() int {
	if l.Form.diagonal() {
		return 2 * l.D
	}
	return l.D + l.D*(l.D+1)/2
}

// Expand multiplies the log densities out: that of distribution c is constants[c] plus column c of
// weights times the Terms of x − origin. The set must have no low-rank terms.
func (s *Set) Expand(origin []float64) (weights, constants []float64) {
	k, d := s.K, s.D
	weights, constants = make([]float64, s.NumTerms()*k), make([]float64, k)
	for c := range k {
		slope, distance := s.slope(c, origin)
		constants[c] = s.Peaks[c] - distance/2
		for j, v := range slope {
			weights[j*k+c] = v
		}
		root, at := s.block(s.Roots, c), d*k+c
		if s.Form.diagonal() {
			for j, r := range root {
				weights[at+j*k] = -r * r / 2
			}
			continue
		}
		precision := linalg.Product(linalg.Dense(root, d, d), linalg.Dense(root, d, d).T())
		for i := range d {
			precision[i*d+i] /= 2
			for _, p := range precision[i*d+i : (i+1)*d] {
				weights[at], at = -p, at+k
			}
		}
	}
	return weights, constants
}

// slope returns Σ⁻¹(μ − origin) and (μ − origin)ᵀΣ⁻¹(μ − origin) of distribution c.
func (s *Set) slope(c int, origin []float64) (slope []float64, distance float64) {
	d, root := s.D, s.block(s.Roots, c)
	slope = floats.SubTo(make([]float64, d), s.Means[c*d:][:d], origin)
	if s.LowRank != nil {
		var z []float64
		slope, z = s.LowRank[c%len(s.LowRank)].split(slope, root)
		distance = kernel.Dot(z, z)
	}
	if s.Form.diagonal() {
		for j, r := range root {
			u := slope[j] * r
			slope[j], distance = u*r, distance+u*u
		}
		return slope, distance
	}
	u := linalg.Product(linalg.Dense(slope, 1, d), linalg.Dense(root, d, d))
	return linalg.Product(linalg.Dense(root, d, d), linalg.Dense(u, d, 1)), kernel.Dot(u, u)
}

// Discriminants returns the D×K weights and the constants of linear functions of x
// that differ from the log densities of tied distributions by what all have in common.
// The centre should lie among the means, which keeps the weights small.
func (s *Set) Discriminants(centre []float64) (weights, constants []float64) {
	weights, constants = make([]float64, s.D*s.K), make([]float64, s.K)
	for c := range s.K {
		slope, distance := s.slope(c, centre)
		constants[c] = -distance/2 - kernel.Dot(slope, centre)
		for j, v := range slope {
			weights[j*s.K+c] = v
		}
	}
	return weights, constants
}
