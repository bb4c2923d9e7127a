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

// Uncoded is the error of an f that looks up columns which x has no indicator for each level of. It lists them.
type Uncoded []string

func (u Uncoded) Error() string {
	return fmt.Sprintf("f looks up %s, and the data has no such column, or no level in it", table.List(u))
}

// Lookups returns the columns that f looks up, as far as that shows before the data is encoded. cols is a guess at the width of x.
func Lookups(f func(*Scope, *G.Node) (*G.Node, error), cols int) Uncoded {
	j := &job{spec: Spec{Outputs: 1}, probing: true, run: func(t *tracer) {
		t.x = t.leaf("x", max(1, cols), func() ir.Value { return t.Input(max(1, cols)) })
		must(f(&Scope{t: t}, t.x))
	}}
	_, err := j.trace(rowCounts[0])
	columns, _ := errors.AsType[Uncoded](err)
	return columns
}

// Encoding says how x was made from the data's columns. Before that is known, it has none.
func (s *Scope) Encoding() *encode.Encoding {
	if s.t.spec.Encoding == nil {
		return new(encode.Encoding)
	}
	return s.t.spec.Encoding
}

// IsInput reports whether x is the model's input.
func (s *Scope) IsInput(x *G.Node) bool { return x == s.t.x }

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
	return take(s.t.x, 1, index)
}

// Lookup declares a table with a row for each level of a column, and multiplies the column's indicators with it.
// Where x lacks one of those, the trace ends as Uncoded, but first f goes on, to show which other columns it needs.
func (s *Scope) Lookup(name, column string, init Init, width int) *G.Node {
	t, e := s.t, s.Encoding()
	levels := Span{0, 1}
	if k, ok := e.Find(column); ok && e.Input(k).Levels != nil && e.Input(k).Shares == nil {
		levels = Span{e.Start(k), e.Start(k + 1)}
	} else if !slices.Contains(t.uncoded, column) {
		t.uncoded = append(t.uncoded, column)
	}
	weight := s.Param(name, init, true, []int{levels.Len(), width})
	t.out.Params[len(t.out.Params)-1].Levels = levels
	return MatMul(Slice(t.x, 1, levels.Lo, levels.Hi), weight, false, false)
}

// Join puts matrices side by side.
func Join(parts ...*G.Node) *G.Node { return Concat(1, parts...) }
