package objective

import (
	"math"

	"github.com/expit-go/expit/internal/compiler/ir"
)

// moments returns the mean and the scale of each number of x. The scale is the
// standard deviation, but 1 for an indicator or a constant. For a sparse column
// that is mostly zero it is the root mean square of the other values.
func (p *Problem) moments(x ir.Value) (means, scales []float64, err error) {
	b := p.B
	mean := func(v ir.Value) ir.Value { return b.Outer(v, p.Share()) }
	centre := make([]float64, b.Size(x))
	if !p.Shape.Sparse {
		few, err := p.Sample(1024)
		if err != nil {
			return nil, nil, err
		}
		out, err := few.Sum(nil, mean(x))
		if err != nil {
			return nil, nil, err
		}
		centre = out[0]
	}
	centred := b.Sub(x, b.Const(centre...))
	out, err := p.Sum(nil, mean(centred), mean(b.Map(ir.Square, centred)), mean(b.Zip(ir.NotEqual, x, b.Const(0))))
	if err != nil {
		return nil, nil, err
	}
	means, scales = out[0], out[1]
	for j, nonzero := range out[2] {
		variance := scales[j] - means[j]*means[j]
		means[j] += centre[j]
		squares := variance + means[j]*means[j]
		if p.Shape.Sparse && nonzero <= 0.5 {
			variance = squares / nonzero
		}
		indicator := math.Abs(means[j]-nonzero)+math.Abs(squares-nonzero) <= 1e-10*nonzero
		if scales[j] = math.Sqrt(variance); indicator || !(variance > 1e-26*squares) {
			scales[j] = 1
		}
	}
	return means, scales, nil
}

// UnitStrengths returns, for each parameter, the strength on |θ|^power that equals
// strength 1 in the model whose columns and target are standardised.
func (p *Problem) UnitStrengths(power float64) ([]float64, error) {
	r, err := p.Standardise()
	if err != nil {
		return nil, err
	}
	strengths := make([]float64, len(r.scale))
	for j, scale := range r.scale {
		if strengths[j] = math.Pow(scale, -power); p.TargetVariance > 0 {
			strengths[j] *= p.TargetVariance
		}
	}
	return strengths, nil
}
