package data

import (
	"fmt"
	"math"
	"time"

	"github.com/expit-go/expit/internal/data/rows"
	"github.com/expit-go/expit/internal/data/table"
)

// A Column is a named column for FromColumns.
type Column struct {
	column table.Column
	rows   int
	cell   func(i int) float64
	texts  []string
}

// NumberColumn is a column of numbers. NaN is a missing cell.
func NumberColumn(name string, values []float64) Column {
	return Column{column: table.Column{Name: name}, rows: len(values), cell: func(i int) float64 { return values[i] }}
}

// BoolColumn is a column of truth values.
func BoolColumn(name string, values []bool) Column {
	return Column{column: table.Column{Name: name, Kind: table.Boolean}, rows: len(values), cell: func(i int) float64 {
		if values[i] {
			return 1
		}
		return 0
	}}
}

// DateColumn is a column of times, which a model sees as days since 1970. The
// zero time is a missing cell.
func DateColumn(name string, values []time.Time) Column {
	return Column{column: table.Column{Name: name, Kind: table.Date}, rows: len(values), cell: func(i int) float64 {
		if values[i].IsZero() {
			return math.NaN()
		}
		return table.Days(values[i])
	}}
}

// CategoryColumn is a column of levels. An empty one is a missing cell.
func CategoryColumn(name string, values []string) Column {
	return Column{column: table.Column{Name: name, Kind: table.Category, Declared: true}, rows: len(values), texts: values}
}

// TextColumn is a column of free text, which a model sees as word counts.
func TextColumn(name string, values []string) Column {
	return Column{column: table.Column{Name: name, Kind: table.Text, Declared: true}, rows: len(values), texts: values}
}

// TFIDFColumn is a column of free text, which a model sees as tf-idf of unit length.
func TFIDFColumn(name string, values []string) Column {
	c := TextColumn(name, values)
	c.column.TFIDF = true
	return c
}

// FromColumns makes a data set of named columns of mixed kinds. It borrows text,
// and copies the rest into rows. For classes that are text, leave y nil and use WithLabels.
func FromColumns(columns []Column, y []float64) (*Dataset, error) {
	width := len(columns)
	if err := checkWidth(width); err != nil {
		return nil, err
	}
	n, names := columns[0].rows, make([]string, width)
	for j, column := range columns {
		if names[j] = column.column.Name; column.rows != n {
			return nil, fmt.Errorf("data: column %q has %d values, but column %q has %d", names[j], column.rows, names[0], n)
		}
	}
	if err := table.CheckNames(names); err != nil {
		return wrap(nil, err)
	}
	s := &table.Schema{Width: width, Columns: make([]table.Column, width), Named: true}
	c := &table.Chunk{Block: rows.Block{N: n, F64: make([]float64, n*width), Stride: width}}
	for j, column := range columns {
		s.Columns[j] = column.column
		switch {
		case n == 0:
		case column.column.Kind == table.Category:
			s.Columns[j].Levels = code(c.F64[j:], width, column.texts)
		case column.column.Kind == table.Text:
			c.Text = table.Resize(c.Text, width)
			c.Text[j] = column.texts
		}
	}
	const run = 256 // rows that stay in the cache while each column is written
	for lo := 0; lo < n; lo += run {
		for j, column := range columns {
			for i := lo; column.cell != nil && i < min(lo+run, n); i++ {
				c.F64[i*width+j] = column.cell(i)
			}
		}
	}
	return fromChunk(s, c, y)
}
