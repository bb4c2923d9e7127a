package objective

import (
	"github.com/expit-go/expit/internal/compiler/trace"
	"github.com/expit-go/expit/internal/cpu/kernel"
	"github.com/expit-go/expit/internal/data/rows"
)

// A column is one that tables look up, and what the batch in hand reads of it.
type column[F kernel.Float] struct {
	trace.Span
	levels []level
	tables []*table[F]

	read       []int32          // the batch's levels
	indicators kernel.Sparse[F] // the batch's, with the levels numbered as in read
	// boost is, for each of those levels, the batch's share of its rows over the batch's share of all rows.
	boost []F
}

type level struct {
	count int32 // of the rows that have it
	slot  int32 // 1 + its place in read, or 0
}

// newColumn takes the count of nonzeros in each column of x.
func newColumn[F kernel.Float](span trace.Span, counts []int32) *column[F] {
	c := &column[F]{Span: span, levels: make([]level, span.Len())}
	for j := range c.levels {
		c.levels[j].count = counts[span.Lo+j]
	}
	return c
}

// collect finds the levels of a batch that has the given share of all rows.
func (c *column[F]) collect(b *rows.Block, part float64) {
	starts, slots, values := resized(c.indicators.Starts, b.N+1), c.indicators.Index[:0], c.indicators.Values[:0]
	for i, row := range b.Pick {
		for k := b.Starts[row]; k < b.Starts[row+1]; k++ {
			if j := b.Index[k] - int32(c.Lo); uint(j) < uint(len(c.levels)) {
				slots, values = append(slots, j), append(values, F(b.Values[k]))
			}
		}
		starts[i+1] = len(slots)
	}
	// This loop has no branch, so it fetches many levels at once for the next.
	read, boost := resized(c.read, len(slots))[:0], resized(c.boost, len(slots))
	for k, j := range slots {
		boost[k] = F(c.levels[j].count)
	}
	for k, j := range slots {
		l, share := &c.levels[j], 1/(boost[k]*F(part))
		if l.slot == 0 {
			boost[len(read)], read = 0, append(read, j)
			l.slot = int32(len(read))
		}
		slots[k] = l.slot - 1
		boost[l.slot-1] += share
	}
	for _, j := range read {
		c.levels[j].slot = 0
	}
	c.indicators, c.read, c.boost = kernel.Sparse[F]{Starts: starts, Index: slots, Values: values}, read, boost[:len(read)]
}
