package expit

import (
	"errors"

	"github.com/expit-go/expit/internal/data/encode"
	"github.com/expit-go/expit/internal/model"
)

// Probabilities writes each class's probability for one row, which is as for
// NumberRow and must not overlap dst. It allocates nothing.
func (m *Model) Probabilities(dst, row []float64) error { return m.open().Probabilities(dst, row) }

// Scores writes f(x;θ) for one row, which is as for Probabilities: logits, an
// SVM's margins, a regression's value before any link. It allocates nothing.
func (m *Model) Scores(dst, row []float64) error { return m.open().Scores(dst, row) }

// Label returns the class that the model decides on for one row, which is as for
// NumberRow. It allocates nothing.
func (m *Model) Label(row []float64) (label string, err error) { return m.open().Label(row) }

// A Result is all that a model says about one row. The zero value is ready.
type Result struct {
	Label  string    // empty for a regression
	Class  int       // the position of Label in the model's Classes, or -1
	Value  float64   // as from Prediction.Value
	Values []float64 // as from Prediction.Values
	Scores []float64 // f(x;θ)
	Proba  []float64 // empty if the model has no probabilities
	Flags  Flags
}

// PredictRow scores a row in any form. It reuses the slices of dst, so that it
// allocates nothing once dst has been used.
func (m *Model) PredictRow(dst *Result, row Row) error {
	if dst == nil {
		return errors.New("expit: PredictRow needs a Result to write to")
	}
	return m.open().PredictRow(&row.row, func(label string, class int, values, scores, proba []float64, flags encode.Flags) {
		value := float64(class)
		if values != nil {
			value = values[0]
		}
		*dst = Result{label, class, value, append(dst.Values[:0], values...), append(dst.Scores[:0], scores...), append(dst.Proba[:0], proba...), Flags(flags)}
	})
}

// A Row is one row to score. It borrows what it is made from.
type Row struct{ row model.Row }

// NumberRow is a row with a number for each column of the model's Schema, in that
// order. NaN is a missing cell, and a date is days since 1970.
func NumberRow(values []float64) Row { return Row{model.Row{Numbers: values}} }

// SparseRow is a row of numbers that is zero but for the given columns, which count from 0.
func SparseRow(index []int32, values []float64) Row {
	return Row{model.Row{Form: model.SparseForm, Index: index, Numbers: values}}
}

// StringRow is a row of raw values by column name, spelled as in a file. An empty
// value is a missing cell. Extra names are ignored, and an absent one is an error.
func StringRow(values map[string]string) Row {
	return Row{model.Row{Form: model.StringsForm, Strings: values}}
}

// ValueRow is like StringRow for values as encoding/json decodes them, or as a program
// has them: strings, numbers, booleans, time.Time, and nil for a missing cell.
func ValueRow(values map[string]any) Row {
	return Row{model.Row{Form: model.ValuesForm, Values: values}}
}

// WithOffset gives the row an offset, for a model that was fitted with one. A row
// by name may instead hold it under the name of the offset's column. For a model with
// an exposure, that column holds the exposure itself, while the offset is its logarithm.
func (r Row) WithOffset(offset float64) Row {
	r.row.Offset, r.row.HasOffset = offset, true
	return r
}
