package minimize

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/cpu/kernel"
	"github.com/expit-go/expit/internal/fitting/curvature"
	"github.com/expit-go/expit/internal/fitting/objective"
	"github.com/expit-go/expit/optimizers"
)

// A Separation is a direction in θ along which no row's fit gets worse and some get better for ever.
type Separation struct {
	// Features of the design that carry the direction, the most important first.
	Features []int
	// Complete is set if every row is on the right side.
	Complete bool
}

// separable reports whether the prior leaves room for separation.
func separable(p curvature.Problem) bool {
	if !p.Likelihood || !p.ByClass() || p.Network() {
		return false
	}
	if !p.Penalised() {
		return true
	}
	prior, err := p.PriorAt(p.Start)
	if err != nil || !p.Linear {
		return false
	}
	for _, param := range p.Params {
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

// A watch follows a run to see whether its parameters are heading for infinity.
// Near a finite minimum a second-order method barely moves; under separation it
// goes on adding about 1 to some rows' margins with each step. So the way that it
// went in its last stretch is the direction to test, and testing costs one pass.
type watch struct {
	p         curvature.Problem
	active    bool
	asked     bool // the user set the number of steps
	tolerance float64
	// early is θ when the gradient first was small, and late when it last was well above the tolerance.
	early []float64
	late  *[]float64
	found *Separation
}

var errSeparated = errors.New("separated")

func newWatch(p curvature.Problem, run Run) *watch {
	return &watch{p: p, active: run.HeldOut == nil && separable(p), asked: run.Stop.Steps > 0, tolerance: run.Stop.GradTol, late: cmp.Or(run.Settled, new([]float64))}
}

func (w *watch) step(s *optimizers.State) (err error) {
	if !w.active || w.found != nil {
		return nil
	}
	if w.early == nil && s.GradNorm < 1e-3 {
		w.early = slices.Clone(s.X)
	}
	if s.GradNorm > 100*w.tolerance {
		*w.late = append((*w.late)[:0], s.X...)
	}
	// Where rows have weight 1, a total loss below ln 2 puts each on the right side.
	if s.Loss*float64(w.p.Shape.Rows) < 0.1 && (w.p.Linear || s.Loss < 1e-9) {
		if w.found, err = separates(w.p, s.X, nil); w.found != nil && !w.asked {
			return errSeparated
		}
	}
	return err
}

// conclude looks for separation at the end of a run, and returns the run's error unless separation explains it.
func (w *watch) conclude(r *Result, err error) error {
	short := FellShort(err)
	from := *w.late
	if r.GradNorm > w.tolerance { // rounding or the limit on steps cut the last stretch short
		from = w.early
	}
	still := func(a, b float64) bool { return math.Abs(a-b) <= 0.01*math.Abs(a) }
	if w.active && w.found == nil && w.p.Linear && from != nil && (err == nil || short) && !slices.EqualFunc(r.X, from, still) {
		var failed error
		if w.found, failed = separates(w.p, r.X, from); failed != nil {
			return failed
		}
	}
	if r.Separation = w.found; w.found == nil {
		return err
	}
	r.Converged = false
	if short || errors.Is(err, errSeparated) {
		return nil
	}
	return err
}

// separates tests the way from one θ to another or, if from is nil, the scores at theta themselves.
func separates(p curvature.Problem, theta, from []float64) (*Separation, error) {
	b, way, change := p.B, slices.Clone(theta), p.Scores
	if from != nil {
		kernel.Axpy(way, -1, from)
	}
	if p.Linear {
		prior, err := p.PriorAt(theta)
		if err != nil {
			return nil, err
		}
		for j, x := range way {
			if !unheld(p, prior, j) && p.Penalised() || x > 0 && p.Upper != nil && !math.IsInf(p.Upper[j], 1) || x < 0 && p.Lower != nil && !math.IsInf(p.Lower[j], -1) {
				way[j] = 0
			}
		}
		change = b.Tangent(b.AlongSlot(ir.Theta), p.Scores)[0]
	}
	margins, own := p.Margins(change)
	// A row's own class, and a row of no weight, count as neither gain nor loss.
	counted := b.Mul(b.Sub(b.Const(1), own), b.Zip(ir.Less, b.Const(0), b.Weight()))
	ignored := b.Mul(b.Sub(counted, b.Const(1)), b.Const(1e300))
	out, err := p.Sum(way, b.MaxRows(b.Add(margins, ignored)), b.MaxRows(b.Sub(ignored, margins)))
	if err != nil {
		return nil, err
	}
	gain, loss := slices.Max(out[0]), slices.Max(out[1])
	if from == nil && loss >= 0 || from != nil && !(gain > 2 && loss <= 0.01*min(gain, 10)) {
		return nil, nil
	}
	features, err := carriers(p, way)
	return &Separation{Features: features, Complete: from == nil}, err
}

// carriers returns the features that move the scores most along a direction.
func carriers(p curvature.Problem, way []float64) ([]int, error) {
	if p.Design == nil || !p.Linear || len(p.Design.Parts) == 0 {
		return nil, nil
	}
	out, err := p.Sum(nil, p.Powers(p.Share())...)
	if err != nil {
		return nil, err
	}
	first, effects := len(p.Design.At)-len(out[0]), make([]float64, len(p.Design.At))
	var features []int
	for i, mean := range out[0] {
		k := first + i
		along := way[p.Design.At[k]:][:p.Outputs()]
		size := slices.Max(along) - slices.Min(along)
		if !p.Softmax {
			size = max(slices.Max(along), -slices.Min(along))
		}
		effects[k] = size * math.Sqrt(max(0, out[1][i]-float64(first)*mean*mean))
		features = append(features, k)
	}
	slices.SortStableFunc(features, func(i, j int) int { return cmp.Compare(effects[j], effects[i]) })
	least := 0.05 * effects[features[0]]
	return slices.DeleteFunc(features, func(k int) bool { return effects[k] < least }), nil
}
