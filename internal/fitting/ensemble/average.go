package ensemble

import (
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/data/encode"
	"github.com/expit-go/expit/internal/model"
)

// An average is of members, under weights that add up to 1: of their probabilities where they have those, and otherwise of their scores.
type average struct {
	members []model.Parts
	weights []float64
}

func evenAverage(members []model.Parts) average {
	return average{members, slices.Repeat([]float64{1 / float64(len(members))}, len(members))}
}

// weighted leaves out the members that have no weight.
func (a average) weighted() (kept average) {
	for i, w := range a.weights {
		if w > 0 {
			kept.members, kept.weights = append(kept.members, a.members[i]), append(kept.weights, w)
		}
	}
	return kept
}

// importOutput builds what is averaged of a member: its log-probabilities, or else its scores. Its x is the start of the encoding's.
func importOutput(b *ir.Builder, p model.Parts, e *encode.Encoding) (ir.Value, error) {
	member, err := frozen(p, true)
	if err != nil {
		return 0, err
	}
	output := member.ImportScores(b)
	if member.HasProba() {
		output = finiteLogProba(b, member, -1e300)
	}
	width := p.Encoding.Width()
	return b.Replace(map[ir.Value]ir.Value{b.Input(width): b.Slice(b.Input(e.Width()), 0, width)}, output)[0], nil
}

// mix builds the average of the members' outputs, in the same form as those.
func (a average) mix(b *ir.Builder, outputs []ir.Value) ir.Value {
	mean := func(of func(ir.Value) ir.Value) ir.Value {
		sum := b.Const(0)
		for i, v := range outputs {
			sum = b.Add(sum, b.Mul(of(v), b.Const(a.weights[i])))
		}
		return sum
	}
	if !a.members[0].HasProba() {
		return mean(func(v ir.Value) ir.Value { return v })
	}
	top := outputs[0] // keeps the result exact where every exp would underflow
	for _, v := range outputs[1:] {
		top = b.Zip(ir.Max, top, v)
	}
	return b.Add(top, b.Map(ir.Log, mean(func(v ir.Value) ir.Value { return b.Map(ir.Exp, b.Sub(v, top)) })))
}

// parts states the average as a model.
func (a average) parts() (parts model.Parts, err error) {
	a = a.weighted()
	parts.Encoding = slices.MaxFunc(a.members, func(p, q model.Parts) int { return p.Encoding.Width() - q.Encoding.Width() }).Encoding
	var b ir.Builder
	outputs := make([]ir.Value, len(a.members))
	for i, member := range a.members {
		if outputs[i], err = importOutput(&b, member, parts.Encoding); err != nil {
			return parts, err
		}
		parts.Costs, parts.BaseRates = addShare(parts.Costs, member.Costs, a.weights[i]), addShare(parts.BaseRates, member.BaseRates, a.weights[i])
		parts.NoiseVariance += member.NoiseVariance * a.weights[i]
	}
	first, scores := &a.members[0], a.mix(&b, outputs)
	parts.Float32, parts.Link, parts.NoMean, parts.Family = first.Float32, first.Link, first.NoMean, a.family()
	if first.HasProba() {
		parts.Link, scores = model.Logit, b.LogOdds(scores)
	} else {
		parts.ScoreNames = first.ScoreNames
	}
	parts.Scores, err = b.RowProgram(scores)
	return parts, err
}

// family returns the members' likelihood, if they have one. Each of its parameters is their median, since some may be next to infinite.
func (a average) family() *model.Family {
	if a.members[0].Family == nil {
		return nil
	}
	joint := *a.members[0].Family
	joint.Own = slices.Clone(joint.Own)
	for j := range joint.Own {
		values, weights := make([]float64, len(a.members)), slices.Clone(a.weights)
		for i, m := range a.members {
			values[i] = m.Family.Own[j]
		}
		stat.SortWeighted(values, weights)
		joint.Own[j] = stat.Quantile(0.5, stat.Empirical, values, weights)
	}
	return &joint
}

// addShare adds a share of the values to a mean.
func addShare(mean, values []float64, share float64) []float64 {
	for i, v := range values {
		if i == len(mean) {
			mean = append(mean, 0)
		}
		mean[i] += v * share
	}
	return mean
}
