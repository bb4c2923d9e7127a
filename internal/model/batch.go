package model

import (
	"math"
	"slices"

	"github.com/expit-go/expit/internal/data/encode"
)

// A Batch is what expit.Prediction shows.
type Batch struct {
	model    *predictor
	N, First int
	main     [][]float64 // the outputs of newBatch
	Bounds   [][]float64 // of newIntervals
	Density  [][]float64
	Flags    []encode.Flags // nil or short where rows have none
	missCost []float64
}

func rowOf(values []float64, i, size int) []float64 {
	return values[i*size : (i+1)*size : (i+1)*size]
}

// Scores returns f(x;θ) for row i.
func (p *Batch) Scores(i int) []float64 { return rowOf(p.main[0], i, p.model.scores) }

// Values has a regression's for each target.
func (p *Batch) Values(i int) []float64 {
	if f := p.model.parts.Family; f != nil {
		return rowOf(p.main[1], i, f.values())
	} else if p.model.classes != nil {
		return nil
	}
	return p.Scores(i)
}

// Proba is nil without probabilities.
func (p *Batch) Proba(i int) []float64 {
	if !p.model.parts.HasProba() {
		return nil
	}
	return rowOf(p.main[1], i, len(p.model.classes))
}

// LogProba is nil without probabilities.
func (p *Batch) LogProba(i int) []float64 {
	switch p.model.parts.Link {
	case Own:
		return rowOf(p.main[2], i, len(p.model.classes))
	case Logit:
		// The likeliest class has what the others leave, and their logits say how far they lie below it.
		proba, scores := p.Proba(i), p.Scores(i)
		out := append(make([]float64, len(proba)-len(scores), len(proba)), scores...)
		best, others := argmax(out), 0.0
		for k := range out {
			if k != best {
				out[k], others = out[k]-out[best], others+proba[k]
			}
		}
		out[best] = 0
		for k := range out {
			out[k] += math.Log1p(-others)
		}
		return out
	}
	return nil
}

// Class is -1 for a regression.
func (p *Batch) Class(i int) int {
	costs := p.model.parts.Costs
	if p.missCost != nil {
		own := [4]float64{0, 1, 0, 0}
		copy(own[:], costs)
		own[2] = p.missCost[i]
		costs = own[:]
	}
	return p.model.decide(p.Scores(i), p.Proba(i), costs)
}

// Classes must not be changed.
func (p *Batch) Classes() []string { return p.model.classes }

// setFlags records the flags of the rows from at on.
func (p *Batch) setFlags(at int, flags []encode.Flags) {
	if flags != nil {
		p.Flags = slices.Grow(p.Flags, p.N-len(p.Flags))[:p.N]
		copy(p.Flags[at:], flags)
	}
}
