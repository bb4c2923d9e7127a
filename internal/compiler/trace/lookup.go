package trace

import (
	"errors"
	"fmt"
	"slices"

	G "gorgonia.org/gorgonia"

	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/data/encode"
	"github.com/expit-go/expit/internal/data/table"
)

// A Span is the columns of x from Lo up to Hi.
type Span struct{ Lo, Hi int }

// Len is the number of the columns.
func (s Span) Len() int { return s.Hi - s.Lo }

// Uncoded is the error of an f that needs more of x than it has.
type Uncoded struct{ encode.Needs }

func (u *Uncoded) Error() string {
	return fmt.Sprintf("f looks up %s, and the data has no such column, or no level in it", table.List(u.Lookups))
}

func (t *tracer) need(more encode.Needs) {
	if t.needs == nil {
		t.needs = new(Uncoded)
	}
	t.needs.Add(more)
}

// Needs returns what f needs of x, as far as that shows before the data is encoded. cols is a guess at the width of x.
func Needs(f func(*Scope, *G.Node) (*G.Node, error), cols int) encode.Needs {
	j := &job{spec: Spec{Outputs: 1}, probing: true, run: func(t *tracer) {
		t.setInput(max(1, cols))
		must(f(&Scope{t: t}, t.input))
	}}
	_, err := j.trace(rowCounts[0])
	if uncoded, ok := errors.AsType[*Uncoded](err); ok {
		return uncoded.Needs
	}
	return encode.Needs{}
}

// NoColumns is a column of zeros that stands for no columns, which a node cannot have.
var NoColumns = Formula{
	Name:  "no columns",
	Value: func(b *ir.Builder, _ []ir.Value) ir.Value { return b.Const(0) },
	Grad:  func(b *ir.Builder, _ int, x []ir.Value, _, _ ir.Value) ir.Value { return b.Zero(b.Size(x[0])) },
}

// setInput makes x, and of it what f is given: all but its bases and the columns that have a term of their own.
func (t *tracer) setInput(cols int) {
	t.x = t.leaf("x", cols, func() ir.Value { return t.Input(cols) })
	s := &Scope{t: t}
	if t.input = t.x; s.Encoding().Bases == nil && s.Encoding().Claimed == nil {
		return
	}
	if t.given = s.Encoding().Unclaimed(); t.given == nil {
		t.input = s.Zeros()
	} else {
		t.input = s.Take(t.given)
	}
}

// Encoding says how x was made from the data's columns. Before that is known, it has none.
func (s *Scope) Encoding() *encode.Encoding {
	if s.t.spec.Encoding == nil {
		return new(encode.Encoding)
	}
	return s.t.spec.Encoding
}

// IsInput reports whether x is the model's input.
func (s *Scope) IsInput(x *G.Node) bool { return x == s.t.input }

// Classes returns the names of the classes.
func (s *Scope) Classes() []string { return slices.Clone(s.Encoding().Classes) }

// Columns returns the columns of x that the named columns of the data are encoded as.
func (s *Scope) Columns(names []string) *G.Node {
	if s.t.probing {
		return s.t.x
	}
	e := s.Encoding()
	var index []int32
	for _, name := range names {
		k, ok := e.Find(name)
		if !ok {
			var some []string
			for k := range min(e.NumInputs(), 10) {
				some = append(some, e.Input(k).Name)
			}
			Failf("no column in use is named %q; the first are %q", name, some)
		}
		for j := e.Start(k); j < e.Start(k+1); j++ {
			index = append(index, int32(j))
		}
		if j, ok := e.Gap(k); ok {
			index = append(index, int32(j))
		}
	}
	return s.Take(index)
}

// Take returns the given columns of x.
func (s *Scope) Take(index []int32) *G.Node {
	if len(index) == 0 {
		Failf("no column was asked for")
	}
	return Take(s.t.x, 1, index)
}

// Categorical returns the indicators of all of a column's levels. Where x lacks one of those,
// the trace ends as Uncoded, but first f goes on, to show what else it needs.
func (s *Scope) Categorical(column string) Span {
	e := s.Encoding()
	if k, ok := e.Find(column); ok && e.Input(k).Levels != nil && e.Input(k).Shares == nil {
		return Span{e.Start(k), e.Start(k + 1)}
	}
	s.t.need(encode.Needs{Lookups: []string{column}})
	return Span{0, 1}
}

// Lookup declares a table with a row for each level of a column, and multiplies the column's indicators with it.
func (s *Scope) Lookup(name, column string, init Init, width int) *G.Node {
	t, levels := s.t, s.Categorical(column)
	weight := s.Param(name, init, true, []int{levels.Len(), width})
	t.out.Params[len(t.out.Params)-1].Levels = levels
	return MatMul(Slice(t.x, 1, levels.Lo, levels.Hi), weight, false, false)
}
