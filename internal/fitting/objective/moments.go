package objective

import (
	"math"

	"github.com/expit-go/expit/internal/compiler/ir"
)

// sketchRows are enough to find the bulk of a column.
const sketchRows = 1024

type columnMoments struct {
	means, scales []float64
	heavy         []int32 // the columns with heavy tails, but for indicators and sparse ones that are mostly zero
}

// moments returns the mean and the scale of each number of x. The scale is the
// standard deviation, but 1 for an indicator or a constant. For a sparse column
// that is mostly zero it is the root mean square of the other values.
func (p *Problem) moments(x ir.Value) (m columnMoments, _ error) {
	b := p.B
	mean := func(v ir.Value) ir.Value { return b.Outer(v, p.Share()) }
	centre := make([]float64, b.Size(x))
	if !p.Shape.Sparse {
		few, err := p.Sample(sketchRows)
		if err != nil {
			return m, err
		}
		out, err := few.Sum(nil, mean(x))
		if err != nil {
			return m, err
		}
		centre = out[0]
	}
	centred := b.Sub(x, b.Const(centre...))
	squared := b.Map(ir.Square, centred)
	out, err := p.Sum(nil, mean(centred), mean(squared), mean(b.Zip(ir.NotEqual, x, b.Const(0))), mean(b.Map(ir.Square, squared)))
	if err != nil {
		return m, err
	}
	means, scales := out[0], out[1]
	for j, nonzero := range out[2] {
		kurtosis := out[3][j] / scales[j] / scales[j]
		variance := scales[j] - means[j]*means[j]
		means[j] += centre[j]
		squares := variance + means[j]*means[j]
		if p.Shape.Sparse && nonzero <= 0.5 {
			variance, kurtosis = squares/nonzero, 0
		}
		indicator := math.Abs(means[j]-nonzero)+math.Abs(squares-nonzero) <= 1e-10*nonzero
		scales[j] = math.Sqrt(variance)
		if indicator || !(variance > 1e-26*squares) {
			scales[j] = 1
		} else if kurtosis > heavyTail {
			m.heavy = append(m.heavy, int32(j))
		}
	}
	m.means, m.scales = means, scales
	return m, nil
}
