// Package minimize finds the parameters of a model: it chooses a method, runs it, and checks where it ended.
package minimize

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/expit-go/expit/internal/fitting/curvature"
	"github.com/expit-go/expit/internal/fitting/objective"
	"github.com/expit-go/expit/optimizers"
)

// A Run says how to minimise.
type Run struct {
	// Start, unless nil, replaces the graph's start values.
	Start []float64
	// Near is set if Start is the solution of a problem much like this one, in the same basis.
	Near      bool
	Optimizer optimizers.Optimizer // nil chooses
	optimizers.Settings
	// HeldOut, unless nil, returns the loss that early stopping watches.
	HeldOut func(theta []float64) (float64, error)
}

// A Result is where a run ended. X is θ.
type Result struct {
	optimizers.Result
	Method  string
	Aliases []curvature.Alias
	// Dependent lists features that repeat one another, if they are too many to be sorted into Aliases.
	Dependent []int
	// Separation is set if the objective has no finite minimum.
	Separation *Separation
	// structure is that of the curvature which GradNorm was measured in.
	structure curvature.Structure
	// before is θ before the last step of a linear model's long run.
	before []float64
}

// A Driver minimises a problem. With an error the result holds the last point reached, if any was.
type Driver func(curvature.Problem, Run) (Result, error)

// FellShort reports whether an error is that of a run which ended short of its tolerance.
func FellShort(err error) bool { return errors.As(err, new(*optimizers.NotConvergedError)) }

// Smooth is the Driver for a loss with a gradient everywhere, or nearly so.
func Smooth(p curvature.Problem, run Run) (Result, error) {
	const farOffset = 1e4 // spreads of a column, from which the rounding of scores hides the last steps
	if !UsesCurvature(run.Optimizer) {
		return judged(p, run)
	}
	shifted, err := p.Shift(farOffset)
	if err != nil {
		return Result{}, err
	} else if shifted.Centre == nil {
		return pastTails(p, run)
	}
	if heldOut := run.HeldOut; heldOut != nil {
		run.HeldOut = func(x []float64) (float64, error) { return heldOut(shifted.ToTheta(x)) }
	}
	q := curvature.New(shifted.Problem)
	run.Start = shifted.FromTheta(run.Start)
	r, err := pastTails(q, run)
	if r.X = shifted.ToTheta(r.X); r.Separation != nil {
		r.Separation.Direction = shifted.ToTheta(r.Separation.Direction)
	}
	if p.Adopt(q, 1, shifted.Centre) {
		r.Aliases = p.DropAliased(r.X)
	}
	return r, err
}

// judged is descend, with a verdict on where it ended.
func judged(p curvature.Problem, run Run) (Result, error) {
	descent := descend
	if run.Optimizer == nil && run.Stop.Steps == 0 && run.HeldOut == nil && p.L1 != nil && suitsScreening(factsOf(p)) {
		descent = screened
	}
	r, err := descent(p, run)
	if r.Separation != nil || run.HeldOut != nil || err != nil && !FellShort(err) {
		return r, err
	}
	if Regularises(p.Problem, run.Optimizer) { // the minimum is not where it should end
		return r, cmp.Or(reviewProgress(p, &r, run), err)
	}
	var failed error
	switch {
	case !UsesCurvature(run.Optimizer):
		failed = review(p, &r, run)
	case p.Linear:
		failed = examine(p, &r, run)
	}
	if failed == nil && !p.Linear && !p.Network() && run.Stop.Steps == 0 {
		failed = reviewStart(p, &r, run)
	}
	if r.Separation != nil {
		r.Converged, err = false, nil
	}
	return r, cmp.Or(failed, err)
}

