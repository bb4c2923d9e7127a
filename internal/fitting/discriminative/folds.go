package discriminative

import (
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/expit-go/expit/internal/data/rows"
	"github.com/expit-go/expit/internal/data/strata"
	"github.com/expit-go/expit/internal/model"
)

// A fold is one split of the rows.
type fold struct{ train, test *rows.Block }

// folds splits the rows for the choice of a prior, and says how. Unless a count is asked
// for, only as many folds are used as hold enough rows out, and large data has one split of a sample.
func (f *fitting) folds(asked int, sort func(b *rows.Block, classes int) *strata.Strata) (_ []fold, how string, _ error) {
	const (
		usual          = 5
		quickPass      = 1e8  // operations, so few that many fits cost little
		quickNonlinear = 2000 // rows
		smallestSample = 20_000
		sampleShare    = 4
		enoughHeldOut  = 2000 // rows of each class, with which a wrong choice costs about a thousandth of the loss
	)
	p := f.problem
	n, count, used := p.Shape.Rows, asked, asked
	if asked == 0 {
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
	if f.withoutOutliers != nil {
		if b, err = f.withoutOutliers(b); err != nil {
			return nil, "", err
		}
	}
	random := rand.New(rand.NewPCG(f.Seed, 3))
	groups := sort(b, p.Classes)
	if counted := f.counted(b, groups); counted != nil {
		f.observations = p.On(counted).Weight
		return splitCounts(counted, count, random)[:used], fmt.Sprintf("splitting the counts of %d rows into %d folds", b.N, count), nil
	}
	f.observations = float64(b.N)
	if asked == 0 {
		used = min(used, 1+count*enoughHeldOut/max(1, groups.Fewest()))
	}
	foldOf, dealt := groups.Deal(count, random, p.Classes > 0)
	if f.Encoding.Plain() && !f.Encoding.Sparse {
		groups.InStretches(foldOf, count, random)
	}
	var folds []fold
	heldOut := groups.Tempered(b)
	for k := 0; k < used && dealt > 1; k++ {
		if train, test := strata.Sides(foldOf, k); test != nil {
			folds = append(folds, fold{b.Subset(train), heldOut.Subset(test)})
		}
	}
	if used == 1 {
		return folds, fmt.Sprintf("holding out a fifth of %d rows", b.N), nil
	}
	if used < count {
		return folds, fmt.Sprintf("holding out %d fifths of %d rows in turn", used, b.N), nil
	}
	return folds, fmt.Sprintf("%d-fold cross-validation on %d rows", len(folds), b.N), nil
}

// counted returns a copy of b in which each row's weight counts separate observations, or nil if they are not known to.
// Such rows cannot be held out whole: the rest of their cell would then point the other way.
func (f *fitting) counted(b *rows.Block, groups *strata.Strata) *rows.Block {
	shares := f.support() == model.Shares
	if f.samplingWeights || f.meanWeight <= 1 || !shares && !groups.FrequencyTable {
		return nil
	}
	counted := &rows.Block{Cols: b.Cols}
	if shares && b.F64 != nil {
		counted.F64 = make([]float64, 0, 2*b.N*b.Cols)
	}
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
	folds := make([]fold, k)
	trained, tested := strata.DealCounts(b.W, k, random)
	for number := range folds {
		train, test := *b, *b
		train.W, test.W = trained[number], tested[number]
		folds[number] = fold{&train, &test}
	}
	return folds
}
