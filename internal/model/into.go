package model

import (
	"context"
	"fmt"
	"math"

	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/internal/data/encode"
	"github.com/expit-go/expit/internal/data/rows"
	"github.com/expit-go/expit/internal/data/table"
)

// PredictInto is expit.PredictInto.
func PredictInto[F float32 | float64](m *Model, scores, proba, x []F) error {
	var block rows.Block
	block.F64, _ = any(x).([]float64)
	block.F32, _ = any(x).([]float32)
	j, err := m.newMain(block.F32 != nil)
	if err != nil {
		return err
	}
	r, e := j.model, m.parts.Encoding
	cols := e.NumInputs()
	n := len(x) / cols
	switch {
	case len(x) != n*cols:
		return fmt.Errorf("expit: %d numbers do not make whole rows of the model's %d columns", len(x), cols)
	case scores != nil && len(scores) != n*r.scores:
		return fmt.Errorf("expit: there is room for %d scores, but %d rows have %d each", len(scores), n, r.scores)
	case proba != nil && !m.parts.HasProba():
		return m.needProba()
	case proba != nil && len(proba) != n*len(r.classes):
		return fmt.Errorf("expit: there is room for %d probabilities, but %d rows have %d each", len(proba), n, len(r.classes))
	case r.offset:
		return fmt.Errorf("expit: %w", errNeedsOffset(e, "use Predict or PredictRow"))
	case n == 0:
		return nil
	}
	ctx, to := context.Background(), sink[F]{outputs: [][]F{scores, proba}, finite: r.classes == nil}
	// Rows are most often their own encoding. That is checked on the way, which saves a pass over them.
	if r.numeric {
		unchecked := to
		unchecked.rows, block.N, block.Cols, block.Stride = x, n, cols, cols
		if bad, err := runMain(ctx, &j, &block, unchecked); err == nil && bad == n {
			return nil
		}
	}
	ds, err := data.FromDense(x, cols, nil)
	if err != nil {
		return err
	}
	j.table = (*table.Table)(ds)
	err = j.each(ctx, math.MaxInt, func(first int, b *rows.Block, _ []encode.Flags) error {
		to.at = first
		bad, err := runMain(ctx, &j, b, to)
		return j.blame(first, bad, b, err)
	})
	if err != nil {
		return fmt.Errorf("expit: %w", err)
	}
	return nil
}
