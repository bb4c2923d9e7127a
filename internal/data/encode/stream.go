package encode

import (
	"context"
	"sync"

	"github.com/expit-go/expit/internal/data/rows"
	"github.com/expit-go/expit/internal/data/table"
)

// sampleBytes bounds a sample of a stream.
const sampleBytes = 64 << 20

// A stream is the source for rows that do not fit in memory. It encodes the rows anew in each pass.
type stream struct {
	*binding
	shape    rows.Shape
	blockers sync.Pool
	samples  rows.SampleMemo
}

// newStream reads the table once if any row might be refused, so that no later
// pass fails on a row, and a shuffled one need not know its rows' places.
func newStream(ctx context.Context, b *binding) (rows.Source, error) {
	s := &stream{binding: b, shape: rows.Shape{Rows: b.t.Rows(), Cols: b.e.Width(), Sparse: b.e.Sparse}}
	s.blockers.New = func() any { return &blocker{binding: b} }
	if b.borrowed && !b.e.Sparse && (b.labels == nil || b.labels.known) {
		return s, nil
	}
	err := s.Each(ctx, func(block *rows.Block) error {
		s.shape.Nonzeros += block.Shape().Nonzeros
		return nil
	})
	if err != nil {
		return nil, err
	}
	return s, nil
}

func (s *stream) Shape() rows.Shape { return s.shape }

func (s *stream) Close() error { return nil }

func (s *stream) Each(ctx context.Context, visit func(*rows.Block) error) error {
	return s.pass(visit, func(use func(table.Piece) error) error { return s.t.Each(ctx, use) })
}

func (s *stream) Shuffled(ctx context.Context, seed uint64, visit func(*rows.Block) error) error {
	return s.pass(visit, func(use func(table.Piece) error) error { return s.t.Shuffled(ctx, seed, use) })
}

func (s *stream) pass(visit func(*rows.Block) error, pieces func(use func(table.Piece) error) error) error {
	b := s.blockers.Get().(*blocker)
	defer s.blockers.Put(b)
	return pieces(func(p table.Piece) error {
		return b.each(p, func(int) error { return visit(&b.block) })
	})
}

func (s *stream) Sample(ctx context.Context, n int, seed uint64) (*rows.Block, error) {
	size := s.t.RowBytes()
	if !s.borrowed {
		size += s.rowBytes()
	}
	n = max(min(n, s.shape.Rows, sampleBytes/size), 1)
	return s.samples.Get(n, seed, func() (*rows.Block, error) { return s.draw(ctx, n, seed) })
}

func (s *stream) draw(ctx context.Context, n int, seed uint64) (*rows.Block, error) {
	c, err := s.t.Sample(ctx, n, seed)
	if err != nil {
		return nil, err
	}
	b := blocker{binding: s.binding}
	if err := b.encode(table.Piece{Chunk: c}); err != nil {
		return nil, err
	}
	block := b.block
	return &block, nil
}
