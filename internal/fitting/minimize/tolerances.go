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
	verdictTol = 1e-10 // without a dense Hessian, before a search for separation
	// TrialTol is enough for a fit that is only compared with others.
	TrialTol = 1e-3
	// TableTol leaves an estimate within a thousandth of its standard error, on a million rows.
	TableTol = 1e-6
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
	return stop
}

// leftToGain is a generous bound on how far a run ended above the least objective. Curvature short of
// the dense one misses a direction that is nearly flat, where the gain is as small as the gradient, not its square.
func leftToGain(r Result) float64 {
	const denseSafety, roughSafety = 1e4, 10
	if r.structure == curvature.Dense {
		return denseSafety * math.Pow(max(r.GradNorm, exactTol), 2) * r.Loss
	}
	return roughSafety * max(r.GradNorm, verdictTol) * math.Sqrt(r.Loss)
}

// verdictStop takes a run far enough to tell most rows from those that may be separated.
func verdictStop(r Result) optimizers.Stop {
	const spareSteps = 200
	stop := optimizers.Stop{GradTol: verdictTol, MaxIter: spareSteps + 2*r.Step}
	if r.structure == curvature.Dense {
		stop.GradTol = exactTol
	}
	return stop
}

// auxiliaryStop ends the problems that serve a verdict.
var auxiliaryStop = optimizers.Stop{GradTol: 1e-7, MaxIter: 2000}

// dualNewtonStop ends one solve for a machine's multipliers, relative to what it has gained.
var dualNewtonStop = optimizers.Stop{GradTol: 1e-3, MaxIter: 10}

// separationPenalties are tried in turn on the margins that must not fall.
var separationPenalties = []float64{1e4, 1e10, 1e12, 1e16}

// clearlyBelowOne is for the greatest margin along a direction.
const clearlyBelowOne = 0.5

// hasVanished reports whether the worst penalised margin, as a share of the greatest, is as good as zero, given
// its values under the penalties so far. It must be tiny or, under a huge penalty, small and still falling.
func hasVanished(violations []float64) bool {
	const tiny, small, fall, firstHuge = 1e-9, 1e-6, 10, 2
	last := len(violations) - 1
	return violations[last] <= tiny || last >= firstHuge && violations[last] <= min(small, violations[last-1]/fall)
}

// aliasedShare is what a projection leaves of a random direction on a feature that repeats others, at least.
const aliasedShare = 1e-5

// sampleStop ends a fit to a sample once what is left to gain is below the sample's own error.
func sampleStop(f facts) optimizers.Stop {
	const shareOfError, mostSteps = 0.3, 12
	return optimizers.Stop{GradTol: shareOfError * math.Sqrt(float64(f.Parameters)/float64(f.Rows)), MaxIter: mostSteps}
}

// smoothingTol is the tolerance for a loss whose kink is rounded over a width, where the objective must
// come within gap of its minimum. Curvature there holds only for short steps, so it understates what is left.
func smoothingTol(gap, width float64) float64 { return math.Sqrt(gap * width / 10) }
