package layers

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	G "gorgonia.org/gorgonia"

	"github.com/expit-go/expit/graph"
	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/compiler/trace"
)

const (
	maxRamps       = 256 // of one column, and of its curves
	maxRampColumns = 1 << 16
)

// Ramps codes each column as up to count ramps, each of which rises from one quantile of the training rows to the next
// and is level elsewhere (Gorishniy, Rubachev and Babenko, 2022). A column with three values or more gets one more, which
// spans four standard deviations either side of its mean. So units, skew and outliers do not matter to the layers after it.
//
// With no curves it returns the ramps, and [Output] after it fits a broken line to each column. Otherwise it returns that
// many weighted sums of each column's ramps, or as many as it has ramps, and learns the weights, "ramps1/w". That
// suits a network, whose units then share a few curves of each column. The limits are 256 ramps or curves, and 65,536 columns.
func Ramps(count, curves int) graph.Func {
	return func(scope *graph.Scope, x *G.Node) (*G.Node, error) {
		if count < 1 || curves < 0 || max(count, curves) > maxRamps {
			return nil, fmt.Errorf("layers.Ramps needs from 1 to %d ramps and up to as many curves, not %d and %d", maxRamps, count, curves)
		}
		scope = scope.Nested("ramps")
		_, cols := trace.Matrix("layers.Ramps", x)
		if cols > maxRampColumns {
			return nil, fmt.Errorf("layers.Ramps takes up to %d columns, not %d", maxRampColumns, cols)
		}
		r := ramps(fromTallies((*trace.Scope)(scope), x, func(tallies []tally) [][]float64 {
			var r ramps
			for _, t := range tallies {
				r.addColumn(t, count)
			}
			return r[:]
		}))
		row := func(field int) *G.Node { return scope.Const(r[field], 1, len(r[field])) }
		var column []int32
		for j, n := range r[rampCount] {
			column = append(column, slices.Repeat([]int32{int32(j)}, int(n))...)
		}
		y := graph.Min(graph.Max(graph.Mul(graph.Sub(gather(x, column), row(rampZero)), row(rampSlope)), row(rampLow)), row(rampHigh))
		if curves == 0 {
			return y, nil
		}
		return sumRamps(scope, y, r[rampCount], curves), nil
	}
}

// knots returns the ends of up to count ramps. A spike, as at zero, counts for no more than one
// ramp's share, and some of the ramps that this frees go to the other values.
func (t tally) knots(count int) []float64 {
	const freed = 0.25 // as a power: 0 gives them none, and 1 all
	total, capped := floats.Sum(t.weights), make([]float64, len(t.weights))
	for i, w := range t.weights {
		capped[i] = min(w/total, 1/float64(count))
	}
	left := floats.Sum(capped)
	steps := math.Round(float64(count) * math.Pow(left, 1-freed))
	knots, below := []float64{t.values[0]}, 0.0
	for i, share := range capped {
		if passed := math.Floor(below / left * steps); math.Floor((below+share)/left*steps) > passed || i == len(capped)-1 {
			knots = append(knots, t.values[i])
		}
		below += share
	}
	return slices.Compact(knots)
}

// ramps are min(max((x − zero)·slope, low), high), field by field. Each has a mean of about 0.
type ramps [5][]float64

const (
	rampZero = iota
	rampSlope
	rampLow
	rampHigh
	rampCount // of each column
)

func (r *ramps) add(zero, slope, low, high float64) {
	for field, value := range []float64{rampZero: zero, rampSlope: slope, rampLow: low, rampHigh: high} {
		r[field] = append(r[field], value)
	}
	r[rampCount][len(r[rampCount])-1]++
}

