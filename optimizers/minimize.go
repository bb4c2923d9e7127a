package optimizers

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/expit-go/expit/internal/cpu/kernel"
)

// State is where a run stands.
type State struct {
	Step int // steps taken
	X    []float64
	Grad []float64 // of the smooth part; nil for a method that takes batches
	// Loss is the objective at X or, with batches, its mean over the last epoch.
	Loss float64
	// GradNorm is the gradient's length. A method that knows a curvature H gives
	// √(gᵀH⁻¹g / |f|), so that f is about GradNorm²/2 above its minimum, relatively.
	GradNorm float64
	// Memory is whatever else the method needs to go on from here.
	Memory [][]float64
	// History holds Loss after each step, and HeldOut the held-out loss.
	History, HeldOut []float64
	// Best is X where HeldOut was lowest.
	Best []float64
	// Lowest is X where Loss was lowest, which an interrupted run returns.
	Lowest []float64
}

// Settings steer the driver.
type Settings struct {
	Stop Stop
	// Progress is called after each step, and must not change or keep the state.
	// An error from it ends the run.
	Progress func(*State) error
	// Resume continues a run from a copy of a state that Progress saw.
	Resume *State
}

// A Result is the last state of a run and why the run ended there.
type Result struct {
	State
	Converged bool
	Reason    string
}

// A NotConvergedError comes with the result of a run that ended short of its tolerance.
type NotConvergedError struct {
	Steps  int
	Reason string
	remedy error
}

func (e *NotConvergedError) Error() string {
	text := fmt.Sprintf("not converged after %d steps: %s", e.Steps, e.Reason)
	if e.remedy != nil {
		text += "; " + e.remedy.Error()
	}
	return text
}

// Unwrap returns the advice on what to change, if there is any.
func (e *NotConvergedError) Unwrap() error { return e.remedy }

// ErrDiverged reports a loss that grew without bound.
var ErrDiverged = errors.New("the loss diverged")

// ErrStalled is what a step returns when it can find no lower point.
var ErrStalled = errors.New("no step lowers the loss")

// Minimize runs a method from start, which it does not change. A nil method is
// LBFGS. With any error the result holds the last point that was reached or, if
// ctx ended the run, the one with the lowest loss.
func Minimize(ctx context.Context, p Problem, start []float64, method Optimizer, set Settings) (Result, error) {
	var r Result
	r.CopyFrom(cmp.Or(set.Resume, &State{X: start, Loss: math.NaN(), GradNorm: math.NaN()}))
	if method == nil {
		method = LBFGS{}
	}
	if len(r.X) != len(start) {
		return r, fmt.Errorf("optimizers: the state to resume has %d parameters, not %d", len(r.X), len(start))
	}
	if err := errors.Join(p.check(len(start)), set.Stop.check()); err != nil {
		return r, err
	}
	if set.Stop.HoldOut > 0 && p.HeldOut == nil {
		return r, errors.New("optimizers: HoldOut is set, but the problem has no HeldOut")
	}
	for j := 0; j < len(start) && p.limited(); j++ {
		r.X[j] = p.prox(j, r.X[j], 0)
	}
	p.ctx = ctx
	err := r.run(ctx, &p, method, set)
	if r.Best != nil && !slices.Equal(r.Best, r.X) {
		r.X, r.Grad, r.Loss = r.Best, nil, r.History[slices.Index(r.HeldOut, slices.Min(r.HeldOut))]
	} else if r.Best == nil && r.Lowest != nil && err != nil && ctx.Err() != nil && slices.Min(r.History) < r.Loss {
		r.X, r.Grad, r.Loss = r.Lowest, nil, slices.Min(r.History)
	}
	if err != nil && r.Reason == "" {
		r.Reason = err.Error()
	}
	return r, err
}

func (r *Result) run(ctx context.Context, p *Problem, method Optimizer, set Settings) error {
	step, err := method.Start(p, &r.State)
	if err = cmp.Or(err, p.cancelled); err != nil {
		return err
	}
	judge := newJudge(p, set.Stop, &r.State)
	lowest := slices.Min(append([]float64{math.Inf(1)}, r.History...))
	for stalled := false; ; {
		if r.Reason, r.Converged, err = judge.verdict(stalled); r.Reason != "" {
			return err
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		err := step()
		err = cmp.Or(p.cancelled, err)
		if stalled = errors.Is(err, ErrStalled); err != nil && !stalled {
			return err
		}
		r.Step++
		r.History = append(r.History, r.Loss)
		if r.Loss < lowest {
			lowest, r.Lowest = r.Loss, append(r.Lowest[:0], r.X...)
		}
		if err := judge.observe(); err != nil {
			return err
		}
		if set.Progress != nil {
			if err := set.Progress(&r.State); err != nil {
				return err
			}
		}
	}
}

// CopyFrom makes s a copy of from to resume from, in the memory that s has.
func (s *State) CopyFrom(from *State) {
	into := func(old, v []float64) []float64 {
		if v == nil {
			return nil
		}
		return append(old[:0], v...)
	}
	memory := append(s.Memory, make([][]float64, max(0, len(from.Memory)-len(s.Memory)))...)[:len(from.Memory)]
	for i, v := range from.Memory {
		memory[i] = into(memory[i], v)
	}
	*s = State{
		Step: from.Step, Loss: from.Loss, GradNorm: from.GradNorm, Memory: memory, X: into(s.X, from.X),
		History: into(s.History, from.History), HeldOut: into(s.HeldOut, from.HeldOut),
		Best: into(s.Best, from.Best), Lowest: into(s.Lowest, from.Lowest),
	}
}

// begin evaluates the problem at a run's first point.
func (s *State) begin(p *Problem) (err error) {
	s.Grad = make([]float64, len(s.X))
	if s.Loss, err = p.eval(s.Grad, s.X); err == nil && !(finite(s.Loss) && allFinite(s.Grad)) {
		err = fmt.Errorf("optimizers: the loss (%g) or its gradient is not finite at the start; choose other start values", s.Loss)
	}
	return err
}

func finite(x float64) bool { return !math.IsNaN(x - x) }

func allFinite(x []float64) bool {
	return finite(kernel.Dot(x, x)) || !slices.ContainsFunc(x, func(v float64) bool { return !finite(v) })
}

func length(x []float64) float64 { return math.Sqrt(kernel.Dot(x, x)) }

// move sets dst to x + t·d.
func move(dst, x []float64, t float64, d []float64) {
	copy(dst, x)
	kernel.Axpy(dst, t, d)
}
