package model

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"strings"
	"unsafe"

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
		softmax(dst, dst[:r.scores])
		if r.scores < len(dst) {
			m.binary.Store(r.affine)
		}
		return nil
	}
	return r.score(&Row{Numbers: row}, true, func(w *workspace) { copy(dst, w.proba) })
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
	return r.score(&Row{Numbers: row}, false, func(w *workspace) { copy(dst, w.scores) })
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
	err = r.score(&Row{Numbers: row}, costs != nil, func(w *workspace) { label = r.classes[r.decide(w.scores, w.proba, costs)] })
	return label, err
}

// PredictRow hands use all that the model says about a row. The slices are valid until use returns.
func (m *Model) PredictRow(row *Row, use func(label string, class int, values, scores, proba []float64, flags encode.Flags)) error {
	r, err := m.compiled()
	if err != nil {
		return err
	}
	return r.score(row, true, func(w *workspace) {
		label, class := "", r.decide(w.scores, w.proba, r.parts.Costs)
		if class >= 0 {
			label = r.classes[class]
		}
		use(label, class, w.values, w.scores, w.proba, w.x.Flags)
	})
}

// A workspace is the memory in which one row is scored.
type workspace struct {
	x             encode.Row
	scores, proba []float64
	values        []float64 // a regression's; they may be the scores themselves

	runner *engine.RowRunner
	block  rows.Block
	starts [2]int
	offset [1]float64
}

func (r *predictor) newWorkspace() *workspace {
	w := &workspace{scores: make([]float64, r.scores)}
	if r.parts.HasProba() {
		w.proba = make([]float64, len(r.classes))
	} else if r.classes == nil {
		w.values = w.scores
	}
	width := r.parts.Encoding.Width()
	w.block = rows.Block{N: 1, Cols: width, Stride: width, Offset: w.offset[:]}
	if r.parts.Encoding.Sparse {
		w.block.Starts = w.starts[:]
	}
	if r.single != nil {
		w.runner = r.single.NewRowRunner()
	}
	return w
}

// score hands use a workspace with the row's encoding and scores, and its probabilities if they are wanted.
func (r *predictor) score(row *Row, wantProba bool, use func(*workspace)) error {
	w, ok := r.workspaces.Get().(*workspace)
	if !ok {
		w = r.newWorkspace()
	}
	err := r.scoreIn(w, row, wantProba)
	if err == nil {
		use(w)
	} else {
		err = fmt.Errorf("expit: %w", err)
	}
	r.workspaces.Put(w)
	return err
}

func (r *predictor) scoreIn(w *workspace, row *Row, wantProba bool) (err error) {
	p := r.parts
	if err := row.encode(p.Encoding, &w.x); err != nil {
		return err
	}
	if r.offset {
		if w.offset[0], err = row.findOffset(p.Encoding); err != nil {
			return err
		}
	} else if row.Offset != 0 {
		return errUnwantedOffset
	}
	if w.runner == nil {
		r.affine.encoded(w.scores, &w.x, w.offset[0])
	} else {
		w.block.F64, w.block.Index, w.block.Values, w.starts[1] = w.x.X, w.x.Index, w.x.Values, len(w.x.Index)
		if err := w.runner.Run(&w.block); err != nil {
			return err
		}
		copy(w.scores, w.runner.Output(0))
		if p.Link == Own {
			copy(w.proba, w.runner.Output(1))
		}
	}
	if p.Family != nil {
		if w.values = w.runner.Output(1); !finite(w.values) {
			return errNotANumber
		}
	}
	// A score of −Inf is an answer, but two infinite ones may leave the probabilities without any.
	infinite := firstBad(w.scores, true) >= 0
	if p.Link == Logit {
		if !wantProba && !infinite {
			return nil
		}
		softmax(w.proba, w.scores)
	}
	if infinite && firstBad(w.scores, r.classes == nil) >= 0 || firstBad(w.proba, true) >= 0 {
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
	Fields    *encode.Struct
	Struct    unsafe.Pointer
}

// The forms.
const (
	NumbersForm uint8 = iota
	SparseForm
	StringsForm
	ValuesForm
	StructForm
)

func (r *Row) encode(e *encode.Encoding, dst *encode.Row) error {
	switch r.Form {
	case SparseForm:
		return e.SparseNumbers(dst, r.Index, r.Numbers)
	case StringsForm:
		return e.Strings(dst, r.Strings)
	case ValuesForm:
		return e.Values(dst, r.Values)
	case StructForm:
		return r.Fields.Encode(dst, r.Struct)
	}
	return e.Numbers(dst, r.Numbers)
}

// findOffset returns the offset for a model that needs one.
func (r *Row) findOffset(e *encode.Encoding) (float64, error) {
	offset, ok := r.Offset, r.HasOffset
	if r.Form == StructForm {
		offset, ok = r.Fields.Offset.Number(r.Struct), true
	} else if !ok && e.OffsetName != "" {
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
	if e.Exposure && !r.HasOffset {
		return table.LogExposure(offset)
	}
	if math.IsNaN(offset) || math.IsInf(offset, 0) {
		return 0, fmt.Errorf("the offset is %g, not a finite number", offset)
	}
	return offset, nil
}

var errUnwantedOffset = errors.New("the row has an offset, but the model was fitted without one")
