package optimizers

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/expit-go/expit/internal/advice"
)

// Stop holds the stopping rules. Zero means the default. Where a method takes
// batches, a step is an epoch.
type Stop struct {
	// Steps runs exactly that many steps, whatever the tolerances say. Only early stopping cuts it short.
	Steps int
	// MaxIter is where a run gives up: 10,000 steps, or 1,000 epochs.
	MaxIter int
	// GradTol ends the run once State.GradNorm is below it: 1e-8, which a model loosens
	// in float32 or without a dense Hessian. With batches it is off by default, as it costs a pass for each epoch.
	GradTol float64
	// LossTol ends the run once Patience steps have improved the loss by less than
	// this share each: 1e-4 with batches, and otherwise off.
	LossTol float64
	// HoldOut is the share of rows that a model keeps aside for early stopping.
	// Minimize itself needs Problem.HeldOut for that.
	HoldOut float64
	// Patience is the steps without improvement that LossTol and early stopping
	// wait for: 10, but 1 for LossTol without batches.
	Patience int
}

func (s Stop) check() error {
	if s.Steps < 0 || s.MaxIter < 0 || s.Patience < 0 || !(s.GradTol >= 0 && s.LossTol >= 0 && s.HoldOut >= 0 && s.HoldOut < 1) {
		return fmt.Errorf("optimizers: stopping rules cannot be negative, and HoldOut is below 1: %+v", s)
	}
	return nil
}

// The defaults that Stop documents.
const (
	defaultSteps, defaultEpochs, defaultPatience = 10_000, 1000, 10
	defaultGradTol, defaultLossTol               = 1e-8, 1e-4
)

const (
	divergence    = 1e10  // times the first loss
	idleSteps     = 20    // without any gain, which count as a stall
	precisionGain = 1e-10 // of f, below which a stalled run is at the minimum
	firstLook     = 32    // steps
	nearMinimum   = 1e-3  // for GradNorm
)

// A judge applies the stopping rules to a run.
type judge struct {
	Stop
	p         *Problem
	s         *State
	batches   bool
	ceiling   float64 // a loss above this has diverged
	leastNorm float64
	idle      int // steps since the loss or the gradient last fell
}

func newJudge(p *Problem, stop Stop, s *State) *judge {
	j := &judge{Stop: stop, p: p, s: s, batches: s.Grad == nil, ceiling: divergence * (1 + p.size(s.Loss)), leastNorm: s.GradNorm}
	if j.batches {
		j.MaxIter, j.LossTol = cmp.Or(j.MaxIter, defaultEpochs), cmp.Or(j.LossTol, defaultLossTol)
	} else {
		j.MaxIter, j.GradTol = cmp.Or(j.MaxIter, defaultSteps), cmp.Or(j.GradTol, defaultGradTol)
	}
	return j
}

// observe takes the measurements that the rules need after a step.
func (j *judge) observe() error {
	s, p := j.s, j.p
	if math.IsNaN(j.ceiling) {
		j.ceiling = divergence * (1 + p.size(s.Loss))
	}
	if !finite(s.Loss) || s.Loss > j.ceiling || !allFinite(s.X) {
		return fmt.Errorf("%w at step %d (it is %.3g); %w", ErrDiverged, s.Step, s.Loss, advice.LowerRate)
	}
	if j.batches && j.GradTol > 0 {
		grad := make([]float64, len(s.X))
		if _, err := p.Func(grad, s.X); err != nil {
			return err
		}
		s.GradNorm = length(p.slopes(grad, s.X, grad))
	}
	if n := len(s.History); n > 1 && math.Abs(s.Loss-s.History[n-2]) <= p.noise(s.Loss) && !(s.GradNorm < j.leastNorm) {
		j.idle++
	} else {
		j.idle = 0
	}
	j.leastNorm = min(j.leastNorm, s.GradNorm)
	// Rounding errors can also keep a run wandering near the minimum. The waits between looks for them double.
	if s.Step >= firstLook && s.Step&(s.Step-1) == 0 && s.GradNorm < nearMinimum {
		if _, err := p.findNoise(s); err != nil {
			return err
		}
	}
	if p.HeldOut == nil {
		return nil
	}
	loss, err := p.HeldOut(s.X)
	if math.IsNaN(loss) {
		loss = math.Inf(1)
	}
	if len(s.HeldOut) == 0 || loss < slices.Min(s.HeldOut) {
		s.Best = append(s.Best[:0], s.X...)
	}
	s.HeldOut = append(s.HeldOut, loss)
	return err
}

// verdict returns why the run ends here, or "" if it goes on.
func (j *judge) verdict(stalled bool) (reason string, converged bool, err error) {
	s := j.s
	// Rounding can stop a run short of GradTol. That counts as the minimum if what
	// is left to gain is below precisionGain, or below the rounding error of f.
	stalled = stalled || j.idle >= idleSteps
	flat := s.GradNorm <= j.GradTol || stalled && s.GradNorm*s.GradNorm/2 <= max(precisionGain, j.p.noise(s.Loss)/j.p.size(s.Loss))
	var remedy error
	switch {
	case s.HeldOut != nil && len(s.HeldOut)-1-slices.Index(s.HeldOut, slices.Min(s.HeldOut)) >= cmp.Or(j.Patience, defaultPatience):
		return "the held-out loss stopped falling; its best parameters are kept", true, nil
	case j.Steps > 0 && s.Step >= j.Steps:
		return fmt.Sprintf("ran the %d steps asked for", j.Steps), flat, nil
	case j.Steps > 0:
		return "", false, nil
	case s.GradNorm <= j.GradTol:
		return "the gradient is below its tolerance", true, nil
	case flat:
		return "the loss is at its minimum to working precision", true, nil
	case j.LossTol > 0 && j.level() && j.bouncing():
		reason, remedy = "the loss stays well above its lowest value", advice.LowerRate
	case j.LossTol > 0 && (j.level() || stalled && s.Step > 1):
		return "the loss stopped improving", true, nil
	case stalled:
		if noisier, err := j.p.findNoise(s); err != nil {
			return err.Error(), false, err
		} else if noisier {
			j.idle = 0
			return j.verdict(false)
		}
		reason = fmt.Sprintf("no step lowers the loss, though the gradient is %.2g; the function may have a kink here", s.GradNorm)
	case s.Step >= j.MaxIter:
		reason, remedy = "reached the limit on steps", advice.RaiseMaxIter
	default:
		return "", false, nil
	}
	return reason, false, &NotConvergedError{Steps: s.Step, Reason: reason, remedy: remedy}
}

// bouncing reports whether the loss has given back most of what it had gained.
func (j *judge) bouncing() bool {
	const noticeable = 0.05 // of f
	lowest := slices.Min(j.s.History)
	return j.s.Loss-lowest > (j.s.History[0]-lowest)/2+noticeable*j.p.size(lowest)
}

// level reports whether the last steps improved the loss by less than LossTol.
// With batches the loss is noisy, so only new lows count; without, a loss that
// swings up and down has not settled.
func (j *judge) level() bool {
	history, patience := j.s.History, cmp.Or(j.Patience, 1)
	if j.batches {
		patience = cmp.Or(j.Patience, defaultPatience)
	}
	from := len(history) - patience
	if from < 1 {
		return false
	}
	tol := j.LossTol * j.p.size(j.s.Loss) * float64(patience)
	if j.batches {
		return slices.Min(history[:from])-slices.Min(history[from:]) <= tol
	}
	return slices.Max(history[from-1:])-slices.Min(history[from-1:]) <= tol
}
