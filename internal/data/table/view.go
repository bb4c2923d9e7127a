package table

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/expit-go/expit/internal/data/rows"
)

// Subset returns a view of the given rows, in the given order. Rows may repeat.
func (t *Table) Subset(rows []int) (*Table, error) {
	if t.remote != nil {
		return nil, errRemote
	}
	if len(rows) > MaxSize || t.n > MaxSize {
		return nil, fmt.Errorf("a subset and its source can have at most %d rows", MaxSize)
	}
	v := *t
	v.n, v.pick, v.subset = len(rows), make([]int32, len(rows)), true
	v.features, v.memo, v.reordered = nil, new(memo), nil
	ascending := true
	for i, row := range rows {
		if row < 0 || row >= t.n {
			return nil, fmt.Errorf("a subset asks for row index %d of a data set with %d rows", row, t.n)
		}
		if v.pick[i] = int32(row); t.pick != nil {
			v.pick[i] = t.pick[row]
		}
		ascending = ascending && (i == 0 || v.pick[i] > v.pick[i-1])
	}
	for _, values := range v.overlay.Vectors() {
		if all := *values; all != nil {
			*values = make([]float64, len(rows))
			for i, row := range rows {
				(*values)[i] = all[row]
			}
		}
	}
	if t.disk != nil && !ascending {
		v.reordered = new(reordered)
	}
	return &v, nil
}

// AsPattern returns a view whose rows, and any rows that are drawn from it, are encoded as
// t's are, so that the models fitted to them read the same x. An earlier pattern stays.
func (t *Table) AsPattern() *Table {
	v := *t
	v.pattern, v.subset = cmp.Or(t.pattern, t), true
	return &v
}

// Pattern returns the table whose encoding these rows take, or nil for their own.
func (t *Table) Pattern() *Table { return t.pattern }

// WithWeights returns the table with a weight for each row.
func (t *Table) WithWeights(w []float64) (*Table, error) {
	v, err := t.with("weights", w, func(c *rows.Block) *[]float64 { return &c.W })
	if err != nil {
		return nil, err
	}
	v.features, v.memo = nil, new(memo)
	return v, nil
}

// WithOffset returns the table with an offset for each row.
func (t *Table) WithOffset(offset []float64) (*Table, error) {
	return t.with("offsets", offset, func(c *rows.Block) *[]float64 { return &c.Offset })
}

// WithClusters returns the table with each row in one of n clusters, numbered from 0.
func (t *Table) WithClusters(clusters []float64, n int) (*Table, error) {
	v, err := t.with("clusters", clusters, func(c *rows.Block) *[]float64 { return &c.Cluster })
	if err != nil {
		return nil, err
	}
	s := *t.schema
	s.Clusters, s.ClusterName = n, ""
	v.schema = &s
	return v, nil
}

// WithTarget returns the table with another target. The values of y are as in Chunk.Y.
func (t *Table) WithTarget(target *Target, y []float64) (*Table, error) {
	v, err := t.with("labels", y, func(c *rows.Block) *[]float64 { return &c.Y })
	if err != nil {
		return nil, err
	}
	s := *t.schema
	s.Target, s.Targets = target, nil
	v.schema, v.features, v.memo = &s, t.memo.peek(), new(memo)
	return v, nil
}

// WithTargets returns a table in memory with several targets, which it takes over.
func (t *Table) WithTargets(names []string, targets [][]float64) (*Table, error) {
	switch {
	case t.memory == nil || t.pick != nil:
		return nil, errors.New("several targets can be given only to a whole set in memory; name them when a file is read")
	case len(names) < 2 || len(names) != len(targets) || slices.ContainsFunc(targets, func(y []float64) bool { return len(y) != t.n }):
		return nil, fmt.Errorf("there must be two names or more, and for each a target with %d rows", t.n)
	}
	s, c := *t.schema, *t.memory
	s.Targets, s.Target, c.Targets, c.Y = names, &Target{Name: strings.Join(names, ",")}, targets, nil
	if err := CheckNames(names); err != nil {
		return nil, err
	}
	c.MarkTargets()
	return New(&s, &c)
}

// WithNames returns the table with a name for each column.
func (t *Table) WithNames(names []string) (*Table, error) {
	if t.remote != nil {
		return nil, errRemote
	}
	if len(names) != t.schema.Width {
		return nil, fmt.Errorf("there are %d names for %d columns", len(names), t.schema.Width)
	}
	if err := CheckNames(names); err != nil {
		return nil, err
	}
	v, s := *t, *t.schema
	if s.Named, s.Columns = true, slices.Clone(s.Columns); s.Columns == nil {
		s.Columns = make([]Column, s.Width)
	}
	field := positions(s.Fields, func(name string) string { return name })
	s.Fields = slices.Clone(s.Fields)
	for j, name := range names {
		if f, ok := field[s.Columns[j].Name]; ok {
			s.Fields[f] = name
		}
		s.Columns[j].Name = name
	}
	v.schema = &s
	return &v, nil
}

// CheckNames refuses names that cannot tell columns apart.
func CheckNames(names []string) error {
	seen := make(map[string]int, len(names))
	for j, name := range names {
		if name == "" {
			return fmt.Errorf("column %d has an empty name", j+1)
		}
		if first, ok := seen[name]; ok {
			return fmt.Errorf("columns %d and %d are both named %q", first+1, j+1, name)
		}
		seen[name] = j
	}
	return nil
}

// with replaces one of the vectors that have a value for each row.
func (t *Table) with(what string, values []float64, field func(*rows.Block) *[]float64) (*Table, error) {
	if t.remote != nil {
		return nil, errRemote
	}
	if len(values) != t.n {
		return nil, fmt.Errorf("there are %d %s for %d rows", len(values), what, t.n)
	}
	var alone rows.Block
	*field(&alone) = values
	if err := t.checkVectors(&alone, 0); err != nil {
		return nil, err
	}
	v := *t
	if t.memory == nil {
		*field(&v.overlay) = values
		return &v, nil
	}
	c := *t.memory
	if t.pick != nil {
		if stored, ok := scatter(values, t.pick, c.N); ok {
			values = stored
		} else { // copies of one stored row now differ
			c, v.pick, v.origin = Chunk{}, nil, t
			for _, i := range t.pick {
				c.add(t.memory, int(i))
			}
		}
	}
	*field(&c.Block) = values
	v.memory = &c
	return &v, nil
}

// scatter puts each value at its stored row, unless two that differ meet there.
func scatter(values []float64, pick []int32, n int) ([]float64, bool) {
	stored := make([]float64, n)
	for i, row := range pick {
		stored[row] = values[i]
	}
	for i, row := range pick {
		if math.Float64bits(stored[row]) != math.Float64bits(values[i]) {
			return nil, false
		}
	}
	return stored, true
}
