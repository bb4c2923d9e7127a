package expit

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/internal/data/table"
	"github.com/expit-go/expit/internal/fitted"
)

// A Model is a fitted model of any kind. It is immutable, and any number of
// goroutines may use it at once. Models come from a Fit method or from Load.
type Model struct {
	parts  fitted.Parts
	report Report

	// Each is made at its first use, so that a fit pays for none.
	predictor lazy[*predictor]
	density   lazy[*routine]
	intervals lazy[*routine]
	explainer lazy[*explainer]
	// binary is the predictor's affine form, once that is known to be all that two classes' probabilities need.
	binary atomic.Pointer[affine]
}

var errNoModel = errors.New("expit: the model is empty; fit or load one")

func (m *Model) empty() bool { return m == nil || m.parts.Scores == nil }

// lazy is a value that is made once.
type lazy[T any] struct {
	once  sync.Once
	value T
	err   error
}

func (l *lazy[T]) get(m *Model, build func(*fitted.Parts) (T, error)) (T, error) {
	l.once.Do(func() {
		if l.value, l.err = build(&m.parts); l.err != nil {
			l.err = fmt.Errorf("expit: %w", l.err)
		}
	})
	return l.value, l.err
}

func init() { fitted.Hooks.Assemble, fitted.Hooks.Disassemble = assemble, disassemble }

// assemble and disassemble are described in package bridge.
func assemble(parts fitted.Parts, report Report) (*Model, error) {
	if err := parts.Check(); err != nil {
		return nil, fmt.Errorf("expit: %w", err)
	}
	r := report.clone()
	for _, figure := range []*float64{&r.AIC, &r.BIC, &r.LogEvidence} {
		if *figure == 0 {
			*figure = math.NaN()
		}
	}
	if r.NoiseVariance = parts.NoiseVariance; parts.Link != fitted.Identity {
		r.NoiseVariance = math.NaN()
	}
	if parts.Link == fitted.None {
		r.LogLikelihood = math.NaN()
	}
	return &Model{parts: parts, report: r}, nil
}

func disassemble(m *Model) (fitted.Parts, Report) {
	if m == nil {
		return fitted.Parts{}, Report{}
	}
	return m.parts, m.report.clone()
}

// Classes lists the classes in the order of scores and probabilities. Of two,
// the second is the positive one. A regression has none, and a mixture's are its components.
func (m *Model) Classes() []string {
	if m.empty() {
		return nil
	}
	return slices.Clone(m.parts.ClassNames())
}

// NumScores is the size of f(x;θ): the number of classes, or 1 for a regression
// and for most models of two classes.
func (m *Model) NumScores() int {
	if m.empty() {
		return 0
	}
	return m.parts.NumScores()
}

// HasProbabilities is false for a regression, and for a classifier that gives only scores and labels.
func (m *Model) HasProbabilities() bool { return !m.empty() && m.parts.HasProba() }

// Schema describes the columns that the model needs. As data.Options.Schema, it
// has a file read in the way that the training file was.
func (m *Model) Schema() *data.Schema {
	if m.empty() {
		return &data.Schema{}
	}
	return (*data.Schema)(table.Seal(m.parts.Encoding.Schema()))
}

// A Param is a named piece of θ.
type Param struct {
	Name   string
	Shape  []int
	Values []float64 // row-major
}

// ParamNames lists the names that Param takes.
func (m *Model) ParamNames() []string {
	if m.empty() {
		return nil
	}
	names := make([]string, len(m.parts.Params))
	for i, p := range m.parts.Params {
		names[i] = p.Name
	}
	return names
}

// Param returns a copy of a parameter.
func (m *Model) Param(name string) (Param, error) {
	if m.empty() {
		return Param{}, errNoModel
	}
	for _, p := range m.parts.Params {
		if p.Name == name {
			return Param{name, slices.Clone(p.Shape), slices.Clone(m.parts.Theta[p.At:][:p.Size])}, nil
		}
	}
	return Param{}, fmt.Errorf("expit: the model has no parameter %q; it has %s", name, table.List(m.ParamNames()))
}
