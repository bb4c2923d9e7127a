package minimize

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/fitting/curvature"
	"github.com/expit-go/expit/optimizers"
)

// driveRecentring is drivePreconditioned with a second start for a smooth linear model. With a dense Hessian, such a run
// crawls or stalls only if that has lost its digits, as when the rows that still have curvature lie far from the features' centre.
func driveRecentring(p curvature.Problem, m method, run Run, see func(*optimizers.State) error) (Result, error) {
	const crawling = 200 // steps
	if !p.Linear || p.KinkWidth > 0 || m.plan.Structure != curvature.Dense || run.Stop.Steps > 0 || run.Stop.MaxIter > 0 || run.HeldOut != nil {
		return drivePreconditioned(p, m, run, see)
	}
	brief := run
	brief.Stop.MaxIter = crawling
	first, err := drivePreconditioned(p, m, brief, see)
	if !FellShort(err) {
		return first, err
	}
	if err := p.Recentre(first.X); err != nil {
		return first, err
	}
	run.Start, run.Resume, m.plan.Reuse = first.X, nil, false
	r, err := drivePreconditioned(p, m, run.after(first), see)
	r.follow(first)
	return r, err
}

// tailSteps is the fewest in which a row's loss can fall so far that a run seems to have converged.
const tailSteps = 12

// pastTails is judged, and goes on from a run that only seems to have converged. A row with a far outlier, such as a fill
// value of 1e20, keeps nearly all the curvature in its direction long after its loss has vanished, so the gradient looks small.
func pastTails(p curvature.Problem, run Run) (Result, error) {
	const gain = 1e-9 // of the loss
	r, err := judged(p, run)
	for err == nil && r.Converged && run.Stop.Steps == 0 && run.Stop.GradTol == 0 && run.Stop.LossTol == 0 {
		if run.Start, err = endOfTail(p, r); run.Start == nil {
			break
		}
		run.Resume, run.Near = nil, false
		next, failed := judged(p, run.after(r))
		if !(next.Loss < r.Loss-gain*math.Abs(r.Loss)) || next.X == nil {
			return r, p.Ctx.Err()
		}
		next.follow(r)
		r, err = next, failed
	}
	return r, err
}

// endOfTail returns nil unless a run's last step, which gained next to nothing, still moved some row's score by about 1.
// It is then that step continued until the row's loss underflows, if the other rows allow it.
func endOfTail(p curvature.Problem, r Result) ([]float64, error) {
	const farMove, underflow, slightRise = 0.25, 1500, 1e-3
	if r.before == nil || p.Gaussian || p.KinkWidth > 0 {
		return nil, nil
	}
	b, step := p.B, floats.SubTo(make([]float64, len(r.X)), r.X, r.before)
	sloped := b.Zip(ir.NotEqual, p.Fixed(p.Seed, r.X), b.Const(0))
	_, move, err := extremes(p, step, b.Map(ir.Abs, p.Change()), sloped)
	if err != nil || move < farMove {
		return nil, err
	}
	end := floats.AddScaledTo(step, r.X, underflow/move, step)
	loss, penalty, err := p.Terms(end)
	if err != nil || !((loss+penalty)/p.Weight < r.Loss+slightRise*math.Abs(r.Loss)) {
		return nil, err
	}
	return end, nil
}
