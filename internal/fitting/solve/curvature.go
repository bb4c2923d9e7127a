package solve

import (
	"cmp"
	"math"

	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/data/rows"
	"github.com/expit-go/expit/internal/fitting/linalg"
	"github.com/expit-go/expit/optimizers"
)

// MaxDense is the most parameters, or features, that a dense matrix is made for.
const MaxDense = 4000

// maxBlocks is the most numbers in the matrices of all scores together.
const maxBlocks = 1 << 25

// geometry is the basis of a model's curvature, and the programs that measure it there.
type geometry struct {
	basis            *basis
	raw              bool // the basis keeps each parameter a coordinate
	dense, blocks    widths
	diagonal, totals pass[float64]
	// last is the data's part of the last dense curvature. A neighbouring problem starts from it.
	last []float64
}

// A structure is how much of the Hessian is measured.
type structure int

const (
	diagonal structure = iota
	blocks
	dense
)

// costs are rough counts of operations, from which a method is chosen. They never depend on a clock.
type costs struct {
	pass       float64 // loss and gradient, for one row
	row, setUp [3]float64
}

func (p *Problem) costs() costs {
	s := p.rawBasis()
	d, k, size := float64(len(s.at)), float64(p.outputs()), float64(len(p.Start))
	c := costs{pass: d*max(20, 4*k) + 100*k}
	if p.shape.Sparse {
		c.pass = float64(p.shape.Nonzeros)/float64(max(1, p.shape.Rows))*(50+4*k) + 100*k
	}
	gram := d * (d + 40)
	c.row = [3]float64{2 * c.pass, gram * k / 2, gram*k*(k+1)/2*min(1, cmp.Or(2*p.Corner, 1)) + c.pass}
	c.setUp = [3]float64{0, k*d*d*(d/3+100) + c.row[diagonal]*float64(p.shape.Rows), size * size * (size/2 + 100)}
	if p.Design == nil {
		c.row[dense] = 2 * k * gram
	}
	return c
}

// A gauge measures one run's curvature. It starts with what is cheap beside a
// pass, and measures more, on more rows, each time that it is asked again.
type gauge struct {
	p *Problem
	costs
	structure structure
	rows      int
	// raw asks for a matrix in θ's own coordinates, and exact for all rows at each step.
	raw, exact bool
	// tentative is set on a sample, where dependent features prove nothing.
	tentative bool
	reuse     bool
	narrow    bool // measure in float32
	calls     int
}

func (p *Problem) newGauge() *gauge {
	g := &gauge{p: p, costs: p.costs(), raw: p.Limited() || !p.Linear}
	n, size := p.shape.Rows, len(p.Start)
	share := 16
	if _, remote := p.src.(rows.Remote); remote { // where a pass costs far more than a larger sample
		share = 8
	}
	if g.rows = max(n/share, int(32*float64(size)/cmp.Or(p.Corner/4, 1))); 2*g.rows > n || float64(n)*g.row[dense] < 2e7 {
		g.rows = n
	}
	switch unpenalised := !p.penalised(); {
	case size <= MaxDense && (g.passes(dense) <= 30 || g.passes(dense)*g.pass*float64(n) < 5e7 || p.Design == nil || unpenalised && p.outputs() == 1):
		g.structure = dense
	case p.Design != nil && p.outputs() > 1 && len(p.Design.At) <= MaxDense && size*len(p.Design.At) <= maxBlocks && !g.raw && (g.passes(blocks) <= 50 || unpenalised):
		g.structure = blocks
	}
	return g
}

// sampleSize is the number of rows that a structure is measured on.
func (g *gauge) sampleSize(s structure) int {
	switch n := g.p.shape.Rows; s {
	case diagonal:
		return n
	case blocks:
		return min(n, max(n/32, (1+2*g.calls)*len(g.p.Design.At), 1000))
	}
	return g.rows
}

// passes is what a structure costs to measure, in passes over the data.
func (g *gauge) passes(s structure) float64 {
	return (float64(g.sampleSize(s))*g.row[s] + g.setUp[s]) / (g.pass * float64(g.p.shape.Rows))
}

