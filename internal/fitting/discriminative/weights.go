package discriminative

import (
	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/fitting/objective"
)

// readWeights settles what the weights stand for. Only whole numbers can count copies of a row.
func (f *fitting) readWeights(p *objective.Problem) error {
	f.meanWeight = 1
	if !f.Table.Weighted() {
		return nil
	}
	b := p.B
	w := b.Weight()
	out, err := p.Sum(nil, b.SumRows(b.Zip(ir.Less, b.Const(0), w)), b.MaxRows(b.Sub(w, b.Map(ir.Floor, w))))
	if err != nil {
		return err
	}
	weighing, largestFraction := out[0][0], out[1][0]
	f.meanWeight, f.samplingWeights = p.Weight/weighing, f.SamplingWeights || largestFraction > 0
	return nil
}

// unitWeight is the weight that stands for one observation.
func (f *fitting) unitWeight() float64 {
	if f.samplingWeights {
		return f.meanWeight
	}
	return 1
}
