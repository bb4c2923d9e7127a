package encode

import (
	"errors"
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/expit-go/expit/internal/data/table"
)

// Validate checks an encoding from an untrusted source, and readies it for use.
// Its time and memory are in proportion to the encoding's JSON.
func (e *Encoding) Validate() error {
	if e == nil {
		return errors.New("the encoding is missing")
	}
	if err := e.validate(); err != nil {
		return fmt.Errorf("encoding: %w", err)
	}
	l := e.lay()
	if l.width < 1 || l.width > table.MaxSize {
		return fmt.Errorf("encoding: it gives %d values; there must be 1 to %d", l.width, table.MaxSize)
	}
	if l.text && !e.Sparse {
		return errors.New("encoding: it has text and is not sparse")
	}
	if e.layout == nil {
		e.layout = l
	}
	return nil
}

func (e *Encoding) validate() error {
	n := e.NumInputs()
	switch {
	case e.Task > Unsupervised:
		return fmt.Errorf("unknown task %d", e.Task)
	case e.Rules < 0 || e.Rules > currentRules:
		return fmt.Errorf("unknown rules %d for reading cells", e.Rules)
	case e.Unseen > Refuse:
		return fmt.Errorf("unknown policy %d for unseen levels", e.Unseen)
	case e.Task == Classify && len(e.Classes) < 2, e.Task != Classify && len(e.Classes) > 0, len(e.Classes) > table.MaxClasses:
		return fmt.Errorf("%d classes do not suit the task", len(e.Classes))
	case len(newClassIndex(e.Classes).byKey) != len(e.Classes) || slices.Contains(e.Classes, ""):
		return errors.New("a class is empty or occurs twice")
	case e.Columns < 1 || e.Columns > table.MaxSize || n < 1:
		return fmt.Errorf("%d of %d columns are in use; there must be 1 to %d", n, e.Columns, table.MaxSize)
	case e.Base != 0 && e.Base != 1:
		return fmt.Errorf("columns count from %d, not from 0 or 1", e.Base)
	case e.Means != nil && len(e.Means) != n || !finite(e.Means):
		return fmt.Errorf("there must be a finite mean for each of %d inputs", n)
	}
	for k, j := range e.Positions {
		if len(e.Positions) != n || j < 0 || int(j) >= e.Columns || k > 0 && j <= e.Positions[k-1] {
			return fmt.Errorf("position %d is out of place", j)
		}
	}
	for g, k := range e.Gaps {
		if k < 0 || k >= n || g > 0 && k <= e.Gaps[g-1] || e.Input(k).Kind == table.Text {
			return fmt.Errorf("the gap indicator of input %d is out of place", k)
		}
	}
	names := make([]string, len(e.Inputs))
	for k := range e.Inputs {
		in := &e.Inputs[k]
		if in.Position < 0 || in.Position >= e.Columns || k > 0 && in.Position <= e.Inputs[k-1].Position {
			return fmt.Errorf("column %q is out of place", in.Name)
		}
		_, gap := slices.BinarySearch(e.Gaps, k)
		if err := in.validate(gap); err != nil {
			return fmt.Errorf("column %q: %w", in.Name, err)
		}
		names[k] = in.Name
	}
	left := table.MaxSize / 2 // so that the width cannot overflow
	for i := range e.Bases {
		if err := e.validateBasis(&e.Bases[i]); err != nil {
			return err
		}
		if left -= e.basisWidth(&e.Bases[i]); left < 0 {
			return errors.New("the bases are too wide")
		}
	}
	if err := table.CheckNames(names); err != nil {
		return err
	}
	return e.checkText()
}

func (in *Input) validate(gap bool) error {
	n := len(in.Levels)
	switch {
	case in.Kind > table.Text || in.Order > table.MonthFirst || in.FirstYear < 0 || in.FirstYear > 9999:
		return errors.New("unknown kind, date order or first year")
	case in.numeric() != (n == 0):
		return fmt.Errorf("%d levels do not suit a %v", n, in.Kind)
	case in.GapOnly && (!gap || !in.numeric()):
		return errors.New("it has neither a value nor a gap indicator")
	case in.Shares != nil && (in.Kind != table.Category || len(in.Shares) != n || !finite(in.Shares)):
		return errors.New("its shares do not match its levels")
	case in.IDF != nil && (in.Kind != table.Text || len(in.IDF) != n):
		return errors.New("its idf does not match its words")
	case slices.ContainsFunc(in.IDF, func(v float64) bool { return !(v > 0.5 && v < 1000) }):
		return errors.New("an idf is out of range")
	}
	seen := make(map[string]bool, n)
	for _, level := range in.Levels {
		key := level
		if in.Kind == table.Category {
			key = keyOf(level, in.ExactCase)
		}
		if key == "" || seen[key] {
			return fmt.Errorf("level %q is empty or occurs twice", level)
		}
		seen[key] = true
	}
	return nil
}

func finite(values []float64) bool {
	return !slices.ContainsFunc(values, func(v float64) bool { return v-v != 0 })
}

// checkText refuses text that JSON would change.
func (e *Encoding) checkText() error {
	check := func(column string, texts ...string) error {
		for _, text := range texts {
			if !utf8.ValidString(text) {
				return fmt.Errorf("column %q: the text %q is not UTF-8; convert it first", column, text)
			}
		}
		return nil
	}
	err := errors.Join(check(e.Target, e.Target), check(e.Target, e.Classes...))
	for k := 0; err == nil && k < len(e.Inputs); k++ {
		in := &e.Inputs[k]
		err = errors.Join(check(in.Name, in.Name), check(in.Name, in.Levels...))
	}
	return err
}
