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
	"github.com/expit-go/expit/internal/cpu/kernel"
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
	in     *input
	file   ColumnFile
	fields []Field
	rows   int
	step   int
	// into, unless nil, is the sheet's place in a table in memory, where its cells go at once.
	into    []float64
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
	return columnSheet(in, file, o)
}

func columnSheet(in *input, file ColumnFile, o *Options) (*sheet, error) {
	c := &columnar{in: in, file: file, fields: file.Fields(), rows: int(file.Rows())}
	if len(c.fields) > maxColumns {
		return nil, in.fail(errWide)
	} else if len(c.fields) == 0 {
		return nil, in.fail(errEmpty)
	}
	s := &sheet{in: in, reader: c, rows: c.rows, named: true, pointLikely: true, fields: c.fields}
	for j := range c.fields {
		f := &c.fields[j]
		s.names = append(s.names, strings.TrimSpace(f.Name))
		if o.firstRules() {
			f.Ticks, f.Single = 0, false
		}
	}
	return s, nil
}

// Where parts need no memory of their own they are about as long as a page. Then each
// has pages to unpack, and does not only wait for the part before it to unpack them.
const (
	pageRows      = 32 << 10
	mostPartCells = 2 << 20
)

// rewind readies the sheet for a pass, and returns its number of parts.
func (c *columnar) rewind(o *Options, into []float64) (parts int) {
	c.into, c.step = into, max(1, int(partBytes(o, len(c.fields)))/4/len(c.fields))
	if into != nil && o.partSize == 0 {
		c.step = max(c.step, min(pageRows, mostPartCells/len(c.fields)))
	}
	c.columns = make([]cursorTurn, len(c.fields))
	for j := range c.columns {
		c.columns[j].moved.L = &c.columns[j].Mutex
	}
	return (c.rows + c.step - 1) / c.step
}

// bandColumns is how many columns are turned into rows together: a cache line of each row.
const bandColumns = 8

func (c *columnar) read(b *batch, part int) error {
	first := part * c.step
	n, width := min(c.step, c.rows-first), b.plan.width
	if c.into != nil {
		b.chunk.F64 = c.into[first*width:][:n*width]
	}
	b.reserve(n)
	b.at.record, b.at.line = true, first+1
	b.endRow()
	b.chunk.N = n
	stride := n + bandColumns // so that the columns do not share their sets in the cache
	b.numbers = table.Resize(b.numbers, bandColumns*stride)
	var band struct{ slot, columns int } // features that wait in b.numbers
	flush := func() {
		if band.columns > 0 {
			kernel.Transpose(b.chunk.F64[band.slot:], width, b.numbers, stride, band.columns, n)
		}
		band.columns = 0
	}
	var failure error
	for j, l := range b.fields {
		if l.column == nil || l.role == unused {
			continue
		}
		f := &c.fields[j]
		kind := f.Kind
		if f.Whole && f.Ticks == 0 && l.Kind >= table.Category {
			kind = table.Category
		}
		if kind == table.Category {
			b.texts = table.Resize(b.texts, n)
		}
		ready := kind == l.Kind && kind != table.Category
		if band.columns == bandColumns || l.slot != band.slot+band.columns {
			flush()
			band.slot = l.slot
		}
		numbers := b.numbers[band.columns*stride:][:n]
		// Every part takes its turn at every column, or the next would wait for ever.
		err := c.take(j, part, kind == table.Category, numbers, b.texts)
		for i := 0; f.Ticks > 1 && i < n; i++ {
			numbers[i] /= f.Ticks
		}
		switch {
		case err != nil || failure != nil:
		case !ready:
			err = b.respell(l, f, kind, numbers, first)
		case l.role == feature:
			band.columns++
		default:
			copy(l.cells, numbers)
		}
		if err != nil && failure == nil {
			failure = c.in.fail(fmt.Errorf("column %q: %w", f.Name, err))
		}
	}
	flush()
	return failure
}

func (c *columnar) take(j, part int, asText bool, numbers []float64, texts []string) error {
	if what := c.fields[j].Unreadable; what != "" {
		return advice.Errorf("it holds %s, not one value for each row; list it in %s", what, setting("Ignore"))
	}
	t, n := &c.columns[j], len(numbers)
	t.Lock()
	defer t.Unlock()
	for t.part != part {
		t.moved.Wait()
	}
	if part == 0 {
		t.cursor = c.file.Column(j, asText)
	}
	if t.err == nil {
		if t.err = t.cursor.Read(n, numbers, texts); t.err != nil || part*c.step+n == c.rows {
			t.cursor.Close()
			t.cursor = nil
		}
	}
	t.part++
	t.moved.Broadcast()
	return t.err
}

// respell gives a lane that wants another kind, or levels, the cells that were just taken, by way of their text.
func (b *batch) respell(l *lane, f *Field, kind table.Kind, numbers []float64, first int) error {
	for i, v := range numbers {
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
