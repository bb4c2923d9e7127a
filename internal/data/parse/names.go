package parse

import (
	"strconv"

	"github.com/expit-go/expit/internal/advice"
	"github.com/expit-go/expit/internal/data/table"
)

// An index finds a file's columns by name.
type index struct {
	names         []string
	exact, folded map[string]int
}

// These stand in an index for no column, and for more than one.
const (
	absent   = -1
	repeated = -2
)

func newIndex(names []string) *index {
	return &index{names: names, exact: positions(names, func(s string) string { return s })}
}

func positions(names []string, key func(string) string) map[string]int {
	m := make(map[string]int, len(names))
	for j, name := range names {
		name = key(name)
		if _, twice := m[name]; twice {
			j = repeated
		}
		m[name] = j
	}
	return m
}

// byName returns the position of a column, or absent, or repeated.
func (x *index) byName(name string) int {
	if j, ok := x.exact[name]; ok {
		return j
	}
	if x.folded == nil {
		x.folded = positions(x.names, table.FoldName)
	}
	if j, ok := x.folded[table.FoldName(name)]; ok {
		return j
	}
	return absent
}

// find resolves a name, or a number from 1, that the user gave in an option.
func (x *index) find(option setting, name string, named bool) (int, error) {
	j := x.byName(name)
	if n, err := strconv.Atoi(name); j == absent && err == nil && n >= 1 && n <= len(x.names) {
		j = n - 1
	}
	switch {
	case j >= 0:
		return j, nil
	case j == repeated:
		return 0, advice.Errorf("%s names %q, and more than one column is called that; give its number", option, name)
	case !named:
		return 0, advice.Errorf("%s names %q, but the file has no header; give a column's number from 1 to %d, or set %s", option, name, len(x.names), setting("Header"))
	}
	return 0, advice.Errorf("%s names %q, but the columns are %s", option, name, listed(x.names))
}

func listed(names []string) string { return table.ListUpTo(20, names) }
