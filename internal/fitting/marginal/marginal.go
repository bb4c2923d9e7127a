// Package marginal learns the strengths of Gaussian priors from Laplace's approximation to the marginal
// likelihood. For a normal target that is REML. Curves, random effects and interactions are all such priors.
//
// Each round moves θ towards the mode, measures the Hessian there in one pass over the rows,
// and improves the strengths on the quadratic that this gives, with no further pass.
package marginal

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/compiler/trace"
	"github.com/expit-go/expit/internal/fitting/linalg"
	"github.com/expit-go/expit/internal/fitting/objective"
	"github.com/expit-go/expit/optimizers"
)

// Options say what the problem does not.
type Options struct {
	// Start, unless nil, replaces the graph's. Near, unless nil, is a fit that gives those of its parameters and strengths that have the same names and sizes.
	Start []float64
	Near  *Fit
	// Dispersion, unless nil, estimates that of a likelihood which leaves it open, given the effective parameters.
	Dispersion func(theta []float64, effective float64) (float64, error)
	// Progress is called with the objective after each step in θ.
	Progress func(step int, objective float64)
	// Exact asks that the last Hessian be of all rows. Otherwise, where there are many rows and strengths, a sample stands for them.
	Exact bool
	// MostSteps in θ is where the search gives up, if not 0.
	MostSteps int
}

// A Fit is a mode under learned strengths.
type Fit struct {
	Theta  []float64
	Priors []*Prior
	// Dispersion is the objective over the negative log posterior.
	Dispersion float64
	// Free counts the parameters that no prior holds.
	Free int
	// Result is that of the steps in θ, all counted together.
	Result optimizers.Result

	Options
	p        *objective.Problem
	jacobian *jacobian
	layout   layout
	ranges   []strength
	tied     []int // the ranges that move together
	// shape is 0 unless the dispersion is estimated along with the strengths. It is then ½ for a loss in squared units, and 1 for one in the target's.
	shape     float64
	spread    bool    // as scoresSpread says
	noiseless float64 // the least objective that is not rounding

	data          hessian
	sums          []hessian // of each part of the rows; the first becomes data
	factored      hessian   // the memory of the factors
	final         *trial
	rowsCurvature float64   // the sum of the rows' own
	held          []float64 // the curvature of the model's ordinary prior
	measuredAt    float64   // the loss where it was measured
	balanced      bool
	thinned       bool // it is measured on a sample
	frozen        bool // it is not measured again
	factors       []*linalg.SparseCholesky
	inverse       hessian
	last          optimizers.State // of the problem alone
	firstPivots   []float64
	skew          []float64 // as in a quadratic
}

// Learn minimises over θ and the strengths. With an error, the Fit is nil or holds the last point reached.
func Learn(p *objective.Problem, o Options) (*Fit, error) {
	const rounding = 1e-26 // of a sum of squares
	f := &Fit{Options: o, p: p, Theta: slices.Clone(p.Start), Dispersion: p.UnitWeight, jacobian: newJacobian(p)}
	copy(f.Theta, o.Start)
	for i := 0; o.Near != nil && o.Start == nil && i < len(o.Near.p.Params); i++ {
		from := o.Near.p.Params[i]
		if k := slices.IndexFunc(p.Params, func(to trace.Param) bool { return same(from, to) }); k >= 0 {
			copy(f.Theta[p.Params[k].At:], o.Near.Theta[from.At:][:from.Size])
		}
	}
	for _, penalty := range p.Penalties {
		prior, err := newPrior(penalty)
		if err != nil {
			return nil, err
		}
		f.Priors = append(f.Priors, prior)
	}
	if p.Classes == 0 && p.KinkWidth > 0 {
		f.shape = 1
	} else if p.Centred {
		f.shape = 0.5
	}
	f.noiseless = rounding * p.Weight * cmp.Or(p.TargetMean*p.TargetMean+p.TargetVariance, 1)
	f.Exact = o.Exact || f.strengths() <= fewStrengths
	f.thinned = f.worthThinning()
	if err := f.layOut(); err != nil {
		return nil, err
	}
	f.spread = f.scoresSpread()
	if err := f.renew(); err != nil {
		return nil, err
	}
	if f.spread { // even the first steps need the skew
		if _, err := f.expand(); err != nil {
			return nil, err
		}
	}
	f.firstPivots, f.tied, f.Near = f.pivots(), f.multiplied(), nil
	err := f.search()
	f.Result.X, f.Result.Converged = f.Theta, err == nil
	return f, err
}

func (f *Fit) strengths() (count int) {
	for _, prior := range f.Priors {
		count += len(prior.Strengths)
	}
	return count
}

