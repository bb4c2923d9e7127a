package encode

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"math"
	"slices"

	"github.com/expit-go/expit/internal/advice"
	"github.com/expit-go/expit/internal/data/table"
)

// A Request asks for the basis of a curve of one column, or of the joint effect of two.
type Request struct {
	Column, With string
	// Intervals is the most that a spline may have between its knots.
	Intervals int
	Rising    bool
}

const (
	knotRows     = 10_000 // that knots are placed by
	mostProducts = 1 << 22
	// A spline has more intervals for more rows. Its prior could always hold them, but they take time.
	fewIntervals, rowsPerInterval = 30, 500
)

func (e *Encoding) learnBases(ctx context.Context, t *table.Table, requests []Request) error {
	if requests == nil {
		return nil
	}
	if t.Remote() != nil {
		return errors.New("the knots of a curve cannot be placed by rows on other machines; read the files with data.ReadFiles")
	}
	sample, err := t.Sample(ctx, min(t.Rows(), knotRows), 0)
	if err != nil {
		return err
	}
	for _, r := range requests {
		b, err := e.learnBasis(sample, t.Rows(), r)
		if err != nil {
			return err
		}
		e.Bases, e.Sparse = append(e.Bases, b), true
	}
	return nil
}

func (e *Encoding) learnBasis(sample *table.Chunk, rows int, r Request) (Basis, error) {
	const commonShare = 0.2
	b, columns := Basis{Request: r, Rising: r.Rising}, []string{r.Column}
	if r.With != "" {
		columns = append(columns, r.With)
	}
	for _, name := range columns {
		k, ok := e.Find(name)
		if !ok || e.Inputs == nil {
			return b, fmt.Errorf("no column in use is named %q%s", name, reasons(e.Notes))
		}
		f, in := Factor{Input: k}, &e.Inputs[k]
		switch {
		case in.Kind == table.Category && r.With != "":
		case in.GapOnly:
			return b, fmt.Errorf("column %q is the same wherever it is not missing, so it has no curve", name)
		case !in.numeric():
			return b, advice.Errorf("column %q was read as %v, which has no curve; %s gives each level of a category its effect", name, in.Kind, advice.Setting("layers.Groups"))
		default:
			cells := distinctCells(sample, in.Position, e.Mean(k))
			f.Knots, f.Degree = placeKnots(cells, min(r.Intervals, max(fewIntervals, rows/rowsPerInterval))), 1
			if r.With == "" && len(f.Knots) > 2 {
				f.Degree = cubic
			}
			f.Means = make([]float64, e.FactorWidth(&f))
			var spike []float64
			splines := e.spline(&f)
			for _, c := range cells {
				var values [cubic + 1]float64
				first := splines.at(&values, c.value)
				for i, v := range values[:f.Degree+1] {
					f.Means[first+i] += c.share * v
				}
				if c.share >= commonShare && len(cells) > len(f.Knots) && r.With == "" && !r.Rising && b.Spike == nil {
					b.Spike, spike = &c.value, []float64{c.share}
				}
			}
			f.Means = append(f.Means, spike...)
		}
		b.Factors = append(b.Factors, f)
	}
	// With levels first, each has its own run of splines.
	slices.SortStableFunc(b.Factors, func(f, g Factor) int { return cmp.Compare(f.Degree, g.Degree) })
	if e.basisWidth(&b) > mostProducts {
		return b, fmt.Errorf("%q and %q have over %d combinations; join them in one column, which has only those that occur", r.Column, r.With, mostProducts)
	}
	return b, nil
}

// A weighedCell is a value, with its share of the rows' weight.
type weighedCell struct{ value, share float64 }

// distinctCells lists at least two values of column j in ascending order, given its mean over all rows.
func distinctCells(sample *table.Chunk, j int, mean float64) (cells []weighedCell) {
	values, weights := Tally(sample.N, func(i int) (float64, float64) { return sample.Cell(i, j), sample.Weight(i) })
	var total float64
	for _, w := range weights {
		total += w
	}
	for i, value := range values {
		cells = append(cells, weighedCell{value, weights[i] / total})
	}
	if len(cells) > 1 {
		return cells
	}
	// The column is constant, or what differs in it is too rare for the sample. That lies on the side of the mean.
	only := weighedCell{mean, 1}
	if len(cells) == 1 {
		only = cells[0]
	}
	step := max(1, math.Abs(only.value))
	if mean < only.value {
		return []weighedCell{{only.value - step, 0}, only}
	}
	return []weighedCell{only, {only.value + step, 0}}
}

// placeKnots picks values that are mostly spaced by rank, so that they follow a skewed column, and
// partly by distance, so that its tails get some too. A common value counts for at most one interval.
func placeKnots(cells []weighedCell, intervals int) (knots []float64) {
	const byDistance, rounds = 0.25, 20
	most, total := 1.0, 1.0
	for range rounds {
		most, total = total/float64(intervals), 0
		for _, c := range cells {
			total += min(c.share, most)
		}
	}
	lo, hi := pastOutliers(slices.All(cells)), pastOutliers(slices.Backward(cells))
	if lo >= hi {
		lo, hi = cells[0].value, cells[len(cells)-1].value
	}
	below, reached := 0.0, -1.0
	for i, c := range cells {
		share := min(c.share, most) / total
		place := math.Floor(float64(intervals) * ((1-byDistance)*(below+share/2) + byDistance*min(max(0, (c.value-lo)/(hi-lo)), 1)))
		if place > reached || i == len(cells)-1 || len(cells) <= intervals+1 {
			knots, reached = append(knots, c.value), place
		}
		below += share
	}
	return knots
}

// pastOutliers returns the first value beyond a small share of the rows.
func pastOutliers(cells iter.Seq2[int, weighedCell]) (value float64) {
	left := 0.002
	for _, c := range cells {
		if value, left = c.value, left-c.share; left < 0 {
			break
		}
	}
	return value
}
