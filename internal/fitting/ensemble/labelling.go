package ensemble

import (
	"context"

	"github.com/expit-go/expit"
	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/internal/data/encode"
	"github.com/expit-go/expit/internal/data/rows"
	"github.com/expit-go/expit/internal/data/table"
)

// A labelling has each row's class number or target, weight and offset.
type labelling struct {
	y, w, offset []float64 // offset is nil if the rows have none
	total        float64
}

func readLabelling(ctx context.Context, e *encode.Encoding, ds *data.Dataset) (*labelling, error) {
	l := &labelling{y: make([]float64, 0, ds.Rows()), w: make([]float64, 0, ds.Rows())}
	return l, e.Each(ctx, (*table.Table)(ds), true, func(_ int, b *rows.Block, _ []encode.Flags) error {
		for i := range b.N {
			at := b.Stored(i)
			w := b.Weight(at)
			if l.y, l.w, l.total = append(l.y, b.Y[at]), append(l.w, w), l.total+w; b.Offset != nil {
				l.offset = append(l.offset, b.Offset[at])
			}
		}
		return nil
	})
}

// eachPrediction visits a model's answer for each row, as row i of p.
func eachPrediction(ctx context.Context, m *expit.Model, ds *data.Dataset, visit func(row int, p *expit.Prediction, i int)) error {
	return m.PredictChunks(ctx, ds, expit.PredictOptions{}, func(p *expit.Prediction) error {
		for i := range p.Len() {
			visit(p.First()+i, p, i)
		}
		return nil
	})
}
