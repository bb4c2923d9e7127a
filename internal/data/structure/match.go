package structure

import (
	"fmt"
	"strings"

	"github.com/expit-go/expit/internal/data/table"
)

var punctuation = strings.NewReplacer("-", "", ".", "")

func loose(name string) string { return punctuation.Replace(table.FoldName(name)) }

// Match returns the field for each column, or nil where there is none. An exact name goes before
// one that differs by case or punctuation, and that before the Go name of a field with a json tag.
func Match(fields []Field, columns []string) ([]*Field, error) {
	matched, taken := make([]*Field, len(columns)), map[*Field]bool{}
	for _, pass := range []struct {
		name func(*Field) string
		key  func(string) string
	}{
		{func(f *Field) string { return f.Name }, strings.TrimSpace},
		{func(f *Field) string { return f.Name }, loose},
		{func(f *Field) string { return f.alias }, loose},
	} {
		free, suitor := map[string][]*Field{}, map[*Field]string{}
		for i := range fields {
			if f := &fields[i]; !taken[f] {
				key := pass.key(pass.name(f))
				free[key] = append(free[key], f)
			}
		}
		for k, column := range columns {
			switch found := free[pass.key(column)]; {
			case matched[k] != nil || found == nil:
			case len(found) > 1:
				return nil, fmt.Errorf("fields %s and %s both answer to column %q; give one an expit tag", found[0].Path, found[1].Path, column)
			case taken[found[0]]:
				return nil, fmt.Errorf("field %s answers to both columns %q and %q; give it an expit tag", found[0].Path, suitor[found[0]], column)
			default:
				matched[k], taken[found[0]], suitor[found[0]] = found[0], true, column
			}
		}
	}
	return matched, nil
}
