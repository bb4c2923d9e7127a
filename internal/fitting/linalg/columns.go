package linalg

import (
	"context"
	"math"

	"github.com/expit-go/expit/internal/cpu/kernel"
)

// FactorColumns returns the factor of XᵀX from the columns of X, which it
// overwrites, without forming that product and so without squaring its
// condition. Column j is skipped if no more than negligible[j] of its length is left.
func FactorColumns(ctx context.Context, columns [][]float64, negligible []float64) (*Cholesky, error) {
	n := len(columns)
	c := &Cholesky{N: n, R: make([]float64, n*n)}
	for j, column := range columns {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		for range 2 { // Gram-Schmidt, twice for full accuracy
			for k, unit := range columns[:j] {
				if !c.Skipped(k) {
					along := kernel.Dot(unit, column)
					kernel.Axpy(column, -along, unit)
					c.R[k*n+j] += along
				}
			}
		}
		if left := math.Sqrt(kernel.Dot(column, column)); left > negligible[j] {
			c.R[j*n+j] = left
			Scale(column, 1/left)
		}
	}
	return c, nil
}

// Explain returns the combination of the columns before j that comes nearest to column j.
func (c *Cholesky) Explain(j int) []float64 {
	x := make([]float64, j)
	for k := range x {
		x[k] = c.R[k*c.N+j]
	}
	c.Back(x)
	return x
}
