package minimize

import (
	"errors"
	"math"
	"slices"

	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/fitting/curvature"
	"github.com/expit-go/expit/internal/fitting/objective"
	"github.com/expit-go/expit/optimizers"
)

// A Separation is a direction in θ along which no row's fit gets worse and some get better for ever.
type Separation struct {
	// Direction is nil unless f is linear in θ.
	Direction []float64
	// Complete is set if every row gets better.
	Complete bool
}

// separable reports whether the loss and the prior leave room for separation.
func separable(p curvature.Problem) bool {
	if !p.Likelihood && p.Scales == nil || !p.ByClass() && !p.Linear || p.Network() {
		return false
	}
	if !p.Penalised() {
		return true
	}
	prior, err := p.PriorAt(p.Start)
	if err != nil || !p.Linear {
		return false
	}
	for _, param := range p.ParamsOfF() {
		// An intercept separates nothing, since every class has rows.
		intercept := p.Design != nil && p.Design.Intercept && param.At == p.Design.At[0]
		for j := param.At; j < param.At+param.Size && !intercept; j++ {
			if unheld(p, prior, j) {
				return true
			}
		}
	}
	return false
}

func unheld(p curvature.Problem, prior *objective.PriorHessian, j int) bool {
	return prior.Separable && prior.Diagonal[j] == 0 && (p.L1 == nil || p.L1[j] == 0)
}

// rivals is 1 for each class but a row's own, if the row has any weight. It has a margin against each of those.
func rivals(p curvature.Problem) ir.Value {
	b := p.B
	return b.Mul(b.Sub(b.Const(1), b.OneHot(b.Target(), p.Classes)), b.Zip(ir.Less, b.Const(0), b.Weight()))
}

// extremes returns the least and the greatest of the values for which among is 1.
func extremes(p curvature.Problem, theta []float64, values, among ir.Value) (least, greatest float64, err error) {
	b := p.B
	ignored := b.Mul(b.Sub(among, b.Const(1)), b.Const(math.MaxFloat64/2))
	out, err := p.Sum(theta, b.MaxRows(b.Sub(ignored, values)), b.MaxRows(b.Add(ignored, values)))
	if err != nil {
		return 0, 0, err
	}
	return -slices.Max(out[0]), slices.Max(out[1]), nil
}

// recession returns the bounds on a direction that neither the prior nor a bound stops. Both are nil if none is stopped.
func recession(p curvature.Problem) (lower, upper []float64, _ error) {
	prior, err := p.PriorAt(p.Start)
	if err != nil || !p.Penalised() && !p.Limited() {
		return nil, nil, err
	}
	lower, upper = make([]float64, len(p.Start)), make([]float64, len(p.Start))
	for j := range lower {
		if unheld(p, prior, j) && (p.Lower == nil || math.IsInf(p.Lower[j], -1)) {
			lower[j] = math.Inf(-1)
		}
		if unheld(p, prior, j) && (p.Upper == nil || math.IsInf(p.Upper[j], 1)) {
			upper[j] = math.Inf(1)
		}
	}
	return lower, upper, nil
}

var errSeparated = errors.New("separated")

// A lookout ends a run as soon as separation shows, which saves the steps towards infinity.
type lookout struct {
	p                      curvature.Problem
	active, mayStop, dense bool
	last                   float64 // GradNorm before the step
	steady                 int     // steps at which it fell as it does under separation
	found                  *Separation
	at, before             []float64 // θ after the last step, and before it
}

func (l *lookout) step(s *optimizers.State) (err error) {
	// Newton's method speeds up near a minimum. Under separation each step adds 1 to some margins, and so takes GradNorm down by √e.
	const slowest, fastest, steps, small, safety = 0.7, 0.5, 3, 1e-3, 10
	l.at, l.before = append(l.before[:0], s.X...), l.at
	if !l.active || l.found != nil {
		return nil
	}
	if s.GradNorm < slowest*l.last && s.GradNorm > fastest*l.last && s.GradNorm < small {
		l.steady++
	}
	l.last = s.GradNorm
	if l.found, err = completeSeparation(l.p, s); l.found == nil && err == nil && l.steady == steps && l.dense && l.p.Linear {
		l.steady++ // one search is enough, since the verdict comes after the run
		m, all, failed := classMargins(l.p, s.X, safety*s.GradNorm*s.GradNorm*s.Loss)
		if err = failed; !all && err == nil {
			l.found, err = searchDirection(l.p, m)
		}
	}
	if l.found != nil && l.mayStop {
		return errSeparated
	}
	return err
}

// completeSeparation returns one if a step's θ itself puts every row on the right side.
func completeSeparation(p curvature.Problem, s *optimizers.State) (*Separation, error) {
	// Where rows have weight 1, a total loss below ln 2 does so. Any other f may have its minimum further on.
	const smallTotal, vanished = 0.1, 1e-9
	if s.Loss*float64(p.Shape.Rows) >= smallTotal || !p.Linear && s.Loss >= vanished {
		return nil, nil
	}
	found, theta, scores := &Separation{Complete: true}, slices.Clone(s.X), p.Scores
	if p.Linear {
		lower, upper, err := recession(p)
		if err != nil {
			return nil, err
		}
		for j := range lower {
			theta[j] = min(max(theta[j], lower[j]), upper[j])
		}
		found.Direction, scores = theta, p.Change()
	}
	margins, _ := p.Margins(scores)
	if least, _, err := extremes(p, theta, margins, rivals(p)); err != nil || !(least > 0) {
		return nil, err
	}
	return found, nil
}

