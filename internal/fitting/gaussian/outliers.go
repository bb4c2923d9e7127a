package gaussian

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/expit-go/expit/internal/compiler/engine"
	"github.com/expit-go/expit/internal/compiler/ir"
)

// fences say how far from its median a cell of each column may lie before it is an outlier.
type fences struct{ median, radius []float64 }

func (f *fences) outside(p point) bool {
	for j, v := range p.x {
		if math.Abs(v-f.median[j]) > f.radius[j] {
			return true
		}
	}
	return false
}

// newFences puts each fence at five times the distance that nine tenths of the sample keep
// within: 8 deviations of a normal column. Cells at the median do not count, so that a flag has no outliers.
func newFences(ctx context.Context, sample []point, d int) *fences {
	const multiple, quantile, mostRows = 5, 0.9, 512
	f := &fences{make([]float64, d), slices.Repeat([]float64{math.MaxFloat64}, d)}
	var column []float64
	for j := 0; j < d && len(sample) > 0 && ctx.Err() == nil; j++ {
		column = column[:0]
		for i := range min(len(sample), mostRows) {
			column = append(column, sample[i*max(len(sample), mostRows)/mostRows].x[j])
		}
		slices.Sort(column)
		f.median[j] = column[len(column)/2]
		for i, v := range column {
			column[i] = math.Abs(v - f.median[j])
		}
		slices.Sort(column)
		if first := slices.IndexFunc(column, func(v float64) bool { return v > 0 }); first >= 0 {
			f.radius[j] = multiple * stat.Quantile(quantile, stat.Empirical, column[first:], nil)
		}
	}
	return f
}

// findOutliers sets the fences, centre and spread. One far cell can make a column's variance
// larger than any cluster's, and floors and starts that went by it would see no clusters.
func (p *population) findOutliers(ctx context.Context, sample []point) error {
	d := len(p.mean)
	f := newFences(ctx, sample, d)
	var b ir.Builder
	distance := b.Map(ir.Abs, b.Sub(b.Input(d), b.Const(f.median...)))
	out, err := engine.SumValues(ctx, &b, p.src, nil, b.MaxRows(b.Zip(ir.Mask, distance, p.rowWeight(&b))))
	if err != nil {
		return err
	}
	p.centre, p.spread = slices.Clone(p.mean), slices.Clone(p.variance)
	for j, farthest := range out[0] {
		if farthest <= f.radius[j] {
			continue
		}
		var inside, weights []float64
		for _, row := range sample {
			if math.Abs(row.x[j]-f.median[j]) <= f.radius[j] {
				inside, weights = append(inside, row.x[j]), append(weights, row.weight)
			}
		}
		p.fences = f
		if mean, variance := stat.PopMeanVariance(inside, weights); variance > 0 && variance < p.variance[j] {
			p.centre[j], p.spread[j] = mean, variance
		}
	}
	return ctx.Err()
}
