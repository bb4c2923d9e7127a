package encode

import (
	"fmt"
	"slices"

	"github.com/expit-go/expit/internal/data/table"
)

// match returns the table's column for each input. If that is nil, column j is input j+shift.
func (e *Encoding) match(s *table.Schema) (columns []int, shift int, err error) {
	n := e.NumInputs()
	switch {
	case s.Numbered && e.Numbered:
		return nil, s.Base - e.Base, nil
	case e.Positions != nil && s.Sparse && (s.Width == e.Columns || s.Numbered && s.Width < e.Columns):
		return nil, 0, nil
	case s.Numbered && n == e.Columns && s.Width <= n: // the file's last columns may be all zeros
		return nil, 0, nil
	case e.Inputs != nil && slices.EqualFunc(e.Inputs, s.Columns, func(in Input, c table.Column) bool { return in.Name == c.Name }):
		return nil, 0, nil
	case e.Named && s.Named:
		columns, err = e.matchNames(s, func(k int) string { return e.Input(k).Name })
		return columns, 0, err
	case s.Named && s.Width >= n: // a header may give the default names
		if columns, err := e.matchNames(s, func(k int) string { return e.Input(k).Name }); err == nil {
			return columns, 0, nil
		}
	}
	if e.Inputs != nil && len(s.Fields) == len(e.Fields) && len(e.Fields) > 0 {
		// The file has the training file's columns, target and all.
		field := make(map[string]string, len(e.Fields))
		for f, name := range e.Fields {
			field[name] = s.Fields[f]
		}
		columns, err = e.matchNames(s, func(k int) string { return field[e.Inputs[k].Name] })
		return columns, 0, err
	}
	switch {
	case s.Width == n && (e.Positions == nil || !s.Sparse):
		return nil, 0, nil
	case s.Width == e.Columns:
		columns = make([]int, n)
		for k := range columns {
			columns[k] = e.position(k)
		}
		return columns, 0, nil
	}
	return nil, 0, fmt.Errorf("the data has %d feature columns and the model was fitted to %d; without names on both sides, they are matched by position", s.Width, e.Columns)
}

// matchNames takes a name as it is or, failing that, the one unclaimed column
// that differs from it by case or padding.
func (e *Encoding) matchNames(s *table.Schema, name func(k int) string) ([]int, error) {
	exact := make(map[string]int, len(s.Columns))
	for j, c := range s.Columns {
		exact[c.Name] = j
	}
	columns, pending := make([]int, e.NumInputs()), []int(nil)
	for k := range columns {
		j, ok := exact[name(k)]
		if columns[k] = j; !ok {
			pending = append(pending, k)
		}
		delete(exact, name(k))
	}
	if pending == nil {
		return columns, nil
	}
	loose := map[string][]int{}
	for other, j := range exact {
		key := keyOf(other, false)
		loose[key] = append(loose[key], j)
	}
	var absent []string
	for _, k := range pending {
		key := keyOf(name(k), false)
		if len(loose[key]) == 1 {
			columns[k] = loose[key][0]
			delete(loose, key)
		} else {
			absent = append(absent, e.Input(k).Name)
		}
	}
	if absent != nil {
		return nil, fmt.Errorf("the data lacks a column that the model needs: %s", table.List(absent))
	}
	return columns, nil
}
