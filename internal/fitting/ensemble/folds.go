package ensemble

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/internal/advice"
	"github.com/expit-go/expit/internal/data/strata"
	"github.com/expit-go/expit/internal/data/table"
	"github.com/expit-go/expit/internal/fitting/discriminative"
)

const foldCount = 5

// A fold is one split of the rows. Its training rows are encoded as all rows are.
type fold struct{ train, test *data.Dataset }

var errFewRows = fmt.Errorf("there are too few different rows for %d folds", foldCount)

// split deals the rows into folds, each with its share of every class. Copies of a row stay together.
func split(ctx context.Context, ds *data.Dataset, s discriminative.Spec) ([]fold, error) {
	t := (*table.Table)(ds)
	if t.Remote() != nil {
		return nil, advice.Errorf("rows on other machines cannot be held out; give %s an F of your own", advice.Setting("models.Logistic"))
	}
	_, byClass := s.Target.(discriminative.Classes)
	byClass = byClass && t.Schema().Targets == nil
	groups, err := strata.Find(ctx, ds, byClass, true)
	if err != nil {
		return nil, err
	}
	random, pattern := rand.New(rand.NewPCG(s.Seed, 0xb1e4d)), (*data.Dataset)(t.AsPattern())
	counts, err := ds.Weights()
	if err != nil {
		return nil, err
	}
	fractional := func(w float64) bool { return w != math.Trunc(w) }
	if groups.FrequencyTable && counts != nil && slices.Max(counts) > 1 && !s.SamplingWeights && !slices.ContainsFunc(counts, fractional) {
		return splitCounts(pattern, counts, random)
	}
	foldOf, dealt := groups.Deal(foldCount, random, byClass)
	if dealt < foldCount {
		return nil, errFewRows
	}
	folds := make([]fold, foldCount)
	for k := 0; k < foldCount && err == nil; k++ {
		train, test := strata.Sides(foldOf, k)
		if folds[k].train, err = pattern.Subset(train); err == nil {
			folds[k].test, err = ds.Subset(test)
		}
	}
	return folds, err
}

// splitCounts deals the observations of a frequency table. If a row were held out whole, the rest of its cell would point the other way.
func splitCounts(ds *data.Dataset, counts []float64, random *rand.Rand) (_ []fold, err error) {
	folds := make([]fold, foldCount)
	trained, tested := strata.DealCounts(counts, foldCount, random)
	for k := 0; k < len(folds) && err == nil; k++ {
		if folds[k].train, err = ds.WithWeights(trained[k]); err == nil {
			folds[k].test, err = ds.WithWeights(tested[k])
		}
	}
	return folds, err
}
