package minimize

import (
	"errors"
	"math"

	"github.com/expit-go/expit/internal/cpu/team"
	"github.com/expit-go/expit/internal/fitting/curvature"
	"github.com/expit-go/expit/internal/fitting/objective"
	"github.com/expit-go/expit/optimizers"
)

var errSlow = errors.New("the dual makes too little progress")

// solveDual fits a linear support vector machine under a Gaussian prior by ascending its dual, one row at a time.
// It reports false if the problem is no such one, or if a smoothed hinge is likely to do better.
func solveDual(p curvature.Problem, run Run, gap float64) (_ Result, solved bool, _ error) {
	f := factsOf(p)
	if !suitsDual(f) || run.Optimizer != nil || run.Stop.Steps > 0 || run.HeldOut != nil {
		return Result{}, false, nil
	}
	x, err := p.ScaledRows()
	if x == nil {
		return Result{}, false, err
	}
	machines, err := newMachines(p, x)
	if machines == nil {
		return Result{}, false, err
	}
	run.Optimizer, run.Stop.GradTol, run.Stop.LossTol = &dualAscent{p: p, x: x, machines: machines}, math.Sqrt(2*gap), 0
	problem := p.Plain()
	problem.Noise = func(float64) float64 { return 0 }
	r, err := drive(p, problem, run)
	if r.Grad = nil; r.Converged {
		r.Reason = "the duality gap is below its tolerance"
	}
	if errors.Is(err, errSlow) {
		return Result{}, false, nil
	}
	return r, true, err
}

// dualAscent is the optimiser whose steps improve the machines' multipliers. It sets GradNorm from the duality gap.
type dualAscent struct {
	p        curvature.Problem
	x        *objective.ScaledRows
	machines []*machine
	gram     []float64 // of the rows, once sweeps have proved slow
	halved   float64   // the gap when it last had halved
	waited   int       // steps since then
}

func (d *dualAscent) Name() string {
	if d.gram != nil {
		return "dual coordinate ascent, then newton"
	}
	return "dual coordinate ascent"
}

func (d *dualAscent) Start(_ *optimizers.Problem, s *optimizers.State) (func() error, error) {
	s.Grad, d.halved = make([]float64, len(s.X)), math.Inf(1)
	return func() error { return d.step(s) }, d.step(s)
}

func (d *dualAscent) step(s *optimizers.State) (err error) {
	ctx := d.p.Ctx
	if patience, byGram := dualPatience(d.p.Size(), d.gram != nil); d.waited > patience && !byGram {
		return errSlow
	} else if d.waited > patience {
		if d.gram, err = d.x.Gram(ctx); err != nil {
			return err
		}
		d.waited = 0
	}
	team.Run(team.Func(func(_, c int) { d.machines[c].improve(ctx, d.gram) }), len(d.machines), team.Size())
	var gap float64
	s.Loss = 0
	for c, m := range d.machines {
		d.x.SetTheta(s.X, c, m.stretch, m.w, m.intercept)
		s.Loss, gap = s.Loss+m.primal, gap+m.gap
	}
	s.GradNorm = math.Sqrt(2 * gap / s.Loss)
	if d.waited++; gap < d.halved/2 {
		d.halved, d.waited = gap, 0
	}
	return nil
}
