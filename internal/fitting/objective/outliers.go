package objective

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/data/rows"
)

const (
	heavyTail    = 20   // the kurtosis from which a column is searched for outliers
	outlierShare = 0.01 // of the rows, at most; more are the nature of the column
	inflation    = 2    // of the deviation, from which they are set aside
	fence        = 20   // deviations of the rest, beyond which a cell is an outlier
)

// trim replaces the scale of each column that owes most of it to a few cells by that of its other cells.
// It returns the count of such cells in a row.
func (r *Rescaling) trim(x ir.Value, m columnMoments) (count ir.Value, _ error) {
	p, b := r.p, r.p.B
	count = b.Const(0)
	if m.heavy == nil {
		return count, nil
	}
	sample, err := p.Source.Sample(p.Ctx, sketchRows, p.Shuffle)
	if err != nil {
		return 0, err
	}
	k := len(m.heavy)
	columns := b.Gather(x, m.heavy)
	if p.Shape.Sparse { // only a product keeps the other columns sparse
		pick := make([]float64, b.Size(x)*k)
		for i, j := range m.heavy {
			pick[int(j)*k+i] = 1
		}
		columns = b.Linear(x, b.Const(pick...))
	}
	cells, err := p.Map(sample, p.Start, columns)
	if err != nil {
		return 0, err
	}
	centres, limits, column := make([]float64, k), slices.Repeat([]float64{math.Inf(1)}, k), make([]float64, sample.N)
	for i, j := range m.heavy {
		for row := range column {
			column[row] = cells[0][row*k+i]
		}
		slices.Sort(column)
		cut := 1 + int(outlierShare*float64(sample.N))
		mean, deviation := stat.MeanStdDev(column[cut:max(cut, sample.N-cut)], nil)
		if deviation > 0 && m.scales[j] > inflation*deviation {
			m.scales[j], centres[i], limits[i] = deviation, mean, fence*deviation
		}
	}
	return b.Sum(b.Zip(ir.Less, b.Const(limits...), b.Map(ir.Abs, b.Sub(columns, b.Const(centres...))))), nil
}

// WithoutOutliers returns a block less its rows with a cell that trim set aside, if those are few.
func (r *Rescaling) WithoutOutliers(block *rows.Block) (*rows.Block, error) {
	const few = 3
	if r.p.B.Is(r.outlying, 0) {
		return block, nil
	}
	counts, err := r.p.Map(block, r.p.Start, r.outlying)
	if err != nil {
		return nil, err
	}
	var kept []int32
	for row, count := range counts[0] {
		if count == 0 {
			kept = append(kept, int32(block.Stored(row)))
		}
	}
	if float64(block.N-len(kept)) > max(few, outlierShare*float64(block.N)) {
		return block, nil
	}
	return block.View(kept), nil
}
