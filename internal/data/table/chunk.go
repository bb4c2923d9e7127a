package table

import (
	"errors"
	"fmt"
	"math"
	"sort"

	"github.com/expit-go/expit/internal/data/rows"
)

// A Chunk is a run of raw rows: a block whose cells may be missing, and what only raw rows have.
type Chunk struct {
	rows.Block

	// Text is nil, or has an entry for each column: N strings for a Text column, else nil.
	Text [][]string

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

// add appends a copy of stored row i of src, without its place.
func (c *Chunk) add(src *Chunk, i int) {
	c.Append(&src.Block, i)
	if src.Text != nil && c.Text == nil {
		c.Text = make([][]string, src.Cols)
	}
	for j, texts := range src.Text {
		if texts != nil {
			c.Text[j] = append(c.Text[j], texts[i])
		}
	}
}

// KeepLabelled fills c with the rows of src that have a label, and their places.
func (c *Chunk) KeepLabelled(src *Chunk) {
	c.reset()
	places, inRun := src.Places, false
	for i, y := range src.Y {
		if len(places) > 1 && places[1].Row == i {
			places, inRun = places[1:], false
		}
		if math.IsNaN(y) {
			inRun = false
			continue
		}
		if p := places[0]; !inRun {
			p.Row, p.Line = c.N, p.Line+i-p.Row
			c.Places, inRun = append(c.Places, p), true
		}
		c.add(src, i)
	}
}

// ToShares divides the targets, which count successes, by the weights, which count trials. Without both it does nothing.
func (c *Chunk) ToShares() error {
	for i := range min(len(c.Y), len(c.W)) {
		successes, trials := c.Y[i], c.W[i]
		if math.IsNaN(successes + trials) {
			continue
		}
		if successes < 0 || successes > trials || successes != math.Trunc(successes) || trials != math.Trunc(trials) {
			return fmt.Errorf("%s: there cannot be %s successes in %s trials", c.where(i, 0), FormatNumber(successes), FormatNumber(trials))
		}
		c.Y[i] /= max(trials, 1)
	}
	return nil
}

// LogExposures turns offsets that are exposures into their logarithms.
func (c *Chunk) LogExposures() (err error) {
	for i, exposure := range c.Offset {
		if c.Offset[i], err = LogExposure(exposure); err != nil {
			return fmt.Errorf("%s: %w", c.where(i, 0), err)
		}
	}
	return nil
}

// LogExposure returns the offset for an exposure.
func LogExposure(exposure float64) (float64, error) {
	if math.IsNaN(exposure) {
		return 0, errors.New("the exposure is missing")
	} else if exposure <= 0 || math.IsInf(exposure, 0) {
		return 0, fmt.Errorf("the exposure is %s, and must be a finite number above 0", FormatNumber(exposure))
	}
	return math.Log(exposure), nil
}

// MarkTargets sets Y from several targets. A row that lacks one has none, and holds zeros for them.
func (c *Chunk) MarkTargets() {
	c.Y = append(c.Y[:0], c.Targets[0]...)
	for _, values := range c.Targets {
		for i, y := range values {
			if y-y != 0 {
				c.Y[i], values[i] = math.NaN(), 0
			}
		}
	}
}

// reset empties a chunk that add filled, and keeps its memory.
func (c *Chunk) reset() {
	c.N, c.Text, c.Places = 0, nil, c.Places[:0]
	c.F64, c.F32, c.Starts, c.Index, c.Values = c.F64[:0], c.F32[:0], c.Starts[:0], c.Index[:0], c.Values[:0]
	for _, v := range c.Vectors() {
		*v = (*v)[:0]
	}
	for j := range c.Targets {
		c.Targets[j] = c.Targets[j][:0]
	}
}

// Resize returns a slice of length n, in the memory of s if that has room. The
// result is never nil, and its contents are arbitrary.
func Resize[T any](s []T, n int) []T {
	if s == nil {
		s = make([]T, n)
		AskForHugePages(s)
		return s
	}
	if cap(s) < n {
		return make([]T, n, n+n/8)
	}
	return s[:n]
}
