package encode

import (
	"cmp"
	"math"
	"slices"
)

// Tally returns the different values of n cells in ascending order, and the weight of each.
// It leaves out cells that are missing or have no weight.
func Tally(n int, at func(i int) (value, weight float64)) (values, weights []float64) {
	type cell struct{ value, weight float64 }
	cells := make([]cell, 0, n)
	for i := range n {
		if value, weight := at(i); weight > 0 && !math.IsNaN(value) {
			cells = append(cells, cell{value, weight})
		}
	}
	slices.SortFunc(cells, func(a, b cell) int { return cmp.Compare(a.value, b.value) })
	for i, c := range cells {
		if i == 0 || c.value != cells[i-1].value {
			values, weights = append(values, c.value), append(weights, 0)
		}
		weights[len(weights)-1] += c.weight
	}
	return values, weights
}
