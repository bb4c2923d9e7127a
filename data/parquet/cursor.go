package parquet

import (
	"bytes"
	"errors"
	"io"
	"math"

	pq "github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding"

	"github.com/expit-go/expit/internal/data/table"
)

// A cursor reads one column, a page at a time.
type cursor struct {
	file    *pq.File
	column  *pq.Column
	convert converter
	asText  bool

	groups int // row groups begun
	pages  pq.Pages
	page   pq.Page
	left   int    // rows of the page
	levels []byte // of those rows, if any is null
	value  int    // the next of the page's values, which leave out nulls

	dictionary pq.Dictionary
	numbers    []float64 // the dictionary's values
	texts      []string
}

func (c *cursor) Read(n int, numbers []float64, texts []string) (err error) {
	defer damaged(&err)
	if c.asText {
		return read(c, texts[:n], "", c.textEntries, c.convert.texts)
	}
	return read(c, numbers[:n], math.NaN(), c.numberEntries, c.convert.numbers)
}

func (c *cursor) textEntries(d pq.Dictionary) []string {
	if d != c.dictionary {
		c.dictionary, c.texts = d, table.Resize(c.texts, d.Len())
		c.convert.texts(c.texts, d.Page().Data(), 0)
	}
	return c.texts
}

func (c *cursor) numberEntries(d pq.Dictionary) []float64 {
	values := d.Page().Data()
	if values.Kind() == encoding.Double {
		return values.Double()[:d.Len()]
	}
	if d != c.dictionary {
		c.dictionary, c.numbers = d, table.Resize(c.numbers, d.Len())
		c.convert.numbers(c.numbers, values, 0)
	}
	return c.numbers
}

func read[T string | float64](c *cursor, dst []T, null T, entriesOf func(pq.Dictionary) []T, convert func([]T, encoding.Values, int)) error {
	present := byte(c.column.MaxDefinitionLevel())
	for len(dst) > 0 {
		for c.left == 0 {
			if err := c.turnPage(); err != nil {
				return err
			}
		}
		rows := dst[:min(len(dst), c.left)]
		n := len(rows)
		if c.levels != nil {
			n = bytes.Count(c.levels[:n], []byte{present})
		}
		switch d := c.page.Dictionary(); {
		case n == 0:
		case d == nil:
			convert(rows[:n], c.page.Data(), c.value)
		default:
			data, entries := c.page.Data(), entriesOf(d)
			for i, k := range data.Int32()[c.value:][:n] {
				rows[i] = entries[k]
			}
		}
		c.value, c.left, dst = c.value+n, c.left-len(rows), dst[len(rows):]
		if c.levels == nil {
			continue
		}
		for i := len(rows) - 1; i >= n; i-- {
			if rows[i] = null; c.levels[i] == present {
				n--
				rows[i] = rows[n]
			}
		}
		c.levels = c.levels[len(rows):]
	}
	return nil
}

func (c *cursor) turnPage() (err error) {
	if c.pages == nil {
		if err := checkPages(c.file, &c.file.Metadata().RowGroups[c.groups].Columns[c.column.Index()].MetaData); err != nil {
			return err
		}
		c.pages = c.file.RowGroups()[c.groups].ColumnChunks()[c.column.Index()].Pages()
		c.groups++
	}
	pq.Release(c.page)
	if c.page, err = c.pages.ReadPage(); errors.Is(err, io.EOF) {
		c.Close()
		return nil
	} else if err != nil {
		return err
	}
	c.left, c.levels, c.value = int(c.page.NumValues()), nil, 0
	if c.page.NumNulls() > 0 {
		c.levels = c.page.DefinitionLevels()
	}
	return nil
}

func (c *cursor) Close() {
	pq.Release(c.page)
	if c.pages != nil {
		_ = c.pages.Close()
	}
	c.page, c.pages = nil, nil
}
