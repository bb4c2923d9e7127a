package layers

import (
	"cmp"
	"slices"

	G "gorgonia.org/gorgonia"

	"github.com/expit-go/expit/internal/compiler/trace"
)

// A tally has the different values of a column in ascending order, and the weight of each.
type tally struct{ values, weights []float64 }

func tallyOf(sample, weights []float64, column int) (t tally) {
	type cell struct{ value, weight float64 }
	cells, cols := make([]cell, 0, len(weights)), len(sample)/len(weights)
	for i, w := range weights {
		if w > 0 {
			cells = append(cells, cell{sample[i*cols+column], w})
		}
	}
	slices.SortFunc(cells, func(a, b cell) int { return cmp.Compare(a.value, b.value) })
	for i, c := range cells {
		if i == 0 || c.value != cells[i-1].value {
			t.values, t.weights = append(t.values, c.value), append(t.weights, 0)
		}
		t.weights[len(t.weights)-1] += c.weight
	}
	return t
}

// fromTallies returns what derive makes of each column's tally in a sample of the training rows.
func fromTallies(s *trace.Scope, x *G.Node, derive func([]tally) [][]float64) [][]float64 {
	const fewestRows, mostRows, mostCells = 256, 1 << 13, 1 << 22
	tallies := make([]tally, trace.Shape(x)[1])
	return s.FromSample(x, max(fewestRows, min(mostRows, mostCells/len(tallies))), func(sample, weights []float64) [][]float64 {
		for j := range tallies {
			tallies[j] = tallyOf(sample, weights, j)
		}
		return derive(tallies)
	})
}
