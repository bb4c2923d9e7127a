package parquet

import (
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
	pages  *pageReader
	page   page // its rows and levels are those that are left
	value  int  // the next of the page's values, which leave out nulls

	// The entries of the row group's dictionary.
	numbers []float64
	texts   []string
}

func (c *cursor) Read(n int, numbers []float64, texts []string) (err error) {
	defer damaged(&err)
	if c.asText {
		return read(c, texts[:n], "", &c.texts, c.convert.texts)
	}
	return read(c, numbers[:n], math.NaN(), &c.numbers, c.convert.numbers)
}

func read[T string | float64](c *cursor, dst []T, null T, dictionary *[]T, convert func([]T, encoding.Values, int)) error {
	p, present := &c.page, byte(c.column.MaxDefinitionLevel())
	for len(dst) > 0 {
		for p.rows == 0 {
			if err := c.turnPage(); err != nil {
				return err
			}
			if p.dictionary {
				*dictionary = table.Resize(*dictionary, p.rows)
				if p.rows > 0 {
					convert(*dictionary, p.values, 0)
				}
				p.rows = 0
			}
		}
		rows := dst[:min(len(dst), p.rows)]
		n := len(rows)
		if p.levels != nil {
			n = c.pages.present(p.levels[:n])
		}
		switch {
		case n == 0:
		case p.indices == nil:
			convert(rows[:n], p.values, c.value)
		default:
			entries := *dictionary
			for i, k := range p.indices[c.value:][:n] {
				rows[i] = entries[k]
			}
		}
		c.value, p.rows, dst = c.value+n, p.rows-len(rows), dst[len(rows):]
		if p.levels == nil {
			continue
		}
		for i := len(rows) - 1; i >= n; i-- {
			if rows[i] = null; p.levels[i] == present {
				n--
				rows[i] = rows[n]
			}
		}
		p.levels = p.levels[len(rows):]
	}
	return nil
}

func (c *cursor) turnPage() (err error) {
	if c.pages == nil {
		c.pages = pageReaders.Get().(*pageReader)
		c.pages.left = 0
	}
	for ; c.pages.left == 0; c.groups++ {
		if err := c.pages.start(c.file, c.column, c.groups); err != nil {
			return err
		}
	}
	c.page, err = c.pages.next()
	c.value = 0
	return err
}

func (c *cursor) Close() {
	if c.pages != nil {
		c.pages.reader.Reset(nil)
		c.pages.column, c.pages.chunk = nil, nil
		pageReaders.Put(c.pages)
	}
	c.pages = nil
}
