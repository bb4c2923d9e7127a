package expit

import (
	"errors"
	"fmt"

	"github.com/expit-go/expit/internal/compiler/engine"
	"github.com/expit-go/expit/internal/data/encode"
	"github.com/expit-go/expit/internal/data/rows"
	"github.com/expit-go/expit/internal/data/table"
	"github.com/expit-go/expit/internal/fitted"
)

// Probabilities writes each class's probability for one row, which is as for
// NumberRow and must not overlap dst. It allocates nothing.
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
		return lacksProba(r.parts)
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
	return r.score(&Row{numbers: row}, true, func(d *desk) { copy(dst, d.proba) })
}

// Scores writes f(x;θ) for one row, which is as for Probabilities: logits, an
// SVM's margins, a regression's value. It allocates nothing.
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
	return r.score(&Row{numbers: row}, false, func(d *desk) { copy(dst, d.scores) })
}

// Label returns the class that the model decides on for one row, which is as for
// NumberRow. It allocates nothing.
func (m *Model) Label(row []float64) (label string, err error) {
	r, err := m.compiled()
	if err != nil {
		return "", err
	}
	if r.classes == nil {
		return "", errors.New("expit: a regression has no labels; ask for its value or score")
	}
	costs := r.parts.Costs
	err = r.score(&Row{numbers: row}, costs != nil, func(d *desk) { label = r.classes[r.decide(d.scores, d.proba, costs)] })
	return label, err
}

// A Result is all that a model says about one row. The zero value is ready.
type Result struct {
	Label  string    // empty for a regression
	Class  int       // the position of Label in the model's Classes, or -1
	Scores []float64 // f(x;θ); a regression's value is the only one
	Proba  []float64 // empty if the model has no probabilities
	Flags  Flags
}

// PredictRow scores a row in any form. It reuses the slices of dst, so that it
// allocates nothing once dst has been used.
func (m *Model) PredictRow(dst *Result, row Row) error {
	r, err := m.compiled()
	if err != nil {
		return err
	}
	if dst == nil {
		return errors.New("expit: PredictRow needs a Result to write to")
	}
	return r.score(&row, true, func(d *desk) {
		dst.Scores, dst.Proba = append(dst.Scores[:0], d.scores...), append(dst.Proba[:0], d.proba...)
		dst.Label, dst.Class, dst.Flags = "", r.decide(d.scores, d.proba, r.parts.Costs), Flags(d.x.Flags)
		if dst.Class >= 0 {
			dst.Label = r.classes[dst.Class]
		}
	})
}

func (r *predictor) label(class int, scores []float64) string {
	if class < 0 {
		return table.FormatNumber(scores[0])
	}
	return r.classes[class]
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
	} else if row.offset != 0 {
		return errUnwantedOffset
	}
	if d.seat == nil {
		r.affine.encoded(d.scores, &d.x, d.offset[0])
	} else {
		d.block.F64, d.block.Index, d.block.Values, d.starts[1] = d.x.X, d.x.Index, d.x.Values, len(d.x.Index)
		if err := d.seat.Run(&d.block); err != nil {
			return err
		}
		if copy(d.scores, d.seat.Output(0)); p.Link == fitted.Own {
			copy(d.proba, d.seat.Output(1))
		}
	}
	// A score of −Inf is an answer, but two infinite ones may leave the probabilities without any.
	infinite := firstBad(d.scores, true) >= 0
	if p.Link == fitted.Logit {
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
