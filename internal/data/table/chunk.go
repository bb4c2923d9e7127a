package table

import (
	"fmt"
	"slices"
	"sort"
)

// A Chunk is a run of rows. One of F64, F32 and Starts holds the features.
type Chunk struct {
	N int

	// Dense: the cell of row i and column j is at i*Stride+j.
	F64    []float64
	F32    []float32
	Stride int

	// Sparse: row i is Index and Values [Starts[i]:Starts[i+1]], with no index
	// twice in a row. Indices count from 0.
	Starts []int
	Index  []int32
	Values []float64

	// Text is nil, or has an entry for each column: N strings for a Text column, else nil.
	Text [][]string

	// N values each, or nil.
	Y, W, Offset []float64

	// Places, in the order of their rows, say where the rows came from. It may be nil.
	Places []Place
}

// A Place says that a chunk's row Row is on line Line of File, and that the rows
// after it are on the lines after it, up to the next Place.
type Place struct {
	Row  int
	File string
	Line int
	// Record is set for a format without lines, in which Line counts rows from 1.
	Record bool
}

// where names the place of row i, which is row first+i of its table.
func (c *Chunk) where(i, first int) string {
	k := sort.Search(len(c.Places), func(k int) bool { return c.Places[k].Row > i }) - 1
	if k < 0 {
		return fmt.Sprintf("row %d", first+i+1)
	}
	p, unit := c.Places[k], "line"
	if p.Record {
		unit = "row"
	}
	if p.File == "" {
		return fmt.Sprintf("%s %d", unit, p.Line+i-p.Row)
	}
	return fmt.Sprintf("%s %s %d", p.File, unit, p.Line+i-p.Row)
}

// Cell returns the cell at row i and column j.
func (c *Chunk) Cell(i, j int) float64 {
	if c.F64 == nil {
		return c.otherCell(i, j)
	}
	return c.F64[i*c.Stride+j]
}

func (c *Chunk) otherCell(i, j int) float64 {
	if c.F32 != nil {
		return float64(c.F32[i*c.Stride+j])
	}
	if k := slices.Index(c.Index[c.Starts[i]:c.Starts[i+1]], int32(j)); k >= 0 {
		return c.Values[c.Starts[i]+k]
	}
	return 0
}

// Weight is the weight of row i.
func (c *Chunk) Weight(i int) float64 {
	if c.W == nil {
		return 1
	}
	return c.W[i]
}

// add appends a copy of row i of src, without its place.
func (c *Chunk) add(src *Chunk, i, width int) {
	switch {
	case src.Starts != nil:
		if c.N == 0 {
			c.Starts = append(c.Starts, 0)
		}
		c.Index = append(c.Index, src.Index[src.Starts[i]:src.Starts[i+1]]...)
		c.Values = append(c.Values, src.Values[src.Starts[i]:src.Starts[i+1]]...)
		c.Starts = append(c.Starts, len(c.Index))
	case src.F32 != nil:
		c.F32, c.Stride = append(c.F32, src.F32[i*src.Stride:][:width]...), width
	default:
		c.F64, c.Stride = append(c.F64, src.F64[i*src.Stride:][:width]...), width
	}
	if src.Text != nil && c.Text == nil {
		c.Text = make([][]string, width)
	}
	for j, texts := range src.Text {
		if texts != nil {
			c.Text[j] = append(c.Text[j], texts[i])
		}
	}
	if src.Y != nil {
		c.Y = append(c.Y, src.Y[i])
	}
	if src.W != nil {
		c.W = append(c.W, src.W[i])
	}
	if src.Offset != nil {
		c.Offset = append(c.Offset, src.Offset[i])
	}
	c.N++
}

// reset empties a chunk that add filled, and keeps its memory.
func (c *Chunk) reset() {
	*c = Chunk{
		F64: c.F64[:0], F32: c.F32[:0], Starts: c.Starts[:0], Index: c.Index[:0], Values: c.Values[:0],
		Y: c.Y[:0], W: c.W[:0], Offset: c.Offset[:0],
	}
}

// Resize returns a slice of length n, in the memory of s if that has room. The
// result is never nil, and its contents are arbitrary.
func Resize[T any](s []T, n int) []T {
	if s == nil {
		return make([]T, n)
	}
	if cap(s) < n {
		return make([]T, n, n+n/8)
	}
	return s[:n]
}
