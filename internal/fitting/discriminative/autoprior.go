package discriminative

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	G "gorgonia.org/gorgonia"

	"github.com/expit-go/expit/graph"
	"github.com/expit-go/expit/internal/data/rows"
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

// unit returns the prior of strength 1.
func (a AutoPrior) unit(p *objective.Problem) (losses.Prior, error) {
	if a.Folds < 0 || a.Folds == 1 || !allPositive(a.Grid) {
		return nil, fmt.Errorf("AutoPrior needs at least 2 folds and positive strengths, not %d and %v", a.Folds, a.Grid)
	}
	power := 2.0
	if a.L1 {
		power = 1
	}
	all, err := p.UnitStrengths(power)
	if err != nil {
		return nil, err
	}
	strengths := map[string][]float64{}
	for _, param := range p.Params {
		if param.Penalised {
			strengths[param.Name] = all[param.At:][:param.Size]
		}
	}
	if a.L1 {
		return l1Each(strengths), nil
	}
	return losses.L2Each{Strengths: strengths}, nil
}

// A fold is one split of the rows.
type fold struct{ train, test *rows.Block }

// A trial is the result of one strength.
type trial struct {
	strength, loss float64
	thetas         [][]float64 // of each fold
}

// choosePrior sets the strength, and the parameters to start the real fit from.
func (f *fitting) choosePrior() (err error) {
	a, p := f.Auto, f.problem
	if f.scaleFree() {
		return errors.New("a perceptron's loss has no scale for a prior to be chosen against; use an SVM")
	}
	if rounded := f.rounded(); rounded != nil {
		if p, err = rounded(0.5); err != nil {
			return err
		}
	}
	folds, how, err := f.folds(a.Folds)
	if err != nil {
		return err
	}
	if len(folds) == 0 {
		f.notes = append(f.notes, "too few rows to choose the prior's strength, so it is 1")
		return nil
	}
	// Networks are slow and noisy, and their units die under a strong prior, so they get wide steps and fresh starts.
	widening, grid := search.Widening{Step: math.Sqrt(10), Lowest: 1e-4, Highest: 1e8, Patience: 2}, []float64{10}
	if !p.Linear {
		widening.Step, widening.Patience, grid = 10, 1, []float64{1}
	}
	if len(a.Grid) > 0 {
		widening.Patience, grid = 1, slices.Sorted(slices.Values(a.Grid))
		slices.Reverse(grid)
	}
	var trials []trial
	best := trial{loss: math.Inf(1)}
	_, _, err = widening.Run(grid, func(strength float64) (bool, error) {
		const worthwhile = 1e-5
		t, err := f.try(p, folds, strength, nearest(trials, strength))
		trials = append(trials, t)
		wins := t.loss < best.loss*(1-worthwhile) || best.thetas == nil
		if wins {
			best = t
		}
		return wins, err
	})
	if err != nil {
		return err
	}
	f.setStrength(best.strength)
	f.notes = append(f.notes, fmt.Sprintf("chose λ = %.3g from %d strengths by %s; its held-out loss is %.4g", best.strength, len(trials), how, best.loss))
	if p.Linear && f.Optimizer == nil && f.Stop.Steps == 0 {
		f.start = best.thetas[0]
	}
	return nil
}

// nearest returns the folds' parameters at the strength most like this one, or nil.
func nearest(trials []trial, strength float64) [][]float64 {
	if trials == nil {
		return nil
	}
	distance := func(t trial) float64 { return math.Abs(math.Log(t.strength / strength)) }
	return slices.MinFunc(trials, func(a, b trial) int { return cmp.Compare(distance(a), distance(b)) }).thetas
}

// try fits each fold at one strength. A linear model starts from the trial before,
// moved as far as the fold before has just moved.
func (f *fitting) try(p curvature.Problem, folds []fold, strength float64, before [][]float64) (trial, error) {
	t, weight := trial{strength: strength}, 0.0
	for k, fold := range folds {
		run := minimize.Run{Start: f.start}
		if p.Linear {
			run.Stop.GradTol = minimize.TrialTol
			run.Near = k > 0 || len(before) > 0
			if run.Near {
				run.Start = nextStart(before, t.thetas, p.Limited())
			}
		} else {
			run.Optimizer, run.Stop = f.Optimizer, f.Stop
			run.Stop.HoldOut = 0
		}
		r, err := minimize.Smooth(p.With(p.On(fold.train).Scaled(strength)), run)
		if err != nil && !minimize.FellShort(err) {
			return t, fmt.Errorf("choosing the prior: %w", err)
		}
		test := f.problem.On(fold.test)
		loss, err := test.Loss(r.X)
		if err != nil {
			return t, err
		}
		t.loss, weight, t.thetas = t.loss+loss, weight+test.Weight, append(t.thetas, r.X)
	}
	if t.loss /= weight; math.IsNaN(t.loss) {
		t.loss = math.Inf(1)
	}
	return t, nil
}

func nextStart(last, done [][]float64, limited bool) []float64 {
	k := len(done)
	if last == nil {
		return done[k-1]
	}
	start := slices.Clone(last[k])
	for j := 0; j < len(start) && k > 0 && !limited; j++ {
		start[j] += done[k-1][j] - last[k-1][j]
	}
	return start
}

// folds splits the rows, or a sample of them, with each class spread evenly, and says how.
func (f *fitting) folds(count int) (_ []fold, how string, _ error) {
	n, used := f.Source.Shape().Rows, count
	if count == 0 {
		quick := int(1e8 / f.problem.Size().Gradient())
		if count, used = 5, 5; n > quick || !f.problem.Linear && n > 2000 {
			n, used = min(n, max(quick, 20_000, n/4)), 1
		}
	}
	b, err := f.Source.Sample(f.ctx, n, f.Seed)
	if err != nil {
		return nil, "", err
	}
	place, dealt := strata.OfBlock(b, f.problem.Classes).Deal(count, rand.New(rand.NewPCG(f.Seed, 3)), f.problem.Classes > 0)
	folds := make([]fold, min(used, dealt))
	for k := range folds {
		train, test := make([]int32, 0, b.N), make([]int32, 0, b.N/count+1)
		for i, at := range place {
			if int(at) == k {
				test = append(test, int32(b.Stored(i)))
			} else {
				train = append(train, int32(b.Stored(i)))
			}
		}
		folds[k] = fold{b.View(train), b.View(test)}
	}
	if how = fmt.Sprintf("%d-fold cross-validation on %d rows", len(folds), b.N); used == 1 {
		how = fmt.Sprintf("holding out a fifth of %d rows", b.N)
	}
	return folds, how, nil
}
