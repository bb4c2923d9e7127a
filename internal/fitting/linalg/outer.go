package linalg

import "github.com/expit-go/expit/internal/cpu/kernel"

// An OuterSum is AddOuter for many vectors. It saves up those with many nonzeros for a dense product, so the matrix is complete only after Flush.
type OuterSum struct {
	To Symmetric

	places  []int
	u, v    []float64 // vectors that wait for a dense product, row after row
	scratch kernel.Scratch
}

// Add adds weight·u·vᵀ.
func (s *OuterSum) Add(weight float64, u, v Vector) {
	const scatterCost, mostWaiting = 40, 96 // in the cells of a dense product; vectors
	n := s.To.N
	if s.To.Head > 0 || scatterCost*len(u.Index)*len(v.Index) <= n*n {
		s.places = s.To.AddOuter(weight, u, v, s.places)
	} else if s.u, s.v = appendDense(s.u, n, weight, u), appendDense(s.v, n, 1, v); len(s.u) == mostWaiting*n {
		s.Flush()
	}
}

// Flush adds the products that wait.
func (s *OuterSum) Flush() {
	if n := s.To.N; len(s.u) > 0 {
		kernel.MatMulUpper(Dense(s.To.corner(), n, n), Dense(s.u, len(s.u)/n, n).T(), Dense(s.v, len(s.v)/n, n), &s.scratch)
		s.u, s.v = s.u[:0], s.v[:0]
	}
}

func appendDense(rows []float64, n int, factor float64, v Vector) []float64 {
	rows = append(rows, make([]float64, n)...)
	for k, j := range v.Index {
		rows[len(rows)-n+int(j)] += factor * v.Values[k]
	}
	return rows
}
