package plot

import (
	"context"
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/plot/vg"

	"github.com/expit-go/expit"
	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/internal/data/encode"
	"github.com/expit-go/expit/internal/data/rows"
	"github.com/expit-go/expit/internal/data/table"
	"github.com/expit-go/expit/internal/model"
)

const mostDots = 2000

var errNoModel = errors.New("plot: the model is empty; fit or load one")

// A sample is the rows to draw beside a model of a few numeric columns.
type sample struct {
	model   *expit.Model
	parts   model.Parts
	inputs  []encode.Input
	columns [][]float64 // of each input
	y       []float64   // the class's number or the target; 0 for a model without one
}

// numericInputs is the number of a model's columns if all are numbers or dates, and otherwise 0.
func numericInputs(p *model.Parts) int {
	for _, in := range p.Encoding.Inputs {
		if in.Kind != table.Number && in.Kind != table.Date {
			return 0
		}
	}
	if p.NeedsOffset() {
		return 0
	}
	return p.Encoding.NumInputs()
}

// someRows returns up to n, from all over the set.
func someRows(ds *data.Dataset, n int) (*table.Table, error) {
	if ds == nil || ds.Rows() == 0 {
		return nil, errors.New("plot: there are no rows to draw")
	}
	return (*table.Table)(ds).Subset(rows.Spread(ds.Rows(), min(ds.Rows(), n), 1))
}

func newSample(ctx context.Context, m *expit.Model, ds *data.Dataset, inputs int) (*sample, error) {
	s := &sample{model: m}
	if s.parts, _ = (*model.Model)(m).Disassemble(); s.parts.Scores == nil {
		return nil, errNoModel
	}
	e := s.parts.Encoding
	if numericInputs(&s.parts) != inputs {
		return nil, fmt.Errorf("plot: this picture needs a model of exactly %d numeric columns and no offset, not of %s", inputs, table.List(m.Schema().Names()))
	}
	few, err := someRows(ds, mostDots)
	if err != nil {
		return nil, err
	}
	for k := range inputs {
		s.inputs = append(s.inputs, e.Input(k))
	}
	s.columns = make([][]float64, inputs)
	return s, e.Each(ctx, few, true, func(_ int, b *rows.Block, flags []encode.Flags) error {
		for i := range b.N {
			at := b.Stored(i)
			if b.Weight(at) == 0 || flags != nil && flags[i]&encode.Imputed != 0 {
				continue
			}
			for k := range s.columns {
				s.columns[k] = append(s.columns[k], b.Cell(at, e.Start(k)))
			}
			if s.y = append(s.y, 0); b.Y != nil && e.Task != encode.Unsupervised {
				s.y[len(s.y)-1] = b.Y[at]
			}
		}
		return nil
	})
}

// axis spans input k.
func (s *sample) axis(k int) axis {
	a := axis{dates: s.inputs[k].Kind == table.Date}
	a.include(s.columns[k]...)
	a.fix()
	return a
}

// predict runs the model on made-up rows, given by column.
func (s *sample) predict(ctx context.Context, o expit.PredictOptions, columns ...[]float64) (*expit.Prediction, error) {
	e, n := s.parts.Encoding, len(columns[0])
	schema, width := e.Schema(), e.Schema().Width
	chunk := &table.Chunk{Block: rows.Block{N: n, Stride: width, F64: make([]float64, n*width)}}
	for k, column := range columns {
		for i, v := range column {
			chunk.F64[i*width+k] = v
		}
	}
	t, err := table.New(&table.Schema{Width: width, Columns: schema.Columns, Named: schema.Named}, chunk)
	if err != nil {
		return nil, fmt.Errorf("plot: %w", err)
	}
	return s.model.PredictContext(ctx, (*data.Dataset)(t), o)
}

// radius shrinks the dots as they crowd.
func (s *sample) radius() vg.Length {
	return vg.Length(min(3, max(1.3, 30/math.Sqrt(float64(len(s.y))))))
}