// findSeparation gives the verdict on a linear model's run that ended at r. It is nil if the minimum is finite.
func findSeparation(p curvature.Problem, r Result) (*Separation, error) {
	inFloat32 := p.Float32
	p = p.With(p.InFloat64())
	if parted, err := thresholdsPart(p, r); err != nil {
		return nil, err
	} else if parted {
		return &Separation{}, nil
	}
	m, all, err := marginsAt(p, r)
	if stop := verdictStop(r); !all && err == nil && (inFloat32 || r.GradNorm > stop.GradTol) {
		r, err = descend(p, Run{Start: r.X, Settings: optimizers.Settings{Stop: stop}})
		if r.Separation != nil || err != nil && !FellShort(err) {
			return r.Separation, err
		}
		m, all, err = marginsAt(p, r)
	}
	if all || err != nil {
		return nil, err
	}
	return searchDirection(p, m)
}

// margins are what a separating direction raises or leaves alone in each row.
type margins struct {
	counted, tied ir.Value // 1 or 0 for each
	// of is linear in a change of the scores, and pullBack is its transpose.
	of, pullBack func(ir.Value) ir.Value
}

// marginsAt returns those at the end of a run, and reports whether all are tied.
func marginsAt(p curvature.Problem, r Result) (m margins, all bool, err error) {
	if !p.ByClass() {
		return slopeMargins(p, r)
	}
	return classMargins(p, r.X, leftToGain(r))
}

// classMargins are those of a row's own class against each other.
func classMargins(p curvature.Problem, theta []float64, leftToGain float64) (m margins, all bool, err error) {
	b := p.B
	_, own := p.Margins(p.Scores)
	m = margins{counted: rivals(p), of: func(scores ir.Value) ir.Value {
		margins, _ := p.Margins(scores)
		return margins
	}, pullBack: func(pull ir.Value) ir.Value {
		return b.Slice(b.Sub(b.Mul(own, b.Sum(pull)), pull), p.Classes-p.Outputs(), p.Classes)
	}}
	m.tied, all, err = tiedMargins(p, theta, leftToGain)
	return m, all, err
}

// tiedMargins marks those that no separating direction changes, and reports whether all are, as they are as a rule.
// Going far along such a direction would gain all the loss of the rows that it separates. So a margin
// is tied if the rival's weighted probability is more than the run has left to gain.
//
// That settles whether any row is separated, but not which: a far outlier swamps the curvature along the
// direction, and the other rows that it separates stop short. So only margins well above that are marked.
func tiedMargins(p curvature.Problem, theta []float64, leftToGain float64) (tied ir.Value, all bool, _ error) {
	const surely = 1e-4 // a probability, in a row of mean weight
	b, probabilities := p.B, p.Fixed(p.Link, theta)
	if p.Outputs() == 1 {
		probabilities = b.Concat(b.Sub(b.Const(1), probabilities), probabilities)
	}
	above := func(share float64) ir.Value {
		return b.Mul(rivals(p), b.Zip(ir.Less, b.Const(share*p.Weight), b.Mul(b.Weight(), probabilities)))
	}
	least, _, err := extremes(p, nil, above(leftToGain), rivals(p))
	return above(max(leftToGain, surely/float64(p.Shape.Rows))), least > 0, err
}

// searchDirection minimises over directions Σ (1−m)² on the margins m that are not tied, plus a penalty times Σ m² on
// those that are tied or negative. If all margins end below 1 then nothing separates, since it would lead further down.
// If something does, the penalised margins vanish as the penalty rises.
func searchDirection(p curvature.Problem, m margins) (*Separation, error) {
	lower, upper, err := recession(p)
	if err != nil {
		return nil, err
	}
	directions, err := p.Directions(lower, upper)
	if err != nil {
		return nil, err
	}
	b, free := p.B, p.B.Sub(m.counted, m.tied)
	penalised := func(margins ir.Value) ir.Value {
		return b.Mul(margins, b.Add(m.tied, b.Mul(free, b.Zip(ir.Less, margins, b.Const(0)))))
	}
	var r Result
	var violations []float64
	last, centre := p, directions.Centre // each problem starts in the basis of the one before
	for _, penalty := range separationPenalties {
		q := directions.Under(func(scores ir.Value) (loss, slope ir.Value) {
			margins := m.of(scores)
			short, wrong := b.Mul(free, b.Sub(margins, b.Const(1))), penalised(margins)
			pull := b.Add(short, b.Mul(b.Const(penalty), wrong))
			loss = b.Sum(b.Add(b.Map(ir.Square, short), b.Mul(b.Const(penalty), b.Map(ir.Square, wrong))))
			return b.Mul(b.Const(0.5), loss), m.pullBack(pull)
		})
		q.Softmax = p.Softmax
		next := curvature.New(q)
		next.Adopt(last, -1, centre)
		last, centre = next, nil
		if r, err = solveAuxiliary(next, r.X); err != nil {
			return nil, err
		}
		margins := m.of(directions.Scores)
		least, gain, err := extremes(p, r.X, margins, m.counted)
		if err != nil || r.Converged && gain < clearlyBelowOne {
			return nil, err
		}
		_, violation, err := extremes(p, r.X, b.Map(ir.Abs, penalised(margins)), m.counted)
		if err != nil {
			return nil, err
		}
		if violations = append(violations, violation/gain); gain >= clearlyBelowOne && hasVanished(violations) {
			return &Separation{Direction: directions.ToTheta(r.X), Complete: least > 0 && violation == 0}, nil
		}
	}
	return nil, nil
}
