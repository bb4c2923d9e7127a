package discriminative

import (
	"fmt"
	"math/rand/v2"

	"github.com/expit-go/expit/internal/data/rows"
	"github.com/expit-go/expit/internal/data/strata"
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
	foldOf, dealt := strata.OfBlock(b, p.Classes).Deal(count, rand.New(rand.NewPCG(f.Seed, 3)), p.Classes > 0)
	var folds []fold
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
			folds = append(folds, fold{b.View(train), b.View(test)})
		}
	}
	if used == 1 {
		return folds, fmt.Sprintf("holding out a fifth of %d rows", b.N), nil
	}
	return folds, fmt.Sprintf("%d-fold cross-validation on %d rows", len(folds), b.N), nil
}
