package discriminative

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/expit-go/expit/internal/data/rows"
	"github.com/expit-go/expit/internal/data/strata"
	"github.com/expit-go/expit/internal/model"
)

// A fold is one split of the rows.
type fold struct{ train, test *rows.Block }

// folds splits the rows for the choice of a prior, and says how. Unless a count is asked for, large data has one split of a sample.
func (f *fitting) folds(count int) (_ []fold, how string, _ error) {
	const (
		usual          = 5
		quickPass      = 1e8  // operations, so few that many fits cost little
		quickNonlinear = 2000 // rows
		smallestSample = 20_000
		sampleShare    = 4
	)
	p := f.problem
	n, used := p.Shape.Rows, count
	if count == 0 {
		count, used = usual, usual
		if quick := int(quickPass / p.Size().Gradient()); n > quick || !p.Linear && n > quickNonlinear {
			n, used = min(n, max(quick, smallestSample, n/sampleShare)), 1
		}
	}
	b, err := f.Source.Sample(f.ctx, n, f.Seed)
	if err != nil {
		return nil, "", err
	}
	// The loss of a row with an outlying cell would outweigh all others, and ask for no weights at all.
	if b, err = f.withoutOutliers(b); err != nil {
		return nil, "", err
	}
	random := rand.New(rand.NewPCG(f.Seed, 3))
	if counted := f.counted(b); counted != nil {
		f.observations = p.On(counted).Weight
		return splitCounts(counted, count, random)[:used], fmt.Sprintf("splitting the counts of %d rows into %d folds", b.N, count), nil
	}
	f.observations = float64(b.N)
	groups := strata.OfBlock(b, p.Classes)
	foldOf, dealt := groups.Deal(count, random, p.Classes > 0)
	if f.Encoding.Plain() && !f.Encoding.Sparse {
		groups.InStretches(foldOf, count, random)
	}
	var folds []fold
	heldOut := groups.Tempered(b)
	for k := 0; k < used && dealt > 1; k++ {
		train, test := make([]int32, 0, b.N), make([]int32, 0, b.N/count+1)
		for i, at := range foldOf {
			if int(at) == k {
				test = append(test, int32(b.Stored(i)))
			} else {
				train = append(train, int32(b.Stored(i)))
			}
		}
		if len(test) > 0 {
			folds = append(folds, fold{b.View(train), heldOut.View(test)})
		}
	}
	if used == 1 {
		return folds, fmt.Sprintf("holding out a fifth of %d rows", b.N), nil
	}
	return folds, fmt.Sprintf("%d-fold cross-validation on %d rows", len(folds), b.N), nil
}

// counted returns a copy of b in which each row's weight counts separate observations, or nil if they are not known to.
// Such rows cannot be held out whole: the rest of their cell would then point the other way.
func (f *fitting) counted(b *rows.Block) *rows.Block {
	shares := f.support() == model.Shares
	if f.samplingWeights || f.meanWeight <= 1 || !shares && !strata.IsFrequencyTable(b) {
		return nil
	}
	counted := &rows.Block{Cols: b.Cols}
	for row := range b.N {
		i := b.Stored(row)
		counted.Append(b, i)
		if shares { // of successes, and then of failures
			counted.Append(b, i)
			successes, last := math.Round(b.Y[i]*b.W[i]), counted.N-2
			copy(counted.Y[last:], []float64{1, 0})
			copy(counted.W[last:], []float64{successes, b.W[i] - successes})
		}
	}
	return counted
}

// splitCounts deals the observations of each row into k folds.
func splitCounts(b *rows.Block, k int, random *rand.Rand) []fold {
	const mostCounted = 1e15 // beyond which a count has no noise to draw
	folds, left := make([]fold, k), slices.Clone(b.W)
	for number := range folds {
		train, test, share := *b, *b, 1/float64(k-number)
		train.W, test.W = make([]float64, b.N), make([]float64, b.N)
		for i, count := range left {
			test.W[i] = count * share
			if share < 1 && count > 0 && count < mostCounted {
				test.W[i] = distuv.Binomial{N: count, P: share, Src: random}.Rand()
			}
			train.W[i], left[i] = b.W[i]-test.W[i], count-test.W[i]
		}
		folds[number] = fold{&train, &test}
	}
	return folds
}
