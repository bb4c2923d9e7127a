package model

import (
	"errors"

	"github.com/expit-go/expit/internal/compiler/ir"
)

// newIntervals compiles the lower and upper bounds of the scores and, where
// those give them, of what Interval returns. Slot ir.Scales holds the quantile.
func newIntervals(p *Parts) (*routine[float64], error) {
	if p.Draws != nil {
		return newDrawn(p)
	} else if p.Variance == nil {
		return nil, errors.New("the model holds no uncertainty about its parameters, so it has no intervals; its report's notes may say why")
	}
	var b ir.Builder
	scores, variance := p.ImportScores(&b), b.Zip(ir.Max, b.Import(p.Variance, nil)[0], b.Const(0))
	around := func(variance ir.Value) []ir.Value {
		halfWidth := b.Mul(b.Map(ir.Sqrt, variance), b.Arg(ir.Scales, 0, 1))
		return []ir.Value{b.Sub(scores, halfWidth), b.Add(scores, halfWidth)}
	}
	bounds := around(variance)
	if f := p.Family; f != nil && f.CDF != nil { // a new observation's are searched for from those of the mean
		lo, hi := f.Import(&b, f.Mean, bounds[0]), f.Import(&b, f.Mean, bounds[1])
		bounds = append(bounds, b.Zip(ir.Min, lo, hi), b.Zip(ir.Max, lo, hi))
	} else if p.Link == Identity && p.Freedom > 0 { // only a Gaussian loss estimates the noise
		bounds = append(bounds, around(b.Add(variance, b.Const(p.NoiseVariance)))...)
	} else if p.HasProba() && len(p.ClassNames()) == 2 && b.Size(scores) == 1 {
		proba, _ := p.ImportProba(&b, scores)
		at := func(score ir.Value) ir.Value {
			return b.Slice(b.Replace(map[ir.Value]ir.Value{scores: score}, proba)[0], 1, 2)
		}
		// The score's bounds carry over only if x reaches the probability through the score alone.
		if !b.Uses(at(b.Weight()), func(n ir.Node) bool { return n.Op == ir.Input }) {
			lo, hi := at(bounds[0]), at(bounds[1])
			bounds = append(bounds, b.Zip(ir.Min, lo, hi), b.Zip(ir.Max, lo, hi))
		}
	}
	return newRoutine[float64](p, &b, nil, bounds...)
}
