package graph

import (
	"slices"

	G "gorgonia.org/gorgonia"

	"github.com/expit-go/expit/internal/compiler/trace"
)

// A Func maps x, of shape (rows, columns), to raw scores of shape (rows,
// s.Outputs()). A layer is a Func that may return any number of columns.
//
// A Func describes a computation and is called a few times for each fit, never
// on the data. The row count in x's shape is a placeholder, and nodes are
// float64 whatever the precision of the fit.
type Func func(s *Scope, x *G.Node) (*G.Node, error)

// A Scope declares the parameters of a [Func]. It is valid during that call only.
type Scope trace.Scope

// A Weight is a parameter under the prior.
type Weight struct {
	Name string // the parameter's full path
	Node *G.Node
}

func (s *Scope) inner() *trace.Scope { return (*trace.Scope)(s) }

// Outputs returns the number of columns that the whole f must return.
func (s *Scope) Outputs() int { return s.inner().Outputs() }

// Weight declares a parameter that is under the prior. With no shape it is a scalar.
func (s *Scope) Weight(name string, init Init, shape ...int) *G.Node {
	return s.inner().Param(name, init.inner, true, shape)
}

// Free declares a parameter that the prior leaves alone. With no shape it is a scalar.
func (s *Scope) Free(name string, init Init, shape ...int) *G.Node {
	return s.inner().Param(name, init.inner, false, shape)
}

// Bias declares a free parameter that starts at zero.
func (s *Scope) Bias(name string, shape ...int) *G.Node { return s.Free(name, Init{}, shape...) }

// Const returns fixed numbers, row-major. With no shape it is a scalar.
func (s *Scope) Const(values []float64, shape ...int) *G.Node {
	return trace.Const(s.inner().Graph(), slices.Clone(values), slices.Clone(shape)...)
}

// Column returns the model's input column of that name, with shape (rows, 1).
// The indicator of a category's level is named like "famhist=Present".
func (s *Scope) Column(name string) *G.Node { return s.inner().Column(name) }

// Derived adds a function of the parameters, such as a ratio of two, to the coefficient
// table. Its standard error and interval come from the delta method.
func (s *Scope) Derived(name string, quantity *G.Node) { s.inner().Derived(name, quantity) }

// Columns returns what the named columns of the data are encoded as, side by side: a number, a category's indicators
// or a text's words, each followed by the indicator of a missing cell if it has one. Sparse rows stay sparse.
func (s *Scope) Columns(names ...string) *G.Node { return s.inner().Columns(names) }

// Lookup declares a weight of shape (levels, width), with a row for each level of the named column, and returns for
// each row of the data that level's row. A missing cell, or a level that training has not seen, reads zeros.
//
// The column is read as a category even if it holds whole numbers or looks like an identifier. Of a text, the rows of
// its words are added up.
func (s *Scope) Lookup(name, column string, init Init, width int) *G.Node {
	return s.inner().Lookup(name, column, init.inner, width)
}

// Classes returns the classes in the order of the scores, or nil for a regression. Where there is one more of them
// than [Scope.Outputs], the first has a score of zero, and f gives those of the others.
func (s *Scope) Classes() []string { return s.inner().Classes() }

// Nested returns a scope in which names cannot clash with those outside. The
// parameter "w" of the first s.Nested("block") is "block1/w", that of the second "block2/w".
func (s *Scope) Nested(name string) *Scope { return (*Scope)(s.inner().Nested(name)) }

// LearnPrior gives a weight or lookup, which this scope has declared, its own prior in place of the model's. That
// prior is a Gaussian around zero, and its strength λ is learned from the marginal likelihood. With no matrix the
// penalty is ½·λ·Σ w². With a matrix S it is ½·λ·wᵀSw for each column w of the weight; S is symmetric and
// row-major, and has as many rows as the weight. A second matrix adds a second term, with a strength of its own.
func (s *Scope) LearnPrior(name string, matrices ...[]float64) {
	var own [][]float64
	for _, matrix := range matrices {
		own = append(own, slices.Clone(matrix))
	}
	p := s.inner().LearnPrior(name, name, own...)
	p.Term = p.Name
}
