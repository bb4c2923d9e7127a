// Package curvature measures the Hessian of an objective: roughly and cheaply to steer
// an optimiser, or exactly for inference. It is always JᵀHJ plus the prior's, where J
// is the Jacobian of the scores and H the Hessian of a row's loss in its scores.
package curvature

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/fitting/linalg"
	"github.com/expit-go/expit/internal/fitting/objective"
	"github.com/expit-go/expit/optimizers"
)

// A Problem is an objective with the basis that its curvature is measured in.
type Problem struct {
	*objective.Problem
	*geometry
}

// New returns p, whose basis is chosen when it is first needed.
func New(p *objective.Problem) Problem { return Problem{p, new(geometry)} }

// With returns q, which must have the same Form, in the basis of p.
func (p Problem) With(q *objective.Problem) Problem { return Problem{q, p.geometry} }

// Narrowed returns q, which has some of the columns of p, in the basis that it had the last time.
func (p Problem) Narrowed(q *objective.Problem) Problem {
	if p.narrow == nil || p.narrow.Form != q.Form {
		p.narrow = new(New(q))
	}
	return p.narrow.With(q)
}

// Adopt gives p the basis of q, whose features are its own less sign times a centre, which may be nil. It reports false if q has none.
func (p Problem) Adopt(q Problem, sign float64, centre []float64) bool {
	if q.basis == nil || q.raw {
		return false
	}
	s := *q.basis
	if centre != nil {
		s.centre, s.needsFloat64 = floats.AddScaledTo(make([]float64, len(centre)), s.centre, sign, centre), true
	}
	*p.geometry = geometry{basis: &s}
	return true
}

// geometry is a basis, and the programs that measure curvature in it.
type geometry struct {
	basis                             *basis
	raw                               bool // the basis keeps each parameter a coordinate
	dense, blocks                     objective.Precisions
	diagonal, totals, exact, leverage objective.Pass[float64]
	// last is the data's part of the last dense curvature. A neighbouring problem starts from it.
	last   []float64
	narrow *Problem
	sketch sketch
}

// A Plan says how a run's curvature is measured at first.
type Plan struct {
	Structure Structure
	// Rows is how many a dense Hessian is measured on.
	Rows int
	// Raw asks for a matrix in θ's own coordinates, and Exact for all rows at each step.
	Raw, Exact bool
	// Tentative is set on a sample, where dependent features prove nothing.
	Tentative bool
	// Reuse starts from the last Hessian that was measured in this basis.
	Reuse bool
}

// An Estimator measures one run's curvature. It starts with what is cheap beside a
// pass, and measures more, on more rows, each time that it is asked again.
type Estimator struct {
	Plan
	p           Problem
	size        Size
	thinning    float64 // one in so many of the rows on a straight part of a smoothed loss stands for them all
	inFloat32   bool
	calls       int
	reweighedAt int // the last call that whitened by curvature; the waits double, since that may not help
	measured    Structure
}

// Estimator returns one that follows the plan.
func (p Problem) Estimator(plan Plan) *Estimator {
	const straightRows = 100
	e := &Estimator{Plan: plan, p: p, size: p.Size()}
	if p.KinkWidth > 0 && p.Width() == 1 {
		e.thinning = straightRows
	}
	return e
}

// NewtonPasses is the most passes that a Hessian may cost for one at every step to pay.
const NewtonPasses = 8

// sampleSize is the number of rows that a structure is measured on.
func (e *Estimator) sampleSize(s Structure) int {
	return [...]int{Diagonal: e.size.Rows, Blocks: e.size.BlockRows(e.calls), Dense: e.Rows}[s]
}

func (e *Estimator) passes(s Structure) float64 { return e.size.Passes(s, e.sampleSize(s)) }

// Measured is the structure of the last curvature.
func (e *Estimator) Measured() Structure { return e.measured }

// At returns the curvature at theta.
func (e *Estimator) At(theta []float64) (c optimizers.Curvature, err error) {
	const growth = 4 // of the sample, from one dense Hessian to the next
	p := e.p
	prior, err := p.PriorAt(theta)
	if err != nil {
		return c, err
	}
	prior.MakeConvex()
	e.calls++
	e.measured = e.Structure
	onAllRows := e.sampleSize(e.Structure) == p.Shape.Rows
	switch e.Structure {
	case Diagonal:
		if e.suitsSketch() {
			c, err = e.sketchCurvature(theta, prior)
		} else {
			c, err = p.diagonalCurvature(theta, prior)
		}
	case Blocks:
		c, err = e.blockCurvature(theta, prior)
	case Dense:
		c, err = e.denseCurvature(theta, prior)
		e.Rows = min(growth*e.Rows, p.Shape.Rows)
	}
	if c.Cost = e.passes(e.Structure); e.Structure == Diagonal && e.suitsSketch() {
		c.Cost = sketchCost
	}
	if c.Matrix != nil { // each step factorises it anyway
		factorising := e.size.Passes(Dense, 0)
		c.Cost = (c.Cost - factorising) / (1 + factorising)
	}
	if e.Structure != Dense {
		// The waits between cheap measurements double, until the dense one costs no more than the next wait.
		const shortestWait = 3
		c.Cost = max(shortestWait, c.Cost/2) * math.Exp2(float64(e.calls-1))
		if e.Reuse && e.Structure == Diagonal { // it changes little on the way from a neighbour's minimum
			c.Cost *= 2
		}
		if len(theta) <= linalg.MaxDense && !p.Limited() && e.passes(Dense) <= 2*c.Cost {
			e.Structure, c.Cost = Dense, e.passes(Dense)
		}
	}
	if e.Exact {
		c.Cost = 0
	} else if e.Structure == Dense && c.Cost < NewtonPasses && onAllRows {
		c.Cost = 1
	}
	return c, err
}

