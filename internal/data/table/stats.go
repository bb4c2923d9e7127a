package table

import (
	"context"
	"slices"
	"sync"
)

// Stats are the sums from which an encoding is learned. A row counts by its
// weight. Those that a table returns are shared, and must not be changed.
type Stats struct {
	Schema   *Schema
	Rows     int     // rows of any weight
	Counted  int     // rows whose weight is not 0
	Weight   float64 // of all rows
	Nonzeros int     // stored values of a sparse table
	// Gaps is set if a feature cell is NaN, whatever its row's weight. A view of a
	// sparse table takes it from its parent.
	Gaps bool
	// Columns is nil for a sparse table. Its FullStats have Sums, of the columns that occur.
	Columns []ColumnStats
	Sums    map[int32]SparseSum
	// Levels holds, by column, the weight of each of a category's levels.
	Levels map[int][]float64
	// Words holds, by column, the weight of the rows that have each word. Only FullStats sets it.
	Words map[int]map[string]float64
	// Serials describes the columns whose names suggest an identifier.
	Serials map[int]Serial
	Target  TargetStats
}

// ColumnStats describe the cells of one column.
type ColumnStats struct {
	Sum              float64 // of weight times cell
	Present, Missing float64 // weights
	Value            float64 // one of the cells, if any is present
	Varies           bool    // two cells that are present differ
}

// Mean is the weighted mean of the cells that are present, or 0 if none is.
func (c ColumnStats) Mean() float64 {
	if !c.Varies {
		return c.Value
	}
	return c.Sum / c.Present
}

func (c *ColumnStats) merge(o ColumnStats) {
	if c.Present == 0 {
		c.Value = o.Value
	}
	c.Varies = c.Varies || o.Varies || o.Present > 0 && o.Value != c.Value
	c.Sum += o.Sum
	c.Present += o.Present
	c.Missing += o.Missing
}

// A memo keeps a table's statistics, so that many fits of one fold pay for them once.
type memo struct {
	mu          sync.Mutex
	stats, full *Stats
}

func (m *memo) peek() *Stats {
	if m == nil {
		return nil
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.stats
}

// Stats describes the table's rows. It is free for a table as it was made, if
// that has no weights, and costs any other one pass on the first call.
func (t *Table) Stats(ctx context.Context) (*Stats, error) {
	if t.memo == nil {
		return nil, errUnmade
	}
	t.memo.mu.Lock()
	defer t.memo.mu.Unlock()
	if t.memo.stats == nil {
		sum := newTally(t.schema, t.features)
		sum.followSerials(t.whole)
		if err := t.Each(ctx, func(p Piece) error { sum.add(p); return nil }); err != nil {
			return nil, err
		}
		sum.Gaps = sum.Gaps || t.schema.Sparse && t.whole.Gaps
		t.memo.stats = sum.finish()
	}
	return t.named(t.memo.stats), nil
}

// FullStats adds what is dear and seldom needed: words, and the columns of a
// sparse table. It is what a shard sends to be merged.
func (t *Table) FullStats(ctx context.Context) (*Stats, error) {
	s, err := t.Stats(ctx)
	if err != nil {
		return nil, err
	}
	t.memo.mu.Lock()
	defer t.memo.mu.Unlock()
	if t.memo.full == nil {
		if t.schema.Sparse {
			s.Sums, err = t.sparseSums(ctx)
		} else if slices.ContainsFunc(t.schema.Columns, func(c Column) bool { return c.Kind == Text }) {
			s.Words, err = t.countWords(ctx)
		}
		if err != nil {
			return nil, err
		}
		t.memo.full = s
	}
	return t.named(t.memo.full), nil
}

// named gives shared statistics the schema of this table, which may have other names.
func (t *Table) named(shared *Stats) *Stats {
	s := *shared
	s.Schema = t.schema
	return &s
}
