package expit

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"strings"

	"github.com/expit-go/expit/internal/data/encode"
	"github.com/expit-go/expit/internal/data/table"
)

// A Row is one row to score. It borrows what it is made from.
type Row struct {
	form      rowForm
	hasOffset bool
	offset    float64
	numbers   []float64
	index     []int32
	strings   map[string]string
	values    map[string]any
}

type rowForm uint8

const (
	numbersForm rowForm = iota
	sparseForm
	stringsForm
	valuesForm
)

// NumberRow is a row with a number for each column of the model's Schema, in that
// order. NaN is a missing cell, and a date is days since 1970.
func NumberRow(values []float64) Row { return Row{numbers: values} }

// SparseRow is a row of numbers that is zero but for the given columns, which count from 0.
func SparseRow(index []int32, values []float64) Row {
	return Row{form: sparseForm, index: index, numbers: values}
}

// StringRow is a row of raw values by column name, spelled as in a file. An empty
// value is a missing cell. Extra names are ignored, and an absent one is an error.
func StringRow(values map[string]string) Row { return Row{form: stringsForm, strings: values} }

// ValueRow is like StringRow for values as encoding/json decodes them, or as a program
// has them: strings, numbers, booleans, time.Time, and nil for a missing cell.
func ValueRow(values map[string]any) Row { return Row{form: valuesForm, values: values} }

// WithOffset gives the row an offset, for a model that was fitted with one. A row
// by name may instead hold it under the name of the offset's column.
func (r Row) WithOffset(offset float64) Row {
	r.offset, r.hasOffset = offset, true
	return r
}

func (r *Row) encode(e *encode.Encoding, dst *encode.Row) error {
	switch r.form {
	case sparseForm:
		return e.SparseNumbers(dst, r.index, r.numbers)
	case stringsForm:
		return e.Strings(dst, r.strings)
	case valuesForm:
		return e.Values(dst, r.values)
	}
	return e.Numbers(dst, r.numbers)
}

// findOffset returns the offset for a model that needs one.
func (r *Row) findOffset(e *encode.Encoding) (float64, error) {
	offset, ok := r.offset, r.hasOffset
	if !ok && e.OffsetName != "" {
		text := r.strings[e.OffsetName]
		switch v := reflect.ValueOf(r.values[e.OffsetName]); {
		case v.CanFloat():
			offset, ok = v.Float(), true
		case v.CanInt():
			offset, ok = float64(v.Int()), true
		case v.Kind() == reflect.String:
			text = v.String()
		}
		if !ok {
			offset, ok = table.ParseNumber(strings.TrimSpace(text), false)
		}
	}
	if !ok {
		return 0, errNeedsOffset(e, "give it as a number, by name or with Row.WithOffset")
	}
	if math.IsNaN(offset) || math.IsInf(offset, 0) {
		return 0, fmt.Errorf("the offset is %g, not a finite number", offset)
	}
	return offset, nil
}

var errUnwantedOffset = errors.New("the row has an offset, but the model was fitted without one")