// constant reports whether the Hessian is the same at every θ.
func (f *Fit) constant() bool { return f.p.Gaussian && f.p.Linear && f.p.QuadraticPrior() }

func same(a, b trace.Param) bool { return a.Name == b.Name && a.Size == b.Size }

// Many strengths cannot each be known well, and need less precision.
const fewStrengths = 6

// tolerances end a search.
type tolerances struct {
	gain        float64         // in log marginal likelihood
	round, last optimizers.Stop // for θ
}

func (f *Fit) tolerances() tolerances {
	const fewSteps, manySteps = 6, 100
	p, n := f.p, len(f.ranges)
	t := tolerances{1e-8, optimizers.Stop{MaxIter: fewSteps, GradTol: 1e-7}, optimizers.Stop{GradTol: 1e-8}}
	if !p.Linear || !f.Whole() {
		t.round.MaxIter = manySteps
	}
	if n > fewStrengths || !f.Whole() || p.Network() {
		t.gain, t.round.GradTol, t.last.GradTol = 2e-3*float64(n), max(t.round.GradTol, f.roughly()), 1e-6
	}
	if p.Network() || p.Kinked() && !p.Linear { // whose gradient need never vanish
		t.gain, t.round.LossTol, t.round.Patience = 0.1*float64(n), 1e-5, 10
		t.last = t.round
		t.last.MaxIter = 0
	}
	return t
}

// roughly is the gradient that leaves about a hundredth of a unit of log posterior.
func (f *Fit) roughly() float64 { return 0.1 / math.Sqrt(f.p.Weight/f.p.UnitWeight) }

func (f *Fit) search() error {
	const usualRounds, mostRounds, widestRound, narrowing = 20, 200, 6, 0.85
	n, tol := len(f.ranges), f.tolerances()
	// The quadratic is only near the truth. A strength that turns back gets half as far, and in a long search all do, so that none can swing for ever.
	reach, last := slices.Repeat([]float64{widestRound}, n), make([]float64, n)
	for round := 0; round < mostRounds && (f.MostSteps == 0 || f.Result.Step < f.MostSteps); round++ {
		err := f.descend(tol.round)
		arrived := err == nil
		if !arrived && !errors.As(err, new(*optimizers.NotConvergedError)) {
			return err
		}
		q, err := f.expand()
		if err != nil {
			return err
		}
		moves, settled, err := f.improve(q, reach, tol.gain)
		if err != nil {
			return err
		}
		if f.thinned && f.Exact && arrived {
			f.thinned = false
		} else if settled && arrived {
			return f.descend(tol.last)
		}
		for i, move := range moves {
			if move*last[i] < 0 && 2*math.Abs(move) > math.Abs(last[i]) {
				reach[i] = math.Abs(move) / 2
			} else if 2*math.Abs(move) > reach[i] {
				reach[i] *= 2
			}
			last[i], reach[i] = move, min(reach[i], widestRound*math.Pow(narrowing, float64(max(0, round-usualRounds))))
		}
	}
	f.Result.Reason = "the strengths of the learned priors did not settle"
	return &optimizers.NotConvergedError{Steps: f.Result.Step, Reason: f.Result.Reason}
}

// expand returns the quadratic at f.Theta.
func (f *Fit) expand() (q *quadratic, err error) {
	const unchanged = 1e-3 // share of the loss, within which a new sample's Hessian would differ by less than its own error
	if recent := f.thinned && math.Abs(f.last.Loss-f.measuredAt) < unchanged*math.Abs(f.measuredAt); !recent && !f.constant() {
		f.measuredAt, err = f.last.Loss, f.renew()
	}
	if err == nil && f.skewed() {
		if err = f.invert(); err == nil {
			f.skew, err = f.logDetSlope()
		}
	}
	if err == nil && f.Options.Dispersion != nil {
		f.Dispersion, err = f.Options.Dispersion(f.Theta, f.Effective())
	}
	if q = (&quadratic{gradient: make([]float64, len(f.Theta))}); !f.spread {
		q.skew = f.skew
	}
	if err == nil {
		q.value, err = f.eval(q.gradient, f.Theta)
	}
	return q, err
}

// skewed reports whether it matters that the rows' curvature changes with θ. It does where few rows determine each weight.
func (f *Fit) skewed() bool {
	const leastShare = 0.002
	p := f.p
	if f.spread {
		return true
	}
	if p.Outputs() > 1 || !p.Linear || !f.Whole() || f.shape > 0 || (len(f.ranges) > fewStrengths || p.Pairable != nil) && p.Own == 0 || !p.B.UsesSlot(f.rowCurvature(false), ir.Theta) {
		return false
	}
	return f.skew != nil || f.Effective() > leastShare*p.Weight/p.UnitWeight
}

