package encode

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/expit-go/expit/internal/data/table"
)

// A Row holds one encoded row, and the memory to make it. The zero value is
// ready, and allocates only while it grows. Each goroutine needs its own.
type Row struct {
	// X is the row under a dense encoding, and Index and Values under a sparse one.
	// They are valid until the row is used again.
	X      []float64
	Index  []int32
	Values []float64
	Flags  Flags

	w      writer
	sorted []int32
}

func (r *Row) start(e *Encoding) *writer {
	w := &r.w
	w.use(e)
	if w.index, w.values = w.index[:0], w.values[:0]; !e.Sparse {
		w.dense = table.Resize(w.dense, w.l.width)
	}
	return w
}

func (r *Row) finish() {
	w := &r.w
	if r.X, r.Index, r.Values, r.Flags = nil, w.index, w.values, w.flags; !w.e.Sparse {
		r.X, r.Index, r.Values = w.dense, nil, nil
	}
	clear(w.texts)
}

// Numbers encodes a row that has a number for each input, or for each column of
// the training table. NaN is missing, a date is days since 1970, and a category
// is the number that its level spells.
func (e *Encoding) Numbers(dst *Row, values []float64) error {
	n := e.NumInputs()
	if len(values) != n && len(values) != e.Columns {
		return fmt.Errorf("the row has %d values, but the model takes %d", len(values), e.sparseWidth())
	}
	w := dst.start(e)
	cells := w.blank()
	for k := range cells {
		v := values[k]
		if len(values) != n {
			v = values[e.position(k)]
		}
		if cells[k] = v; v-v == 0 && e.kind(k) == table.Number && !w.l.isCode(v) {
			continue
		}
		if in := e.Inputs; in != nil && !in[k].numeric() && len(w.x.levels[k].byNumber) == 0 && !math.IsNaN(v) {
			return fmt.Errorf("column %q is %v, which a number cannot stand for; give the row's raw values by name", in[k].Name, in[k].Kind)
		}
		if cells[k] = w.fromNumber(k, v); w.refused(k, cells[k]) {
			return e.refusal(k, table.FormatNumber(v))
		}
	}
	w.write(cells)
	dst.finish()
	return nil
}

// SparseNumbers encodes a row that is zero but for the given inputs, which count
// from 0. All inputs must be numeric. A model of a LIBSVM file passes over an
// index past its width, and flags the row.
func (e *Encoding) SparseNumbers(dst *Row, index []int32, values []float64) error {
	w, n := dst.start(e), e.sparseWidth()
	if len(index) != len(values) {
		return fmt.Errorf("the row has %d indices for %d values", len(index), len(values))
	}
	if !w.l.numeric {
		return errors.New("the model has columns that are not plain numbers; give the row's raw values by name")
	}
	w.startSparse()
	ascending := true
	for i, j := range index {
		switch k, ok := e.inputAt(int(j)); {
		case j < 0 || int(j) >= n && !e.Numbered:
			return fmt.Errorf("index %d is outside the model's %d columns, which count from 0", j, n)
		case !ok:
			w.flags |= Unseen
		case math.IsInf(values[i], 0):
			return e.refusal(k, table.FormatNumber(values[i]))
		default:
			w.writeSparse(k, values[i])
		}
		ascending = ascending && (i == 0 || j > index[i-1])
	}
	if !ascending {
		dst.sorted = append(dst.sorted[:0], index...)
		slices.Sort(dst.sorted)
		for i, k := range dst.sorted[1:] {
			if k == dst.sorted[i] {
				return fmt.Errorf("index %d is given twice", k)
			}
		}
	}
	w.writeBases(w.cells)
	dst.finish()
	return nil
}

// Strings encodes a row of raw values, spelled as in a file, by the names of
// their columns. Extra names are ignored, and an absent one is an error.
func (e *Encoding) Strings(dst *Row, values map[string]string) error {
	w := dst.start(e)
	cells := w.blank()
	for k := range cells {
		text, ok := lookup(w, values, k)
		if !ok {
			return e.errAbsent(k)
		}
		if cells[k] = w.parse(k, text); w.refused(k, cells[k]) {
			return e.refusal(k, text)
		}
	}
	w.write(cells)
	dst.finish()
	return nil
}

// Values is Strings for values as encoding/json decodes them, or as a program
// has them: strings, numbers, booleans, time.Time, and nil for a missing cell.
func (e *Encoding) Values(dst *Row, values map[string]any) error {
	w := dst.start(e)
	cells := w.blank()
	for k := range cells {
		value, ok := lookup(w, values, k)
		if !ok {
			return e.errAbsent(k)
		}
		if cells[k], ok = w.fromValue(k, value); !ok {
			return fmt.Errorf("column %q: a value of type %T does not suit a %v", e.Input(k).Name, value, e.Input(k).Kind)
		}
		if w.refused(k, cells[k]) {
			return e.refusal(k, fmt.Sprint(value))
		}
	}
	w.write(cells)
	dst.finish()
	return nil
}

func (w *writer) fromValue(k int, value any) (cell float64, ok bool) {
	kind := w.e.kind(k)
	switch v := value.(type) {
	case nil:
		return w.parse(k, ""), true
	case json.Number:
		if f, err := v.Float64(); err == nil && kind == table.Number { // JSON has no decimal comma
			return w.fromNumber(k, f), true
		}
	case time.Duration:
		if w.e.Inputs != nil && w.e.Inputs[k].Clock {
			return v.Seconds(), true
		}
	case time.Time:
		if v.IsZero() {
			return math.NaN(), kind == table.Date
		}
		return table.Days(v), kind == table.Date
	}
	switch v := reflect.ValueOf(value); {
	case v.Kind() == reflect.String:
		return w.parse(k, v.String()), true
	case v.Kind() == reflect.Bool:
		return w.parse(k, strconv.FormatBool(v.Bool())), true
	case kind == table.Date: // a number could be days, seconds or 20060131
	case v.CanFloat():
		return w.fromNumber(k, v.Float()), true
	case v.CanInt():
		return w.fromNumber(k, float64(v.Int())), true
	case v.CanUint():
		return w.fromNumber(k, float64(v.Uint())), true
	}
	return 0, false
}

// lookup finds the value of input k, under its own name or else under one name
// that differs by case or padding.
func lookup[V any](w *writer, values map[string]V, k int) (value V, ok bool) {
	if w.e.Inputs == nil {
		w.key = table.AppendDefaultName(w.key[:0], w.e.position(k), w.e.Numbered, w.e.Base)
		value, ok = values[string(w.key)]
		return value, ok
	}
	name := w.e.Inputs[k].Name
	if value, ok = values[name]; ok {
		return value, true
	}
	matches := 0
	for other, v := range values {
		if strings.EqualFold(strings.TrimSpace(other), name) && !w.e.hasInput(other) {
			value, matches = v, matches+1
		}
	}
	return value, matches == 1
}

func (e *Encoding) hasInput(name string) bool {
	for k := range e.Inputs {
		if e.Inputs[k].Name == name {
			return true
		}
	}
	return false
}

func (e *Encoding) errAbsent(k int) error {
	return fmt.Errorf("the row has no value named %q; give an empty one if it is missing", e.Input(k).Name)
}
