package discriminative

import (
	"cmp"
	"math"
	"slices"
	"sort"

	"github.com/expit-go/expit/internal/compiler/trace"
	"github.com/expit-go/expit/internal/cpu/team"
	"github.com/expit-go/expit/internal/data/rows"
)

// The limits of the search for pairs. A surface has about bins² parameters.
const (
	bins             = 8
	mostPairedLevels = 64
	mostPairable     = 64
	mostPairRows     = 100_000
	mostPairWork     = 2e8 // rows × pairs × scores
)

// A binned column has each sampled row's level, or its place among the knots of the column's curve.
type binned struct {
	name       string
	input      int
	knots      []float64
	size       int
	importance float64
	effective  float64 // parameters of its own term for each score, and the intercept
	of         []uint8
}

// findPairs returns those whose cells explain clearly more of the residuals than chance would, the best first.
func (f *fitting) findPairs() (pairs [][2]string, _ error) {
	columns, err := f.pairable()
	if err != nil || len(columns) < 2 || f.Table.Pattern() != nil { // an ensemble's members must share their x
		return nil, err
	}
	type pair struct {
		a, b *binned
		gain float64
	}
	var all []pair
	for i := range columns {
		for j := range i {
			all = append(all, pair{a: &columns[j], b: &columns[i]})
		}
	}
	k := f.problem.Outputs()
	sample, err := f.Source.Sample(f.ctx, min(mostPairRows, mostPairWork/len(all)/k), f.Seed)
	if err != nil {
		return nil, err
	}
	f.bin(columns, sample)
	slopes, curvatures, err := f.learned.Residuals(sample)
	if err != nil {
		return nil, err
	}
	share := float64(sample.N) / float64(f.problem.Shape.Rows)
	team.Run(team.Func(func(_, i int) { all[i].gain = pairGain(all[i].a, all[i].b, slopes, curvatures, k, share) }), len(all), team.Size())
	slices.SortStableFunc(all, func(x, y pair) int { return cmp.Compare(y.gain, x.gain) })
	weights, most := 0, trace.Affordable(f.problem.Shape.Rows, k)
	for _, c := range all {
		if size := c.a.size * c.b.size; c.gain > 1+math.Log(float64(len(all))) && weights+size <= most {
			pairs, weights = append(pairs, [2]string{c.a.name, c.b.name}), weights+size
		}
	}
	return pairs, nil
}

// pairable returns the columns that f offers, or of very many those that matter most by themselves.
func (f *fitting) pairable() (columns []binned, _ error) {
	spreads, err := f.spreads(f.learned.Theta)
	if err != nil {
		return nil, err
	}
	e := f.Encoding
	for i, prior := range f.learned.Priors {
		if !slices.Contains(f.problem.Pairable, prior.Term) || prior.Columns.Len() == 0 {
			continue
		}
		c := binned{name: prior.Term, input: e.Term(prior.Columns.Lo).Input, size: prior.Columns.Len(), importance: spreads[i].Deviation}
		c.effective = 1 + prior.Effective/float64(f.problem.Outputs())
		if basis, ok := e.BasisOf(prior.Columns.Lo); ok {
			c.knots = e.Bases[basis].Factors[0].Knots
			c.size = min(bins, len(c.knots))
		}
		if c.size <= mostPairedLevels {
			columns = append(columns, c)
		}
	}
	slices.SortStableFunc(columns, func(a, b binned) int { return cmp.Compare(b.importance, a.importance) })
	return columns[:min(len(columns), mostPairable)], nil
}

func (f *fitting) bin(columns []binned, sample *rows.Block) {
	team.Run(team.Func(func(_, n int) {
		c := &columns[n]
		lo, hi := f.Encoding.Start(c.input), f.Encoding.Start(c.input+1)
		c.of = make([]uint8, sample.N)
		var index []int32
		var values []float64
		for row := range c.of {
			index, values = sample.Nonzeros(index[:0], values[:0], sample.Stored(row))
			level, x := hi-lo, 0.0
			if n := slices.IndexFunc(index, func(j int32) bool { return int(j) >= lo && int(j) < hi }); n >= 0 {
				level, x = int(index[n])-lo, values[n]
			}
			if c.of[row] = uint8(level); c.knots != nil {
				c.of[row] = uint8(min(sort.SearchFloat64s(c.knots, x), len(c.knots)-1) * c.size / len(c.knots))
			}
		}
	}), len(columns), team.Size())
}

// pairGain is the log marginal likelihood that an effect for each cell of two columns would add, at the
// best of a few strengths. A number's bins are also tried merged, since a smooth effect shows sooner in few.
func pairGain(a, b *binned, slopes, curvatures []float64, k int, share float64) (best float64) {
	width := b.size + 1 // a row may have no level
	slope, curvature := make([]float64, (a.size+1)*width*k), make([]float64, (a.size+1)*width*k)
	for row := range a.of {
		cell := (int(a.of[row])*width + int(b.of[row])) * k
		for c := range k {
			slope[cell+c] += slopes[row*k+c]
			curvature[cell+c] += curvatures[row*k+c]
		}
	}
	for merged := 1; merged < bins; merged *= 2 {
		coarse := func(c *binned, bin int) int {
			if c.knots == nil || c.size <= merged {
				return bin
			}
			return bin / merged
		}
		g, h := make([]float64, len(slope)), make([]float64, len(slope))
		for cell := range slope {
			to := (coarse(a, cell/k/width)*width+coarse(b, cell/k%width))*k + cell%k
			g[to], h[to] = g[to]+slope[cell], h[to]+curvature[cell]
		}
		// The columns' own terms have taken some of the cells' freedom, of which a share of the rows bears its share.
		rows, columns := float64(1+coarse(a, a.size-1)), float64(1+coarse(b, b.size-1))
		free := 1 - share*(min(rows, a.effective)+min(columns, b.effective)-1)/(rows*columns)
		for strength := slices.Max(h); strength > slices.Max(h)/1000; strength /= 4 {
			var gain float64
			for cell, own := range h {
				if own > 0 {
					gain += (g[cell]*g[cell]/(own+strength) - free*math.Log1p(own/strength)) / 2
				}
			}
			best = max(best, gain)
		}
	}
	return best
}
