package solve

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/expit-go/expit/internal/data/rows"
	"github.com/expit-go/expit/optimizers"
)

// maxFormula is the most parameters of a nonlinear f that Gauss-Newton is chosen for.
const maxFormula = 500

// A Run says how to minimise.
type Run struct {
	// Start, unless nil, replaces the graph's start values.
	Start []float64
	// Near is set if Start is the solution of a problem much like this one, made from the same one.
	Near      bool
	Optimizer optimizers.Optimizer // nil chooses
	optimizers.Settings
	// HeldOut, unless nil, returns the loss that early stopping watches.
	HeldOut func(theta []float64) (float64, error)
	// Standardised runs the optimiser on the parameters of a standardised model.
	Standardised bool
	// Settled, unless nil, is where the watch for separation keeps what it needs to resume.
	Settled *[]float64
}

// A Result is where a run ended. X is θ.
type Result struct {
	optimizers.Result
	Method  string
	Aliases []Alias
	// Separation is set if the objective has no finite minimum.
	Separation *Separation
}

// Free counts the parameters that a result was free to choose.
func (p *Problem) Free(r Result) int {
	if p.Limited() {
		count := 0
		for j, x := range r.X {
			if (p.L1 == nil || p.L1[j] == 0 || x != 0) && (p.Lower == nil || x > p.Lower[j]) && (p.Upper == nil || x < p.Upper[j]) {
				count++
			}
		}
		return count
	}
	if !p.Linear || p.Design == nil {
		return len(r.X)
	}
	features := len(p.Design.At) - len(r.Aliases)
	if p.Softmax {
		return features * (p.outputs() - 1)
	}
	return features * p.outputs()
}

// Minimize fits the model. With an error the result holds the last point reached, if any was.
func (p *Problem) Minimize(run Run) (Result, error) {
	if len(p.Start) == 0 {
		return Result{}, errors.New("f has no parameters to fit")
	}
	switch run.Optimizer.(type) {
	case nil, optimizers.LBFGS, optimizers.NewtonCG, optimizers.Newton, optimizers.GaussNewton:
		if p.Network() && !wantsMatrix(run.Optimizer) {
			return p.minimizeNetwork(run)
		}
		return p.minimizeCurved(run)
	}
	if run.Standardised {
		return p.minimizeRescaled(run)
	}
	r, err := p.drive(p.Plain(), run, nil)
	if err == nil || errors.As(err, new(*optimizers.NotConvergedError)) {
		err = cmp.Or(p.review(&r, run), err)
	}
	return r, err
}

func wantsMatrix(o optimizers.Optimizer) bool {
	switch o.(type) {
	case optimizers.Newton, optimizers.GaussNewton:
		return true
	}
	return false
}

// drive runs the optimiser, with watch called after each step.
func (p *Problem) drive(problem optimizers.Problem, run Run, watch func(*optimizers.State) error) (Result, error) {
	if run.Start == nil {
		run.Start = p.Start
	}
	if progress := run.Progress; watch != nil {
		run.Progress = func(s *optimizers.State) error {
			if progress != nil {
				if err := progress(s); err != nil {
					return err
				}
			}
			return watch(s)
		}
	}
	problem.HeldOut = run.HeldOut
	r, err := optimizers.Minimize(p.ctx, problem, run.Start, run.Optimizer, run.Settings)
	return Result{Result: r, Method: methodName(run.Optimizer)}, err
}

func methodName(o optimizers.Optimizer) string {
	switch o := o.(type) {
	case relay:
		if o.gauge.structure == dense {
			return "lbfgs, then newton"
		}
		return "lbfgs"
	case optimizers.GD:
		return "gd"
	case optimizers.SGD:
		if o.Momentum > 0 {
			return "momentum"
		}
		return "sgd"
	case optimizers.Adam:
		return "adam"
	case optimizers.LBFGS:
		return "lbfgs"
	case optimizers.Newton:
		return "newton"
	case optimizers.NewtonCG:
		return "newton-cg"
	case optimizers.GaussNewton:
		return "gauss-newton"
	}
	return fmt.Sprintf("%T", o)
}

// minimizeNetwork runs until the loss stops improving, since the gradient of a network need never vanish.
func (p *Problem) minimizeNetwork(run Run) (Result, error) {
	const fewRows = 4000
	_, remote := p.src.(rows.Remote) // which gives no batches
	if n := p.shape.Rows; run.Optimizer == nil && n > fewRows && !remote {
		run.Optimizer = optimizers.Adam{Rate: 4e-3, Batch: min(max(n/128&^31, 64), 1024), Schedule: optimizers.InverseTime(0.02), Epsilon: 1e-8 * cmp.Or(p.targetVariance, 1)}
		return p.minimizeRescaled(run)
	}
	run.Optimizer = cmp.Or[optimizers.Optimizer](run.Optimizer, optimizers.LBFGS{Memory: 20})
	tolerance := 1e-9
	if p.kinked() || !p.penalised() {
		tolerance = 1e-5
	}
	run.Stop.LossTol, run.Stop.Patience = cmp.Or(run.Stop.LossTol, tolerance), cmp.Or(run.Stop.Patience, 10)
	return p.minimizeRescaled(run)
}

