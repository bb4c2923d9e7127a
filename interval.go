package expit

import (
	"errors"

	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/fitted"
)

// An Interval is a range that holds a quantity with the probability asked for.
type Interval struct{ Lower, Upper float64 }

var errNoIntervals = errors.New("expit: no intervals were asked for; set PredictOptions.Level")

// Interval returns, for a regression, the range of a new observation at row i,
// noise included. For two classes it is the range of the second's probability.
func (p *Prediction) Interval(i int) (Interval, error) {
	switch len(p.bounds) {
	case 0:
		return Interval{}, errNoIntervals
	case 2:
		return Interval{}, errors.New("expit: the model has intervals on its scores only; use ScoreIntervals")
	}
	return Interval{p.bounds[2][i], p.bounds[3][i]}, nil
}

// ScoreIntervals returns the range of each score of row i. For a regression that
// is the band around the fitted curve, without the noise.
func (p *Prediction) ScoreIntervals(i int) ([]Interval, error) {
	if p.bounds == nil {
		return nil, errNoIntervals
	}
	out := make([]Interval, p.model.scores)
	for k := range out {
		out[k] = Interval{p.bounds[0][i*len(out)+k], p.bounds[1][i*len(out)+k]}
	}
	return out, nil
}

// newIntervals compiles the lower and upper bounds of the scores and, where
// those give them, of what Interval returns. Slot ir.Scales holds the quantile.
func newIntervals(p *fitted.Parts) (*routine, error) {
	if p.Variance == nil {
		return nil, errors.New("the model holds no uncertainty about its parameters, so it has no intervals; its report's notes may say why")
	}
	var b ir.Builder
	scores, variance := p.ImportScores(&b), b.Zip(ir.Max, b.Import(p.Variance, nil)[0], b.Const(0))
	around := func(variance ir.Value) []ir.Value {
		reach := b.Mul(b.Map(ir.Sqrt, variance), b.Arg(ir.Scales, 0, 1))
		return []ir.Value{b.Sub(scores, reach), b.Add(scores, reach)}
	}
	bounds := around(variance)
	if p.Link == fitted.Identity {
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
	return newRoutine(p, &b, bounds...)
}
