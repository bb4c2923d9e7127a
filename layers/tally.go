package layers

import (
	G "gorgonia.org/gorgonia"

	"github.com/expit-go/expit/internal/compiler/trace"
	"github.com/expit-go/expit/internal/data/encode"
)

// A tally has the different values of a column in ascending order, and the weight of each.
type tally struct{ values, weights []float64 }

// fromTallies returns what derive makes of each column's tally in a sample of the training rows.
func fromTallies(s *trace.Scope, x *G.Node, derive func([]tally) [][]float64) [][]float64 {
	const fewestRows, mostRows, mostCells = 256, 1 << 13, 1 << 22
	tallies := make([]tally, trace.Shape(x)[1])
	return s.FromSample(x, max(fewestRows, min(mostRows, mostCells/len(tallies))), func(sample, weights []float64) [][]float64 {
		for j := range tallies {
			t := &tallies[j]
			t.values, t.weights = encode.Tally(len(weights), func(i int) (float64, float64) { return sample[i*len(tallies)+j], weights[i] })
		}
		return derive(tallies)
	})
}
