package rows

import (
	"context"
	"math/rand/v2"

	"github.com/expit-go/expit/internal/cpu/team"
)

// Shape describes the block, which is a Source of its own rows.
func (b *Block) Shape() Shape {
	s := Shape{Rows: b.N, Cols: b.Cols, Sparse: b.Starts != nil}
	switch {
	case s.Sparse && b.Pick == nil:
		s.Nonzeros = b.Starts[b.N] - b.Starts[0]
	case s.Sparse:
		for _, i := range b.Pick {
			s.Nonzeros += b.Starts[i+1] - b.Starts[i]
		}
	}
	return s
}

// Each yields the block itself.
func (b *Block) Each(_ context.Context, visit func(*Block) error) error { return visit(b) }

// Shuffled yields one view of the block.
func (b *Block) Shuffled(_ context.Context, seed uint64, visit func(*Block) error) error {
	pick := make([]int32, b.N)
	for i := range pick {
		pick[i] = int32(b.Stored(i))
	}
	rand.New(rand.NewPCG(seed, 0)).Shuffle(b.N, func(i, j int) { pick[i], pick[j] = pick[j], pick[i] })
	return visit(b.View(pick))
}

// Sample returns a view with one random row from each of n equal stretches.
func (b *Block) Sample(_ context.Context, n int, seed uint64) (*Block, error) {
	if n >= b.N {
		return b, nil
	}
	return b.Subset(Spread(b.N, n, seed)), nil
}

// Subset returns a view of some of the block's rows.
func (b *Block) Subset(rows []int) *Block {
	pick := make([]int32, len(rows))
	for i, row := range rows {
		pick[i] = int32(b.Stored(row))
	}
	return b.View(pick)
}

// Spread draws one of the total rows from each of n equal stretches.
func Spread(total, n int, seed uint64) []int {
	rng := rand.New(rand.NewPCG(seed, 1))
	drawn := make([]int, n)
	for i := range drawn {
		lo, hi := team.Boundary(total, i, n), team.Boundary(total, i+1, n)
		drawn[i] = lo + rng.IntN(hi-lo)
	}
	return drawn
}

// Close does nothing.
func (b *Block) Close() error { return nil }

// View returns a block of the given stored rows that shares b's slices.
func (b *Block) View(pick []int32) *Block {
	v := *b
	v.N, v.Pick = len(pick), pick
	return &v
}
