package table

import (
	"context"
	"errors"
	"fmt"

	"github.com/expit-go/expit/internal/data/rows"
)

var errUnmade = errors.New("the data set is empty: make one with a constructor or a reader")

// A Table is an immutable set of rows: in memory, in a disk cache, or remote.
// Any number of goroutines may read it at once.
type Table struct {
	schema *Schema
	n      int

	// One of these holds the stored rows, and pick, unless nil, chooses among them.
	memory *Chunk
	disk   *file
	remote Remote
	pick   []int32

	// The vectors of overlay have values for each row of the table that stand in for those on disk.
	overlay rows.Block

	room      int64      // unless 0, the bytes that a copy of the rows may take
	subset    bool       // the storage belongs to another table
	origin    *Table     // knows the places of the stored rows, if they are a copy
	pattern   *Table     // whose encoding these rows take
	reordered *reordered // the rows of a pick on disk that does not ascend

	whole    *Stats // of all stored rows, unweighted
	features *Stats // of these rows and weights, with other labels; may be nil
	memo     *memo
}

// New makes a table of one chunk in memory, and borrows both arguments. It reads
// every cell once, on all cores. An infinite value, a bad sparse index, a missing
// or negative weight and a missing offset are errors that name their place.
func New(s *Schema, c *Chunk) (*Table, error) {
	if c.N > MaxSize {
		return nil, fmt.Errorf("%d rows are past the limit of %d for a table in memory; stream them", c.N, MaxSize)
	}
	c.Cols = s.Width
	t := &Table{schema: s, n: c.N, memory: c}
	if err := t.check(c.W != nil); err != nil {
		return nil, err
	}
	return t, nil
}

// Schema describes the table. The caller must not change it.
func (t *Table) Schema() *Schema { return t.schema }

// Rows is the number of rows.
func (t *Table) Rows() int { return t.n }

// Memory returns the stored rows of a table in memory, else nil. A view may use only some of them.
func (t *Table) Memory() *Chunk { return t.memory }

// LimitCopy bounds the bytes that a copy of the rows may take, for this table and its later views. Zero is no bound.
func (t *Table) LimitCopy(bytes int64) { t.room = bytes }

// MayCopy reports whether a copy with rows of this size may be held in memory.
func (t *Table) MayCopy(rowBytes int) bool {
	return t.memory != nil && (t.room == 0 || int64(t.n)*int64(rowBytes) <= t.room)
}

// Whole describes, without weights, all the rows that the table was cut from.
func (t *Table) Whole() *Stats { return t.whole }

// Weighted reports whether the rows have weights.
func (t *Table) Weighted() bool {
	return t.schema != nil && t.schema.WeightName != "" || t.overlay.W != nil || t.memory != nil && t.memory.W != nil || t.disk != nil && t.disk.has.vectors[weightVector]
}

// HasOffset reports whether the rows have offsets.
func (t *Table) HasOffset() bool {
	return t.Schema().OffsetName != "" || t.overlay.Offset != nil || t.Memory() != nil && t.Memory().Offset != nil
}

// RowBytes is the mean size of a stored row.
func (t *Table) RowBytes() int {
	if t.disk != nil {
		return int(t.disk.size/int64(max(t.disk.rows, 1))) + 1
	}
	if t.schema.Sparse {
		return int(12*int64(t.whole.Nonzeros)/int64(max(t.whole.Rows, 1))) + 16
	}
	return 8*t.schema.Width + 8
}

// Where names the place of a row, such as "train.csv line 12" or "row 11".
func (t *Table) Where(row int) string {
	if t.pick != nil {
		row = int(t.pick[row])
	}
	switch {
	case t.origin != nil:
		return t.origin.Where(row)
	case t.disk != nil:
		return t.disk.where(row)
	}
	return t.memory.where(row, 0)
}

// Close removes the table's cache. A subset leaves its parent's cache alone.
func (t *Table) Close() error {
	err := t.reordered.close()
	switch {
	case t.subset:
		return err
	case t.disk != nil:
		return errors.Join(err, t.disk.close())
	case t.remote != nil:
		return t.remote.Close()
	}
	return err
}

// A Piece is a run of a table's rows.
type Piece struct {
	*Chunk
	First int // the table's number for the first row, if the rows come in order
}

// View returns the given stored rows in a chunk that shares c's slices.
func (c *Chunk) View(pick []int32) *Chunk {
	return &Chunk{*c.Block.View(pick), c.Text, c.Places}
}

// Each yields all rows in order, in pieces that are not empty and are the same
// each time. A piece is valid until visit returns.
func (t *Table) Each(ctx context.Context, visit func(Piece) error) error {
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case t.remote != nil:
		return errRemote
	case t.disk != nil:
		return t.stream(ctx, inOrder, visit)
	case t.memory == nil:
		return errUnmade
	case t.n == 0:
		return nil
	case t.pick != nil:
		return visit(Piece{Chunk: t.memory.View(t.pick)})
	}
	return visit(Piece{Chunk: t.memory})
}
