package model

import (
	"errors"
	"math"

	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/cpu/kernel"
)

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
	proba, logProba, _ = b.SoftmaxAlong(scores, b.Size(scores), 1)
	return proba, logProba
}

var errNotANumber = errors.New("the model gives no number for this row; look for a value that is huge, or outside the domain of f")

// needProba returns the error for asking probabilities of a model without any, else nil.
func (m *Model) needProba() error {
	switch m.Parts().Link {
	case "":
		return ErrEmpty
	case Identity:
		return errors.New("expit: a regression has no class probabilities; ask for its value or score")
	case None:
		return errors.New("expit: the model gives scores and labels, not probabilities; calibrate it to get those")
	}
	return nil
}

// sigmoids returns σ(−s) and σ(s), each to full relative precision.
func sigmoids(s float64) (float64, float64) {
	// A branch on the sign would be mispredicted for every other row.
	if s < -700 {
		return 1, math.Exp(s)
	}
	e := math.Exp(-s)
	p := 1 / (1 + e)
	return e * p, p
}

// softmax writes the probabilities for one row's logits, which may be the start of dst.
// As steps of a program, it would more than double the time of a linear model's row.
func softmax(dst, scores []float64) {
	if len(scores) < len(dst) {
		dst[0], dst[1] = sigmoids(scores[0])
		return
	}
	top, sum := scores[argmax(scores)], 0.0
	for k, s := range scores {
		dst[k] = s - top
	}
	kernel.Map(ir.Exp.Unary(), dst, dst)
	for _, e := range dst {
		sum += e
	}
	for k := range dst {
		dst[k] /= sum
	}
}

// argmax takes the first of equals.
func argmax(values []float64) int {
	best := 0
	for k, v := range values {
		if v > values[best] {
			best = k
		}
	}
	return best
}

// firstBad returns the position of the first NaN, or of an infinity if those are bad too, else -1.
func firstBad[F kernel.Float](values []F, infinities bool) int {
	if sum := dot(values, values); sum-sum == 0 {
		return -1
	}
	for i, v := range values {
		if math.IsNaN(float64(v)) || infinities && math.IsInf(float64(v), 0) {
			return i
		}
	}
	return -1
}
