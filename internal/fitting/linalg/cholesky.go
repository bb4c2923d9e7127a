// Package linalg holds the dense factorisation that solvers need and gonum
// lacks: a Cholesky factor that steps over dependent columns. It is also blocked
// on our kernels, since solvers factorise inside their loop. The functions that
// take a context notice its end between blocks, which take milliseconds.
package linalg

import (
	"context"
	"math"

	"github.com/expit-go/expit/internal/cpu/kernel"
	"github.com/expit-go/expit/internal/cpu/team"
)

// MaxDense is the most rows of a square matrix that a fit makes.
const MaxDense = 4000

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

// ProductContext is Product for matrices so large that the caller may not want to wait.
func ProductContext(ctx context.Context, a, b kernel.Matrix[float64]) ([]float64, error) {
	const bandWork = 1 << 28 // multiplications
	out, band := make([]float64, a.Rows*b.Cols), max(panel, bandWork/max(1, a.Cols*b.Cols))
	var scratch kernel.Scratch
	for lo := 0; lo < a.Rows && a.Cols*b.Cols > 0 && ctx.Err() == nil; lo += band {
		part := a
		part.Data, part.Rows = a.Data[lo*a.RowStride:], min(band, a.Rows-lo)
		kernel.MatMul(Dense(out[lo*b.Cols:], part.Rows, b.Cols), part, b, false, &scratch)
	}
	return out, ctx.Err()
}

// panel is the number of rows or columns that are worked on together.
const panel = 24

// window views part of a row-major n×n matrix, from row i and column j.
func window(data []float64, n, i, j, rows, cols int) kernel.Matrix[float64] {
	return kernel.Matrix[float64]{Data: data[i*n+j:], Rows: rows, Cols: cols, RowStride: n, ColStride: 1}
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
	c, _ := FactorContext(context.Background(), a, n, tol)
	return c
}

// FactorContext is Factor, whose only error is that of ctx.
func FactorContext(ctx context.Context, a []float64, n int, tol float64) (*Cholesky, error) {
	c := &Cholesky{N: n, R: a, Weakest: 1}
	diagonal := make([]float64, n)
	for j := range n {
		diagonal[j] = a[j*n+j]
	}
	var scratch kernel.Scratch
	above := make([]float64, panel*((n-1)/panel*panel)) // what stands over the last panel
	for lo := 0; lo < n; lo += panel {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		hi := min(lo+panel, n)
		if lo > 0 {
			for k := range lo {
				for j, x := range a[k*n+lo : k*n+hi] {
					above[k*(hi-lo)+j] = -x
				}
			}
			kernel.MatMul(window(a, n, lo, lo, hi-lo, n-lo), Dense(above, lo, hi-lo).T(), window(a, n, 0, lo, lo, n-lo), true, &scratch)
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
	return c, nil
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
	root, _ := c.InverseRootContext(context.Background())
	return root
}

// InverseRootContext is InverseRoot, whose only error is that of ctx.
func (c *Cholesky) InverseRootContext(ctx context.Context) ([]float64, error) {
	n, root := c.N, make([]float64, c.N*c.N)
	for i := range n { // the panels on the diagonal
		lo := i / panel * panel
		root[i*n+i] = 1
		(&Cholesky{N: n, R: c.R[lo*n+lo:]}).Forward(root[i*n+lo : i*n+min(lo+panel, n)])
	}
	return root, inBands(ctx, n, func(top, bottom int, scratch *kernel.Scratch) {
		sums := make([]float64, (bottom-top)*panel)
		for lo := top + panel; lo < n && ctx.Err() == nil; lo += panel {
			rows, cols := min(bottom, lo)-top, min(panel, n-lo)
			kernel.MatMul(Dense(sums, rows, cols), window(root, n, top, top, rows, lo-top), window(c.R, n, top, lo, lo-top, cols), false, scratch)
			Scale(sums, -1)
			kernel.MatMul(window(root, n, top, lo, rows, cols), Dense(sums, rows, cols), window(root, n, lo, lo, cols, cols), false, scratch)
		}
	})
}

// inBands shares n rows among the cores, in bands of whole panels.
func inBands(ctx context.Context, n int, do func(top, bottom int, scratch *kernel.Scratch)) error {
	const band = 4 * panel
	scratch := make([]kernel.Scratch, team.Size())
	team.Run(team.Func(func(thread, i int) {
		if ctx.Err() == nil {
			do(i*band, min(n, (i+1)*band), &scratch[thread])
		}
	}), (n+band-1)/band, len(scratch))
	return ctx.Err()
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
