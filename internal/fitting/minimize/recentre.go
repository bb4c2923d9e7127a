package minimize

import (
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
