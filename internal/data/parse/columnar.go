package parse

import (
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/expit-go/expit/internal/advice"
	"github.com/expit-go/expit/internal/data/table"
)

// A ColumnFile is a file that stores typed columns.
type ColumnFile interface {
	Rows() int64
	Fields() []Field
	// Column starts to read column j from its first row. A category is read as
	// text, and whole numbers may be.
	Column(j int, asText bool) Cursor
}

// A Field describes a column of a ColumnFile. Text has the kind Category.
type Field struct {
	Name string
	Kind table.Kind
	// Categorical is set if the values, of whatever kind, are levels.
	Categorical bool
	// Null is set for a column that has no type, since it has no values.
	Null bool
	// Index is set for the unnamed index of a data frame.
	Index bool
	// Clock is set for times of day and durations. A time is read as seconds,
	// and a duration as ticks, of which a second has Ticks.
	Clock bool
	Ticks float64
	// Single is set for float32.
	Single bool
	// Whole is set for integers, which as codes may be too long for a float64.
	Whole bool
	// Unreadable, unless empty, says what the column holds in place of single values.
	Unreadable string
}

// A Cursor yields a column's cells in order.
type Cursor interface {
	// Read fills the next n cells: either texts or numbers. A null is
	// NaN or the empty text. The texts stay valid.
	Read(n int, numbers []float64, texts []string) error
	Close()
}

// OpenParquet is set by package data/parquet when that is imported.
var OpenParquet func(r io.ReaderAt, size int64) (ColumnFile, error)

// A columnar reads a ColumnFile in parts of equal length. A column can only be
// read in order, so parts follow each other from column to column.
type columnar struct {
	in      *input
	file    ColumnFile
	fields  []Field
	rows    int
	step    int
	columns []cursorTurn
}

// A cursorTurn hands a cursor from each part to the next.
type cursorTurn struct {
	sync.Mutex
	moved  sync.Cond
	part   int
	cursor Cursor
	err    error
}

func openColumnar(in *input, o *Options) (*sheet, error) {
	if OpenParquet == nil {
		return nil, in.fail(errors.New(`this is a Parquet file; to read it, import _ "github.com/expit-go/expit/data/parquet"`))
	}
	file, err := OpenParquet(in, in.size)
	if err != nil {
		return nil, in.fail(err)
	}
	c := &columnar{in: in, file: file, fields: file.Fields(), rows: int(file.Rows())}
	if len(c.fields) > maxColumns {
		return nil, in.fail(errWide)
	} else if len(c.fields) == 0 {
		return nil, in.fail(errEmpty)
	}
	c.step = max(1, int(partBytes(o, len(c.fields)))/4/len(c.fields))
	s := &sheet{in: in, reader: c, parts: (c.rows + c.step - 1) / c.step, rows: c.rows, named: true, pointLikely: true, fields: c.fields}
	for j := range c.fields {
		f := &c.fields[j]
		if s.names = append(s.names, strings.TrimSpace(f.Name)); o.firstRules() {
			f.Ticks, f.Single = 0, false
		}
	}
	return s, nil
}

func (c *columnar) rewind() {
	c.columns = make([]cursorTurn, len(c.fields))
	for j := range c.columns {
		c.columns[j].moved.L = &c.columns[j].Mutex
	}
}

func (c *columnar) read(b *batch, part int) error {
	first := part * c.step
	n := min(c.step, c.rows-first)
	b.reserve(n)
	b.at.record, b.at.line = true, first+1
	b.endRow()
	b.chunk.N = n
	b.numbers, b.texts = table.Resize(b.numbers, n), table.Resize(b.texts, n)
	var failure error
	for j, l := range b.fields {
		if l.column == nil || l.role == unused {
			continue
		}
		kind := c.fields[j].Kind
		if c.fields[j].Whole && c.fields[j].Ticks == 0 && l.Kind >= table.Category {
			kind = table.Category
		}
		// Every part takes its turn at every column, or the next would wait for ever.
		err := c.take(b, j, part, kind == table.Category)
		if err == nil && failure == nil {
			err = c.store(b, l, &c.fields[j], kind, first)
		}
		if err != nil && failure == nil {
			failure = c.in.fail(fmt.Errorf("column %q: %w", c.fields[j].Name, err))
		}
	}
	return failure
}

func (c *columnar) take(b *batch, j, part int, asText bool) error {
	if what := c.fields[j].Unreadable; what != "" {
		return advice.Errorf("it holds %s, not one value for each row; list it in %s", what, setting("Ignore"))
	}
	t, n := &c.columns[j], b.chunk.N
	t.Lock()
	defer t.Unlock()
	for t.part != part {
		t.moved.Wait()
	}
	if part == 0 {
		t.cursor = c.file.Column(j, asText)
	}
	if t.err == nil {
		if t.err = t.cursor.Read(n, b.numbers, b.texts); t.err != nil || part*c.step+n == c.rows {
			t.cursor.Close()
			t.cursor = nil
		}
	}
	t.part++
	t.moved.Broadcast()
	return t.err
}

// store moves the cells that were just taken into their lane. Where the lane
// wants another kind, they go by way of their text.
func (c *columnar) store(b *batch, l *lane, f *Field, kind table.Kind, first int) error {
	for i := 0; f.Ticks > 1 && i < len(b.numbers); i++ {
		b.numbers[i] /= f.Ticks
	}
	if kind == l.Kind && kind != table.Category {
		for i, v := range b.numbers {
			l.cells[i*l.stride] = v
		}
		return nil
	}
	for i, v := range b.numbers {
		b.at.line = first + 1 + i
		text := ""
		switch {
		case kind == table.Category:
			if text = strings.TrimSpace(b.texts[i]); !utf8.ValidString(text) {
				return advice.Errorf("row %d is not UTF-8 text; list the column in %s", b.at.line, setting("Ignore"))
			}
		case math.IsNaN(v):
		case f.Single:
			text = strconv.FormatFloat(v, 'f', -1, 32)
		case kind == table.Number:
			text = strconv.FormatFloat(v, 'f', -1, 64)
		case kind == table.Boolean && l.Kind == table.Number:
			text = strconv.Itoa(int(v))
		case kind == table.Boolean:
			text = strconv.FormatBool(v != 0)
		default:
			text = strings.TrimSuffix(time.UnixMilli(int64(math.Round(v*86400e3))).UTC().Format(time.RFC3339Nano), "T00:00:00Z")
		}
		b.set(l, i, text)
	}
	return nil
}
