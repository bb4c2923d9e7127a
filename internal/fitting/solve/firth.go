package solve

import (
	"errors"
	"fmt"
	"math"

	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/cpu/kernel"
	"github.com/expit-go/expit/internal/fitting/linalg"
	"github.com/expit-go/expit/optimizers"
)

// Firth minimises the loss less ½·log det H, which is finite under separation
// and has no first-order bias. With a row's curvature h and its derivative h′, the
// added term has the gradient −½ Σ h′·(φᵀH⁻¹φ)·φ.
func (p *Problem) Firth(run Run) (Result, error) {
	switch {
	case !p.Linear || p.outputs() != 1:
		return Result{}, errors.New("the Firth correction needs two classes and an f that is linear in its parameters; use an L2 prior")
	case len(p.Start) > MaxDense:
		return Result{}, fmt.Errorf("%d parameters are too many for Firth's correction (the limit is %d); use an L2 prior", len(p.Start), MaxDense)
	}
	g := &gauge{p: p, costs: p.costs(), structure: dense, rows: p.shape.Rows, exact: true}
	if _, err := g.curvature(p.Start); err != nil { // settles the basis
		return Result{}, err
	}
	prior, err := p.priorAt(p.Start)
	if err != nil {
		return Result{}, err
	}
	b, s, d := p.B, p.geometry.basis, len(p.Start)
	var gram, leverage pass[float64]
	var factor *linalg.Cholesky
	problem := p.Plain()
	problem.Epoch, problem.Epoch32, problem.Scale = nil, nil, 1
	problem.Func = func(grad, theta []float64) (float64, error) {
		loss, err := p.Eval(grad, theta)
		if err == nil {
			err = gram.run(p, p.src, theta, func() []ir.Value { return []ir.Value{p.gram(s, p.bend)} })
		}
		if err == nil {
			factor, err = s.factor(gram.runner.Output(0), prior)
		}
		if err != nil || factor.Weakest <= singular {
			return math.Inf(1), err
		}
		leverage.set(ir.Extra, factor.InverseRoot()...)
		err = leverage.run(p, p.src, theta, func() []ir.Value {
			slope := b.Tangent(func(v ir.Value) (ir.Value, bool) { return b.Const(1), v == p.Scores }, p.bend(b.Const(1)))[0]
			reach := b.Sum(b.Map(ir.Square, b.Linear(p.features(s), b.Arg(ir.Extra, 0, d*d))))
			return []ir.Value{b.Concat(p.pullBack(b.Mul(slope, reach))...)}
		})
		if err != nil {
			return 0, err
		}
		kernel.Axpy(grad, -0.5/p.weight, leverage.runner.Output(0))
		logOccam, rank := p.logOccam(s, factor, prior, 1)
		return loss + (logOccam-float64(rank)/2*math.Log(2*math.Pi))/p.weight, nil
	}
	problem.Curvature = func(theta []float64) (optimizers.Curvature, error) {
		c, err := g.curvature(theta)
		c.Cost, c.Rough = 2, true
		return c, err
	}
	if run.Optimizer == nil {
		run.Optimizer = optimizers.LBFGS{}
	}
	if run.Stop.GradTol == 0 {
		run.Stop.GradTol = 1e-9
	}
	r, err := p.drive(problem, run, nil)
	if s.whiten != nil {
		r.Aliases = s.dropAliased(r.X)
	}
	return r, err
}
