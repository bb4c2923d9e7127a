package encode

import (
	"fmt"
	"math"
	"strings"

	"github.com/expit-go/expit/internal/cpu/team"
	"github.com/expit-go/expit/internal/data/table"
)

// bad is the cell for a value that does not suit its input.
var bad = math.Inf(1)

// unnamed is any input of an encoding that lists none.
var unnamed Input

// parse returns the cell of input k for a raw value.
func (w *writer) parse(k int, text string) float64 {
	in := &unnamed
	if w.e.Inputs != nil {
		in = &w.e.Inputs[k]
	}
	if in.Kind == table.Number && !in.DecimalComma {
		if v, ok := table.ParsePlain(text); ok && !w.l.isCode(v) {
			return v
		}
	}
	if in.Kind == table.Text {
		w.texts[k] = text
		return 0
	}
	text = strings.TrimSpace(text)
	if w.l.missing.Has(text) {
		return math.NaN()
	}
	if in.Kind == table.Category {
		w.key = appendKey(w.key[:0], text, in.ExactCase)
		if c, ok := w.x.levels[k].byKey[string(w.key)]; ok {
			return float64(c)
		} else if len(w.key) > 0 {
			return unseen
		}
		return math.NaN()
	}
	if text == "-" && in.DashIsZero {
		return 0
	}
	if table.IsMissing(text) {
		return math.NaN()
	}
	if in.Kind == table.Date {
		if v, ok := table.ParseDate(text, in.Order, in.FirstYear); ok {
			return v
		}
		return bad
	}
	if in.Clock {
		if v, ok := table.ParseClock(text); ok {
			return v
		}
	}
	if truth, ok := table.ParseBool(text); ok && truth {
		return 1
	} else if ok {
		return 0
	}
	if v, ok := table.ParseNumber(text, in.DecimalComma); ok && !math.IsInf(v, 0) {
		return w.fromNumber(k, v)
	}
	return bad
}

// parseLevels writes the cell of input k for each level of a column, on all cores if there are many.
func (e *Encoding) parseLevels(k int, column *table.Column, cells []float64) {
	const levelsPerTask = 4096
	tasks := (len(cells) + levelsPerTask - 1) / levelsPerTask
	team.Run(team.Func(func(_, task int) {
		var w writer
		w.use(e)
		for level := task * levelsPerTask; level < min((task+1)*levelsPerTask, len(cells)); level++ {
			cells[level] = w.parse(k, column.Text(float64(level)))
		}
	}), tasks, team.Size())
}

// fromNumber returns the cell of input k for a number.
func (w *writer) fromNumber(k int, v float64) float64 {
	if math.IsInf(v, 0) {
		return bad
	}
	if w.l.isCode(v) && w.e.kind(k) != table.Text && w.e.kind(k) != table.Date {
		return math.NaN()
	}
	switch w.e.kind(k) {
	case table.Category:
		x := &w.x.levels[k]
		return x.find(x.byNumber, v)
	case table.Text:
		if w.texts[k] = ""; !math.IsNaN(v) {
			w.texts[k] = table.FormatNumber(v)
		}
	case table.Boolean:
		if v != 0 && v != 1 && !math.IsNaN(v) {
			return bad
		}
	}
	return v
}

// refused reports whether a cell of input k cannot be encoded.
func (w *writer) refused(k int, cell float64) bool {
	return cell == bad || cell == unseen && w.e.Unseen == Refuse && w.e.kind(k) == table.Category
}

// refusal explains why a value, spelled text, was refused.
func (e *Encoding) refusal(k int, text string) error {
	in := e.Input(k)
	switch in.Kind {
	case table.Category:
		return fmt.Errorf("column %q: level %.60q was not in the training rows, and the model refuses unseen levels; it knows %s", in.Name, text, table.List(in.Levels))
	case table.Date:
		return fmt.Errorf("column %q: %.60q is not a date with one meaning; write it as 2006-01-31", in.Name, text)
	case table.Boolean:
		return fmt.Errorf("column %q: %.60q is not true, false, yes, no, 1 or 0", in.Name, text)
	}
	return fmt.Errorf("column %q: %.60q is not a finite number", in.Name, text)
}
