package fitted

import "github.com/expit-go/expit/internal/compiler/ir"

// HasProba reports whether the model gives class probabilities.
func (p *Parts) HasProba() bool { return p.Link == Logit || p.Link == Own }

// ImportScores copies f into b.
func (p *Parts) ImportScores(b *ir.Builder) ir.Value { return b.PerRow(b.Import(p.Scores, nil)[0]) }

// ImportProba builds each class's probability, and its logarithm, for a model
// that has them. The scores are what ImportScores gave for the same builder.
func (p *Parts) ImportProba(b *ir.Builder, scores ir.Value) (proba, logProba ir.Value) {
	switch {
	case p.Link == Own:
		out := b.Import(p.Proba, nil)
		if len(out) == 1 {
			out = append(out, b.Map(ir.Log, out[0]))
		}
		return b.PerRow(out[0]), b.PerRow(out[1])
	case len(p.ClassNames()) == 2 && b.Size(scores) == 1:
		both := b.Mul(scores, b.Const(-1, 1))
		return b.Map(ir.Sigmoid, both), b.Map(ir.Neg, b.Map(ir.Softplus, b.Map(ir.Neg, both)))
	}
	return Normalize(b, scores)
}

// Normalize returns the softmax of v and its logarithm.
func Normalize(b *ir.Builder, v ir.Value) (proba, logProba ir.Value) {
	below := b.Sub(v, b.Reduce(ir.MaxAxis, v, 1, b.Size(v), 1))
	e := b.Map(ir.Exp, below)
	sum := b.Sum(e)
	return b.Div(e, sum), b.Sub(below, b.Map(ir.Log, sum))
}
