package discriminative

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/data/encode"
	"github.com/expit-go/expit/internal/data/table"
	"github.com/expit-go/expit/internal/fitting/linalg"
	"github.com/expit-go/expit/internal/fitting/marginal"
	"github.com/expit-go/expit/internal/model"
)

// spreads describes each learned term on a sample of the rows.
func (f *fitting) spreads(theta []float64) ([]marginal.Spread, error) {
	const rows = 10_000
	sample, err := f.Source.Sample(f.ctx, rows, f.Seed)
	if err != nil {
		return nil, err
	}
	return f.learned.Spreads(sample, theta)
}

// stateEffects evaluates each term that is a weighted sum of a basis or of levels, given the variance of any weighted sum of θ.
func (o *outcome) stateEffects(theta []float64, varianceOf func(linalg.Vector) (float64, error)) error {
	const mostPoints = 1 << 20
	spreads, err := o.spreads(theta)
	if err != nil {
		return err
	}
	k, names := o.problem.Outputs(), o.layout.names()
	if names == nil {
		names = lastOf(o.Encoding.Classes, k)
	}
	for i, prior := range o.learned.Priors {
		if prior.Columns.Len() == 0 || prior.Width() != k || prior.Size > mostPoints {
			continue
		}
		axes, points := o.pointsOf(prior, spreads[i])
		for c := range k {
			e := model.Effect{Term: prior.Term, Axes: axes, Importance: spreads[i].Deviation, EffectiveParameters: prior.Effective}
			if k > 1 {
				e.Class = names[c]
			}
			for _, point := range points {
				estimate, at := 0.0, ir.Table(len(point.Index), func(n int) int { return prior.At + int(point.Index[n])*k + c })
				for n, j := range at {
					estimate += point.Values[n] * theta[j]
				}
				variance, err := varianceOf(linalg.Vector{Index: at, Values: point.Values})
				if err != nil {
					return err
				}
				e.Estimates, e.StdErrors = append(e.Estimates, estimate), append(e.StdErrors, math.Sqrt(variance))
			}
			o.parts.Effects = append(o.parts.Effects, e)
		}
	}
	slices.SortStableFunc(o.parts.Effects, func(a, b model.Effect) int { return cmp.Compare(b.Importance, a.Importance) })
	return nil
}

// pointsOf returns a term's axes, and its columns of x at each of their points.
func (o *outcome) pointsOf(prior *marginal.Prior, spread marginal.Spread) (axes []model.Axis, points []linalg.Vector) {
	e, one := o.Encoding, []float64{1}
	i, isBasis := e.BasisOf(prior.Columns.Lo)
	if !isBasis {
		in := e.Input(e.Term(prior.Columns.Lo).Input)
		for level := range in.Levels {
			// What all of a few levels share is the intercept's, and would hide how well their differences are known.
			point := linalg.Vector{Index: []int32{int32(level)}, Values: one}
			if o.problem.Pairable != nil && in.Kind == table.Category && len(in.Levels) <= marginal.MostDenseLevels {
				point = centred(point, spread.Means, prior.Width())
			}
			points = append(points, point)
		}
		return []model.Axis{{Column: in.Name, Levels: in.Levels}}, points
	}
	b, cells := &e.Bases[i], [][]float64{nil}
	for _, f := range b.Factors {
		axis := model.Axis{Column: e.Inputs[f.Input].Name, Levels: e.Inputs[f.Input].Levels, Values: grid(&f, b.Spike)}
		var longer [][]float64
		for _, before := range cells {
			for level := range axis.Levels {
				longer = append(longer, append(slices.Clip(before), float64(level)))
			}
			for _, value := range axis.Values {
				longer = append(longer, append(slices.Clip(before), value))
			}
		}
		axes, cells = append(axes, axis), longer
	}
	for _, at := range cells {
		var point linalg.Vector
		if point.Index, point.Values = e.BasisAt(i, at...); b.Rising { // the only curve that is not centred already
			point = centred(point, spread.Means, 1)
		}
		points = append(points, point)
	}
	return axes, points
}

// centred returns a point less the mean row, whose numbers are stride apart.
func centred(point linalg.Vector, means []float64, stride int) linalg.Vector {
	values := make([]float64, len(means)/stride)
	for j := range values {
		values[j] = -means[j*stride]
	}
	for n, j := range point.Index {
		values[j] += point.Values[n]
	}
	return linalg.Vector{Index: ir.Table(len(values), func(j int) int { return j }), Values: values}
}

// grid has the knots, any spike, and enough values between them to draw the splines.
func grid(f *encode.Factor, spike *float64) (values []float64) {
	for k := 1; k < len(f.Knots); k++ {
		values = append(append(values, floats.Span(make([]float64, f.Degree+1), f.Knots[k-1], f.Knots[k])[:f.Degree]...), f.Knots[k])
	}
	if spike != nil {
		values = append(values, *spike)
	}
	slices.Sort(values)
	return slices.Compact(values)
}