// scoresSpread reports whether the second score sets the first one's curvature, as a scale does a location's.
// At their joint mode the scale is too small, and shrinks without end around a row that f can pass through.
func (f *Fit) scoresSpread() bool {
	p, b := f.p, f.p.B
	return p.Classes == 0 && p.Outputs() > 1 && p.Scales != nil && p.Linear && f.Whole() &&
		!b.Is(p.AlongWide(b.Slice(f.rowCurvature(false), 0, 1), p.WideUnit(1)), 0)
}

// Effective is the number of the parameters that the data determines.
func (f *Fit) Effective() float64 {
	count := float64(len(f.Theta))
	for _, prior := range f.Priors {
		count += prior.Effective - float64(prior.Size)
	}
	return count
}

// improve takes a few steps in the strengths, and returns how far each logarithm has moved. It reports whether none was called for.
func (f *Fit) improve(q *quadratic, reach []float64, tol float64) (moves []float64, settled bool, _ error) {
	const mostSteps, enough = 4, 0.02 // of the first step's gain
	t := f.try(q)
	first, lower, upper := t.logs, make([]float64, len(reach)), make([]float64, len(reach))
	for i, s := range f.ranges {
		lower[i], upper[i] = max(s.lowest, first[i]-reach[i]), min(s.highest, first[i]+reach[i])
	}
	for steps := 0; steps < mostSteps && (steps == 0 || f.layout.Loose == 0); steps++ {
		if err := f.differentiate(q, t); err != nil {
			return nil, false, err
		}
		step, gain := t.step(lower, upper)
		gain = min(gain, -floats.Dot(step, t.slope))
		if settled = steps == 0; math.Abs(gain) < tol && !f.reviving(t, step) {
			break
		}
		next, err := f.advance(q, t, step)
		if err != nil {
			return nil, false, err
		} else if next == nil {
			break
		}
		if t, settled = next, false; steps == 0 {
			tol = max(tol, enough*gain)
		}
	}
	f.Dispersion, f.final = t.dispersion, t
	return floats.SubTo(make([]float64, len(first)), t.logs, first), settled, nil
}

// eval is the summed objective without the learned priors. The loss's own parameters, and those of a
// score for the spread, go to the peak of the marginal likelihood and not the joint one, so they feel the skew too.
func (f *Fit) eval(gradient, theta []float64) (float64, error) {
	if last := &f.last; !slices.Equal(theta, last.X) { // each round asks again where the one before has ended
		loss, err := f.p.Eval(gradient, theta)
		if err != nil {
			return 0, err
		}
		last.X, last.Grad, last.Loss = append(last.X[:0], theta...), append(last.Grad[:0], gradient...), loss
	}
	value := f.last.Loss * f.p.Weight
	floats.ScaleTo(gradient, f.p.Weight, f.last.Grad)
	from := len(theta) - f.p.Own
	if f.spread {
		from = 0
	}
	for j := from; j < len(f.skew); j++ {
		value, gradient[j] = value+f.Dispersion*f.skew[j]*(theta[j]-f.Theta[j]), gradient[j]+f.Dispersion*f.skew[j]
	}
	return value, nil
}

// descend lowers the objective at the present strengths. The factors that it leaves are for those, and for some θ on its way.
func (f *Fit) descend(stop optimizers.Stop) error {
	const renewal = 12 // steps
	p, plain := f.p, f.p.Plain()
	problem := optimizers.Problem{Scale: plain.Scale * p.Weight, Noise: func(value float64) float64 { return plain.Noise(value/p.Weight) * p.Weight }}
	problem.Func = func(gradient, theta []float64) (float64, error) {
		value, err := f.eval(gradient, theta)
		return value + f.priorTerm(gradient, theta), err
	}
	start := slices.Clone(f.Theta)
	problem.Curvature = func(theta []float64) (c optimizers.Curvature, err error) {
		if c = (optimizers.Curvature{Solve: f.solve, Cost: renewal, Rough: !f.Whole()}); p.Linear && c.Rough || f.frozen {
			c.Cost = math.Inf(1)
		}
		if !slices.Equal(theta, start) && !f.frozen {
			f.Theta = slices.Clone(theta)
			err = f.renew()
			f.Theta = start
		}
		return c, err
	}
	r, err := optimizers.Minimize(p.Ctx, problem, start, optimizers.LBFGS{}, optimizers.Settings{Stop: stop, Progress: func(s *optimizers.State) error {
		f.Result.Step, f.Result.History = f.Result.Step+1, append(f.Result.History, s.Loss/p.Weight)
		if f.Progress != nil {
			f.Progress(f.Result.Step, s.Loss)
		}
		return nil
	}})
	f.Theta, f.Result.Loss, f.Result.Reason = r.X, r.Loss/p.Weight, r.Reason
	return err
}
