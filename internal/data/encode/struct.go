package encode

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"unsafe"

	"github.com/expit-go/expit/internal/data/structure"
	"github.com/expit-go/expit/internal/data/table"
)

// A Struct encodes the values of one struct type. Its methods take a value's address.
type Struct struct {
	Fields []*structure.Field // by input
	Offset *structure.Field   // nil unless one was asked for

	e      *Encoding
	truths [][2]float64 // by input: the cells for false and true
}

// Struct finds a field of t for each input, and for the offset unless its name is empty.
// The error names every column that has no field, or one of the wrong type.
func (e *Encoding) Struct(t reflect.Type, offset string) (*Struct, error) {
	fields, err := structure.Fields(t)
	if err != nil {
		return nil, err
	}
	n := e.NumInputs()
	names := make([]string, n, n+1)
	for k := range names {
		names[k] = e.Input(k).Name
	}
	if offset != "" {
		names = append(names, offset)
	}
	matched, err := structure.Match(fields, names)
	if err != nil {
		return nil, err
	}
	s := &Struct{e: e, Fields: matched[:n], truths: make([][2]float64, n)}
	var absent []string
	var faults []error
	for k, f := range matched {
		switch {
		case f == nil:
			absent = append(absent, names[k])
		case k == n:
			if s.Offset = f; f.Kind != structure.Float && f.Kind != structure.Integer {
				faults = append(faults, fmt.Errorf("field %s is %v, but the offset %q needs a number", f.Path, f.Type, offset))
			}
		default:
			faults = append(faults, s.admit(k))
		}
	}
	if absent != nil {
		faults = append(faults, fmt.Errorf("no exported field is named or tagged %s", table.ListUpTo(20, absent)))
	}
	return s, errors.Join(faults...)
}

// admit prepares to read input k, if its field's type suits it.
func (s *Struct) admit(k int) error {
	f, in := s.Fields[k], s.e.Input(k)
	s.truths[k] = [2]float64{0, 1}
	number, text := f.Kind == structure.Float || f.Kind == structure.Integer, f.Kind == structure.String
	var suits bool
	var needs string
	switch {
	case in.Kind == table.Category:
		x := &s.e.laid().indexed(s.e).levels[k]
		s.truths[k] = x.truths(in.Levels)
		suits = text || (number || f.Kind == structure.Duration) && len(x.byNumber) > 0 || f.Kind == structure.Time && len(x.byDate) > 0 ||
			f.Kind == structure.Bool && s.truths[k] != [2]float64{unseen, unseen}
		needs = "a string for levels such as " + table.ListUpTo(3, in.Levels)
	case in.Kind == table.Text:
		suits, needs = text, "a string"
	case in.Kind == table.Date:
		suits, needs = text || f.Kind == structure.Time, "a time.Time or a string"
	case in.Kind == table.Boolean:
		suits, needs = text || number || f.Kind == structure.Bool, "a bool"
	case in.Clock:
		suits, needs = text || number || f.Kind == structure.Duration, "a time.Duration, seconds or a string"
	default:
		suits, needs = number || f.Kind == structure.Bool, "a number"
	}
	if !suits {
		return fmt.Errorf("field %s is %v, but column %q needs %s", f.Path, f.Type, in.Name, needs)
	}
	return nil
}

// truths returns the cells for false and true, which levels may spell as no and yes, or 0 and 1.
func (x *levelIndex) truths(levels []string) [2]float64 {
	cells := [2]float64{x.find(x.byNumber, 0), x.find(x.byNumber, 1)}
	for c, level := range levels {
		if truth, ok := table.ParseBool(level); truth {
			cells[1] = float64(c)
		} else if ok {
			cells[0] = float64(c)
		}
	}
	return cells
}

// Encode encodes one value.
func (s *Struct) Encode(dst *Row, p unsafe.Pointer) error {
	w := dst.start(s.e)
	cells := w.blank()
	for k, f := range s.Fields {
		if f.Kind == structure.String {
			text := f.Text(p)
			if cells[k] = w.parse(k, text); w.refused(k, cells[k]) {
				return s.e.refusal(k, text)
			}
			continue
		}
		v := f.Number(p)
		if cells[k] = v; s.e.kind(k) == table.Number && v-v == 0 && !w.l.isCode(v) {
			continue
		}
		if cells[k] = s.cell(w, k, v, p); w.refused(k, cells[k]) {
			return s.e.refusal(k, table.FormatNumber(v))
		}
	}
	w.write(cells)
	dst.finish()
	return nil
}

// exactIntegers is the size below which a float64 tells all integers apart.
const exactIntegers = 1 << 53

// cell returns that of input k, whose field reads as v.
func (s *Struct) cell(w *writer, k int, v float64, p unsafe.Pointer) float64 {
	switch f := s.Fields[k]; {
	case math.IsNaN(v):
		return v
	case f.Kind == structure.Bool:
		return s.truths[k][int(v)]
	case s.e.kind(k) != table.Category:
	case f.Kind == structure.Time:
		return w.x.levels[k].find(w.x.levels[k].byDate, v)
	case f.Kind == structure.Integer && math.Abs(v) >= exactIntegers:
		w.key = f.AppendDigits(w.key[:0], p)
		if c, ok := w.x.levels[k].byKey[string(w.key)]; ok {
			return float64(c)
		}
		return unseen
	}
	return w.fromNumber(k, v)
}
