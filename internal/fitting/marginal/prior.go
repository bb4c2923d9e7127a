package marginal

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/compiler/trace"
	"github.com/expit-go/expit/internal/cpu/kernel"
	"github.com/expit-go/expit/internal/fitting/linalg"
)

// A Prior is a penalty in coordinates that make each of its matrices diagonal. For a run w
// of the weights, matrix j gives Σᵢ Shares[j][i]·(Axes[i]·w)², and each axis's shares add up to 1.
type Prior struct {
	trace.Penalty
	Axes   [][]float64 // fewer than Order if the prior leaves some directions free
	Shares [][]float64
	// Strengths has one for each matrix, on the scale of the summed loss. The precision is that over Fit.Dispersion.
	Strengths []float64
	// Effective is the number of the weights that the data determines, and not the prior.
	Effective float64

	logDet float64 // of the precision, where each axis has 1
}

const dependent = 1e-12 // the share of its curvature that is left to a parameter which repeats others

func newPrior(p trace.Penalty) (*Prior, error) {
	if p.Matrices == nil {
		p.Matrices = [][]float64{{1}}
	}
	n, sum := p.Order, make([]float64, p.Order*p.Order)
	for _, matrix := range p.Matrices {
		s := mat.NewDense(n, n, matrix)
		floats.Add(sum, matrix)
		size := mat.Norm(s, math.Inf(1))
		if !(size > 0) || math.IsInf(size, 0) || !mat.EqualApprox(s, s.T(), dependent*size) || !semidefinite(matrix, n, size) {
			return nil, fmt.Errorf("a matrix of the learned prior of %q is not finite, symmetric and positive semidefinite, or is all zeros", p.Name)
		}
	}
	prior := &Prior{Penalty: p, Strengths: make([]float64, len(p.Matrices))}
	root := linalg.Factor(sum, n, 100*dependent)
	for i := range n {
		if clear(root.R[i*n:][:i]); !root.Skipped(i) {
			prior.Axes = append(prior.Axes, root.R[i*n:][:n])
		}
	}
	prior.logDet, _ = root.LogDet()
	prior.logDet *= float64(prior.Runs())
	for _, factor := range p.Diagonal {
		prior.logDet += float64(len(prior.Axes)) * math.Log(factor)
	}
	prior.Shares = [][]float64{slices.Repeat([]float64{1}, len(prior.Axes))}
	if len(p.Matrices) == 1 {
		return prior, nil
	}
	return prior, prior.turnAxes(root)
}

func semidefinite(matrix []float64, n int, size float64) bool {
	const rounding = 1e-9
	lifted := slices.Clone(matrix)
	for i := range n {
		lifted[i*n+i] += rounding * size
	}
	return linalg.Factor(lifted, n, 0).Weakest > 0
}

// turnAxes takes the eigenvectors of the second matrix, in the coordinates that make the sum of both the identity.
func (p *Prior) turnAxes(root *linalg.Cholesky) error {
	const rounding = 1e-9
	n, rank, inverse := p.Order, len(p.Axes), linalg.Dense(root.InverseRoot(), p.Order, p.Order)
	whitened := linalg.Product(inverse.T(), linalg.Dense(linalg.Product(linalg.Dense(p.Matrices[1], n, n), inverse), n, n))
	var kept []float64
	for cell, x := range whitened {
		if !root.Skipped(cell/n) && !root.Skipped(cell%n) {
			kept = append(kept, x)
		}
	}
	var eigen mat.EigenSym
	if !eigen.Factorize(mat.NewSymDense(rank, kept), true) {
		return fmt.Errorf("the matrices of the learned prior of %q have no eigenvalues", p.Name)
	}
	var vectors, turned mat.Dense
	eigen.VectorsTo(&vectors)
	turned.Mul(vectors.T(), mat.NewDense(rank, n, slices.Concat(p.Axes...)))
	p.Shares = append(p.Shares, eigen.Values(nil))
	for i, share := range p.Shares[1] {
		if share < rounding || share > 1-rounding {
			share = math.Round(share)
		}
		p.Axes[i], p.Shares[0][i], p.Shares[1][i] = turned.RawRowView(i), 1-share, share
	}
	return nil
}

// Runs is the number of the runs of weights that the matrices act on.
func (p *Prior) Runs() int { return p.Size / p.Order }

// Run returns where in θ run r starts, and a factor on its penalty. Its weights are Width apart.
func (p *Prior) Run(r int) (first int, factor float64) {
	width := p.Width()
	if first, factor = p.At+r/width*p.Order*width+r%width, 1; p.Diagonal != nil {
		factor = p.Diagonal[r]
	}
	return first, factor
}

// Precision is that of axis i.
func (p *Prior) Precision(i int) (sum float64) {
	for j, strength := range p.Strengths {
		sum += strength * p.Shares[j][i]
	}
	return sum
}

// matrix is the sum of the matrices times their strengths.
func (p *Prior) matrix() []float64 {
	sum := make([]float64, p.Order*p.Order)
	for j, strength := range p.Strengths {
		kernel.Axpy(sum, strength, p.Matrices[j])
	}
	return sum
}

// pull adds to dst the gradient of matrix j's term, and returns twice that term along each axis.
func (p *Prior) pull(dst, theta []float64, j int) []float64 {
	squares, width := make([]float64, len(p.Axes)), p.Width()
	for r := range p.Runs() {
		first, factor := p.Run(r)
		for i, axis := range p.Axes {
			var along float64
			for k, a := range axis {
				along += a * theta[first+k*width]
			}
			force := factor * p.Strengths[j] * p.Shares[j][i] * along
			squares[i] += force * along
			for k, a := range axis {
				dst[first+k*width] += force * a
			}
		}
	}
	return squares
}

// Variance is the prior's for a typical weight, in units of the dispersion.
func (p *Prior) Variance() (mean float64) {
	root := linalg.Factor(p.matrix(), p.Order, dependent).InverseRoot()
	return kernel.Dot(root, root) / float64(p.Order)
}

// AddTo makes the prior part of a graph's, at its present strengths.
func (p *Prior) AddTo(g *trace.Graph) {
	b, width := g.B, p.Width()
	w := b.Arg(ir.Theta, p.At, p.Size)
	var gradient ir.Value
	if p.Order == 1 {
		gradient = b.Mul(w, b.Const(p.matrix()[0]))
	} else {
		blocks := p.Runs() / width
		rows := b.Gather(w, ir.Table(p.Size, func(i int) int {
			first, _ := p.Run(i / p.Order)
			return first - p.At + i%p.Order*width
		}))
		pulled := b.MatMul(rows, b.Const(p.matrix()...), blocks*width, p.Order, p.Order, false, false)
		gradient = b.Gather(pulled, ir.Table(p.Size, func(i int) int {
			return (i/(p.Order*width)*width+i%width)*p.Order + i/width%p.Order
		}))
	}
	if p.Diagonal != nil {
		gradient = b.Mul(gradient, b.Gather(b.Const(p.Diagonal...), ir.Table(p.Size, func(i int) int { return i/(p.Order*width)*width + i%width })))
	}
	everywhere := b.Scatter(gradient, ir.Table(p.Size, func(i int) int { return p.At + i }), len(g.Start))
	g.AddPrior(b.Mul(b.Const(0.5), b.Sum(b.Mul(w, gradient))), everywhere)
}
