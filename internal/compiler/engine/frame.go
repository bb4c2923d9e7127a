package engine

import (
	"context"
	"unsafe"

	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/cpu/kernel"
	"github.com/expit-go/expit/internal/data/rows"
)

// A frame is the memory that one goroutine runs steps in.
type frame[F kernel.Float] struct {
	*Plan
	mem [spaces][]F

	// The tile: rows lo to lo+n of block. Steps on Shared and Total values run with n = 1.
	block *rows.Block
	lo, n int
	first int // where the rows are stored, or −1 unless they are stored side by side
	next  upcoming
	x     kernel.Matrix[F] // dense input
	csr   kernel.Sparse[F] // sparse input

	sums  []F             // where sums over rows go, unless it is nil
	fresh bool            // sums holds nothing yet
	kept  [][]F           // the runner's
	ctx   context.Context // the runner's, or nil; only a QR takes long enough to ask it
	err   error

	copied   []F // input that had to be picked or converted
	starts   []int
	index    []int32
	nonzeros []kernel.Sparse[F] // of each sparse value; only a Gather has its own Starts and Index
	queues   [][]queue[F]       // of each Gram sum
	rings    map[float64][]F    // of dropout, by its share
	temp     []F
	term     []F // a piece of a term on a route
	links    []kernel.Link[F]
	grouping grouping[F]
	scratch  kernel.Scratch
}

// aligned returns zeros that start on a cache line.
func aligned[F kernel.Float](size int) []F {
	const line = 64
	width := int(unsafe.Sizeof(F(0)))
	buf := make([]F, size+line/width)
	skip := int(-uintptr(unsafe.Pointer(&buf[0]))%line) / width
	return buf[skip : skip+size : skip+size]
}

// grown returns buf resized, with any contents.
func grown[F kernel.Float](buf *[]F, size int) []F {
	if cap(*buf) < size {
		*buf = aligned[F](max(size, 2*cap(*buf)))
	}
	return (*buf)[:size]
}

// at returns the memory of v.
func (f *frame[F]) at(v ir.Value) []F {
	val, size := &f.values[v], f.nodes[v].Size
	if val.space == tileSpace {
		return f.mem[tileSpace][val.at*f.n:][:size*f.n]
	}
	return f.mem[val.space][val.at:][:size]
}

// matrix returns the Row value v as a matrix with a row for each row of the tile.
func (f *frame[F]) matrix(v ir.Value) kernel.Matrix[F] {
	if f.nodes[v].Op == ir.Input && !f.values[v].stored {
		return f.x
	}
	return kernel.Matrix[F]{Data: f.at(v), Rows: f.n, Cols: f.nodes[v].Size, RowStride: 1, ColStride: f.n}
}

func rowMajor[F kernel.Float](data []F, rows, cols int) kernel.Matrix[F] {
	return kernel.Matrix[F]{Data: data, Rows: rows, Cols: cols, RowStride: cols, ColStride: 1}
}

// byRows returns the Row value v laid out row after row, in temp if need be.
func (f *frame[F]) byRows(v ir.Value) []F {
	size := f.nodes[v].Size
	if size == 1 || f.n == 1 {
		return f.at(v)
	}
	out := grown(&f.temp, size*f.n)
	kernel.Transpose(out, size, f.at(v), f.n, size, f.n)
	return out
}

// runOnce runs steps on Shared or Total values.
func (f *frame[F]) runOnce(steps []ir.Value) {
	f.n = 1
	for _, v := range steps {
		f.step(v)
	}
}

// runTile runs the steps on rows lo to lo+n of a block.
func (f *frame[F]) runTile(b *rows.Block, lo, n int) {
	f.block, f.lo, f.n, f.first = b, lo, n, b.Stored(lo)
	if b.Pick != nil && !ir.Contiguous(b.Pick[lo:][:n]) {
		f.first = -1
	}
	f.mem[tileSpace] = grown(&f.mem[tileSpace], f.lines*n)
	asked := 0
	for i := range f.stages {
		s := &f.stages[i]
		if asked < f.next.n {
			asked = f.prefetch(asked, s.done)
		}
		f.runStage(s)
	}
	f.block, f.fresh = nil, false
}
