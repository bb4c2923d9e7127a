package eval

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/expit-go/expit/data"
)

// TimeOrdered cuts time into K+1 stretches with equally many rows, and tests on
// each but the first after training on all that came before. K is 5 by default.
// Rows of one time are never parted.
type TimeOrdered struct {
	K int
	// Times has the time of each row, in any order. If it is nil, a row's time is
	// its number. [data.Dataset.Numbers] gives them from a column of dates, in days.
	Times []float64
	// Gap is the time before each test set that is left out of its training set.
	Gap float64
}

// Split implements [Splitter].
func (s TimeOrdered) Split(_ context.Context, ds *data.Dataset) (*Split, error) {
	k, err := foldCount(s.K, ds)
	if err != nil {
		return nil, err
	}
	n, times := ds.Rows(), s.Times
	if times == nil {
		times = make([]float64, n)
		for row := range times {
			times[row] = float64(row)
		}
	}
	if len(times) != n {
		return nil, lengthError("times", len(times), n)
	}
	if row := slices.IndexFunc(times, func(t float64) bool { return t-t != 0 }); row >= 0 {
		return nil, fmt.Errorf("eval: row %d has no time", row+1)
	}
	if !(s.Gap >= 0) {
		return nil, fmt.Errorf("eval: the gap is %v, but must not be negative", s.Gap)
	}
	sorted := slices.Sorted(slices.Values(times))
	starts := make([]float64, k+1)
	starts[k] = math.Inf(1)
	for fold := k - 1; fold >= 0; fold-- {
		// Where one time fills a stretch, the fold before it starts earlier.
		later, _ := slices.BinarySearch(sorted, starts[fold+1])
		at := min(n-(k-fold)*(n/(k+1)), later-1)
		if at < 0 || sorted[at]-s.Gap <= sorted[0] {
			return nil, fmt.Errorf("eval: fold %d of %d has no earlier rows to train on; use fewer folds or a smaller gap", fold+1, k)
		}
		starts[fold] = sorted[at]
	}
	return cut(ds, k, func(fold int) (train, test []int) {
		for row, t := range times {
			if t < starts[fold]-s.Gap {
				train = append(train, row)
			} else if starts[fold] <= t && t < starts[fold+1] {
				test = append(test, row)
			}
		}
		return train, test
	})
}
