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
// Two strengths are learned, on its slope and on its bends, so it can come out wiggly, straight or flat.
// It averages zero over the training rows, and is level beyond their range. A value that a fifth of the rows
// share, such as an amount of 0, may stand apart from the curve.
//
// Like the other terms it goes into [Sum], whose input then lacks the column:
//
//	layers.Sum(layers.Output(), layers.Smooth("age"))
func Smooth(column string) graph.Func { return claiming(column, curve(column, mostIntervals, 0)) }

// Increasing is [Smooth] for a curve that never falls. It starts at zero, and needs a model with one score.
func Increasing(column string) graph.Func { return claiming(column, curve(column, mostIntervals, 1)) }

// Decreasing is [Increasing] for a curve that never rises.
func Decreasing(column string) graph.Func { return claiming(column, curve(column, mostIntervals, -1)) }

func claiming(column string, term graph.Func) graph.Func {
	return func(s *graph.Scope, x *G.Node) (*G.Node, error) {
		(*trace.Scope)(s).Claim(column)
		return term(s, x)
	}
}

const mostIntervals = 48 // between the knots of a spline

// curve is monotone unless sign is 0.
func curve(column string, intervals int, sign float64) graph.Func {
	return func(scope *graph.Scope, _ *G.Node) (*G.Node, error) {
		s := (*trace.Scope)(scope.Nested("smooth"))
		if sign != 0 && s.Outputs() > 1 {
			return nil, fmt.Errorf("a monotone curve of %q needs a model with one score, and this has %d", column, s.Outputs())
		}
		b, columns := s.Basis(encode.Request{Column: column, Intervals: intervals, Rising: sign != 0})
		if b == nil {
			return s.Zeros(), nil
		}
		const centring = 1e6 // holds the mean at zero, and leaves the other digits
		f := &b.Factors[0]
		slopes, bends := steps(f, b.Rising, columns.Len()), bendsOf(f, b.Rising, columns.Len())
		if b.Spike != nil {
			slopes = append(slopes, unit(columns.Len()-1, columns.Len()))
		}
		if !b.Rising {
			slopes = append(slopes, mean(f.Means, centring))
		}
		if bends == nil {
			return s.Term(column, columns, sign, gram(slopes)), nil
		}
		return s.Term(column, columns, sign, gram(slopes), gram(bends)), nil
	}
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

func mean(means []float64, strength float64) []float64 {
	return floats.ScaleTo(make([]float64, len(means)), math.Sqrt(strength), means)
}

// steps are the differences between neighbouring splines' weights. Those of a rising basis are its weights themselves.
func steps(f *encode.Factor, rising bool, width int) (p penalty) {
	for k := range len(f.Knots) + f.Degree - 2 {
		step := unit(k, width)
		if !rising {
			step[k], step[k+1] = -1, 1
		}
		p = append(p, step)
	}
	return p
}

// bendsOf gives the changes of slope from step to step, which a line lacks however its knots lie. Each is measured
// over about the shorter of its two steps, so that a skewed column is as free where it is dense as in its tail.
func bendsOf(f *encode.Factor, rising bool, width int) (p penalty) {
	all := steps(f, rising, width)
	length := func(k int) float64 { return f.Knot(k+1) - f.Knot(k+1-f.Degree) }
	for k := 1; k < len(all); k++ {
		before, after := length(k-1), length(k)
		bend := floats.ScaleTo(make([]float64, width), 2*before/(before+after), all[k])
		p = append(p, floats.AddScaledTo(bend, bend, -2*after/(before+after), all[k-1]))
	}
	return p
}
