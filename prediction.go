package expit

import (
	"errors"
	"slices"

	"github.com/expit-go/expit/internal/data/encode"
	"github.com/expit-go/expit/internal/fitted"
)

// Flags say what had to be made up to score a row.
type Flags uint8

// The flags.
const (
	Unseen  = Flags(encode.Unseen)  // a level, or a LIBSVM index, was not in the training rows
	Imputed = Flags(encode.Imputed) // a cell was missing
)

// String lists the flags that are set.
func (f Flags) String() string {
	return [...]string{Unseen: "unseen", Imputed: "imputed", Unseen | Imputed: "unseen imputed"}[f&(Unseen|Imputed)]
}

// A Prediction holds a model's answers for a run of rows. None is NaN. Its
// methods take a row's number from 0 to Len()-1, and the slices that they return
// are views of its memory.
type Prediction struct {
	model    *predictor
	n, first int
	main     [][]float64 // the outputs of predictor.batch
	bounds   [][]float64 // of newIntervals
	density  [][]float64
	flags    []encode.Flags // nil or short where rows have none
	missCost []float64
}

// Len is the number of rows.
func (p *Prediction) Len() int { return p.n }

// First is the data set's number for row 0. It is 0 except in PredictChunks.
func (p *Prediction) First() int { return p.first }

func rowOf(values []float64, i, size int) []float64 {
	return values[i*size : (i+1)*size : (i+1)*size]
}

// Scores returns f(x;θ) itself: logits, an SVM's margins, a regression's value.
func (p *Prediction) Scores(i int) []float64 { return rowOf(p.main[0], i, p.model.scores) }

// Proba returns the probability of each class, or nil if the model has no probabilities.
func (p *Prediction) Proba(i int) []float64 {
	if len(p.main) < 2 {
		return nil
	}
	return rowOf(p.main[1], i, len(p.model.classes))
}

// LogProba returns the logarithms of Proba, exact even where a probability rounds to 0 or 1.
func (p *Prediction) LogProba(i int) []float64 {
	switch p.model.parts.Link {
	case fitted.Own:
		return rowOf(p.main[2], i, len(p.model.classes))
	case fitted.Logit:
		out := make([]float64, len(p.model.classes))
		logSoftmax(out, p.Scores(i))
		return out
	}
	return nil
}

// Class returns the position of the row's label in the model's Classes, or -1 for a regression.
func (p *Prediction) Class(i int) int {
	costs := p.model.parts.Costs
	if p.missCost != nil {
		own := [4]float64{0, 1, 0, 0}
		copy(own[:], costs)
		own[2] = p.missCost[i]
		costs = own[:]
	}
	return p.model.decide(p.Scores(i), p.Proba(i), costs)
}

// Label returns the class that the model decides on, or a regression's value as text.
func (p *Prediction) Label(i int) string { return p.model.label(p.Class(i), p.Scores(i)) }

// Value returns a regression's value. For a classifier it is Class.
func (p *Prediction) Value(i int) float64 {
	if p.model.classes == nil {
		return p.main[0][i]
	}
	return float64(p.Class(i))
}

// LogDensity returns log p(x) under a generative model.
func (p *Prediction) LogDensity(i int) (float64, error) {
	if p.density == nil {
		return 0, errors.New("expit: no density was asked for; set PredictOptions.LogDensity")
	}
	return p.density[0][i], nil
}

// Flags says what had to be made up for the row.
func (p *Prediction) Flags(i int) Flags {
	if i >= len(p.flags) {
		return 0
	}
	return Flags(p.flags[i])
}

// setFlags records the flags of the rows from at on.
func (p *Prediction) setFlags(at int, flags []encode.Flags) {
	if flags != nil {
		p.flags = slices.Grow(p.flags, p.n-len(p.flags))[:p.n]
		copy(p.flags[at:], flags)
	}
}
