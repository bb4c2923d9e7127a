package discriminative

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	G "gorgonia.org/gorgonia"

	"github.com/expit-go/expit/graph"
	"github.com/expit-go/expit/internal/data/strata"
	"github.com/expit-go/expit/internal/fitting/curvature"
	"github.com/expit-go/expit/internal/fitting/minimize"
	"github.com/expit-go/expit/internal/fitting/objective"
	"github.com/expit-go/expit/internal/fitting/search"
	"github.com/expit-go/expit/losses"
)

// AutoPrior is that of package models.
type AutoPrior struct {
	Folds int
	Grid  []float64
	L1    bool
}

// l1Each is an L1 prior with a strength for each element.
type l1Each map[string][]float64

func (l1Each) Term([]graph.Weight) (*G.Node, error) { return nil, nil }

func (p l1Each) Limits(name string, _ []int) (losses.Limits, error) {
	return losses.Limits{L1: p[name]}, nil
}

// setUnitPrior sets the automatic prior at strength 1.
func (f *fitting) setUnitPrior() error {
	a, p, power := f.Auto, f.problem, 2.0
	if a.Folds < 0 || a.Folds == 1 || !allPositive(a.Grid) {
		return fmt.Errorf("AutoPrior needs at least 2 folds and positive strengths, not %d and %v", a.Folds, a.Grid)
	}
	if a.L1 {
		power = 1
	}
	scaling, err := p.Standardise(!f.firstFormat)
	if err != nil {
		return err
	}
	all, strengths := scaling.UnitStrengths(power), map[string][]float64{}
	if !f.firstFormat {
		holdProducts(p.Problem, all, power)
	}
	for _, param := range p.Params {
		if param.Penalised {
			strengths[param.Name] = all[param.At:][:param.Size]
		}
	}
	f.prior, f.withoutOutliers = losses.L2Each{Strengths: strengths}, scaling.WithoutOutliers
	if a.L1 {
		f.prior = l1Each(strengths)
	}
	return nil
}

// holdProducts raises the strengths on a polynomial's products, until all of them together may
// vary as much as its columns do. Otherwise a strength that holds their noise would flatten the columns too.
func holdProducts(p *objective.Problem, strengths []float64, power float64) {
	if !p.Linear || p.Design == nil || len(p.Design.Parts) == 0 || p.OnColumns() {
		return
	}
	names, _ := polynomialNames(p.B, p.B.Concat(p.Design.Parts...), p.Shape.Cols, func(int) string { return "x" })
	at, cols := p.Design.At[len(p.Design.At)-len(names):], p.Shape.Cols
	factor := math.Pow(max(1, float64(len(names)-cols)/float64(cols)), power/2)
	for k, name := range names {
		if name != "x" {
			floats.Scale(factor, strengths[at[k]:][:p.Outputs()])
		}
	}
}

// A trial is the result of one strength.
type trial struct {
	strength, loss float64
	thetas         [][]float64 // of each fold
}

// A tuning is the search for the prior's strength.
type tuning struct {
	*fitting
	smooth curvature.Problem // with any kink of the loss rounded
	folds  []fold
	trials []trial
	best   trial
}

// choosePrior sets the strength, and the parameters to start the real fit from.
func (f *fitting) choosePrior() (err error) {
	const roundedWidth = 0.5
	if f.AutoStrength > 0 {
		f.setStrength(f.AutoStrength)
		return nil
	}
	t := &tuning{fitting: f, smooth: f.problem}
	if f.scaleFree() {
		return errors.New("a perceptron's loss has no scale for a prior to be chosen against; use an SVM")
	}
	if rounded := f.rounded(); rounded != nil {
		if t.smooth, err = rounded(roundedWidth); err != nil {
			return err
		}
	}
	var how string
	if t.folds, how, err = f.folds(f.Auto.Folds, strata.OfBlock); err != nil {
		return err
	}
	if len(t.folds) == 0 {
		f.setStrength(f.meanWeight)
		f.notes = append(f.notes, fmt.Sprintf("too few rows to choose the prior's strength, so it is %.3g", f.strength))
		return nil
	}
	if err := t.searchNearby(); err != nil {
		return err
	}
	if err := t.searchWeakest(); err != nil {
		return err
	}
	f.setStrength(t.best.strength)
	f.notes = append(f.notes, fmt.Sprintf("chose λ = %.3g from %d strengths by %s; its held-out loss is %.4g", f.strength, len(t.trials), how, t.best.loss))
	if f.problem.Linear && f.Optimizer == nil && f.Stop.Steps == 0 {
		f.start = t.best.thetas[0]
	}
	return nil
}

