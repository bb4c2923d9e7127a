package models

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
	"github.com/expit-go/expit/internal/fitting/solve"
	"github.com/expit-go/expit/losses"
	"github.com/expit-go/expit/optimizers"
)

// AutoPrior is an L2 prior whose strength λ is chosen by held-out loss, which for
// a logistic model is log loss. Weights that multiply the data are held as if its
// numeric columns were standardised and its indicators left as 0 and 1, so units
// do not matter. Coefficients stay in the data's units. The report gives λ.
type AutoPrior struct {
	// Folds is the number of cross-validation folds. By default small data has 5,
	// and large data has one split of a sample.
	Folds int
	// Grid lists strengths to try. By default the search starts at 10. Either way
	// it goes on past the edge for as long as that wins.
	Grid []float64
	// L1 chooses an L1 prior instead.
	L1 bool
}

// Term makes AutoPrior a [losses.Prior]. It always fails, as the term depends on the data.
func (AutoPrior) Term([]graph.Weight) (*G.Node, error) { return nil, errWayOfFitting }

// l1Each is an L1 prior with a strength for each element.
type l1Each map[string][]float64

func (l1Each) Term([]graph.Weight) (*G.Node, error) { return nil, nil }

func (p l1Each) Limits(name string, _ []int) (losses.Limits, error) {
	return losses.Limits{L1: p[name]}, nil
}

