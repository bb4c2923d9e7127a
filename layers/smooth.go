package layers

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	G "gorgonia.org/gorgonia"

	"github.com/expit-go/expit/graph"
	"github.com/expit-go/expit/internal/compiler/trace"
	"github.com/expit-go/expit/internal/data/encode"
	"github.com/expit-go/expit/internal/fitting/linalg"
)

// Smooth is a curve of one numeric column for each score: a cubic spline with knots that follow the training rows.
// Two strengths are learned, on its trend and on its bends, so it can come out wiggly, straight or flat.
// It averages zero over the training rows, and is level beyond their range. A value that a fifth of the rows
// share, such as an amount of 0, may stand apart from the curve.
//
// Like the other terms it goes into [Sum], whose input then lacks the column:
//
//	layers.Sum(layers.Output(), layers.Smooth("age"))
func Smooth(column string) graph.Func {
	return claiming(column, curve{column: column, intervals: mostIntervals}.term)
}

// Increasing is [Smooth] for a curve that never falls. It starts at zero, and needs a model with one score.
func Increasing(column string) graph.Func {
	return claiming(column, curve{column: column, intervals: mostIntervals, sign: 1}.term)
}

// Decreasing is [Increasing] for a curve that never rises.
func Decreasing(column string) graph.Func {
	return claiming(column, curve{column: column, intervals: mostIntervals, sign: -1}.term)
}

func claiming(column string, term graph.Func) graph.Func {
	return func(s *graph.Scope, x *G.Node) (*G.Node, error) {
		(*trace.Scope)(s).Claim(column)
		return term(s, x)
	}
}

const mostIntervals = 48 // between the knots of a spline

// A curve is the term of one numeric column.
type curve struct {
	column    string
	intervals int
	sign      float64 // of its slope, unless 0
	// rough has the first strength hold every slope, and not only the trend. That suits the
	// steps and corners of real tables, and flattens the peaks of a smooth curve a little.
	rough bool
}

func (c curve) term(scope *graph.Scope, _ *G.Node) (*G.Node, error) {
	s := (*trace.Scope)(scope.Nested("smooth"))
	if c.sign != 0 && s.Outputs() > 1 {
		return nil, fmt.Errorf("a monotone curve of %q needs a model with one score, and this has %d", c.column, s.Outputs())
	}
	b, columns := s.Basis(encode.Request{Column: c.column, Intervals: c.intervals, Rising: c.sign != 0})
	if b == nil {
		return s.Zeros(), nil
	}
	const centring = 1e3 // holds the mean at zero, and leaves the other penalties their digits
	f := &b.Factors[0]
	steps := stepsOf(f, b.Rising, columns.Len())
	slopes, bends := roughness(f, steps)
	if !c.rough {
		slopes = penalty{trend(steps)}
	}
	if b.Spike != nil {
		slopes = append(slopes, unit(columns.Len()-1, columns.Len()))
	}
	if !b.Rising {
		slopes = append(slopes, scaled(centring, f.Means))
	}
	if bends == nil {
		return s.Term(c.column, columns, c.sign, gram(slopes)), nil
	}
	return s.Term(c.column, columns, c.sign, gram(slopes), gram(bends)), nil
}

// A penalty is stated as the linear functions of the weights whose squares it adds up.
type penalty [][]float64

// gram returns the penalty's matrix.
func gram(p penalty) []float64 {
	matrix := linalg.Dense(slices.Concat(p...), len(p), len(p[0]))
	return linalg.Product(matrix.T(), matrix)
}

func unit(i, width int) []float64 {
	row := make([]float64, width)
	row[i] = 1
	return row
}

func scaled(factor float64, row []float64) []float64 {
	return floats.ScaleTo(make([]float64, len(row)), factor, row)
}

// stepsOf gives the differences between neighbouring splines' weights. Those of a rising basis are its weights themselves.
func stepsOf(f *encode.Factor, rising bool, width int) (p penalty) {
	for k := range len(f.Knots) + f.Degree - 2 {
		step := unit(k, width)
		if !rising {
			step[k], step[k+1] = -1, 1
		}
		p = append(p, step)
	}
	return p
}

// roughness returns the integrals of the squares of a curve's first and second derivatives, given its steps. A line has no
// bends, however its knots lie. Where they lie far closer or further apart than is usual, the unit of length
// follows them, so that a skewed column is as free in its bulk as in its tail.
func roughness(f *encode.Factor, steps penalty) (slopes, bends penalty) {
	const mostUneven = 3
	lengths := make([]float64, len(steps))
	for k := range lengths {
		lengths[k] = f.Knot(k+1) - f.Knot(k+1-f.Degree)
	}
	usual := slices.Sorted(slices.Values(lengths))[len(lengths)/2]
	unit := func(length float64) float64 { return min(max(usual, length/mostUneven), length*mostUneven) }
	for k, after := range lengths {
		slopes = append(slopes, scaled(math.Sqrt(unit(after)/after), steps[k]))
		if k > 0 {
			before := lengths[k-1]
			between := 2 / (1/before + 1/after)
			scale := unit(between) * math.Sqrt(unit(between)/between)
			bend := scaled(scale/after, steps[k])
			bends = append(bends, floats.AddScaledTo(bend, bend, -scale/before, steps[k-1]))
		}
	}
	return slopes, bends
}

// trend is the slope of a line through a spline's weights, which is a mean of their steps that counts those in the middle most.
func trend(steps penalty) []float64 {
	n, sum := float64(len(steps)), make([]float64, len(steps[0]))
	for k, step := range steps {
		floats.AddScaled(sum, 6*float64(k+1)*(n-float64(k))/(math.Sqrt(n)*(n+1)*(n+2)), step)
	}
	return sum
}
