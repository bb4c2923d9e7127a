package objective

import (
	"math"
	"slices"

	"github.com/expit-go/expit/internal/compiler/ir"
)

// Directions are those in a linear model's θ. Questions about them, such as whether one changes no score, do not depend on
// the weights or lengths of the rows, nor on the offsets of the columns. So those are taken out, and cost no digits.
type Directions struct {
	// Scores are how a row's scores change along the direction θ, over the row's length.
	Scores ir.Value
	// Scales has the typical size of each feature where it is not at its centre, if there is a design.
	Scales []float64

	*Shifted
	lower, upper []float64
	length       ir.Value
}

// Change is how a linear model's scores change along the direction θ.
func (f *Form) Change() ir.Value { return f.B.Tangent(f.B.AlongSlot(ir.Theta), f.Scores)[0] }

// Directions returns those within the bounds, which may be nil.
func (p *Problem) Directions(lower, upper []float64) (_ *Directions, err error) {
	b := p.B
	d := &Directions{lower: lower, upper: upper, length: b.Const(1)}
	if d.Shifted, err = p.Shift(0); err == nil && p.Design != nil {
		err = d.measure()
	}
	if err != nil {
		return nil, err
	}
	d.Scores = b.Div(d.Problem.Change(), d.length)
	return d, nil
}

// measure sets the scales and the length. A scale is a power mean so near the geometric one that an outlier hardly moves it.
func (d *Directions) measure() error {
	const roots = 5
	p, b := d.Problem, d.Problem.B
	if p.Design.Intercept {
		d.Scales = []float64{1}
	}
	counted := b.Zip(ir.Less, b.Const(0), b.Weight())
	for _, part := range p.Design.Parts {
		size := b.Map(ir.Abs, part)
		root := size
		for range roots {
			root = b.Map(ir.Sqrt, root)
		}
		sums, err := p.Sum(nil, b.Outer(root, counted), b.Outer(b.Zip(ir.NotEqual, part, b.Const(0)), counted))
		if err != nil {
			return err
		}
		inverse := slices.Repeat([]float64{1}, b.Size(part))
		for k, count := range sums[1] {
			if count > 0 {
				inverse[k] = math.Pow(count/sums[0][k], 1<<roots)
			}
			d.Scales = append(d.Scales, 1/inverse[k])
		}
		d.length = b.Add(d.length, b.Linear(size, b.Const(inverse...)))
	}
	return nil
}

// Under returns the problem of minimising the mean of a loss of the Scores, over the rows that have any weight.
func (d *Directions) Under(of RowLoss) *Problem {
	p, b, g := d.Problem, d.Problem.B, *d.Problem.Graph
	g.Scores, g.Penalty, g.Start = b.Mark(p.Change()), b.Const(0), make([]float64, len(p.Start))
	g.Grads = b.Replace(map[ir.Value]ir.Value{b.Arg(ir.Scales, 1, 1): b.Const(0)}, g.Grads...)
	even := b.Zip(ir.Mask, b.Div(b.Const(p.Weight/float64(p.Shape.Rows)), b.Weight()), b.Weight())
	return p.withLoss(g, Options{Classes: p.Classes, Shuffle: p.Shuffle, Lower: d.lower, Upper: d.upper}, func(scores ir.Value) (loss, slope ir.Value) {
		loss, slope = of(b.Div(scores, d.length))
		return b.Mul(even, loss), b.Mul(b.Div(even, d.length), slope)
	})
}
