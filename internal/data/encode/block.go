package encode

import (
	"fmt"

	"github.com/expit-go/expit/internal/cpu/team"
	"github.com/expit-go/expit/internal/data/rows"
	"github.com/expit-go/expit/internal/data/table"
)

// blockBytes bounds the encoded rows that are held at a time, where they need not all be.
const blockBytes = 4 << 20

// What a sparse row takes for one value with its index, and for a basis.
const (
	nonzeroBytes = 12
	basisBytes   = (cubic + 1) * nonzeroBytes
)

// A blocker encodes pieces of a table, into memory that it reuses.
type blocker struct {
	*binding
	block rows.Block
	flags []Flags // for each row of the block, or nil if none has any

	x, y   []float64
	picked rows.Block // has the vectors of a piece that is a view
	starts []int
	index  []int32
	marks  []Flags
	pick   []int32
	parts  []part
}

// A part is one task's rows.
type part struct {
	writer
	flagged bool
	err     error
}

// rowBytes estimates the size of an encoded row.
func (b *binding) rowBytes() int {
	if b.e.Sparse {
		return 2*b.t.RowBytes() + 32 + basisBytes*len(b.e.Bases)
	}
	return 8*b.e.Width() + 32
}

// copiedBytes is what a row's features take once encoded. It is 0 for text and sparse tables, which do not grow much.
func (b *binding) copiedBytes() int {
	switch {
	case b.borrowed:
		return 0
	case b.e.Sparse:
		return nonzeroBytes * b.usualNonzeros()
	}
	return 8 * b.e.Width()
}

// each encodes a piece in blocks of bounded size, unless it can be borrowed whole.
func (b *blocker) each(p table.Piece, visit func(first int) error) error {
	n, step := p.N, max(blockBytes/b.rowBytes(), 1)
	if b.borrowed || step >= n {
		if err := b.encode(p); err != nil {
			return err
		}
		return visit(p.First)
	}
	for lo := 0; lo < n; lo += step {
		b.pick = table.Resize(b.pick, min(step, n-lo))
		for r := range b.pick {
			b.pick[r] = int32(p.Stored(lo + r))
		}
		if err := b.encode(table.Piece{Chunk: p.View(b.pick), First: p.First + lo}); err != nil {
			return err
		}
		if err := visit(p.First + lo); err != nil {
			return err
		}
	}
	return nil
}

// encode sets the block and the flags.
func (b *blocker) encode(p table.Piece) error {
	out := &b.block
	*out, b.flags = p.Block, nil
	out.Cols, out.Y = b.e.Width(), nil
	if !b.borrowed {
		out.F64, out.F32, out.Stride, out.Starts, out.Index, out.Values, out.Pick = nil, nil, 0, nil, nil, nil, nil
	}
	if v := &b.picked; !b.borrowed && p.Pick != nil {
		v.GatherVectors(out, p.Pick)
		out.W, out.Offset, out.Cluster, out.Targets = v.W, v.Offset, v.Cluster, v.Targets
	}
	if b.labels != nil {
		out.Y = p.Y
		if inPlace := b.borrowed || p.Pick == nil; !inPlace || !b.labels.same {
			if b.y = table.Resize(b.y, out.N); inPlace {
				b.y = table.Resize(b.y, len(p.Y))
			}
			if err := b.labels.fill(b.y, b.t, p, inPlace); err != nil {
				return err
			}
			out.Y = b.y
		}
	}
	switch {
	case !b.borrowed:
		return b.write(p)
	case p.F32 != nil:
		out.F32 = p.F32[b.first:]
	case p.F64 != nil:
		out.F64 = p.F64[b.first:]
	}
	return nil
}

// write encodes the features, on all cores.
func (b *blocker) write(p table.Piece) error {
	out := &b.block
	n, width, usual := out.N, out.Cols, b.usualNonzeros()
	tasks := max(min(int(int64(n)*int64(b.rowBytes())>>17), n, 8*team.Size()), 1)
	for len(b.parts) < tasks {
		b.parts = append(b.parts, part{})
	}
	if b.marks = table.Resize(b.marks, n); b.e.Sparse {
		b.starts = table.Resize(b.starts, n+1)
		b.index, b.x = table.Resize(b.index, n*usual), table.Resize(b.x, n*usual)
	} else {
		b.x = table.Resize(b.x, n*width)
	}
	team.Run(team.Func(func(_, task int) {
		w := &b.parts[task]
		if w.use(b.e); p.Starts == nil || !w.l.numeric {
			w.blank()
		}
		r, end := team.Boundary(n, task, tasks), team.Boundary(n, task+1, tasks)
		if w.index, w.values, w.flagged, w.err = w.index[:0], w.values[:0], false, nil; usual > 0 {
			w.index, w.values = b.index[r*usual:r*usual:end*usual], b.x[r*usual:r*usual:end*usual]
		}
		for ; r < end; r++ {
			if !b.e.Sparse {
				w.dense = b.x[r*width:][:width]
			}
			if err := b.writeRow(&w.writer, p.Chunk, p.Stored(r)); err != nil {
				w.err = fmt.Errorf("%s: %w", b.t.Where(p.First+r), err)
				return
			}
			if b.marks[r], w.flagged = w.flags, w.flagged || w.flags != 0; b.e.Sparse {
				b.starts[r+1] = len(w.index)
			}
		}
	}), tasks, team.Size())
	for task := range tasks {
		if w := &b.parts[task]; w.err != nil {
			return w.err
		} else if w.flagged {
			b.flags = b.marks
		}
	}
	if b.e.Sparse {
		b.join(b.parts[:tasks], usual)
	} else {
		out.F64, out.Stride = b.x, width
	}
	return nil
}

// usualNonzeros bounds those of a sparse row, unless a level is unseen. It is 0 if they vary too much for that.
func (b *binding) usualNonzeros() (count int) {
	e := b.e
	if !e.Sparse || e.laid().text || b.t.Schema().Sparse {
		return 0
	}
	for i, basis := range e.Bases {
		if count += cubic + 1; basis.Rising {
			count += e.BasisStart(i+1) - e.BasisStart(i)
		} else if basis.Spike != nil {
			count++
		}
	}
	return count + e.NumInputs() + len(e.Gaps)
}

// join puts the parts' sparse rows end to end. Those that have kept to their share of the block's memory need only close up.
func (b *blocker) join(parts []part, usual int) {
	out, tasks := &b.block, len(parts)
	at, inPlace := make([]int, tasks+1), true
	for task := range parts {
		at[task+1] = at[task] + len(parts[task].index)
		inPlace = inPlace && at[task+1] <= usual*team.Boundary(out.N, task+1, tasks)
	}
	threads := team.Size()
	if inPlace {
		threads = 1
	} else if usual > 0 {
		b.index, b.x = nil, nil
	}
	b.index, b.x = table.Resize(b.index, at[tasks]), table.Resize(b.x, at[tasks])
	team.Run(team.Func(func(_, task int) {
		copy(b.index[at[task]:], parts[task].index)
		copy(b.x[at[task]:], parts[task].values)
		for r, end := team.Boundary(out.N, task, tasks), team.Boundary(out.N, task+1, tasks); r < end; r++ {
			b.starts[r+1] += at[task]
		}
	}), tasks, threads)
	out.Starts, out.Index, out.Values = b.starts, b.index, b.x
}
