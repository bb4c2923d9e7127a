package linalg

import (
	"context"
	"slices"

	"github.com/expit-go/expit/internal/cpu/kernel"
)

// scatterCost is that of one cell of a sparse product, in those of a dense one.
const scatterCost = 40

// split returns the part of v in the sparse rows, and that in the corner.
func (p *Pattern) split(v Vector) (head, corner Vector) {
	n, _ := slices.BinarySearch(v.Index, int32(p.Head))
	return Vector{v.Index[:n], v.Values[:n]}, Vector{v.Index[n:], v.Values[n:]}
}

// worthDense reports whether a product of two vectors in the corner is quicker with their zeros.
func (p *Pattern) worthDense(u, v Vector) bool {
	return scatterCost*len(u.Index)*len(v.Index) > p.Corner()*p.Corner()
}

// appendDense appends a vector in the corner with its zeros.
func (p *Pattern) appendDense(rows []float64, factor float64, v Vector) []float64 {
	first := len(rows) - p.Head
	rows = append(rows, make([]float64, p.Corner())...)
	addScattered(rows, first, factor, v.Index, v.Values)
	return rows
}

// An OuterSum is AddOuter for many vectors. It saves up those with many nonzeros for a dense product, so the corner is complete only after Flush.
type OuterSum struct {
	To Symmetric

	places  []int
	u, v    []float64 // row after row
	scratch kernel.Scratch
}

// Add adds weight·u·vᵀ.
func (s *OuterSum) Add(weight float64, u, v Vector) {
	const mostWaiting = 96
	if m := s.To; m.worthDense(u, v) {
		head, uCorner := m.split(u)
		_, vCorner := m.split(v)
		if u, s.u, s.v = head, m.appendDense(s.u, weight, uCorner), m.appendDense(s.v, 1, vCorner); len(s.u) == mostWaiting*m.Corner() {
			s.Flush()
		}
	}
	s.places = s.To.AddOuter(weight, u, v, s.places)
}

// Flush adds the products that wait.
func (s *OuterSum) Flush() {
	if n := s.To.Corner(); len(s.u) > 0 {
		kernel.MatMulUpper(Dense(s.To.corner(), n, n), Dense(s.u, len(s.u)/n, n).T(), Dense(s.v, len(s.v)/n, n), &s.scratch)
		s.u, s.v = s.u[:0], s.v[:0]
	}
}

// timesCorner sets each sparse row of z to the product of z's corner with that row's part of it in r, which has the same pattern.
func (z Symmetric) timesCorner(ctx context.Context, r Symmetric) error {
	n, corner := z.Corner(), z.corner()
	for i := 0; i < n && z.Head > 0; i++ {
		for j := range i {
			corner[i*n+j] = corner[j*n+i]
		}
	}
	return inBands(ctx, z.Head, func(top, bottom int, scratch *kernel.Scratch) {
		var full []float64
		var waiting []Vector
		var places []int
		for i := top; i < bottom; i++ {
			_, from := z.split(r.later(i))
			if _, to := z.split(z.later(i)); z.worthDense(from, from) {
				full, waiting = z.appendDense(full, 1, from), append(waiting, to)
			} else {
				places = z.Times(to.Values, from, places)
			}
		}
		if waiting == nil {
			return
		}
		products := make([]float64, len(full))
		kernel.MatMul(Dense(products, len(waiting), n), Dense(full, len(waiting), n), Dense(corner, n, n), false, scratch)
		for k, to := range waiting {
			for b, j := range to.Index {
				to.Values[b] = products[k*n+int(j)-z.Head]
			}
		}
	})
}
