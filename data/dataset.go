package data

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/expit-go/expit/internal/data/table"
)

// A Dataset is an immutable set of rows, safe to use from many goroutines. It
// borrows the slices that it is given, which must not change while it is in use.
type Dataset table.Table

func (d *Dataset) table() *table.Table { return (*table.Table)(d) }

func wrap(t *table.Table, err error) (*Dataset, error) {
	if err != nil {
		return nil, fmt.Errorf("data: %w", err)
	}
	return (*Dataset)(t), nil
}

// Rows is the number of rows.
func (d *Dataset) Rows() int { return d.table().Rows() }

// Schema describes the columns.
func (d *Dataset) Schema() *Schema { return (*Schema)(table.Seal(d.table().Schema())) }

// Notes tell what was decided while the data was read.
func (d *Dataset) Notes() (notes []string) {
	for _, note := range d.table().Schema().Notes {
		notes = append(notes, note.String())
	}
	return notes
}

// Subset returns a view of the given rows, which count from 0 and may repeat.
// Of a streamed set, a subset whose rows do not ascend gets a cache of its own
// when it is first read.
func (d *Dataset) Subset(rows []int) (*Dataset, error) { return wrap(d.table().Subset(rows)) }

// WithWeights returns the set with a weight for each row. A row of weight k
// counts as k copies. A negative weight is an error.
func (d *Dataset) WithWeights(w []float64) (*Dataset, error) { return wrap(d.table().WithWeights(w)) }

// WithOffset returns the set with a known amount to add to each row's score.
func (d *Dataset) WithOffset(offset []float64) (*Dataset, error) {
	return wrap(d.table().WithOffset(offset))
}

// WithClusters returns the set with each row in a cluster, such as its school or
// its patient. Rows with the same label are in one cluster, and standard errors
// then allow for dependence among them. An empty label is an error.
func (d *Dataset) WithClusters(labels []string) (*Dataset, error) {
	clusters := make([]float64, len(labels))
	return wrap(d.table().WithClusters(clusters, len(code(clusters, 1, labels))))
}

// WithNames returns the set with a name for each feature column.
func (d *Dataset) WithNames(names ...string) (*Dataset, error) {
	return wrap(d.table().WithNames(names))
}

// WithLabels returns the set with a class for each row as its target. An empty
// label is a missing one.
func (d *Dataset) WithLabels(labels []string) (*Dataset, error) {
	target, y := &table.Target{Name: defaultTarget}, make([]float64, len(labels))
	if old := d.table().Schema().Target; old != nil {
		target.Name = old.Name
	}
	target.Levels = code(y, 1, labels)
	return wrap(d.table().WithTarget(target, y))
}

// WithTargets returns a set in memory with several targets, which one f predicts together. It
// copies a slice of values for each name. A label is 0 or 1.
func (d *Dataset) WithTargets(names []string, values ...[]float64) (*Dataset, error) {
	copies := make([][]float64, len(values))
	for j := range copies {
		copies[j] = slices.Clone(values[j])
	}
	return wrap(d.table().WithTargets(slices.Clone(names), copies))
}

// Close removes the cache of a streamed set, and with it those of its subsets.
// Closing a subset leaves its parent open. For a set in memory Close does nothing.
func (d *Dataset) Close() error { return d.table().Close() }

// Weights returns a copy of the rows' weights, or nil if they have none.
func (d *Dataset) Weights() ([]float64, error) {
	if !d.table().Weighted() {
		return nil, nil
	}
	return collect(d, (*table.Chunk).Weight)
}

var errNoTarget = errors.New("data: the set has no target")

// Targets returns a copy of a numeric target, with NaN where it is missing.
func (d *Dataset) Targets() ([]float64, error) {
	target := d.table().Schema().Target
	if target == nil {
		return nil, errNoTarget
	}
	y, err := collect(d, func(c *table.Chunk, i int) float64 { return c.Y[i] })
	for i := 0; target.Levels != nil && i < len(y); i++ {
		label := target.Text(y[i])
		var ok bool
		if y[i], ok = table.ParseLabel(label); !ok && label != "" {
			return nil, fmt.Errorf("data: %s: the target %q is not a number; use Labels", d.table().Where(i), label)
		}
	}
	return y, err
}

// Labels returns the target as text, spelled as it was given, and empty where it is missing.
func (d *Dataset) Labels() ([]string, error) {
	target := d.table().Schema().Target
	if target == nil {
		return nil, errNoTarget
	}
	return collect(d, func(c *table.Chunk, i int) string { return target.Text(c.Y[i]) })
}

// Numbers returns a copy of the named feature column, with NaN where a cell is
// missing. A boolean is 0 or 1, and a date is days since 1970.
func (d *Dataset) Numbers(name string) ([]float64, error) {
	j, column, err := d.find(name)
	if err != nil {
		return nil, err
	}
	if column.Kind == table.Category || column.Kind == table.Text {
		return nil, fmt.Errorf("data: column %q is %v, not numbers; use Strings", name, column.Kind)
	}
	return collect(d, func(c *table.Chunk, i int) float64 { return c.Cell(i, j) })
}

// Strings returns the named feature column, of any kind, as text. A missing cell is empty.
func (d *Dataset) Strings(name string) ([]string, error) {
	j, column, err := d.find(name)
	if err != nil {
		return nil, err
	}
	return collect(d, func(c *table.Chunk, i int) string {
		if column.Kind == table.Text {
			return c.Text[j][i]
		}
		return column.Text(c.Cell(i, j))
	})
}

func (d *Dataset) find(name string) (int, table.Column, error) {
	s := d.table().Schema()
	for j := range s.Width {
		if c := s.Column(j); c.Name == name {
			return j, c, nil
		}
	}
	return 0, table.Column{}, fmt.Errorf("data: no feature column is named %q", name)
}

func collect[T any](d *Dataset, value func(c *table.Chunk, i int) T) ([]T, error) {
	values := make([]T, 0, d.Rows())
	err := d.table().Each(context.Background(), func(p table.Piece) error {
		for r := range p.N {
			values = append(values, value(p.Chunk, p.Stored(r)))
		}
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("data: %w", err)
	}
	return values, nil
}

// code writes each text's number into every stride-th cell, and returns the different texts.
func code(cells []float64, stride int, texts []string) []string {
	levels, codes := []string{}, map[string]float64{}
	for i, text := range texts {
		c, ok := codes[text]
		if !ok {
			if c = math.NaN(); strings.TrimSpace(text) != "" {
				c, levels = float64(len(levels)), append(levels, text)
			}
			codes[text] = c
		}
		cells[i*stride] = c
	}
	return levels
}
