package data

import (
	"slices"

	"github.com/expit-go/expit/internal/table"
)

// WithNumber returns a schema that also reads the named column, as numbers. That
// brings in a column that a model does not use, such as one of costs.
func (s *Schema) WithNumber(name string) *Schema {
	names := s.Names()
	if slices.Contains(names, name) {
		return s
	}
	wider := *s
	wider.Width, wider.Columns = s.Width+1, nil
	for j := range names {
		wider.Columns = append(wider.Columns, (*table.Schema)(s).Column(j))
	}
	wider.Columns = append(wider.Columns, table.Column{Name: name, Declared: true})
	return &wider
}