func (r *ramps) addColumn(t tally, count int) {
	const reach, rise = 4, 0.7 // in standard deviations
	if r[rampCount] = append(r[rampCount], 0); len(t.values) < 2 {
		r.add(0, 0, 0, 0)
		return
	}
	knots, total := t.knots(count), floats.Sum(t.weights)
	// The rises add up in squares, so that the count does not change how fast a network learns from the column.
	height, above, next := rise/math.Sqrt(float64(len(knots)-1)), total-t.weights[0], 1
	for k, to := range knots[1:] {
		from, risen := knots[k], 0.0
		for ; next < len(t.values) && t.values[next] <= to; next++ {
			risen += t.weights[next] * (t.values[next] - from) / (to - from)
			above -= t.weights[next]
		}
		mean := (risen + above) / total
		r.add(from+mean*(to-from), height/(to-from), -mean*height, (1-mean)*height)
	}
	if mean, deviation := stat.PopMeanStdDev(t.values, t.weights); len(t.values) > 2 && deviation > 0 {
		r.add(mean, 1/deviation, -reach, reach)
	}
}

// A block is a few neighbouring columns, whose curves are the product of their ramps with one matrix.
type block struct {
	ramps, curves int
	rows, cols    []int // of each weight in that matrix
}

// sumRamps returns the curves of each column, given how many ramps each has. Their slopes start as cosines of rising frequency.
func sumRamps(s *graph.Scope, ramps *G.Node, counts []float64, curves int) *G.Node {
	const pace = 8 // of these weights, which are few, over that of a dense layer's
	const narrowest, mostBlocks = 4, 64
	var blocks []block
	var start []float64
	width := max(narrowest, len(counts)*curves/mostBlocks)
	for _, count := range counts {
		if blocks == nil || blocks[len(blocks)-1].curves >= width {
			blocks = append(blocks, block{})
		}
		b := &blocks[len(blocks)-1]
		for k := range min(curves, int(count)) {
			for i := range int(count) {
				b.rows, b.cols = append(b.rows, b.ramps+i), append(b.cols, b.curves)
				start = append(start, math.Cos(math.Pi*float64(k)*(float64(i)+0.5)/count)/math.Sqrt(count)/pace)
			}
			b.curves++
		}
		b.ramps += int(count)
	}
	weights := graph.Mul(s.Weight("w", graph.Values(start...), 1, len(start)), pace)
	var sums G.Nodes
	firstRamp, firstWeight := 0, 0
	for _, b := range blocks {
		places := ir.Table(len(b.rows), func(n int) int { return b.rows[n]*b.curves + b.cols[n] })
		matrix := scatter(graph.Columns(weights, firstWeight, firstWeight+len(places)), places, b.ramps*b.curves)
		sums = append(sums, graph.MatMul(graph.Columns(ramps, firstRamp, firstRamp+b.ramps), trace.Reshape(matrix, b.ramps, b.curves)))
		firstRamp, firstWeight = firstRamp+b.ramps, firstWeight+len(places)
	}
	return trace.Concat(1, sums...)
}

// gather returns the given columns of x, which may repeat.
func gather(x *G.Node, columns []int32) *G.Node {
	rows, cols := trace.Matrix("a layer", x)
	return trace.Formula{
		Name:  "gather",
		Value: func(b *ir.Builder, x []ir.Value) ir.Value { return b.Gather(x[0], columns) },
		Grad: func(b *ir.Builder, _ int, _ []ir.Value, _, grad ir.Value) ir.Value {
			return b.Scatter(grad, columns, cols)
		},
	}.Apply([]int{rows, len(columns)}, x)
}

// scatter adds each column of x to the given one of width columns.
func scatter(x *G.Node, columns []int32, width int) *G.Node {
	return trace.Formula{
		Name:  "scatter",
		Value: func(b *ir.Builder, x []ir.Value) ir.Value { return b.Scatter(x[0], columns, width) },
		Grad:  func(b *ir.Builder, _ int, _ []ir.Value, _, grad ir.Value) ir.Value { return b.Gather(grad, columns) },
	}.Apply([]int{trace.Shape(x)[0], width}, x)
}