// unit returns the prior of strength 1.
func (a AutoPrior) unit(p *solve.Problem) (losses.Prior, error) {
	if a.Folds < 0 || a.Folds == 1 || slices.ContainsFunc(a.Grid, func(x float64) bool { return !(x > 0) || math.IsInf(x, 1) }) {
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

// choosePrior sets the strength, and returns parameters to start the real fit from.
func (f *fitting) choosePrior(a AutoPrior, start []float64) ([]float64, error) {
	p := f.problem
	if _, perceptron := f.Loss.(losses.Perceptron); perceptron {
		return nil, errors.New("a perceptron's loss has no scale for a prior to be chosen against; use an SVM")
	}
	if loss, cornered := f.rounded(0.5); cornered {
		var err error
		if p, err = f.build(loss); err != nil {
			return nil, err
		}
	}
	folds, how, err := f.folds(a.Folds)
	if err != nil {
		return nil, err
	}
	if len(folds) == 0 {
		f.notes = append(f.notes, "too few rows to choose the prior's strength, so it is 1")
		return start, nil
	}
	// Networks are slow and noisy, and their units die under a strong prior, so they get wide steps and fresh starts.
	step, grid, patience := math.Sqrt(10), []float64{10}, 2
	if !p.Linear {
		step, grid, patience = 10, []float64{1}, 1
	}
	if len(a.Grid) > 0 {
		grid, patience = slices.Sorted(slices.Values(a.Grid)), 1
	}
	var trials []trial // strongest first
	for _, strength := range slices.Backward(grid) {
		t, err := f.try(p, folds, strength, trials, start)
		if err != nil {
			return nil, err
		}
		trials = append(trials, t)
	}
	const weakest, strongest, worthwhile = 1e-4, 1e8, 1e-5
	byLoss := func(a, b trial) int { return cmp.Compare(a.loss, b.loss) }
	for _, factor := range []float64{1 / step, step} {
		// Go on while one of the last few strengths clearly beat all before it.
		for {
			edge, before := trials[len(trials)-1], trials[:max(0, len(trials)-patience)]
			next := edge.strength * factor
			if len(before) > 0 && slices.MinFunc(trials, byLoss).loss >= slices.MinFunc(before, byLoss).loss*(1-worthwhile) ||
				factor < 1 && next < 0.99*weakest || factor > 1 && next > strongest {
				break
			}
			t, err := f.try(p, folds, next, trials, start)
			if err != nil {
				return nil, err
			}
			trials = append(trials, t)
		}
		slices.Reverse(trials)
	}
	best := slices.MinFunc(trials, byLoss)
	f.setStrength(best.strength)
	f.notes = append(f.notes, fmt.Sprintf("chose λ = %.3g from %d strengths between %.3g and %.3g by %s; its held-out loss is %.4g",
		best.strength, len(trials), trials[len(trials)-1].strength, trials[0].strength, how, best.loss))
	if p.Linear && f.Optimizer == nil && f.Stop.Steps == 0 {
		start = best.thetas[0]
	}
	return start, nil
}

// try fits each fold at one strength. A linear model starts from the trial before,
// moved as far as the fold before has just moved.
func (f *fitting) try(p *solve.Problem, folds []fold, strength float64, before []trial, start []float64) (trial, error) {
	t, weight := trial{strength: strength}, 0.0
	for k, fold := range folds {
		run := solve.Run{Start: start}
		if p.Linear {
			run.Stop.GradTol = 1e-3 // within 1e-6 of the minimum
			if run.Near = k > 0 || len(before) > 0; run.Near {
				run.Start = nextStart(before, t.thetas, p.Limited())
			}
		} else {
			run.Optimizer, run.Stop = f.Optimizer, f.Stop
			run.Stop.HoldOut = 0
		}
		r, err := p.On(fold.train, strength).Minimize(run)
		if err != nil && !errors.As(err, new(*optimizers.NotConvergedError)) {
			return t, fmt.Errorf("choosing the prior: %w", err)
		}
		test := f.problem.On(fold.test, 0)
		loss, err := test.Loss(r.X)
		if err != nil {
			return t, err
		}
		t.loss, weight, t.thetas = t.loss+loss, weight+test.Weight(), append(t.thetas, r.X)
	}
	if t.loss /= weight; math.IsNaN(t.loss) {
		t.loss = math.Inf(1)
	}
	return t, nil
}

func nextStart(before []trial, done [][]float64, limited bool) []float64 {
	k := len(done)
	if len(before) == 0 {
		return done[k-1]
	}
	last := before[len(before)-1].thetas
	start := slices.Clone(last[k])
	for j := 0; j < len(start) && k > 0 && !limited; j++ {
		start[j] += done[k-1][j] - last[k-1][j]
	}
	return start
}

// folds splits the rows, or a sample of them, with each class spread evenly, and says how.
func (f *fitting) folds(count int) (_ []fold, how string, _ error) {
	n, used := f.src.Shape().Rows, count
	if count == 0 {
		quick := f.problem.QuickRows()
		if count, used = 5, 5; n > quick || !f.problem.Linear && n > 2000 {
			n, used = min(n, max(quick, 20_000, n/4)), 1
		}
	}
	b, err := f.src.Sample(f.ctx, n, f.Seed)
	if err != nil {
		return nil, "", err
	}
	groups := make([][]int, max(1, len(f.encoding.Classes)))
	for i := range b.N {
		if r := b.Stored(i); b.W == nil || b.W[r] > 0 {
			c := 0
			if !f.regression {
				c = int(b.Y[r])
			}
			groups[c] = append(groups[c], i)
		}
	}
	// A class's only row is never held out, since no fit without it could predict it.
	rng, place, dealt := rand.New(rand.NewPCG(f.Seed, 3)), make([]int, b.N), 0
	// Many rows are dealt in stretches, which the engine reads where they lie.
	stretch := min(b.N/(32*count), 1024)
	turns := rng.Perm(b.N/max(stretch, 128) + 1)
	for _, group := range groups {
		if stretch >= 128 && len(group) >= 4*stretch {
			for _, i := range group {
				place[i] = 1 + (turns[i/stretch/count]+i/stretch)%count
			}
			dealt += len(group)
			continue
		}
		rng.Shuffle(len(group), func(i, j int) { group[i], group[j] = group[j], group[i] })
		for i := 0; i < len(group) && len(group) > 1; i++ {
			place[group[i]] = 1 + dealt%count
			dealt++
		}
	}
	folds := make([]fold, min(used, dealt))
	for k := range folds {
		train, test := make([]int32, 0, b.N), make([]int32, 0, b.N/count+1)
		for i, at := range place {
			if at == k+1 {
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
