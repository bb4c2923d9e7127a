package data

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/expit-go/expit/internal/data/table"
)

// A Schema describes the columns of a data set, or those that a model needs. It is immutable.
type Schema table.Sealed

func (s *Schema) open() *table.Schema { return (*table.Sealed)(s).Open() }

// A Kind says what a column's cells mean.
type Kind uint8

// The kinds of column.
const (
	Number   = Kind(table.Number)
	Boolean  = Kind(table.Boolean)
	Date     = Kind(table.Date)
	Category = Kind(table.Category)
	Text     = Kind(table.Text) // free text
)

func (k Kind) String() string { return table.Kind(k).String() }

// A ColumnInfo describes one column.
type ColumnInfo struct {
	Name   string
	Kind   Kind
	Levels []string // of a Category
}

// Width is the number of feature columns.
func (s *Schema) Width() int { return s.open().Width }

// Names lists the feature columns. A model of a wide sparse set lists only those that it uses.
func (s *Schema) Names() []string {
	return listColumns(s.open(), func(c table.Column) string { return c.Name })
}

// Columns describes the columns that Names lists. The result is a copy.
func (s *Schema) Columns() []ColumnInfo {
	return listColumns(s.open(), func(c table.Column) ColumnInfo {
		info := ColumnInfo{Name: c.Name, Kind: Kind(c.Kind)}
		if c.Kind == table.Category {
			info.Levels = slices.Clone(c.Levels)
		}
		return info
	})
}

func listColumns[T any](s *table.Schema, describe func(table.Column) T) []T {
	list := make([]T, cmp.Or(len(s.Needed), s.Width))
	for k := range list {
		j := k
		if s.Needed != nil {
			j = int(s.Needed[k])
		}
		list[k] = describe(s.Column(j))
	}
	return list
}

// Target describes the column to predict, and is nil if there is none. Its kind is
// Number if every label is one, even where they stand for classes, and otherwise Category.
func (s *Schema) Target() *ColumnInfo {
	switch t := s.open().Target; {
	case t == nil:
		return nil
	case t.Levels == nil:
		return &ColumnInfo{Name: t.Name, Kind: Number}
	default:
		return &ColumnInfo{Name: t.Name, Kind: Category, Levels: slices.Clone(t.Levels)}
	}
}

// Weights names the column of row weights, if there is one.
func (s *Schema) Weights() string { return s.open().WeightName }

// Offset names the column that is added to each row's score, if there is one. Of an exposure, the logarithm is added.
func (s *Schema) Offset() string { return s.open().OffsetName }

// String gives a line for each column, with its kind.
func (s *Schema) String() string {
	t := s.open()
	var b strings.Builder
	w := tabwriter.NewWriter(&b, 0, 0, 2, ' ', 0)
	if t.Columns == nil && t.Width > 0 {
		kind := "numbers"
		if t.Sparse {
			kind = "sparse numbers"
		}
		fmt.Fprintf(w, "%s to %s\t%s\n", t.Column(0).Name, t.Column(t.Width-1).Name, kind)
	}
	for _, c := range t.Columns {
		if c.Kind != table.Category {
			c.Levels = nil
		}
		fmt.Fprintf(w, "%s\t%v%s\n", c.Name, c.Kind, someLevels(c.Levels))
	}
	if t.Target != nil {
		fmt.Fprintf(w, "%s\ttarget%s\n", t.Target.Name, someLevels(t.Target.Levels))
	}
	if t.WeightName != "" {
		fmt.Fprintf(w, "%s\tweights\n", t.WeightName)
	}
	if t.Exposure {
		fmt.Fprintf(w, "%s\texposure\n", t.OffsetName)
	} else if t.OffsetName != "" {
		fmt.Fprintf(w, "%s\toffset\n", t.OffsetName)
	}
	if t.ClusterName != "" {
		fmt.Fprintf(w, "%s\tcluster\n", t.ClusterName)
	}
	w.Flush()
	return b.String()
}

func someLevels(levels []string) string {
	if len(levels) == 0 {
		return ""
	}
	return ": " + table.List(levels)
}

// Targets names the target columns if there are several, and is otherwise nil.
func (s *Schema) Targets() []string { return slices.Clone(s.open().Targets) }
