package discriminative

import (
	"cmp"
	"slices"
	"sort"

	"gonum.org/v1/gonum/floats"

	"github.com/expit-go/expit/internal/compiler/trace"
	"github.com/expit-go/expit/internal/cpu/team"
	"github.com/expit-go/expit/internal/data/encode"
	"github.com/expit-go/expit/internal/data/rows"
	"github.com/expit-go/expit/internal/fitting/pairs"
	"github.com/expit-go/expit/internal/model"
)

// The limits of the search for pairs.
const (
	mostPairedLevels = 64
	mostPairable     = 64
	mostPairRows     = 100_000
	mostPairWork     = 2e8 // rows × pairs × scores
)

// A pairable column is one of the data, with what its own term says of it.
type pairable struct {
	name       string
	input      int
	importance float64
	knots      []float64 // of a number's curve
	ranks      []int     // of a category's levels, by their effects
}

// findPairs returns the surfaces that explain the residuals, the best first.
func (f *fitting) findPairs() (surfaces []encode.Request, _ error) {
	columns, err := f.pairable()
	if err != nil || len(columns) < 2 || f.Table.Pattern() != nil { // an ensemble's members must share their x
		return nil, err
	}
	k, count := f.problem.Outputs(), len(columns)*(len(columns)-1)/2
	sample, err := f.Source.Sample(f.ctx, min(mostPairRows, mostPairWork/count/k), f.Seed)
	if err != nil {
		return nil, err
	}
	r := pairs.Residuals{Scores: k}
	if r.Slopes, r.Curvatures, r.Observations, err = f.learned.Residuals(sample); err != nil {
		return nil, err
	}
	if f.support() == model.Shares { // a row's trials are summed before its residual is taken
		r.Observations = slices.Repeat([]float64{1}, sample.N)
	}
	binned := make([]pairs.Column, len(columns))
	team.Run(team.Func(func(_, i int) { binned[i] = f.bin(&columns[i], sample) }), len(columns), team.Size())
	found, err := pairs.Find(f.ctx, binned, r, trace.Affordable(f.problem.Shape.Rows, k))
	for _, p := range found {
		surfaces = append(surfaces, encode.Request{Column: columns[p.A].name, With: columns[p.B].name, Intervals: p.Intervals})
	}
	return surfaces, err
}

// pairable returns the columns that f offers, or of very many those that matter most by themselves.
func (f *fitting) pairable() (columns []pairable, _ error) {
	spreads, err := f.spreads(f.learned.Theta)
	if err != nil {
		return nil, err
	}
	e := f.Encoding
	for i, prior := range f.learned.Priors {
		if !slices.Contains(f.problem.Pairable, prior.Term) || prior.Columns.Len() == 0 {
			continue
		}
		c := pairable{name: prior.Term, input: e.Term(prior.Columns.Lo).Input, importance: spreads[i].Deviation}
		if basis, ok := e.BasisOf(prior.Columns.Lo); ok {
			c.knots = e.Bases[basis].Factors[0].Knots
		} else if prior.Columns.Len() <= mostPairedLevels {
			c.ranks = ranks(prior.Columns.Len(), func(level int) float64 { return f.learned.Theta[prior.At+level*prior.Width()] })
		} else {
			continue
		}
		columns = append(columns, c)
	}
	slices.SortStableFunc(columns, func(a, b pairable) int { return cmp.Compare(b.importance, a.importance) })
	return columns[:min(len(columns), mostPairable)], nil
}

// ranks returns each level's place in the order of their effects.
func ranks(levels int, effect func(level int) float64) []int {
	effects, order, places := make([]float64, levels), make([]int, levels), make([]int, levels)
	for level := range effects {
		effects[level] = effect(level)
	}
	floats.ArgsortStable(effects, order)
	for place, level := range order {
		places[level] = place
	}
	return places
}

// bin gives each row its level's rank, or its place among the knots.
func (f *fitting) bin(c *pairable, sample *rows.Block) pairs.Column {
	lo, hi := f.Encoding.Start(c.input), f.Encoding.Start(c.input+1)
	var index []int32
	var values []float64
	return pairs.NewColumn(sample.N, len(c.knots)+len(c.ranks), c.knots != nil, func(row int) int {
		index, values = sample.Nonzeros(index[:0], values[:0], sample.Stored(row))
		n, x := slices.IndexFunc(index, func(j int32) bool { return int(j) >= lo && int(j) < hi }), 0.0
		switch {
		case c.knots == nil && n < 0:
			return -1
		case c.knots == nil:
			return c.ranks[int(index[n])-lo]
		case n >= 0:
			x = values[n]
		}
		return min(sort.SearchFloat64s(c.knots, x), len(c.knots)-1)
	})
}
