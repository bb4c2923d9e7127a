// Package ensemble builds a model out of the fits of others: by bagging, boosting, calibration, or weighing forms on held-out rows.
package ensemble

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/expit-go/expit"
	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/data/encode"
	"github.com/expit-go/expit/internal/data/table"
	"github.com/expit-go/expit/internal/fitting/training"
	"github.com/expit-go/expit/internal/model"
)

const maxMembers = 1000

// An ensemble fits members that read one x, so that their programs can be joined.
type ensemble struct {
	ctx     context.Context
	ds      *data.Dataset // the pattern of the members' encoding, which reaches our models through a user's own Fitter
	fitter  expit.Fitter
	members []model.Parts

	encoding   *encode.Encoding // the widest of the members'
	report     model.Report
	unfinished error // of the first member that did not converge
}

func newEnsemble(ctx context.Context, kind string, f expit.Fitter, members int, ds *data.Dataset) (*ensemble, error) {
	switch {
	case f == nil:
		return nil, errors.New("there is no Member; give a model such as models.Logistic{}")
	case members < 1 || members > maxMembers:
		return nil, fmt.Errorf("there must be from 1 to %d members, not %d", maxMembers, members)
	case ds == nil || ds.Rows() == 0:
		return nil, errors.New("the data set is empty")
	}
	nan := math.NaN()
	return &ensemble{ctx: ctx, ds: (*data.Dataset)((*table.Table)(ds).AsPattern()), fitter: f, report: model.Report{
		Model: kind, Rows: ds.Rows(), Converged: true, Objective: nan, LogLikelihood: nan, Lambda: nan,
	}}, nil
}

// fit adds a member.
func (e *ensemble) fit(ds *data.Dataset) (*expit.Model, error) {
	number := len(e.members) + 1
	m, err := e.fitter.Fit(e.ctx, ds)
	if err != nil {
		err = fmt.Errorf("member %d: %w", number, err)
	}
	if !training.Usable(m, err) {
		return nil, err
	}
	parts, r := (*model.Model)(m).Disassemble()
	if parts.Scores == nil {
		return nil, fmt.Errorf("member %d is an empty model", number)
	}
	if parts.Encoding.Task == encode.Unsupervised {
		return nil, errors.New("the members must predict a target; the components of two mixtures have nothing to do with each other")
	}
	if e.unfinished == nil {
		e.unfinished = err
	}
	if e.report.Converged && (err != nil || !r.Converged) {
		e.report.Converged, e.report.Reason = false, fmt.Sprintf("member %d: %s", number, r.Reason)
	}
	if number == 1 {
		e.encoding, e.report.Method, e.report.Notes = parts.Encoding, r.Model+" members", slices.Clone(parts.Encoding.Notes)
	} else if first := &e.members[0]; !nested(parts.Encoding, e.encoding) || parts.HasProba() != first.HasProba() || !first.HasProba() && parts.NumScores() != first.NumScores() ||
		(parts.Family == nil) != (first.Family == nil) || first.Family != nil && len(parts.Family.Own) != len(first.Family.Own) {
		return nil, fmt.Errorf("member %d differs from the first in its columns, classes or kind; a Fitter of your own must pass its data set on", number)
	}
	if parts.Encoding.Width() > e.encoding.Width() {
		e.encoding = parts.Encoding
	}
	e.report.Parameters += r.Parameters
	e.members = append(e.members, parts)
	return m, nil
}

// nested reports whether two encodings give the same x, but for the curves' bases that one may add at its end.
func nested(a, b *encode.Encoding) bool {
	first, second := *a, *b
	if len(a.Bases) == 0 || len(b.Bases) == 0 {
		first.Bases, second.Bases, first.Sparse, second.Sparse = nil, nil, false, false
	}
	one, err := json.Marshal(&first)
	other, otherErr := json.Marshal(&second)
	return err == nil && otherErr == nil && bytes.Equal(one, other)
}

// frozen returns a member with its parameters as constants, since all members have theirs in the same slot.
func frozen(p model.Parts, withOffset bool) (_ *model.Parts, err error) {
	for _, program := range []**ir.Program{&p.Scores, &p.Proba} {
		if *program == nil || err != nil {
			continue
		}
		var b ir.Builder
		bind := b.Bind(ir.Theta, p.Theta)
		*program, err = b.Program(b.Import(*program, func(n ir.Node) (ir.Value, bool) {
			if n.Op == ir.Offset && !withOffset {
				return b.PerRow(b.Zero(1)), true
			}
			return bind(n)
		})...)
	}
	return &p, err
}

// model states the members' joint scores as a model. The parts lack only those and the encoding.
func (e *ensemble) model(b *ir.Builder, scores ir.Value, parts model.Parts, reason string) (*expit.Model, error) {
	var err error
	starts := map[ir.Value]ir.Value{}
	for _, member := range e.members {
		if width := member.Encoding.Width(); width < e.encoding.Width() {
			starts[b.Input(width)] = b.Slice(b.Input(e.encoding.Width()), 0, width)
		}
	}
	scores = b.Replace(starts, scores)[0]
	if parts.Scores, err = b.RowProgram(scores); err != nil {
		return nil, err
	}
	parts.Encoding, parts.Float32 = e.encoding, e.members[0].Float32
	return e.assemble(parts, reason)
}

// assemble gives the joint model its report.
func (e *ensemble) assemble(parts model.Parts, reason string) (*expit.Model, error) {
	e.report.Iterations = len(e.members)
	if e.report.Converged {
		e.report.Reason = reason
	}
	m, err := training.Assemble(parts, e.report)
	if err != nil {
		return nil, err
	}
	return m, e.unfinished
}

// finiteLogProba is a model's log-probabilities, held above a floor so that they can be subtracted.
func finiteLogProba(b *ir.Builder, p *model.Parts, floor float64) ir.Value {
	_, logProba := p.ImportProba(b, p.ImportScores(b))
	return b.Zip(ir.Max, logProba, b.Const(floor))
}