func (g *gauge) curvature(theta []float64) (optimizers.Curvature, error) {
	p := g.p
	prior, err := p.priorAt(theta)
	if err != nil {
		return optimizers.Curvature{}, err
	}
	prior.makeConvex()
	g.calls++
	var c optimizers.Curvature
	measured := g.sampleSize(g.structure)
	switch g.structure {
	case diagonal:
		c, err = p.diagonalCurvature(theta, prior)
	case blocks:
		c, err = g.blockCurvature(theta, prior)
	case dense:
		c, err = g.denseCurvature(theta, prior)
		g.rows = min(4*g.rows, p.shape.Rows)
	}
	// The waits between cheap measurements double, until the dense one costs no more than the next wait.
	if c.Cost = g.passes(g.structure); g.structure != dense {
		c.Cost = max(3, c.Cost/2) * math.Exp2(float64(g.calls-1))
		if len(theta) <= MaxDense && !p.Limited() && g.passes(dense) <= 2*c.Cost {
			g.structure, c.Cost = dense, g.passes(dense)
		}
	}
	if g.exact {
		c.Cost = 0
	} else if g.structure == dense && c.Cost < 8 && g.p.shape.Rows == measured {
		c.Cost = 1 // a whole Newton step is worth that many stale ones
	}
	return c, err
}

const traceOfBend = 1e-12

// steadyBend is bend with a trace of curvature added. Without it a parameter whose rows
// are all saturated, or all on a straight part of the loss, would seem to have converged.
func (f *form) steadyBend(u ir.Value) ir.Value {
	b, bent := f.B, f.bend(u)
	if f.outputs() == 1 {
		bent = b.Map(ir.Abs, bent)
	}
	return b.Add(bent, b.Mul(f.share(), b.Mul(u, b.Const(traceOfBend))))
}

// measure runs a Gram program on some rows, in the model's basis, and factorises it.
// If that loses too many digits it goes on to all rows, and then to whitened features.
func (g *gauge) measure(theta []float64, prior *priorCurvature, rows int, factor func(rows int) (weakest float64, err error)) error {
	p := g.p
	if p.geometry.basis == nil || p.geometry.raw {
		s, err := p.centredBasis(theta, prior)
		if err != nil {
			return err
		}
		p.geometry = geometry{basis: s}
	}
	for {
		s := p.geometry.basis
		g.narrow = !s.fragile && !g.exact && float64(rows)*g.row[g.structure] > 1e6
		weakest, err := factor(rows)
		switch {
		case err == nil && g.narrow && !(weakest > shaky32):
			s.fragile = true
		case err != nil || weakest > shaky || g.tentative:
			return err
		case rows < p.shape.Rows:
			rows, g.rows = p.shape.Rows, p.shape.Rows
		case s.whiten == nil && p.Design != nil:
			if s.whiten, err = p.triangle(s, theta, prior, nil, nil); err != nil {
				return err
			}
			p.geometry, s.fragile = geometry{basis: s}, true
		default:
			return nil
		}
	}
}

func (g *gauge) denseCurvature(theta []float64, prior *priorCurvature) (optimizers.Curvature, error) {
	p, geo := g.p, &g.p.geometry
	gram := func(rows int) ([]float64, error) {
		if g.reuse && geo.last != nil {
			g.reuse = false
			return geo.last, nil
		}
		g.reuse = false
		on, err := p.sample(rows)
		if err != nil {
			return nil, err
		}
		out, err := geo.dense.sum(on, g.narrow, theta, func() []ir.Value {
			if p.Corner > 0 && p.outputs() == 1 { // most rows have only the trace of curvature
				return []ir.Value{p.gram(geo.basis, func(u ir.Value) ir.Value {
					return p.thinned(p.steadyBend(u), p.B.Mul(p.share(), p.B.Const(100*traceOfBend)))
				})}
			}
			return []ir.Value{p.gram(geo.basis, p.steadyBend)}
		})
		if err != nil {
			return nil, err
		}
		geo.last = out[0]
		return geo.last, nil
	}
	for g.raw {
		sums, err := gram(g.rows)
		if err != nil {
			return optimizers.Curvature{}, err
		}
		h, err := geo.basis.rawMatrix(sums, prior)
		// A sample may miss all the rows of a rare column.
		if err != nil || g.rows == p.shape.Rows || g.tentative || !geo.basis.missesFeature(sums) {
			return optimizers.Curvature{Matrix: h}, err
		}
		g.rows = p.shape.Rows
	}
	var factor *linalg.Cholesky
	err := g.measure(theta, prior, g.rows, func(rows int) (float64, error) {
		sums, err := gram(rows)
		if err == nil {
			factor, err = geo.basis.factor(sums, prior)
		}
		if err != nil {
			return 0, err
		}
		return factor.Weakest, nil
	})
	if err != nil {
		return optimizers.Curvature{}, err
	}
	if factor.Weakest < -1e-3 && p.Design != nil { // a loss that is not convex
		return p.diagonalCurvature(theta, prior)
	}
	return optimizers.Curvature{Solve: geo.basis.solver(factor.Solve)}, nil
}
