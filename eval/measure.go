package eval

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"math"
	"slices"

	"github.com/expit-go/expit"
	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/internal/data/encode"
	"github.com/expit-go/expit/internal/data/table"
	"github.com/expit-go/expit/internal/model"
)

// Measure gives the metrics of a model on a data set, in one pass. A label that is missing, or
// is not among the model's classes, is an error.
//
// A streamed set needs bounded memory: past a million different scores they are
// rounded for AUC and average precision, and a note says so.
func Measure(ctx context.Context, m *expit.Model, ds *data.Dataset) (*Metrics, error) {
	t, err := measure(ctx, m, ds, false)
	if err != nil {
		return nil, err
	}
	return t.scores(), nil
}

// measure tallies a model's predictions. If lenient, it sets the rows of unknown classes aside.
func measure(ctx context.Context, m *expit.Model, ds *data.Dataset, lenient bool) (*tally, error) {
	parts := (*model.Model)(m).Parts()
	if parts.Scores == nil {
		return nil, errors.New("eval: the model is empty; fit or load one")
	}
	if ds == nil || ds.Schema() == nil {
		return nil, errNilData
	}
	truth, err := newTruth(ctx, parts.Encoding, (*table.Table)(ds))
	if err != nil {
		return nil, err
	}
	defer truth.stop()
	t := newTally(parts, (*table.Table)(ds))
	if lenient {
		truth.unknown = map[string]int{}
		t.unknown = truth.unknown
	}
	o := expit.PredictOptions{LogDensity: parts.Encoding.Task == encode.Unsupervised}
	err = m.PredictChunks(ctx, ds, o, func(p *expit.Prediction) error {
		y, w, err := truth.read(p.Len())
		if err == nil && parts.Family != nil && p.Len() > 0 {
			err = t.addMisfit(ctx, p, y, w, truth.several, (*table.Table)(ds))
		}
		if err != nil {
			return err
		}
		return t.add(p, y, w)
	})
	if err == nil && t.weight == 0 && !lenient {
		err = errNoWeight
	}
	return t, err
}

// truth reads a table's targets and weights in step with its predictions.
type truth struct {
	encoding *encode.Encoding
	table    *table.Table
	next     func() (table.Piece, error, bool)
	stop     func()
	piece    table.Piece
	at, end  int // rows of the piece
	y, w     []float64
	several  [][]float64

	cells   [2]float64 // the last two that were looked up, which spares two classes the map
	values  [2]float64
	known   map[float64]float64
	unknown map[string]int // unless nil, counts the rows of each unknown label, which get weight 0
}

func newTruth(ctx context.Context, e *encode.Encoding, t *table.Table) (*truth, error) {
	if e.Task != encode.Unsupervised && t.Schema().Target == nil {
		return nil, fmt.Errorf("eval: the data has no target to compare with; the model's is column %q", e.Target)
	}
	if e.Task != encode.Unsupervised && !slices.Equal(e.Targets, t.Schema().Targets) {
		return nil, fmt.Errorf("eval: the data's target is %q, but the model's is %q", t.Schema().Target.Name, e.Target)
	}
	r := &truth{several: make([][]float64, len(e.Targets)), encoding: e, table: t, known: map[float64]float64{}, cells: [2]float64{math.NaN(), math.NaN()}}
	r.next, r.stop = iter.Pull2(func(yield func(table.Piece, error) bool) {
		stopped := errors.New("stopped")
		err := t.Each(ctx, func(p table.Piece) error {
			if !yield(p, nil) {
				return stopped
			}
			return nil
		})
		if err != nil && !errors.Is(err, stopped) {
			yield(table.Piece{}, err)
		}
	})
	return r, nil
}

// read returns the class numbers or targets of the next n rows, and their weights.
func (r *truth) read(n int) (y, w []float64, err error) {
	r.y, r.w = table.Resize(r.y, n), table.Resize(r.w, n)
	for k := range n {
		if r.at == r.end {
			if r.piece, err, _ = r.next(); r.piece.Chunk == nil {
				return nil, nil, fmt.Errorf("eval: reading the targets: %w", err)
			}
			r.at, r.end = 0, r.piece.N
		}
		i := r.piece.Stored(r.at)
		r.at++
		for j := range r.several {
			r.several[j] = append(r.several[j][:k], r.piece.Targets[j][i])
		}
		if r.y[k], r.w[k] = 0, r.piece.Weight(i); r.w[k] == 0 || r.encoding.Task == encode.Unsupervised {
			continue
		}
		if r.y[k] = r.value(r.piece.Y[i]); math.IsNaN(r.y[k]) {
			if err := r.refuse(r.piece.Y[i]); err != nil {
				return nil, nil, err
			}
			r.y[k], r.w[k] = 0, 0
		}
	}
	return r.y, r.w, nil
}

// value returns a cell's class number or target, or NaN if it has none.
func (r *truth) value(cell float64) float64 {
	slot := 0
	if cell == r.cells[1] {
		slot = 1
	}
	if cell == r.cells[slot] {
		return r.values[slot]
	}
	target := r.table.Schema().Target
	if math.IsNaN(cell) || r.encoding.Task == encode.Regress && target.Levels == nil {
		return cell
	}
	v, ok := r.known[cell]
	if !ok {
		if r.encoding.Task == encode.Regress {
			v, _ = table.ParseLabel(target.Text(cell))
		} else if class, ok := r.encoding.Class(target.Text(cell)); ok {
			v = float64(class)
		} else {
			v = math.NaN()
		}
		r.known[cell] = v
	}
	r.cells, r.values = [2]float64{cell, r.cells[0]}, [2]float64{v, r.values[0]}
	return v
}

func (r *truth) refuse(cell float64) error {
	label, place := r.table.Schema().Target.Text(cell), r.table.Where(r.piece.First+r.at-1)
	switch {
	case label == "":
		return fmt.Errorf("eval: %s has no label; fill it in or remove the row", place)
	case r.encoding.Task == encode.Regress:
		return fmt.Errorf("eval: %s: the target is %q, but a regression needs a number", place, label)
	case r.unknown == nil:
		return fmt.Errorf("eval: %s: unknown label %q; the model's classes are %s", place, label, table.List(r.encoding.Classes))
	}
	r.unknown[label]++
	return nil
}
