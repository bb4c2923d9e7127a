// Package model is the fitted model, which users know as expit.Model. The packages that
// fit models fill in Parts and hand them to Assemble. It links neither Gorgonia nor gonum.
package model

import (
	"errors"
	"fmt"
	"math"
	"sync"
	"sync/atomic"
)

// A Model converts to and from expit.Model, whose methods document those of the same name here.
// A nil or zero Model is empty.
type Model struct {
	parts  Parts
	report Report

	// Each is made at its first use, so that a fit pays for none.
	predictor                 lazy[*predictor]
	batch, density, intervals lazy[*routine[float64]]
	predictive                lazy[*routine[float64]]
	batch32                   lazy[*routine[float32]]
	explainer                 lazy[*explainer]
	// binary is the predictor's affine form, once that is known to be all that two classes' probabilities need.
	binary atomic.Pointer[affine]
}

// ErrEmpty is the error for using an empty model.
var ErrEmpty = errors.New("expit: the model is empty; fit or load one")

// Assemble borrows the parts. An AIC, BIC or evidence that was left at zero is absent.
func Assemble(parts Parts, report Report) (*Model, error) {
	if err := parts.Check(); err != nil {
		return nil, fmt.Errorf("expit: %w", err)
	}
	r := report.clone()
	for _, figure := range []*float64{&r.AIC, &r.BIC, &r.LogEvidence} {
		if *figure == 0 {
			*figure = math.NaN()
		}
	}
	r.NoiseVariance = parts.NoiseVariance
	if parts.Link != Identity || parts.Family != nil {
		r.NoiseVariance = math.NaN()
	}
	if parts.Link == None {
		r.LogLikelihood = math.NaN()
	}
	return &Model{parts: parts, report: r}, nil
}

// Disassemble returns what Assemble took. What the parts point to must not be changed.
func (m *Model) Disassemble() (Parts, Report) {
	if m.Empty() {
		return Parts{}, Report{}
	}
	return m.parts, m.report.clone()
}

// Parts must not be changed. Those of an empty model are zero.
func (m *Model) Parts() *Parts {
	if m == nil {
		return &Parts{}
	}
	return &m.parts
}

// Empty reports whether the model was neither assembled nor loaded.
func (m *Model) Empty() bool { return m == nil || m.parts.Scores == nil }

func (m *Model) compiled() (*predictor, error) {
	if m.Empty() {
		return nil, ErrEmpty
	}
	return m.predictor.get(m, newPredictor)
}

// lazy is a value that is made once.
type lazy[T any] struct {
	once  sync.Once
	value T
	err   error
}

func (l *lazy[T]) get(m *Model, build func(*Parts) (T, error)) (T, error) {
	l.once.Do(func() {
		if l.value, l.err = build(&m.parts); l.err != nil {
			l.err = fmt.Errorf("expit: %w", l.err)
		}
	})
	return l.value, l.err
}
