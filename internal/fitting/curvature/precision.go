package curvature

import (
	"slices"

	"github.com/expit-go/expit/internal/cpu/kernel"
	"github.com/expit-go/expit/internal/fitting/linalg"
)

// Factor returns the rows of a matrix R with RᵀR = H, in θ's coordinates. H itself would lose twice the digits to an uncentred column.
func (h *Hessian) Factor() (rows [][]float64) {
	s, n := h.p.basis, h.factor.N
	for i := range n {
		u := make([]float64, n)
		copy(u[i:], h.factor.R[i*n+i:(i+1)*n])
		rows = append(rows, s.unpull(u, len(h.Theta)))
	}
	// The basis leaves out the sums over a softmax's scores, which change nothing. Any curvature holds them where they are.
	for k := 0; k < len(s.at) && s.mix != nil; k++ {
		row := make([]float64, len(h.Theta))
		for c := range s.outputs {
			row[s.at[k]+c] = rows[k][s.at[k]]
		}
		rows = append(rows, row)
	}
	return rows
}

// unpull is the inverse of pull, and destroys u.
func (s *basis) unpull(u []float64, size int) []float64 {
	d := len(s.at)
	for v := range slices.Chunk(u, d) {
		for k := d - 1; k >= 0 && s.whiten != nil; k-- {
			x := v[k]
			v[k] = 0
			kernel.Axpy(v[k:], x, s.whiten.R[k*d+k:(k+1)*d])
		}
		if s.centre != nil {
			kernel.Axpy(v[1:], v[0], s.centre)
		}
	}
	if s.mix != nil {
		u = linalg.Product(linalg.Dense(s.mix, s.directions(), s.outputs).T(), linalg.Dense(u, s.directions(), d))
	}
	gradient := make([]float64, size)
	for i, x := range u {
		gradient[s.position(i)] = x
	}
	return gradient
}

// Diagonal returns that of the Hessian at theta, for a model with a design.
func (p Problem) Diagonal(theta []float64) ([]float64, error) {
	prior, err := p.PriorAt(theta)
	if err != nil {
		return nil, err
	}
	h := p.ownCurvatures()
	sums, err := p.Sum(theta, p.B.SumRows(h), p.Powers(h)[1])
	if err != nil {
		return nil, err
	}
	byFeature, k := sums[1], p.Outputs()
	if p.Design.Intercept {
		byFeature = slices.Concat(sums...)
	}
	for i, x := range byFeature {
		prior.Diagonal[p.Design.At[i/k]+i%k] += x
	}
	return prior.Diagonal, nil
}
