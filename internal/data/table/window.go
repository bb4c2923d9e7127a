package table

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/expit-go/expit/internal/cpu/team"
)

// A window is a set of pages read into one chunk, whose memory is reused.
type window struct {
	table *Table
	chunk Chunk
	pick  []int32
	slots []slot

	next    atomic.Int64
	ahead   sync.WaitGroup
	scratch [][]byte // for each worker, then for the goroutine that reads ahead
}

// A slot is a page's place in a window.
type slot struct {
	span
	row, cell, picked int
	err               error
}

// A span is a page, and the table's rows that are in it.
type span struct{ page, lo, hi int }

// spans lists the pages that hold rows of a table whose pick ascends.
func (t *Table) spans() []span {
	spans, lo := make([]span, 0, len(t.disk.pages)), 0
	for k, p := range t.disk.pages {
		hi := p.first + p.rows
		if t.pick != nil {
			hi, _ = slices.BinarySearch(t.pick, int32(hi))
		}
		if hi > lo {
			spans = append(spans, span{k, lo, hi})
		}
		lo = hi
	}
	return spans
}

func (t *Table) newWindow() *window {
	w, ok := t.disk.windows.Get().(*window)
	if !ok {
		w = &window{scratch: make([][]byte, team.Size()+1)}
	}
	w.table = t
	return w
}

// release stops any reading, and gives the memory back for the next pass.
func (w *window) release() {
	w.next.Store(int64(len(w.slots)))
	w.ahead.Wait()
	f := w.table.disk
	w.table = nil
	f.windows.Put(w)
}

// plan makes room for the given pages.
func (w *window) plan(spans []span) {
	t, c := w.table, &w.chunk
	f, rows, cells, picked := t.disk, 0, 0, 0
	w.slots = w.slots[:0]
	for _, s := range spans {
		w.slots = append(w.slots, slot{span: s, row: rows, cell: cells, picked: picked})
		rows, cells, picked = rows+f.pages[s.page].rows, cells+f.pages[s.page].cells, picked+s.hi-s.lo
	}
	c.N, c.Cols, c.Stride, w.pick = rows, t.schema.Width, f.width, Resize(w.pick, picked)
	if f.has.sparse {
		c.Starts, c.Index, c.Values = Resize(c.Starts, rows+1), Resize(c.Index, cells), Resize(c.Values, cells)
	} else {
		c.F64 = Resize(c.F64, cells)
	}
	overlay := t.overlay.Vectors()
	for k, v := range c.Vectors() {
		if f.has.vectors[k] || *overlay[k] != nil {
			*v = Resize(*v, rows)
		} else {
			*v = nil
		}
	}
	c.Targets = slices.Grow(c.Targets[:0], f.has.targets)[:f.has.targets]
	for j := range c.Targets {
		c.Targets[j] = Resize(c.Targets[j], rows)
	}
	if f.has.text {
		c.Text = Resize(c.Text, f.width)
		for j := range c.Text {
			if t.schema.Kind(j) == Text {
				c.Text[j] = Resize(c.Text[j], rows)
			}
		}
	}
	w.next.Store(0)
}

// readAhead starts to read the planned pages while the caller does other work.
func (w *window) readAhead() {
	w.ahead.Go(func() { w.Do(len(w.scratch)-1, 0) })
}

// Do reads pages until none is left.
func (w *window) Do(worker, _ int) {
	t, c := w.table, &w.chunk
	for k := w.next.Add(1) - 1; k < int64(len(w.slots)); k = w.next.Add(1) - 1 {
		s := &w.slots[k]
		p := t.disk.pages[s.page]
		s.err = t.disk.readPage(p, c, s.row, s.cell, &w.scratch[worker])
		pick := w.pick[s.picked:][:s.hi-s.lo]
		for i := range pick {
			if pick[i] = int32(s.row + i); t.pick != nil {
				pick[i] = int32(s.row + int(t.pick[s.lo+i]) - p.first)
			}
		}
		stored := c.Vectors()
		for k, v := range t.overlay.Vectors() {
			for i := 0; *v != nil && i < len(pick); i++ {
				(*stored[k])[pick[i]] = (*v)[s.lo+i]
			}
		}
	}
}

// finish reads, on all cores, what has not been read ahead.
func (w *window) finish() (Piece, error) {
	workers := len(w.scratch) - 1
	team.Run(w, workers, workers)
	w.ahead.Wait()
	for _, s := range w.slots {
		if s.err != nil {
			return Piece{}, s.err
		}
	}
	p := Piece{Chunk: &w.chunk, First: w.slots[0].lo}
	if len(w.pick) < p.N {
		p.Chunk = p.View(w.pick)
	}
	return p, nil
}
