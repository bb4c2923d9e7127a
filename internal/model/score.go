package model

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"strings"

	"github.com/expit-go/expit/internal/compiler/engine"
	"github.com/expit-go/expit/internal/data/encode"
	"github.com/expit-go/expit/internal/data/rows"
	"github.com/expit-go/expit/internal/data/table"
)

// Probabilities is the fast path for one row: a dot product for each score where f is affine.
func (m *Model) Probabilities(dst, row []float64) error {
	if m != nil && len(dst) == 2 {
		if a := m.binary.Load(); a != nil && len(row) == a.width {
			if s := a.bias[0] + dot(row, a.weights); s-s == 0 {
				dst[0], dst[1] = sigmoids(s)
				return nil
			}
		}
	}
	r, err := m.compiled()
	if err != nil {
		return err
	}
	if !r.parts.HasProba() {
		return m.needProba()
	}
	if len(dst) != len(r.classes) {
		return fmt.Errorf("expit: dst has room for %d probabilities, but the model has %d classes", len(dst), len(r.classes))
	}
	if len(row) == r.direct && r.affine.dense(dst, row) {
		if softmax(dst, dst[:r.scores]); r.scores < len(dst) {
			m.binary.Store(r.affine)
		}
		return nil
	}
	return r.score(&Row{Numbers: row}, true, func(d *desk) { copy(dst, d.proba) })
}

// Scores is like Probabilities.
func (m *Model) Scores(dst, row []float64) error {
	r, err := m.compiled()
	if err != nil {
		return err
	}
	if len(dst) != r.scores {
		return fmt.Errorf("expit: dst has room for %d scores, but the model gives %d", len(dst), r.scores)
	}
	if len(row) == r.direct && r.affine.dense(dst, row) {
		return nil
	}
	return r.score(&Row{Numbers: row}, false, func(d *desk) { copy(dst, d.scores) })
}

// Label decides on a row's class.
func (m *Model) Label(row []float64) (label string, err error) {
	r, err := m.compiled()
	if err != nil {
		return "", err
	}
	if r.classes == nil {
		return "", errors.New("expit: a regression has no labels; ask for its value or score")
	}
	costs := r.parts.Costs
	err = r.score(&Row{Numbers: row}, costs != nil, func(d *desk) { label = r.classes[r.decide(d.scores, d.proba, costs)] })
	return label, err
}

// PredictRow hands use all that the model says about a row. The slices are valid until use returns.
func (m *Model) PredictRow(row *Row, use func(label string, class int, scores, proba []float64, flags encode.Flags)) error {
	r, err := m.compiled()
	if err != nil {
		return err
	}
	return r.score(row, true, func(d *desk) {
		label, class := "", r.decide(d.scores, d.proba, r.parts.Costs)
		if class >= 0 {
			label = r.classes[class]
		}
		use(label, class, d.scores, d.proba, d.x.Flags)
	})
}

// A desk is the memory in which one row is scored.
type desk struct {
	x             encode.Row
	scores, proba []float64

	seat   *engine.Seat
	block  rows.Block
	starts [2]int
	offset [1]float64
}

func (r *predictor) newDesk() *desk {
	d := &desk{scores: make([]float64, r.scores)}
	if r.parts.HasProba() {
		d.proba = make([]float64, len(r.classes))
	}
	width := r.parts.Encoding.Width()
	if d.block = (rows.Block{N: 1, Cols: width, Stride: width, Offset: d.offset[:]}); r.parts.Encoding.Sparse {
		d.block.Starts = d.starts[:]
	}
	if r.single != nil {
		d.seat = r.single.NewSeat()
	}
	return d
}

// score hands use a desk with the row's encoding and scores, and its probabilities if they are wanted.
func (r *predictor) score(row *Row, wantProba bool, use func(*desk)) error {
	d, ok := r.desks.Get().(*desk)
	if !ok {
		d = r.newDesk()
	}
	err := r.scoreAt(d, row, wantProba)
	if err == nil {
		use(d)
	} else {
		err = fmt.Errorf("expit: %w", err)
	}
	r.desks.Put(d)
	return err
}

func (r *predictor) scoreAt(d *desk, row *Row, wantProba bool) (err error) {
	p := r.parts
	if err := row.encode(p.Encoding, &d.x); err != nil {
		return err
	}
	if r.offset {
		if d.offset[0], err = row.findOffset(p.Encoding); err != nil {
			return err
		}
	} else if row.Offset != 0 {
		return errUnwantedOffset
	}
	if d.seat == nil {
		r.affine.encoded(d.scores, &d.x, d.offset[0])
	} else {
		d.block.F64, d.block.Index, d.block.Values, d.starts[1] = d.x.X, d.x.Index, d.x.Values, len(d.x.Index)
		if err := d.seat.Run(&d.block); err != nil {
			return err
		}
		if copy(d.scores, d.seat.Output(0)); p.Link == Own {
			copy(d.proba, d.seat.Output(1))
		}
	}
	// A score of −Inf is an answer, but two infinite ones may leave the probabilities without any.
	infinite := firstBad(d.scores, true) >= 0
	if p.Link == Logit {
		if !wantProba && !infinite {
			return nil
		}
		softmax(d.proba, d.scores)
	}
	if infinite && firstBad(d.scores, r.classes == nil) >= 0 || firstBad(d.proba, true) >= 0 {
		return errNotANumber
	}
	return nil
}

// A Row is one row to score. Its Form says which fields hold it.
type Row struct {
	Form      uint8
	HasOffset bool
	Offset    float64
	Numbers   []float64
	Index     []int32
	Strings   map[string]string
	Values    map[string]any
}

// The forms.
const (
	NumbersForm uint8 = iota
	SparseForm
	StringsForm
	ValuesForm
)

func (r *Row) encode(e *encode.Encoding, dst *encode.Row) error {
	switch r.Form {
	case SparseForm:
		return e.SparseNumbers(dst, r.Index, r.Numbers)
	case StringsForm:
		return e.Strings(dst, r.Strings)
	case ValuesForm:
		return e.Values(dst, r.Values)
	}
	return e.Numbers(dst, r.Numbers)
}

// findOffset returns the offset for a model that needs one.
func (r *Row) findOffset(e *encode.Encoding) (float64, error) {
	offset, ok := r.Offset, r.HasOffset
	if !ok && e.OffsetName != "" {
		text := r.Strings[e.OffsetName]
		switch v := reflect.ValueOf(r.Values[e.OffsetName]); {
		case v.CanFloat():
			offset, ok = v.Float(), true
		case v.CanInt():
			offset, ok = float64(v.Int()), true
		case v.Kind() == reflect.String:
			text = v.String()
		}
		if !ok {
			offset, ok = table.ParseNumber(strings.TrimSpace(text), false)
		}
	}
	if !ok {
		return 0, errNeedsOffset(e, "give it as a number, by name or with Row.WithOffset")
	}
	if math.IsNaN(offset) || math.IsInf(offset, 0) {
		return 0, fmt.Errorf("the offset is %g, not a finite number", offset)
	}
	return offset, nil
}

var errUnwantedOffset = errors.New("the row has an offset, but the model was fitted without one")