// descend chooses a method and runs it.
func descend(p curvature.Problem, run Run) (Result, error) {
	if len(p.Start) == 0 {
		return Result{}, errors.New("f has no parameters to fit")
	}
	f := factsOf(p)
	m, err := choose(f, run.Optimizer)
	if err != nil {
		return Result{}, err
	}
	// Shortcuts are for a fit whose steps nobody counts or watches.
	shortcuts := run.Optimizer == nil && run.Stop.Steps == 0 && run.HeldOut == nil && run.Resume == nil
	run.Optimizer, run.Stop = m.optimizer, tolerances(run.Stop, f, m)
	switch m.coordinates {
	case standardised:
		return runNetwork(p, run, run.Stop.Steps == 0 && run.Resume == nil)
	case preconditioned:
		return runPreconditioned(p, m, run, shortcuts)
	}
	return drive(p, p.Plain(), run)
}

// drive runs the optimiser.
func drive(p curvature.Problem, problem optimizers.Problem, run Run) (Result, error) {
	if run.Start == nil {
		run.Start = p.Start
	}
	problem.HeldOut = run.HeldOut
	r, err := optimizers.Minimize(p.Ctx, problem, run.Start, run.Optimizer, run.Settings)
	return Result{Result: r, Method: nameOf(run.Optimizer)}, err
}

func nameOf(o optimizers.Optimizer) string {
	if named, ok := o.(optimizers.Named); ok {
		return named.Name()
	}
	return fmt.Sprintf("%T", o)
}

// watch adds a function to those that see each step.
func (run *Run) watch(see func(*optimizers.State) error) {
	before := run.Progress
	run.Progress = func(s *optimizers.State) error {
		if before != nil {
			if err := before(s); err != nil {
				return err
			}
		}
		return see(s)
	}
}

// after returns the run with its steps counted on from an earlier one's.
func (run Run) after(earlier Result) Run {
	if progress := run.Progress; progress != nil && earlier.Step > 0 {
		run.Progress = func(s *optimizers.State) error {
			seen := *s
			seen.Step += earlier.Step
			return progress(&seen)
		}
	}
	return run
}

// follow counts an earlier run's steps as the first of this one's.
func (r *Result) follow(earlier Result) {
	r.Step, r.History = earlier.Step+r.Step, append(earlier.History, r.History...)
}

// driveIn runs the optimiser in other coordinates, which the problem and the start are stated in.
func driveIn(p curvature.Problem, toTheta func([]float64) []float64, problem optimizers.Problem, run Run) (Result, error) {
	if heldOut := run.HeldOut; heldOut != nil {
		run.HeldOut = func(u []float64) (float64, error) { return heldOut(toTheta(u)) }
	}
	r, err := drive(p, problem, run)
	r.X = toTheta(r.X)
	return r, err
}

func runStandardised(p curvature.Problem, run Run) (Result, error) {
	scaling, err := p.Standardise(false)
	if err != nil {
		return Result{}, err
	}
	if run.Start == nil {
		run.Start = scaling.Start()
	} else {
		run.Start = scaling.FromTheta(run.Start)
	}
	return driveIn(p, scaling.ToTheta, scaling.Problem(), run)
}

func runPreconditioned(p curvature.Problem, m method, run Run, shortcuts bool) (Result, error) {
	cold := run.Start == nil
	if cold {
		run.Start = p.Start
	}
	run.Start = slices.Clone(run.Start)
	if m.direct && shortcuts {
		if solved, err := p.LeastSquares(run.Start); err != nil {
			return Result{}, err
		} else if solved {
			r := optimizers.Result{Converged: true, Reason: "solved directly", State: optimizers.State{X: run.Start, Step: 1}}
			return Result{Result: r, Method: "qr", Aliases: p.DropAliased(r.X), structure: curvature.Dense}, nil
		}
	}
	if p.Softmax {
		prior, err := p.PriorAt(run.Start)
		if err != nil {
			return Result{}, err
		}
		if p.Balanced(prior) {
			p.Balance(run.Start)
		}
	}
	if shortcuts && cold && p.Linear {
		if err := startFromSample(p, m.plan, run.Start); err != nil {
			return Result{}, err
		}
	}
	var rough Result
	if shortcuts && cold && m.viaFloat32 {
		var err error
		if rough, err = descendRounded(p, run); p.Ctx.Err() != nil {
			return rough, cmp.Or(err, p.Ctx.Err())
		} else if rough.Step > 0 { // or else the numbers may be too large for float32
			run.Start = rough.X
		}
	}
	m.plan.Reuse = run.Near || rough.Step > 0
	l := lookout{p: p, active: run.HeldOut == nil && p.ByClass() && separable(p), mayStop: run.Stop.Steps == 0, dense: m.plan.Structure == curvature.Dense}
	r, err := driveRecentring(p, m, run.after(rough), l.step)
	if r.follow(rough); r.Step >= tailSteps && p.Linear {
		r.before = l.before
	}
	r.Aliases, r.Separation, r.Converged = p.DropAliased(r.X), l.found, r.Converged && l.found == nil
	if errors.Is(err, errSeparated) {
		err = nil
	}
	return r, err
}

