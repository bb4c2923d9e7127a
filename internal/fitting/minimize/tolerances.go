package minimize

import (
	"cmp"
	"math"

	"github.com/expit-go/expit/internal/fitting/curvature"
	"github.com/expit-go/expit/optimizers"
)

// The gradient's tolerances. With curvature, the objective ends about tolerance²/2 above its minimum, relatively.
const (
	exactTol   = 1e-8
	firthTol   = 1e-9
	roughTol   = 1e-6 // without a dense Hessian, where each further digit costs as many steps as the first
	float32Tol = 1e-4
	// TrialTol is enough for a fit that is only compared with others.
	TrialTol = 1e-3
)

// The loss's tolerances, for objectives whose gradient need never vanish.
const (
	smoothNetworkTol = 1e-9
	kinkTol          = 1e-8
	looseNetworkTol  = 1e-5 // with kinks or no prior; also the gap that a smoothed loss is sharpened to
	patience         = 10
)

// tolerances fills in the stopping rules that the user left open.
func tolerances(stop optimizers.Stop, f facts, m method) optimizers.Stop {
	var gradTol, lossTol float64
	switch {
	case m.coordinates == asWritten:
		return stop
	case m.coordinates == standardised:
		stop.GradTol *= f.variance // these steps have no curvature to free them from the target's units
		if f.network && needOf(m.optimizer) != optimizers.Gradient {
			gradTol, lossTol = exactTol*f.variance, smoothNetworkTol
			if f.kinked || !f.penalised {
				lossTol = looseNetworkTol
			}
		}
	case f.float32:
		gradTol = float32Tol
	case m.plan.Structure != curvature.Dense:
		gradTol = roughTol
	default:
		gradTol = exactTol
	}
	if m.coordinates == preconditioned && !f.linear && (f.kinked || f.network) {
		lossTol = kinkTol
	}
	stop.GradTol = cmp.Or(stop.GradTol, gradTol)
	if lossTol > 0 {
		stop.LossTol, stop.Patience = cmp.Or(stop.LossTol, lossTol), cmp.Or(stop.Patience, patience)
	}
	if m.coordinates == preconditioned && f.separable && f.linear && stop.HoldOut == 0 {
		// Looser rules would end the run before separation could show.
		stop.GradTol, stop.LossTol = min(stop.GradTol, max(gradTol, roughTol)), 0
	}
	return stop
}

// sampleStop ends a fit to a sample once what is left to gain is below the sample's own error.
func sampleStop(f facts) optimizers.Stop {
	const shareOfError, mostSteps = 0.3, 12
	return optimizers.Stop{GradTol: shareOfError * math.Sqrt(float64(f.Parameters)/float64(f.Rows)), MaxIter: mostSteps}
}

// smoothingTol is the tolerance for a loss whose kink is rounded over a width, where the objective must
// come within gap of its minimum. Curvature there holds only for short steps, so it understates what is left.
func smoothingTol(gap, width float64) float64 { return math.Sqrt(gap * width / 10) }
