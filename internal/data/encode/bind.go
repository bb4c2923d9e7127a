package encode

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/expit-go/expit/internal/cpu/kernel"
	"github.com/expit-go/expit/internal/data/table"
)

// A binding is an encoding matched to one table.
type binding struct {
	e      *Encoding
	t      *table.Table
	labels *labeller // nil if Y is not wanted

	columns []int // as match gives them
	shift   int
	// A row's cells are the copies, changed by the conversions.
	copies      []span
	conversions []conversion
	// inputs holds the input of each column of a sparse table, or -1. It is nil if columns is.
	inputs []int32
	// borrowed is set if the table's cells are x as they stand, from column first on.
	borrowed bool
	first    int
}

// A span is n inputs from input on, that are the columns from column on.
type span struct{ input, column, n int }

// A conversion makes the cell of an input whose column is not simply of its kind.
type conversion struct {
	input, column int
	from          table.Kind
	cells         []float64 // by the column's level
	missing       float64
}

func (e *Encoding) bind(ctx context.Context, t *table.Table, labelled bool) (*binding, error) {
	if t == nil || t.Schema() == nil {
		return nil, errNoData
	}
	s, b := t.Schema(), &binding{e: e, t: t}
	var err error
	if b.columns, b.shift, err = e.match(s); err != nil {
		return nil, err
	}
	if labelled && e.Task != Unsupervised {
		stats, err := t.Stats(ctx)
		if err != nil {
			return nil, err
		}
		if b.labels, err = e.newLabeller(stats); err != nil {
			return nil, err
		}
	}
	whole := t.Whole()
	if b.borrowed = e.Plain() && e.Sparse == s.Sparse && !b.hasCodes(); s.Sparse {
		b.borrowed = b.borrowed && b.columns == nil && e.Positions == nil && b.shift == 0 && s.Width <= e.NumInputs() && !whole.Gaps
		if b.columns != nil {
			b.inputs = slices.Repeat([]int32{-1}, s.Width)
			for k, j := range b.columns {
				b.inputs[j] = int32(k)
			}
		}
		if e.laid().numeric {
			return b, nil
		}
	}
	b.planCells()
	if b.borrowed = b.borrowed && len(b.copies) == 1 && b.conversions == nil; b.borrowed {
		b.first = b.copies[0].column
		for k := 0; whole.Gaps && k < b.copies[0].n; k++ {
			b.borrowed = b.borrowed && whole.Columns[b.first+k].Missing == 0
		}
	}
	return b, nil
}

// hasCodes reports whether the table may still hold numbers that stand for a missing cell.
func (b *binding) hasCodes() bool {
	gone := table.NewMissingCodes(b.t.Schema().Missing).Numbers
	return slices.ContainsFunc(b.e.MissingNumbers(), func(v float64) bool { return !slices.Contains(gone, v) })
}

func (b *binding) planCells() {
	e, s := b.e, b.t.Schema()
	hasCodes := b.hasCodes()
	if e.Inputs == nil && s.Columns == nil && b.columns == nil && !hasCodes {
		b.copies = []span{{n: e.NumInputs()}}
		return
	}
	var w writer
	w.use(e)
	for k := range e.NumInputs() {
		j, kind := k, e.kind(k)
		if b.columns != nil {
			j = b.columns[k]
		}
		if last := len(b.copies) - 1; last >= 0 && b.copies[last].column+b.copies[last].n == j {
			b.copies[last].n++
		} else {
			b.copies = append(b.copies, span{k, j, 1})
		}
		c := conversion{input: k, column: j, from: s.Kind(j), missing: math.NaN()}
		switch {
		case c.from == table.Text:
		case c.from == table.Category, c.from == table.Boolean && kind != table.Boolean && kind != table.Number:
			column := &s.Columns[j]
			if c.cells = make([]float64, len(column.Levels)); c.from == table.Boolean {
				c.cells = make([]float64, 2)
			}
			e.parseLevels(k, column, c.cells)
			if c.from == table.Boolean {
				c.missing = w.fromNumber(k, math.NaN())
			}
		case c.from == table.Number && kind == table.Number && hasCodes:
		case c.from == kind, c.from == table.Boolean:
			continue
		case kind == table.Date && s.Positional: // numbers from memory are days
			continue
		}
		b.conversions = append(b.conversions, c)
	}
}

// writeRow encodes the stored row i of a chunk.
func (b *binding) writeRow(w *writer, c *table.Chunk, i int) error {
	cells := w.cells
	switch {
	case c.Starts != nil:
		done, err := b.readSparse(w, c, i)
		if done || err != nil {
			return err
		}
	case c.F32 != nil:
		for _, s := range b.copies {
			kernel.Convert(cells[s.input:][:s.n], c.F32[i*c.Stride+s.column:][:s.n])
		}
	case len(b.copies) == 1 && b.conversions == nil:
		cells = c.F64[i*c.Stride+b.copies[0].column:][:len(cells)]
	default:
		for _, s := range b.copies {
			copy(cells[s.input:][:s.n], c.F64[i*c.Stride+s.column:])
		}
	}
	for n := range b.conversions {
		v := &b.conversions[n]
		k := v.input
		if cells[k] = b.convert(w, v, cells[k], c, i); w.refused(k, cells[k]) {
			if cells[k] == unseen && b.labels != nil && c.Weight(i) == 0 {
				continue
			}
			if v.from == table.Text {
				return b.e.refusal(k, c.Text[v.column][i])
			}
			column := b.t.Schema().Column(v.column)
			return b.e.refusal(k, column.Text(c.Cell(i, v.column)))
		}
	}
	w.write(cells)
	return nil
}

func (b *binding) convert(w *writer, v *conversion, cell float64, c *table.Chunk, i int) float64 {
	k, kind := v.input, b.e.kind(v.input)
	switch {
	case v.from == table.Text:
		return w.parse(k, c.Text[v.column][i])
	case kind == table.Text:
		column := b.t.Schema().Column(v.column)
		return w.parse(k, column.Text(cell))
	case v.cells != nil && math.IsNaN(cell):
		return v.missing
	case v.cells != nil:
		return v.cells[int(cell)]
	case v.from == table.Date && kind == table.Category:
		x := &w.x.levels[k]
		return x.find(x.byDate, cell)
	case (v.from == table.Date || kind == table.Date) && !math.IsNaN(cell):
		return bad
	}
	return w.fromNumber(k, cell)
}

// readSparse encodes a sparse row if the inputs are all numeric, and otherwise spreads it over w.cells.
func (b *binding) readSparse(w *writer, c *table.Chunk, i int) (done bool, err error) {
	if done = w.l.numeric; done {
		w.startSparse()
	} else {
		clear(w.cells)
	}
	for at := c.Starts[i]; at < c.Starts[i+1]; at++ {
		j := int(c.Index[at]) + b.shift
		k, ok := b.e.inputAt(j)
		if b.inputs != nil {
			if k, ok = int(b.inputs[j]), true; k < 0 {
				continue
			}
		}
		switch {
		case j < 0:
			return false, errors.New("the row has index 0, but the model's training file counted from 1; number both files alike")
		case !ok:
			w.flags |= Unseen
		case done:
			w.writeSparse(k, c.Values[at])
		default:
			w.cells[k] = c.Values[at]
		}
	}
	if done {
		w.writeBases(w.cells)
	}
	return done, nil
}
