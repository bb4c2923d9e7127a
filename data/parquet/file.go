package parquet

import (
	"errors"
	"fmt"
	"io"
	"strings"

	pq "github.com/parquet-go/parquet-go"

	"github.com/expit-go/expit/internal/data/parse"
)

func init() { parse.OpenParquet = open }

// A file is an open Parquet file.
type file struct {
	*pq.File
	fields  []parse.Field
	columns []*pq.Column
}

// damaged turns a panic into an error: parquet-go trusts some of what a file says.
func damaged(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("%v", cause)
	}
	if *err != nil && !errors.Is(*err, errUnsupported) {
		*err = fmt.Errorf("the Parquet file is damaged or cut off: %w", *err)
	}
}

func open(r io.ReaderAt, size int64) (_ parse.ColumnFile, err error) {
	defer damaged(&err)
	if err := checkFooter(r, size); err != nil {
		return nil, err
	}
	f := &file{}
	if f.File, err = pq.OpenFile(r, size, pq.SkipPageIndex(true), pq.SkipBloomFilters(true)); err != nil {
		return nil, err
	}
	for _, c := range f.Root().Columns() {
		f.add(c)
	}
	left := f.NumRows()
	for _, group := range f.Metadata().RowGroups {
		if left -= group.NumRows; group.NumRows < 0 || left < 0 {
			return nil, errRowCounts
		}
		for j, c := range f.columns {
			if f.fields[j].Unreadable == "" && group.Columns[c.Index()].MetaData.NumValues != group.NumRows {
				return nil, errRowCounts
			}
		}
	}
	if left != 0 {
		return nil, errRowCounts
	}
	return f, f.annotate()
}

var (
	errRowCounts   = errors.New("its counts of rows disagree")
	errUnsupported = errors.New("which cannot be read")
	errEncrypted   = fmt.Errorf("the Parquet file is encrypted, %w; save it without encryption", errUnsupported)
)

// add lists the columns at and under c.
func (f *file) add(c *pq.Column) {
	field := parse.Field{Name: strings.Join(c.Path(), ".")}
	switch {
	case c.Repeated() || !c.Leaf() && len(c.Columns()) == 1 && c.Columns()[0].Repeated():
		field.Unreadable = "lists or maps"
	case c.Leaf():
		describe(&field, c.Type())
	default:
		for _, child := range c.Columns() {
			f.add(child)
		}
		return
	}
	f.fields, f.columns = append(f.fields, field), append(f.columns, c)
}

func (f *file) Rows() int64 { return f.NumRows() }

func (f *file) Fields() []parse.Field { return f.fields }

func (f *file) Column(j int, asText bool) parse.Cursor {
	c := f.columns[j]
	return &cursor{file: f.File, column: c, convert: converterOf(c.Type()), asText: asText}
}
