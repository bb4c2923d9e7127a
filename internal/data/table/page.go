package table

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"sort"
	"unsafe"
)

// A page is the unit in which a cache is read, checked and shuffled. It holds,
// in this machine's byte order:
//
//	cells   dense cells or sparse values, read straight to where they are used
//	rest    the vectors; sparse row lengths and indices; texts
//	places  read only for an error message
type page struct {
	at                  int64
	first, rows         int
	cells, rest, places int // cells counts values, the others bytes
	sum, placesSum      uint32
}

// A page is small enough to be checked while in the processor's cache, and for
// a shuffled window to hold many.
const (
	pageBytes = 256 << 10
	pageRows  = 4096
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

func raw[T float64 | int32](s []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(s))), len(s)*int(unsafe.Sizeof(s[0])))
}

// pageEnd returns the row after the last of the page that starts at row lo.
func pageEnd(c *Chunk, lo int) int {
	hi := lo
	for size := 0; hi < min(c.N, lo+pageRows) && size < pageBytes; hi++ {
		if size += 8 * c.Stride; c.Starts != nil {
			size += 12 * (c.Starts[hi+1] - c.Starts[hi])
		}
		for _, texts := range c.Text {
			if texts != nil {
				size += 16 + len(texts[hi])
			}
		}
	}
	return hi
}

func (c *Cache) writePage(chunk *Chunk, lo, hi int) error {
	f, b := c.file, c.scratch[:0]
	for _, values := range chunk.Vectors() {
		if *values != nil {
			b = append(b, raw((*values)[lo:hi])...)
		}
	}
	for _, values := range chunk.Targets {
		b = append(b, raw(values[lo:hi])...)
	}
	var cells []float64
	if f.has.sparse {
		for i := lo; i < hi; i++ {
			b = binary.AppendUvarint(b, uint64(chunk.Starts[i+1]-chunk.Starts[i]))
		}
		b = append(b, raw(chunk.Index[chunk.Starts[lo]:chunk.Starts[hi]])...)
		cells = chunk.Values[chunk.Starts[lo]:chunk.Starts[hi]]
	} else {
		cells = chunk.F64[lo*f.width : hi*f.width]
	}
	for _, texts := range chunk.Text {
		if texts != nil {
			for _, text := range texts[lo:hi] {
				b = appendText(b, text)
			}
		}
	}
	rest := len(b)
	b = appendPlaces(b, chunk.Places, lo, hi)
	c.scratch = b
	for _, part := range [][]byte{raw(cells), b} {
		if _, err := f.Write(part); err != nil {
			return err
		}
	}
	f.pages = append(f.pages, page{
		at: f.size, first: f.rows, rows: hi - lo, cells: len(cells), rest: rest, places: len(b) - rest,
		sum: checksum(cells, b[:rest]), placesSum: checksum(nil, b[rest:]),
	})
	f.rows += hi - lo
	f.size += int64(8*len(cells) + len(b))
	return nil
}

func checksum(cells []float64, rest []byte) uint32 {
	return crc32.Update(crc32.Checksum(raw(cells), castagnoli), castagnoli, rest)
}

func appendText(b []byte, text string) []byte {
	return append(binary.AppendUvarint(b, uint64(len(text))), text...)
}

func appendPlaces(b []byte, places []Place, lo, hi int) []byte {
	file := ""
	from := max(sort.Search(len(places), func(k int) bool { return places[k].Row > lo })-1, 0)
	for _, p := range places[from:] {
		if p.Row >= hi {
			break
		}
		var flags byte
		if p.Record {
			flags |= 1
		}
		if p.File != file {
			flags |= 2
		}
		b = binary.AppendVarint(binary.AppendVarint(append(b, flags), int64(p.Row-lo)), int64(p.Line))
		if flags&2 != 0 {
			file, b = p.File, appendText(b, p.File)
		}
	}
	return b
}

// where names the place of a stored row, or only its number if the cache cannot be read.
func (f *file) where(row int) string {
	p := f.pages[f.pageOf(row)]
	b, c := make([]byte, p.places), Chunk{}
	if _, err := f.ReadAt(b, p.at+int64(8*p.cells+p.rest)); err != nil || checksum(nil, b) != p.placesSum {
		b = nil
	}
	// With the checksum right, the bytes are those that appendPlaces wrote.
	for r, file := bytes.NewBuffer(b), ""; r.Len() > 0; {
		flags, _ := r.ReadByte()
		row, _ := binary.ReadVarint(r)
		line, _ := binary.ReadVarint(r)
		if flags&2 != 0 {
			n, _ := binary.ReadUvarint(r)
			file = string(r.Next(int(n)))
		}
		c.Places = append(c.Places, Place{Row: int(row), File: file, Line: int(line), Record: flags&1 != 0})
	}
	return c.where(row-p.first, p.first)
}

func (f *file) pageOf(row int) int {
	return sort.Search(len(f.pages), func(k int) bool { return f.pages[k].first > row }) - 1
}

// readPage puts a page into c, from the given row and cell on.
func (f *file) readPage(p page, c *Chunk, row, cell int, scratch *[]byte) error {
	cells := c.F64
	if f.has.sparse {
		cells = c.Values
	}
	cells, *scratch = cells[cell:cell+p.cells], Resize(*scratch, p.rest)
	b := *scratch
	_, err := f.ReadAt(raw(cells), p.at)
	if err == nil {
		_, err = f.ReadAt(b, p.at+int64(8*p.cells))
	}
	switch {
	case errors.Is(err, os.ErrClosed):
		return errors.New("the data set is closed")
	case errors.Is(err, io.EOF), err == nil && checksum(cells, b) != p.sum:
		return fmt.Errorf("the cache %s is corrupt in rows %d to %d; check the disk and read the data again", f.Name(), p.first+1, p.first+p.rows)
	case err != nil:
		return fmt.Errorf("cannot read the cache: %w", err)
	}
	for k, values := range c.Vectors() {
		if f.has.vectors[k] {
			b = b[copy(raw((*values)[row:row+p.rows]), b):]
		}
	}
	for _, values := range c.Targets {
		b = b[copy(raw(values[row:row+p.rows]), b):]
	}
	if f.has.sparse {
		for i, at := 0, cell; i < p.rows; i++ {
			length, n := binary.Uvarint(b)
			b, at = b[n:], at+int(length)
			c.Starts[row+i+1] = at
		}
		index := c.Index[cell : cell+p.cells]
		b = b[copy(raw(index), b):]
		if base := f.base; base != 0 {
			for k := range index {
				index[k] -= base
			}
		}
	}
	all, at := string(b), 0
	for _, texts := range c.Text {
		for i := 0; texts != nil && i < p.rows; i++ {
			length, n := binary.Uvarint(b[at:])
			at += n + int(length)
			texts[row+i] = all[at-int(length) : at]
		}
	}
	return nil
}