// searchNearby goes downhill from a usual strength. Strengths are in units of the mean weight, so that the scale of the weights does not matter.
func (t *tuning) searchNearby() error {
	const weakest, strongest = 1e-4, 1e8
	unit, worthwhile := t.meanWeight, 1e-5
	widening, grid := search.Widening{Step: math.Sqrt(10), Lowest: weakest * unit, Highest: strongest * unit, Patience: 2}, []float64{10 * unit}
	if !t.smooth.Linear { // each trial is slow, and a strong prior leaves a network constant
		widening.Step, widening.Patience, grid, worthwhile = 10, 1, []float64{unit, unit / 10}, 1e-3
	}
	if len(t.Auto.Grid) > 0 {
		widening.Patience, grid = 1, slices.Sorted(slices.Values(t.Auto.Grid))
		slices.Reverse(grid)
	}
	_, _, err := widening.Run(grid, func(strength float64) (bool, error) { return t.try(t.smooth, strength, 0, worthwhile) })
	return err
}

// searchWeakest tries next to no prior. The held-out loss can be level, or rise, for many powers of ten before
// it falls again, as when the signal is the small difference of two columns. If it wins, the strongest that does as well is taken.
func (t *tuning) searchWeakest() error {
	const (
		nextToNothing = 1e-16 // of the rows' weight
		clearly       = 0.01
		asWell        = -1e-4
		step          = 100
		mostSteps     = 25 // without a prior the classes may separate
	)
	p := t.smooth
	if !p.Linear || len(p.Start) >= t.folds[0].train.N*p.Outputs() {
		return nil
	}
	// Held-out rows gain less than the training rows do, and those at most about twice what Newton's step promises.
	if gain, err := minimize.GainWithout(p.On(t.folds[0].train), nextToNothing*p.Weight, t.best.thetas[0]); err != nil || 2*gain < clearly {
		return err
	}
	margin := clearly
	for strength, tried := nextToNothing*p.Weight, t.best.strength; strength < tried; strength *= step {
		// A basis that suits one of these strengths loses its digits at another.
		if won, err := t.try(curvature.New(p.Problem), strength, mostSteps, margin); !won || err != nil {
			return err
		}
		margin = asWell
	}
	return nil
}

// try fits each fold at one strength, which wins if it lowers the held-out loss by the margin, as a share.
func (t *tuning) try(p curvature.Problem, strength float64, mostSteps int, margin float64) (won bool, _ error) {
	next, nearest, weight := trial{strength: strength}, t.nearest(strength), 0.0
	for _, fold := range t.folds {
		test := t.problem.On(fold.test)
		run := minimize.Run{Start: t.start, Optimizer: t.Optimizer}
		run.Stop = t.Stop
		if t.heldOut != nil {
			run.HeldOut = test.Loss
		}
		if p.Linear {
			run = minimize.Run{Start: t.start, Near: nearest != nil || next.thetas != nil}
			run.Stop.GradTol, run.Stop.MaxIter = minimize.TrialTol, mostSteps
		}
		if run.Near {
			run.Start = nextStart(nearest, next.thetas, p.Limited() || mostSteps > 0)
		}
		r, err := minimize.Smooth(p.With(p.On(fold.train).Scaled(strength)), run)
		if err != nil && !minimize.FellShort(err) {
			return false, fmt.Errorf("choosing the prior: %w", err)
		}
		loss, err := t.heldOutLoss(test, r.X)
		if err != nil {
			return false, err
		}
		next.loss, weight, next.thetas = next.loss+loss, weight+test.Weight, append(next.thetas, r.X)
		// Without a prior, classes that separate cost many steps, and lose by so much that the other folds cannot make up for it.
		if done := float64(len(next.thetas)) / float64(len(t.folds)); mostSteps > 0 && p.Likelihood && p.Classes > 0 && hopeless(next.loss/weight, t.best.loss, done) {
			break
		}
	}
	next.loss /= weight
	if math.IsNaN(next.loss) {
		next.loss = math.Inf(1)
	}
	t.trials = append(t.trials, next)
	won = t.best.thetas == nil || next.loss < t.best.loss-margin*math.Abs(min(t.best.loss, next.loss))
	if won {
		t.best = next
	}
	return won, nil
}

// hopeless reports whether a loss on a share of the folds would stay above the best even if the others had half of that.
func hopeless(loss, best, done float64) bool { return done*loss+(1-done)*best/2 > best }

// heldOutLoss adds a fraction of one error, since rows with none do not show that there will be none, and would choose the weakest prior there is.
func (f *fitting) heldOutLoss(test *objective.Problem, theta []float64) (float64, error) {
	const unseenErrors = 0.25
	return test.TemperedLoss(theta, unseenErrors/f.observations)
}

// nearest returns the folds' parameters at the strength most like this one, or nil.
func (t *tuning) nearest(strength float64) [][]float64 {
	if t.trials == nil {
		return nil
	}
	distance := func(t trial) float64 { return math.Abs(math.Log(t.strength / strength)) }
	return slices.MinFunc(t.trials, func(a, b trial) int { return cmp.Compare(distance(a), distance(b)) }).thetas
}

// nextStart is a fold's solution in the nearest trial, moved as far as the fold before has just moved unless it must stay.
func nextStart(nearest, done [][]float64, stay bool) []float64 {
	k := len(done)
	if nearest == nil {
		return done[k-1]
	}
	start := slices.Clone(nearest[k])
	for j := 0; j < len(start) && k > 0 && !stay; j++ {
		start[j] += done[k-1][j] - nearest[k-1][j]
	}
	return start
}
