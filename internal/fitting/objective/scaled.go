package objective

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/expit-go/expit/internal/cpu/kernel"
	"github.com/expit-go/expit/internal/data/rows"
	"github.com/expit-go/expit/internal/fitting/linalg"
)

// ScaledRows are a copy of a linear model's rows, in the units in which its prior is ½‖w‖². Dense
// ones are centred if there is an intercept. They serve methods that work on a number for each row.
type ScaledRows struct {
	Block *rows.Block
	// Squares are the rows' squared lengths.
	Squares []float64

	design         *Design
	all            []float64 // the rows end to end
	values         [][]float64
	index          [][]int32 // nil for dense rows
	scales, centre []float64
}

// priorScales returns the deviation of each column's weights under the prior. It is nil unless
// f is linear in x, any intercept is free, and the prior is a centred Gaussian that treats all scores alike.
func (p *Problem) priorScales() ([]float64, error) {
	if !p.OnColumns() || p.Own > 0 || p.Limited() || p.Design.Intercept && !p.FreeIntercept() || !p.QuadraticPrior() {
		return nil, nil
	}
	zero := make([]float64, len(p.Start))
	prior, err := p.PriorAt(zero)
	if err != nil || !prior.Separable {
		return nil, err
	}
	if slope, err := p.PriorGradientAt(zero); err != nil || !slices.Equal(slope, zero) {
		return nil, err
	}
	scales := make([]float64, p.Shape.Cols)
	for k, j := range p.ColumnAt() {
		own := prior.Diagonal[j:][:p.Outputs()]
		if !(own[0] > 0) || slices.Min(own) != slices.Max(own) {
			return nil, nil
		}
		scales[k] = 1 / math.Sqrt(own[0])
	}
	return scales, nil
}

// ScaledRows returns nil unless the model and its prior are of that kind, and all rows are in memory.
func (p *Problem) ScaledRows() (*ScaledRows, error) {
	scales, err := p.priorScales()
	if scales == nil {
		return nil, err
	}
	b, err := p.InMemory()
	if b == nil {
		return nil, err
	}
	x := &ScaledRows{Block: b, design: p.Design, scales: scales, centre: make([]float64, b.Cols)}
	x.all = make([]float64, 0, cmp.Or(p.Shape.Nonzeros, b.N*b.Cols))
	for i := range b.N {
		values, index := x.appendRow(b.Stored(i))
		if x.values = append(x.values, values); p.Shape.Sparse {
			for k, j := range index {
				values[k] *= scales[j]
			}
			x.index = append(x.index, index)
		} else if floats.Mul(values, scales); p.Design.Intercept {
			kernel.Axpy(x.centre, 1/float64(b.N), values)
		}
	}
	for _, values := range x.values {
		if x.index == nil {
			kernel.Axpy(values, -1, x.centre)
		}
		x.Squares = append(x.Squares, kernel.Dot(values, values))
	}
	return x, nil
}

// appendRow copies a stored row's values, and returns them with their columns if it is sparse.
func (x *ScaledRows) appendRow(i int) (values []float64, index []int32) {
	b, from := x.Block, len(x.all)
	switch {
	case b.Starts != nil:
		x.all, index = append(x.all, b.Values[b.Starts[i]:b.Starts[i+1]]...), b.Index[b.Starts[i]:b.Starts[i+1]]
	case b.F64 != nil:
		x.all = append(x.all, b.F64[i*b.Stride:][:b.Cols]...)
	default:
		x.all = x.all[:from+b.Cols]
		kernel.Convert(x.all[from:], b.F32[i*b.Stride:][:b.Cols])
	}
	return x.all[from:], index
}

// Gram returns the products of each row with each.
func (x *ScaledRows) Gram(ctx context.Context) ([]float64, error) {
	n, cols := x.Block.N, x.Block.Cols
	if x.index == nil {
		return linalg.ProductContext(ctx, linalg.Dense(x.all, n, cols), linalg.Dense(x.all, n, cols).T())
	}
	gram, row := make([]float64, n*n), make([]float64, cols)
	for i := 0; i < n && ctx.Err() == nil; i++ {
		x.Add(row, 1, i)
		for j := range i + 1 {
			gram[i*n+j] = x.Dot(j, row)
			gram[j*n+i] = gram[i*n+j]
		}
		x.Add(row, -1, i)
	}
	return gram, ctx.Err()
}

// Dot returns row i times w.
func (x *ScaledRows) Dot(i int, w []float64) (sum float64) {
	values := x.values[i]
	if x.index == nil {
		return kernel.Dot(values, w)
	}
	for k, j := range x.index[i][:len(values)] {
		sum += values[k] * w[j]
	}
	return sum
}

// Add adds a times row i to w.
func (x *ScaledRows) Add(w []float64, a float64, i int) {
	values := x.values[i]
	if x.index == nil {
		kernel.Axpy(w, a, values)
		return
	}
	for k, j := range x.index[i][:len(values)] {
		w[j] += a * values[k]
	}
}

// SetTheta writes score c's part of θ, for stretch times the weights and the intercept of these rows.
func (x *ScaledRows) SetTheta(theta []float64, c int, stretch float64, w []float64, intercept float64) {
	at := x.design.At
	if x.design.Intercept {
		theta[at[0]+c], at = stretch*(intercept-kernel.Dot(w, x.centre)), at[1:]
	}
	for k, j := range at {
		theta[j+c] = stretch * w[k] * x.scales[k]
	}
}
