package encode

import (
	"math"
	"slices"

	"github.com/expit-go/expit/internal/advice"
	"github.com/expit-go/expit/internal/data/table"
)

func (l *learner) lookedUp(in *Input) bool { return slices.Contains(l.options.Lookups, in.Name) }

// countIDs returns the weight of each value in a column that is looked up, though it was not read as a category.
func (l *learner) countIDs(in *Input) (map[float64]float64, error) {
	const exact = 1 << 53 // larger numbers have lost their last digits
	refuse := func(why string) error {
		return advice.Errorf("f looks up column %q, but %s; list it in %s", in.Name, why, advice.Setting("Categorical"))
	}
	switch {
	case in.Kind != table.Number || in.Clock || l.stats.Schema.Sparse:
		return nil, refuse("it was not read as a category")
	case l.each == nil:
		return nil, refuse("it was read as numbers on other machines")
	}
	weights, err := weighNumbers(l.each, in.Position)
	for id := range weights {
		if id != math.Trunc(id) || math.Abs(id) >= exact {
			return nil, refuse("it was read as numbers, and not all are whole ones of up to 15 digits")
		}
	}
	return weights, err
}

// weighNumbers returns the weight of each number in column j.
func weighNumbers(each func(visit func(table.Piece) error) error, j int) (map[float64]float64, error) {
	weights := map[float64]float64{}
	return weights, each(func(p table.Piece) error {
		for r := range p.N {
			if i := p.Stored(r); !math.IsNaN(p.Cell(i, j)) {
				weights[p.Cell(i, j)] += p.Weight(i)
			}
		}
		return nil
	})
}

// Find returns the input of that name.
func (e *Encoding) Find(name string) (k int, ok bool) {
	for k := range e.NumInputs() {
		if e.Input(k).Name == name {
			return k, true
		}
	}
	return 0, false
}

// Gap returns the place in x of the gap indicator of input k, if it has one.
func (e *Encoding) Gap(k int) (j int, ok bool) {
	g, ok := slices.BinarySearch(e.Gaps, k)
	return e.Start(e.NumInputs()) + g, ok
}

// Unclaimed lists the places in x of the inputs that have no term of their own, and of all gap indicators.
func (e *Encoding) Unclaimed() (places []int32) {
	add := func(lo, hi int) {
		for j := lo; j < hi; j++ {
			places = append(places, int32(j))
		}
	}
	for k := range e.NumInputs() {
		if e.Claimed == nil || !slices.Contains(e.Claimed, e.Input(k).Name) {
			add(e.Start(k), e.Start(k+1))
		}
	}
	add(e.Start(e.NumInputs()), e.BasisStart(0))
	return places
}
