package expit

import (
	"context"
	"errors"

	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/internal/advice"
	"github.com/expit-go/expit/internal/data/encode"
	"github.com/expit-go/expit/internal/data/table"
	"github.com/expit-go/expit/internal/model"
)

// PredictOptions ask for more than labels, scores and probabilities. Asking for
// what the model does not have is an error.
type PredictOptions struct {
	// Level, such as 0.95, asks for an interval on each prediction.
	Level float64
	// LogDensity asks a generative model for log p(x).
	LogDensity bool
	// CostColumn names a numeric column of the data, such as a payment's amount,
	// that holds each row's cost of missing the second of two classes. The other
	// costs are the model's; without any, a false alarm costs 1.
	CostColumn string
}

// Predict scores every row, on all cores. Columns are matched by name and levels
// by text, in any order. Extra columns are ignored, and an absent one is an error.
func (m *Model) Predict(ds *data.Dataset) (*Prediction, error) {
	return m.PredictContext(context.Background(), ds, PredictOptions{})
}

// PredictContext is Predict with a context and options.
func (m *Model) PredictContext(ctx context.Context, ds *data.Dataset, o PredictOptions) (*Prediction, error) {
	b, err := m.open().Predict(ctx, ds, model.Options(o))
	if err != nil {
		return nil, err
	}
	return &Prediction{b}, nil
}

// PredictChunks hands the rows' predictions to visit in order, a run at a time,
// so that memory does not grow with their number (but for a cost column, which
// takes 8 bytes a row). Each prediction is valid until visit returns. An error
// from visit ends the pass and is returned as it is.
func (m *Model) PredictChunks(ctx context.Context, ds *data.Dataset, o PredictOptions, visit func(*Prediction) error) error {
	return m.open().PredictChunks(ctx, ds, model.Options(o), func(b *model.Batch) error { return visit(&Prediction{b}) })
}

// PredictInto scores the rows of x on all cores, computing in F, and writes the results to the caller's slices.
// Each row is as for NumberRow, and they lie end to end. So do the results: scores has room for NumScores
// numbers for each row, and proba for one for each class. Either may be nil, and neither may overlap x.
// Unless a row needs encoding, as for a missing cell, memory does not grow with the rows.
func PredictInto[F float32 | float64](m *Model, scores, proba, x []F) error {
	return model.PredictInto(m.open(), scores, proba, x)
}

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
type Prediction struct{ b *model.Batch }

// Len is the number of rows.
func (p *Prediction) Len() int { return p.b.N }

// First is the data set's number for row 0. It is 0 except in PredictChunks.
func (p *Prediction) First() int { return p.b.First }

// Scores returns f(x;θ) itself: logits, an SVM's margins, a regression's value before any link.
func (p *Prediction) Scores(i int) []float64 { return p.b.Scores(i) }

// Proba returns the probability of each class, or nil if the model has no probabilities.
func (p *Prediction) Proba(i int) []float64 { return p.b.Proba(i) }

// LogProba returns the logarithms of Proba, exact even where a probability rounds to 0 or 1.
func (p *Prediction) LogProba(i int) []float64 { return p.b.LogProba(i) }

// Class returns the position of the row's label in the model's Classes, or -1 for a regression.
func (p *Prediction) Class(i int) int { return p.b.Class(i) }

// Label returns the class that the model decides on, or a regression's value as text.
func (p *Prediction) Label(i int) string {
	if classes := p.b.Classes(); classes != nil {
		return classes[p.Class(i)]
	}
	return table.FormatNumber(p.Value(i))
}

// Value returns a regression's value: the mean under its likelihood, or a quantile loss's quantile. For a classifier it is Class.
func (p *Prediction) Value(i int) float64 {
	if p.b.Classes() == nil {
		return p.Values(i)[0]
	}
	return float64(p.Class(i))
}

// Values returns the value of each of a model's targets, in the order of Schema.Targets. For a label
// that is its probability. With one target it holds a regression's Value, and is nil for a classifier.
func (p *Prediction) Values(i int) []float64 { return p.b.Values(i) }

// LogDensity returns log p(x) under a generative model.
func (p *Prediction) LogDensity(i int) (float64, error) {
	if p.b.Density == nil {
		return 0, advice.Errorf("expit: no density was asked for; set %s", advice.Setting("PredictOptions.LogDensity"))
	}
	return p.b.Density[0][i], nil
}

// Flags says what had to be made up for the row.
func (p *Prediction) Flags(i int) Flags {
	if i >= len(p.b.Flags) {
		return 0
	}
	return Flags(p.b.Flags[i])
}

// An Interval is a range that holds a quantity with the probability asked for.
type Interval struct{ Lower, Upper float64 }

var errNoIntervals = advice.Errorf("expit: no intervals were asked for; set %s", advice.Setting("PredictOptions.Level"))

// Interval returns, for a regression, the range of a new observation at row i,
// noise included. For two classes it is the range of the second's probability, and
// so it is for a share unless the rows have their trials as weights.
func (p *Prediction) Interval(i int) (Interval, error) {
	switch len(p.b.Bounds) {
	case 0:
		return Interval{}, errNoIntervals
	case 2:
		return Interval{}, errors.New("expit: the model has intervals on its scores only; use ScoreIntervals")
	}
	return Interval{p.b.Bounds[2][i], p.b.Bounds[3][i]}, nil
}

// ScoreIntervals returns the range of each score of row i. For a regression that
// is the band around the fitted curve, without the noise.
func (p *Prediction) ScoreIntervals(i int) ([]Interval, error) {
	if p.b.Bounds == nil {
		return nil, errNoIntervals
	}
	out := make([]Interval, len(p.Scores(i)))
	for k := range out {
		out[k] = Interval{p.b.Bounds[0][i*len(out)+k], p.b.Bounds[1][i*len(out)+k]}
	}
	return out, nil
}