func (p *Problem) minimizeRescaled(run Run) (Result, error) {
	scaling, err := p.newRescaling()
	if err != nil {
		return Result{}, err
	}
	if run.Start == nil {
		run.Start = scaling.start()
	} else {
		run.Start = scaling.fromTheta(run.Start)
	}
	if heldOut := run.HeldOut; heldOut != nil {
		run.HeldOut = func(u []float64) (float64, error) { return heldOut(scaling.toTheta(u)) }
	}
	problem := p.bind(&scaling.objective)
	problem.L1, problem.Lower, problem.Upper = scaling.times(problem.L1, 1), scaling.times(p.Lower, -1), scaling.times(p.Upper, -1)
	problem.Scale = cmp.Or(p.targetVariance, 1)
	run.Stop.GradTol *= problem.Scale
	if _, batches := run.Optimizer.(optimizers.Adam); !batches && run.Stop.GradTol == 0 && p.Network() {
		run.Stop.GradTol = 1e-8 * problem.Scale
	}
	r, err := p.drive(problem, run, nil)
	r.X = scaling.toTheta(r.X)
	return r, err
}

// minimizeCurved runs a method that uses the model's curvature.
func (p *Problem) minimizeCurved(run Run) (Result, error) {
	g, chosen := p.newGauge(), run.Optimizer == nil
	warm := run.Start != nil
	if run.Start = slices.Clone(run.Start); !warm {
		run.Start = slices.Clone(p.Start)
	}
	free := chosen && run.Stop.Steps == 0 && run.HeldOut == nil && run.Resume == nil
	if free && p.Squared && p.Linear && !p.Limited() && !p.Float32 && g.structure == dense && g.rows == p.shape.Rows {
		if done, err := p.leastSquares(run.Start); done || err != nil {
			r := Result{Method: "qr", Result: optimizers.Result{Converged: done, Reason: "solved directly", State: optimizers.State{X: run.Start, Step: 1}}}
			if done {
				r.Aliases = p.geometry.basis.dropAliased(r.X)
			}
			return r, err
		}
	}
	if !chosen && wantsMatrix(run.Optimizer) || chosen && !p.Linear && len(p.Start) <= maxFormula {
		if len(p.Start) > MaxDense {
			return Result{}, fmt.Errorf("%d parameters are too many for a dense Hessian (the limit is %d); use L-BFGS or Newton-CG, or let the fit choose", len(p.Start), MaxDense)
		}
		g.structure, g.rows, g.exact = dense, p.shape.Rows, true
	}
	if chosen {
		run.Optimizer = g.method()
	}
	if _, damped := run.Optimizer.(optimizers.GaussNewton); damped {
		g.raw = true
	}
	problem := p.Plain()
	problem.Product = p.hessianTimes
	if p.Linear && (g.structure == dense || p.Design != nil) || g.structure == dense && (g.exact || len(p.Start) <= maxFormula) {
		problem.Curvature = g.curvature
	}
	switch {
	case p.Float32:
		run.Stop.GradTol = cmp.Or(run.Stop.GradTol, 1e-4)
	case g.structure != dense:
		run.Stop.GradTol = cmp.Or(run.Stop.GradTol, 1e-6)
	}
	if !p.Linear && (p.kinked() || p.Network()) {
		run.Stop.LossTol, run.Stop.Patience = cmp.Or(run.Stop.LossTol, 1e-8), cmp.Or(run.Stop.Patience, 10)
	}
	if g.reuse = run.Near; p.Softmax {
		prior, err := p.priorAt(run.Start)
		if err != nil {
			return Result{}, err
		}
		if p.balanced(prior) {
			p.balance(run.Start)
		}
	}
	if free && !warm && p.Linear {
		if err := p.startFromSample(g, run.Start); err != nil {
			return Result{}, err
		}
	}
	watch := p.newWatch(&run)
	r, err := p.driveCurved(g, problem, run, watch.step)
	if s := p.geometry.basis; s != nil && s.whiten != nil && r.X != nil {
		r.Aliases = s.dropAliased(r.X)
	}
	return r, watch.conclude(&r, err)
}

// method picks the optimiser that suits the curvature.
func (g *gauge) method() optimizers.Optimizer {
	switch p := g.p; {
	case !p.Linear && g.exact:
		return optimizers.GaussNewton{}
	case g.structure == dense && (p.Limited() || p.Corner > 0 && g.rows == p.shape.Rows):
		return optimizers.Newton{}
	case g.structure == dense && g.rows == p.shape.Rows && g.passes(dense) < 8:
		return optimizers.Newton{}
	}
	// Each remembered step costs four sweeps over θ, which must stay small beside a pass over the data.
	method := optimizers.LBFGS{Memory: min(20, 3+int(g.pass*float64(g.p.shape.Rows))/(100*len(g.p.Start)))}
	if g.p.Limited() && g.p.Linear && len(g.p.Start) <= MaxDense {
		return relay{g, method, int(min(2*g.passes(dense), 500))}
	}
	return method
}

// startFromSample moves theta to the solution on the rows that curvature is
// measured on, as far as those can tell it. That saves the costly early steps.
func (p *Problem) startFromSample(g *gauge, theta []float64) error {
	if g.structure != dense || g.rows == p.shape.Rows {
		return nil
	}
	few, err := p.sample(g.rows)
	if err != nil {
		return err
	}
	gauge := few.newGauge()
	gauge.structure, gauge.tentative = dense, true
	if err := few.startFromSample(gauge, theta); err != nil {
		return err
	}
	problem := few.Plain()
	problem.Curvature = gauge.curvature
	stop := optimizers.Stop{GradTol: 0.3 * math.Sqrt(float64(len(theta))/float64(few.shape.Rows)), MaxIter: 12}
	r, err := few.driveCurved(gauge, problem, Run{Start: theta, Optimizer: gauge.method(), Settings: optimizers.Settings{Stop: stop}}, nil)
	if err == nil {
		copy(theta, r.X)
	} else if errors.As(err, new(*optimizers.NotConvergedError)) {
		return nil // this sample is no guide; the start stays
	}
	return err
}
