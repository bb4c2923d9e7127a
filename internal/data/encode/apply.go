package encode

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/expit-go/expit/internal/data/rows"
	"github.com/expit-go/expit/internal/data/table"
)

// Apply returns the encoded rows of t: a *rows.Block if they fit in memory, and a
// rows.Remote for a remote table. They are sparse if and only if e.Sparse is set.
// Cells that are x as they stand are borrowed. Closing the source leaves t open.
//
// Columns are matched by name, or by position where a side has no names, and
// levels by text. If labelled, blocks have Y, and a row with an unknown label or
// none is an error, unless its weight is 0. Such rows stay, with a Y of 0.
func (e *Encoding) Apply(ctx context.Context, t *table.Table, labelled bool) (rows.Source, error) {
	if t != nil && t.Remote() != nil {
		return e.applyRemote(ctx, t, labelled)
	}
	bound, err := e.bind(ctx, t, labelled)
	if err != nil {
		return nil, err
	}
	if !t.MayCopy(bound.copiedBytes()) && t.Rows() > 0 {
		return newStream(ctx, bound)
	}
	b := blocker{binding: bound, block: rows.Block{Cols: e.Width(), F64: []float64{}, Stride: e.Width()}}
	if e.Sparse {
		b.block = rows.Block{Cols: e.Width(), Starts: []int{0}}
	}
	if err := t.Each(ctx, b.encode); err != nil {
		return nil, err
	}
	block := b.block // lets go of the working memory
	return &block, nil
}

// Each yields the rows that Apply would, in order and in bounded memory. A block
// starts at row first of t. Its flags have an entry for each of its rows, or are
// nil if no row has any. Both are valid until visit returns.
func (e *Encoding) Each(ctx context.Context, t *table.Table, labelled bool, visit func(first int, b *rows.Block, flags []Flags) error) error {
	bound, err := e.bind(ctx, t, labelled)
	if err != nil {
		return err
	}
	b := blocker{binding: bound}
	return t.Each(ctx, func(p table.Piece) error {
		return b.each(p, func(first int) error {
			if err := ctx.Err(); err != nil {
				return err
			}
			return visit(first, &b.block, b.flags)
		})
	})
}

func (e *Encoding) applyRemote(ctx context.Context, t *table.Table, labelled bool) (rows.Source, error) {
	if _, _, err := e.match(t.Schema()); err != nil {
		return nil, err
	}
	if t.Schema().Clusters > 0 {
		return nil, errors.New("clusters cannot be matched from one shard to another; read the files with data.ReadFiles")
	}
	encoded, err := json.Marshal(e)
	if err != nil {
		return nil, err
	}
	shape := rows.Shape{Rows: t.Rows(), Cols: e.Width(), Sparse: e.Sparse}
	switch {
	case t.Schema().Sparse:
		shape.Nonzeros = t.Whole().Nonzeros
	case e.Sparse:
		shape.Nonzeros = t.Rows() * e.NumInputs()
		for _, words := range t.Whole().Words {
			weight := 0.0
			for _, w := range words {
				weight += w
			}
			shape.Nonzeros += int(weight / t.Whole().Weight * float64(t.Rows()))
		}
	}
	return t.Remote().Encoded(ctx, encoded, shape, labelled)
}
