package main

import (
	"context"
	"maps"
	"math"
	"slices"

	"github.com/expit-go/expit/data"
	stored "github.com/expit-go/expit/internal/data/table"
)

// isQuantity reports whether a target's values are a quantity and not classes. Where they
// could as well be either, the error says to choose with the given flags.
func isQuantity(ds *data.Dataset, flags string) (bool, error) {
	const (
		fewest, mostClasses = 10, 30 // different whole numbers, between which their counts decide
		evenRatio           = 5      // of the commonest value's count to the rarest's
	)
	if len((*stored.Table)(ds).Whole().Target.Labels) == 2 { // the usual case needs no pass over the rows
		return false, nil
	}
	values, err := ds.Targets()
	if err != nil { // they are words
		return false, nil //nolint:nilerr // a fault in the data comes up again in the fit
	}
	counts, whole := map[float64]float64{}, true
	for i := 0; i < len(values) && (whole || len(counts) < 3); i++ {
		if y := values[i]; !math.IsNaN(y) {
			counts[y]++
			whole = whole && y == math.Trunc(y)
		}
	}
	if n := len(counts); n < 3 || !whole || n > len(values)/2 || n < fewest {
		return n > 2 && (!whole || n > len(values)/2), nil
	}
	sorted, sizes := slices.Sorted(maps.Keys(counts)), slices.Sorted(maps.Values(counts))
	even := sizes[len(sizes)-1] <= evenRatio*sizes[0]
	if len(sorted) <= mostClasses {
		return !even && hasOnePeak(sorted, counts), nil
	}
	if first, last := sorted[0], sorted[len(sorted)-1]; even && (first == 0 || first == 1) && last-first+1 == float64(len(sorted)) {
		return false, wrongCallf("the target's values %g to %g are about equally common, so they could be classes or a quantity; add %s", first, last, flags)
	}
	return true, nil
}

// hasOnePeak reports whether the counts of whole numbers rise and then fall, but for noise, as a quantity's do and those of numbered classes do not.
func hasOnePeak(sorted []float64, counts map[float64]float64) bool {
	// The root of a count has the same noise, a half, whatever its size.
	var rise, peak float64
	for _, y := range sorted {
		rise += max(0, math.Sqrt(counts[y])-math.Sqrt(counts[y-1]))
		peak = max(peak, math.Sqrt(counts[y]))
	}
	return rise <= peak+float64(len(sorted))/2
}

// holdsShares reports whether the target's values are shares of as many trials as the weights say, and not just 0 and 1.
func holdsShares(ds *data.Dataset) bool {
	const rounding = 0.0051 // of a share that is written with two digits
	trials, badTrials := ds.Weights()
	if trials == nil || badTrials != nil {
		return false
	}
	shares, _ := ds.Targets() // nil for words
	between := false
	for i, share := range shares {
		n := trials[i]
		if share < 0 || share > 1 || n != math.Trunc(n) || math.Abs(math.Remainder(share*n, 1)) > rounding*n {
			return false
		}
		between = between || share > 0 && share < 1
	}
	return between
}

// holdsLabels reports whether several targets are all 0 or 1.
func holdsLabels(ctx context.Context, ds *data.Dataset) (bool, error) {
	labels := true
	err := (*stored.Table)(ds).Each(ctx, func(p stored.Piece) error {
		for _, values := range p.Targets {
			labels = labels && !slices.ContainsFunc(values, func(y float64) bool { return y != 0 && y != 1 })
		}
		return nil
	})
	return labels, err
}