// Each row's curvature is raised by a share of its slope. Without that, a parameter whose rows are all on a straight
// part of the loss would seem to have converged. A row with no slope gets only enough to keep zeros out of
// divisions, since a far outlier would magnify any more. A smooth likelihood has no flat part, and gets less still.
const leastCurvature, leastFlat, leastTail = 1e-12, 1e-30, 1e-120

// floor is what is added to the curvature of each of a row's scores.
func (p Problem) floor() ir.Value {
	b := p.B
	least := b.Mul(p.Share(), b.Const(leastFlat))
	if (p.Likelihood || p.Scales != nil) && p.KinkWidth == 0 {
		least = b.Mul(p.Share(), b.Const(leastTail))
	}
	return b.Add(least, b.Mul(b.Const(leastCurvature/p.TargetScale()), b.Sum(b.Map(ir.Abs, p.Seed))))
}

// positiveHessian is ScoreHessian with at least that curvature.
func (p Problem) positiveHessian(u ir.Value) ir.Value {
	b, h := p.B, p.ScoreHessian(u)
	if size := b.Size(h); size == 1 {
		h = b.Map(ir.Abs, h)
	} else if p.Outputs() == 1 && u == p.WideUnit(0) {
		h = b.Concat(b.Map(ir.Abs, b.Slice(h, 0, 1)), b.Slice(h, 1, size))
	}
	return b.Add(h, b.Mul(u, p.floor()))
}

// measure runs a Gram program on some rows, in the model's basis, and factorises it.
// If that loses too many digits it goes on to all rows, then to whitened features,
// and then to features that are whitened under the rows' present curvatures.
func (e *Estimator) measure(theta []float64, prior *objective.PriorHessian, rows int, factor func(rows int) (weakest float64, err error)) error {
	const worthFloat32 = 1e6 // the cost from which its speed matters
	p := e.p
	if p.basis == nil || p.raw {
		s, err := p.centredBasis(theta, prior, true)
		if err != nil {
			return err
		}
		*p.geometry = geometry{basis: s}
	}
	for reweighed := false; ; {
		s := p.basis
		e.inFloat32 = !s.needsFloat64 && !e.Exact && float64(rows)*e.size.Row(e.Structure) > worthFloat32
		weakest, err := factor(rows)
		switch {
		case err == nil && e.inFloat32 && !(weakest > illConditioned32):
			s.needsFloat64 = true
		case err != nil || weakest > illConditioned || e.Tentative:
			return err
		case e.thinning > 1:
			e.thinning = 1
		case rows < p.Shape.Rows:
			rows, e.Rows = p.Shape.Rows, p.Shape.Rows
		case p.Design == nil || reweighed || s.whiten != nil && (weakest > nearlySingular || e.calls < 2*e.reweighedAt):
			return nil
		default:
			if reweighed = s.whiten != nil; reweighed {
				e.reweighedAt = e.calls
			}
			if err := p.whiten(theta, prior, reweighed); err != nil {
				return err
			}
		}
	}
}

// denseGram sums the data's part of the Hessian over a sample.
func (e *Estimator) denseGram(theta []float64, rows int) ([]float64, error) {
	p, reuse := e.p, e.Reuse
	e.Reuse = false
	if reuse && p.last != nil {
		return p.last, nil
	}
	on, err := p.Sample(rows)
	if err != nil {
		return nil, err
	}
	p.dense.Set(ir.Extra, e.thinning)
	p.last, err = p.dense.Vector(on, e.inFloat32, theta, func() ir.Value {
		if e.thinning == 0 {
			return p.gram(p.basis, p.positiveHessian)
		}
		return p.gram(p.basis, func(u ir.Value) ir.Value { // most rows have only the least curvature
			return p.thinned(p.positiveHessian(u), p.B.Mul(p.floor(), p.B.Arg(ir.Extra, 0, 1)))
		})
	})
	return p.last, err
}

func (e *Estimator) denseCurvature(theta []float64, prior *objective.PriorHessian) (c optimizers.Curvature, _ error) {
	p := e.p
	for e.Raw {
		sums, err := e.convexGram(theta, prior, e.Rows)
		if err != nil {
			return c, err
		}
		// A sample may miss all the rows of a rare column, and so may thinning.
		if e.Rows == p.Shape.Rows && e.thinning <= 1 || e.Tentative || !p.basis.missesFeature(sums) {
			c.Matrix, err = p.basis.rawMatrix(sums, prior)
			if p.Softmax && p.Design != nil {
				p.basis.liftSums(c.Matrix)
			}
			return c, err
		}
		if e.thinning > 1 {
			e.thinning = 1
		} else {
			e.Rows = p.Shape.Rows
		}
	}
	factor, err := e.factorise(theta, prior, func(rows int) ([]float64, error) { return e.convexGram(theta, prior, rows) })
	if err != nil {
		return c, err
	}
	const indefinite = -1e-3 // beyond rounding, so that the loss is not convex
	if factor.Weakest < indefinite && p.Design != nil {
		e.measured = Diagonal
		return p.diagonalCurvature(theta, prior)
	}
	return optimizers.Curvature{Solve: p.basis.solver(factor.Solve)}, nil
}

// factorise is measure for a dense Hessian.
func (e *Estimator) factorise(theta []float64, prior *objective.PriorHessian, gram func(rows int) ([]float64, error)) (factor *linalg.Cholesky, _ error) {
	err := e.measure(theta, prior, e.Rows, func(rows int) (float64, error) {
		sums, err := gram(rows)
		if err == nil {
			factor, err = e.p.basis.factor(e.p.Ctx, sums, prior)
		}
		if err != nil {
			return 0, err
		}
		return factor.Weakest, nil
	})
	return factor, err
}
