package minimize

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"github.com/expit-go/expit/internal/advice"
	"github.com/expit-go/expit/internal/cpu/kernel"
	"github.com/expit-go/expit/internal/fitting/curvature"
	"github.com/expit-go/expit/internal/fitting/linalg"
	"github.com/expit-go/expit/optimizers"
)

// Firth is the Driver that minimises the loss less ½·log det H, which is finite under separation and has no first-order bias.
func Firth(p curvature.Problem, run Run) (Result, error) {
	switch {
	case !p.Likelihood && !p.Canonical() || p.Own > 0 || p.Limited():
		return Result{}, errors.New("the Firth correction is for classes with probabilities, or for Poisson or binomial counts, without bounds")
	case Regularises(p.Problem, run.Optimizer):
		return Result{}, errors.New("the Firth correction takes no dropout and no weight decay")
	case !p.Linear || p.Outputs() != 1:
		return Result{}, advice.Errorf("the Firth correction needs two classes and an f that is linear in its parameters; use %s", advice.Setting("losses.L2(1)"))
	case len(p.Start) > linalg.MaxDense:
		return Result{}, advice.Errorf("%w, which the Firth correction needs; use %s", tooDense(len(p.Start)), advice.Setting("losses.L2(1)"))
	}
	var last *curvature.Hessian
	var lastAt []float64
	hessian := func(theta []float64) (_ *curvature.Hessian, err error) {
		if !slices.Equal(theta, lastAt) {
			lastAt = slices.Clone(theta)
			last, err = p.Exact(lastAt)
		}
		return last, err
	}
	observations := p.Weight / p.UnitWeight
	problem := p.Plain()
	problem.Epoch, problem.Epoch32, problem.Scale = nil, nil, 1
	problem.Func = func(grad, theta []float64) (float64, error) {
		loss, err := p.Eval(grad, theta)
		if err != nil {
			return 0, err
		}
		h, err := hessian(theta)
		if err != nil || h.Singular() {
			return math.Inf(1), err
		}
		slope, err := h.LogDetGradient()
		if err != nil {
			return 0, err
		}
		kernel.Axpy(grad, -0.5/observations, slope)
		logDet, rank := h.LogDet()
		return loss - (logDet+float64(rank)*math.Log(observations))/(2*observations), nil
	}
	problem.Curvature = func(theta []float64) (optimizers.Curvature, error) {
		h, err := hessian(theta)
		return optimizers.Curvature{Solve: h.Solve, Rough: true, Cost: 2}, err
	}
	run.Optimizer, run.Stop.GradTol = cmp.Or[optimizers.Optimizer](run.Optimizer, optimizers.LBFGS{}), cmp.Or(run.Stop.GradTol, firthTol)
	r, err := drive(p, problem, run)
	r.Aliases = p.DropAliased(r.X)
	return r, err
}
