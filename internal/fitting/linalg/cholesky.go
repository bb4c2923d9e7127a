// Package linalg holds the dense factorisation that solvers need and gonum
// lacks: a Cholesky factor that steps over dependent columns. It is also blocked
// on our kernels, since solvers factorise inside their loop.
package linalg

import (
	"math"

	"github.com/expit-go/expit/internal/cpu/kernel"
)

// Dense views data as a row-major matrix.
func Dense(data []float64, rows, cols int) kernel.Matrix[float64] {
	return kernel.Matrix[float64]{Data: data, Rows: rows, Cols: cols, RowStride: cols, ColStride: 1}
}

// Product returns a·b, row-major.
func Product(a, b kernel.Matrix[float64]) []float64 {
	out := make([]float64, a.Rows*b.Cols)
	if len(out) > 0 && a.Cols > 0 {
		kernel.MatMul(Dense(out, a.Rows, b.Cols), a, b, false, new(kernel.Scratch))
	}
	return out
}

// A Cholesky is an upper triangle R with RᵀR = A. The row of a column that
// depends on those before it is zero, and solutions are zero there.
type Cholesky struct {
	N int
	R []float64 // row-major; cells below the diagonal mean nothing
	// Weakest is the smallest share of a diagonal entry that the columns before it
	// did not explain, skipped columns included. It is negative if A is indefinite.
	Weakest float64
}

// Factor overwrites the upper half of the symmetric n×n matrix a with its
// factor. A column is skipped if a share of at most tol of it is left.
func Factor(a []float64, n int, tol float64) *Cholesky {
	const panel = 24
	c := &Cholesky{N: n, R: a, Weakest: 1}
	diagonal := make([]float64, n)
	for j := range n {
		diagonal[j] = a[j*n+j]
	}
	var scratch kernel.Scratch
	above := make([]float64, panel*max(0, n-1))
	for lo := 0; lo < n; lo += panel {
		hi := min(lo+panel, n)
		if lo > 0 {
			for k := range lo {
				for j, x := range a[k*n+lo : k*n+hi] {
					above[k*(hi-lo)+j] = -x
				}
			}
			kernel.MatMul(kernel.Matrix[float64]{Data: a[lo*n+lo:], Rows: hi - lo, Cols: n - lo, RowStride: n, ColStride: 1},
				Dense(above, lo, hi-lo).T(), kernel.Matrix[float64]{Data: a[lo:], Rows: lo, Cols: n - lo, RowStride: n, ColStride: 1}, true, &scratch)
		}
		for j := lo; j < hi; j++ {
			row := a[j*n+j : (j+1)*n]
			share := row[0] / math.Abs(diagonal[j])
			if math.IsNaN(share) {
				share = 0
			}
			if c.Weakest = min(c.Weakest, share); share <= tol {
				clear(row)
				continue
			}
			Scale(row, 1/math.Sqrt(row[0]))
			for k := j + 1; k < hi; k++ {
				kernel.Axpy(a[k*n+k:(k+1)*n], -row[k-j], row[k-j:])
			}
		}
	}
	return c
}

// Scale multiplies x by a.
func Scale(x []float64, a float64) {
	factor := [1]float64{a}
	kernel.Zip(kernel.Mul, x, kernel.Operand[float64]{Data: x}, kernel.Operand[float64]{Data: factor[:], Scalar: true}, 1, len(x))
}

// Skipped reports whether column j depends on those before it.
func (c *Cholesky) Skipped(j int) bool { return c.R[j*c.N+j] == 0 }

// Solve replaces x by A⁻¹x.
func (c *Cholesky) Solve(x []float64) {
	c.Forward(x)
	c.Back(x)
}

// Forward replaces x by R⁻ᵀx.
func (c *Cholesky) Forward(x []float64) {
	for j := range x {
		if row := c.R[j*c.N+j:][:len(x)-j]; row[0] == 0 {
			x[j] = 0
		} else if x[j] != 0 {
			x[j] /= row[0]
			kernel.Axpy(x[j+1:], -x[j], row[1:])
		}
	}
}

// Back replaces x by R⁻¹x. A short x uses the leading part of R.
func (c *Cholesky) Back(x []float64) {
	for j := len(x) - 1; j >= 0; j-- {
		if row := c.R[j*c.N+j:][:len(x)-j]; row[0] == 0 {
			x[j] = 0
		} else {
			x[j] = (x[j] - kernel.Dot(row[1:], x[j+1:])) / row[0]
		}
	}
}

// InverseRoot returns R⁻¹, row-major, whose product with its transpose is A⁻¹.
func (c *Cholesky) InverseRoot() []float64 {
	root := make([]float64, c.N*c.N)
	for i := range c.N {
		root[i*c.N+i] = 1
		c.Forward(root[i*c.N:][:c.N])
	}
	return root
}

// LogDet returns the log determinant of A without its skipped columns, and their rank.
func (c *Cholesky) LogDet() (logDet float64, rank int) {
	for j := range c.N {
		if !c.Skipped(j) {
			logDet += 2 * math.Log(math.Abs(c.R[j*c.N+j]))
			rank++
		}
	}
	return logDet, rank
}
