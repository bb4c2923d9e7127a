package data

import (
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/expit-go/expit/internal/table"
)

// A Schema describes the columns of a data set, or those that a model needs.
// It must not be changed.
type Schema table.Schema

// Names lists the feature columns.
func (s *Schema) Names() []string {
	names := make([]string, s.Width)
	for j := range names {
		names[j] = (*table.Schema)(s).Column(j).Name
	}
	return names
}

// String gives a line for each column, with its kind.
func (s *Schema) String() string {
	var b strings.Builder
	w := tabwriter.NewWriter(&b, 0, 0, 2, ' ', 0)
	if t := (*table.Schema)(s); s.Columns == nil && s.Width > 0 {
		kind := "numbers"
		if s.Sparse {
			kind = "sparse numbers"
		}
		fmt.Fprintf(w, "%s to %s\t%s\n", t.Column(0).Name, t.Column(s.Width-1).Name, kind)
	}
	for _, c := range s.Columns {
		if c.Kind != table.Category {
			c.Levels = nil
		}
		fmt.Fprintf(w, "%s\t%v%s\n", c.Name, c.Kind, someLevels(c.Levels))
	}
	if s.Target != nil {
		fmt.Fprintf(w, "%s\ttarget%s\n", s.Target.Name, someLevels(s.Target.Levels))
	}
	if s.WeightName != "" {
		fmt.Fprintf(w, "%s\tweights\n", s.WeightName)
	}
	if s.OffsetName != "" {
		fmt.Fprintf(w, "%s\toffset\n", s.OffsetName)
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
