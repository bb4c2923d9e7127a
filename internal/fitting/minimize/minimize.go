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
	// Settled, unless nil, is where the watch for separation keeps what it needs to resume.
	Settled *[]float64
}

// A Result is where a run ended. X is θ.
type Result struct {
	optimizers.Result
	Method  string
	Aliases []curvature.Alias
	// Separation is set if the objective has no finite minimum.
	Separation *Separation
}

// A Driver minimises a problem. With an error the result holds the last point reached, if any was.
type Driver func(curvature.Problem, Run) (Result, error)

// FellShort reports whether an error is that of a run which ended short of its tolerance.
func FellShort(err error) bool { return errors.As(err, new(*optimizers.NotConvergedError)) }

// Smooth is the Driver for a loss with a gradient everywhere, or nearly so.
func Smooth(p curvature.Problem, run Run) (Result, error) {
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
	r, err := drive(p, p.Plain(), run)
	if err == nil || FellShort(err) {
		err = cmp.Or(review(p, &r, run), err)
	}
	return r, err
}

// drive runs the optimiser.
func drive(p curvature.Problem, problem optimizers.Problem, run Run) (Result, error) {
	if run.Start == nil {
		run.Start = p.Start
	}
	problem.HeldOut = run.HeldOut
	r, err := optimizers.Minimize(p.Ctx, problem, run.Start, run.Optimizer, run.Settings)
	name := fmt.Sprintf("%T", run.Optimizer)
	if named, ok := run.Optimizer.(optimizers.Named); ok {
		name = named.Name()
	}
	return Result{Result: r, Method: name}, err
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
			return Result{Result: r, Method: "qr", Aliases: p.DropAliased(r.X)}, nil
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
	m.plan.Reuse = run.Near
	watch := newWatch(p, run)
	r, err := drivePreconditioned(p, m, run, watch.step)
	r.Aliases = p.DropAliased(r.X)
	return r, watch.conclude(&r, err)
}

// drivePreconditioned runs the optimiser on the planned curvature, and shows see each step's θ.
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
	run.Start = centring.FromTheta(run.Start)
	run.watch(func(s *optimizers.State) error {
		seen := *s
		seen.X = centring.ToTheta(s.X)
		return see(&seen)
	})
	return driveIn(p, centring.ToTheta, centring.Restate(problem), run)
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
	r, err := drivePreconditioned(few, m, run, func(*optimizers.State) error { return nil })
	if err == nil {
		copy(theta, r.X)
	} else if FellShort(err) {
		return nil // this sample is no guide; the start stays
	}
	return err
}
