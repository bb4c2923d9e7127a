package discriminative

import (
	"math"
	"slices"

	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/fitting/objective"
)

// readWeights settles what the weights stand for. Only whole numbers can count copies of a row.
func (f *fitting) readWeights(p *objective.Problem) error {
	f.meanWeight, f.unitWeight = 1, 1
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
	if f.unitWeight = f.meanWeight; !f.samplingWeights {
		f.unitWeight = 1
	} else if whole := f.Table.Pattern(); whole != nil && !f.SamplingWeights {
		// An ensemble has reweighed the rows, which hold as many observations as before.
		before, err := (*data.Dataset)(whole).Weights()
		if before != nil && !slices.ContainsFunc(before, func(w float64) bool { return w != math.Floor(w) }) {
			f.unitWeight = 1
		}
		return err
	}
	return nil
}