// drivePreconditioned runs the optimiser on the planned curvature, and shows see, unless it is nil, each step's θ.
func drivePreconditioned(p curvature.Problem, m method, run Run, see func(*optimizers.State) error) (Result, error) {
	estimator, problem := p.Estimator(m.plan), p.Plain()
	problem.Product = p.HessianTimes
	if dense := m.plan.Structure == curvature.Dense; p.Linear && p.Design != nil || dense && (p.Linear || m.plan.Exact || len(p.Start) <= objective.MaxSmall) {
		problem.Curvature = estimator.At
	}
	if m.handOver > 0 {
		run.Optimizer = relay{estimator, run.Optimizer, m.handOver}
	}
	centring, err := estimator.Centring(run.Start)
	if err != nil {
		return Result{}, err
	}
	if run.Optimizer, err = levelled(p, run.Optimizer); err != nil {
		return Result{}, err
	}
	run.Start = centring.FromTheta(run.Start)
	if see != nil {
		run.watch(func(s *optimizers.State) error {
			seen := *s
			seen.X = centring.ToTheta(s.X)
			return see(&seen)
		})
	}
	r, err := driveIn(p, centring.ToTheta, centring.Restate(problem), run)
	r.structure = estimator.Measured()
	return r, err
}

// solveAuxiliary minimises a problem that serves a verdict. Falling short is no error.
func solveAuxiliary(p curvature.Problem, start []float64) (Result, error) {
	r, err := descend(p, Run{Start: start, Settings: optimizers.Settings{Stop: auxiliaryStop}})
	if FellShort(err) {
		err = nil
	}
	return r, err
}

// descendRounded runs in float32 on a copy of the rows, which a pass reads in half the time. X is nil if there can be no copy.
func descendRounded(p curvature.Problem, run Run) (Result, error) {
	rounded, err := p.Rounded()
	if rounded == nil {
		return Result{}, err
	}
	run.Optimizer, run.Stop.GradTol = nil, max(run.Stop.GradTol, float32Tol)
	return descend(p.With(rounded), run)
}

// startFromSample moves theta to the solution on the rows that curvature is
// measured on, as far as those can tell it. That saves the costly early steps.
func startFromSample(p curvature.Problem, plan curvature.Plan, theta []float64) error {
	if plan.Structure != curvature.Dense || plan.Rows == p.Shape.Rows {
		return nil
	}
	sample, err := p.Sample(plan.Rows)
	if err != nil {
		return err
	}
	few := p.With(sample)
	f := factsOf(few)
	m := method{plan: planCurvature(f)}
	m.plan.Structure, m.plan.Tentative = curvature.Dense, true
	if err := startFromSample(few, m.plan, theta); err != nil {
		return err
	}
	run := Run{Start: theta, Settings: optimizers.Settings{Stop: sampleStop(f)}}
	run.Optimizer, _ = forCurvature(f, m.plan)
	r, err := drivePreconditioned(few, m, run, nil)
	if err == nil {
		copy(theta, r.X)
	} else if FellShort(err) {
		return nil // this sample is no guide; the start stays
	}
	return err
}
