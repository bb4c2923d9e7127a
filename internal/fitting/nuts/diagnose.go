package nuts

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/expit-go/expit/internal/cpu/kernel"
	"github.com/expit-go/expit/internal/cpu/team"
)

// diagnose returns each quantity's bulk effective number of draws and its R-hat, as Vehtari, Gelman, Simpson, Carpenter
// and Bürkner (2021) define them. Its draws are those of each chain in turn. Both are NaN for a constant.
func diagnose(quantities [][]float64) (effective, rHat []float64) {
	n := len(quantities[0])
	scores := make([]float64, 2*n-1) // the normal score of each rank, and of each half between two
	for i := range scores {
		scores[i] = math.Sqrt2 * math.Erfinv(2*(float64(i)/2+0.625)/(float64(n)+0.25)-1)
	}
	effective, rHat = make([]float64, len(quantities)), make([]float64, len(quantities))
	team.Run(team.Func(func(_, j int) {
		sorted, normal := make([]draw, n), make([]float64, n)
		for i, x := range quantities[j] {
			sorted[i] = draw{x, i}
		}
		slices.SortFunc(sorted, func(a, b draw) int { return cmp.Compare(a.value, b.value) })
		if cmp.Compare(sorted[0].value, sorted[n-1].value) == 0 {
			effective[j], rHat[j] = math.NaN(), math.NaN()
			return
		}
		within, total := variances(normalise(normal, sorted, scores))
		effective[j] = effectiveDraws(normal, within, total)
		foldedWithin, foldedTotal := variances(normalise(normal, fold(sorted), scores))
		if rHat[j] = math.Sqrt(total / within); foldedWithin > 0 {
			rHat[j] = max(rHat[j], math.Sqrt(foldedTotal/foldedWithin))
		}
	}), len(quantities), team.Size())
	return effective, rHat
}

type draw struct {
	value float64
	at    int
}

// fold returns the distances of sorted draws from their median, sorted too.
func fold(sorted []draw) []draw {
	median, folded := (sorted[len(sorted)/2-1].value+sorted[len(sorted)/2].value)/2, make([]draw, len(sorted))
	for len(sorted) > 0 {
		last := len(sorted) - 1
		if below, above := median-sorted[0].value, sorted[last].value-median; below > above {
			folded[last], sorted = draw{below, sorted[0].at}, sorted[1:]
		} else {
			folded[last], sorted = draw{above, sorted[last].at}, sorted[:last]
		}
	}
	return folded
}

// normalise writes the normal score of each draw's rank in its place. Equal draws share their mean rank.
func normalise(dst []float64, sorted []draw, scores []float64) []float64 {
	for lo, hi := 0, 1; lo < len(sorted); lo, hi = hi, hi+1 {
		for hi < len(sorted) && cmp.Compare(sorted[hi].value, sorted[lo].value) == 0 {
			hi++
		}
		for _, d := range sorted[lo:hi] {
			dst[d.at] = scores[lo+hi-1]
		}
	}
	return dst
}

// halves is the number of stretches that are compared. Splitting a chain shows whether it drifts.
const halves = 2 * Chains

// variances centres each half of a chain, and returns the variance within those and an estimate of the whole.
func variances(draws []float64) (within, total float64) {
	n := float64(len(draws) / halves)
	var means []float64
	for half := range slices.Chunk(draws, len(draws)/halves) {
		means = append(means, floats.Sum(half)/n)
		floats.AddConst(-means[len(means)-1], half)
	}
	within = kernel.Dot(draws, draws) / (halves * (n - 1))
	return within, within*(n-1)/n + stat.Variance(means, nil)
}

// effectiveDraws adds up the autocorrelations of centred halves, by pairs, for as long as those are positive and fall (Geyer, 1992).
func effectiveDraws(centred []float64, within, total float64) float64 {
	n, count := len(centred)/halves, float64(len(centred))
	correlation := func(lag int) float64 {
		if lag == 0 {
			return 1
		}
		var sum float64
		for half := range slices.Chunk(centred, n) {
			sum += kernel.Dot(half[lag:], half)
		}
		return 1 - (within-sum/count)/total
	}
	time, least := -1.0, math.Inf(1)
	for lag := 0; lag+1 < n; lag += 2 {
		even := correlation(lag)
		if least = min(least, even+correlation(lag+1)); least <= 0 {
			time += max(even, 0)
			break
		}
		time += 2 * least
	}
	return count / max(time, 1/math.Log10(count))
}
