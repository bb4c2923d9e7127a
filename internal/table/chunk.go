package table

import (
	"fmt"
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
