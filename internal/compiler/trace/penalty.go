package trace

import (
	"math"
	"slices"

	G "gorgonia.org/gorgonia"

	"github.com/expit-go/expit/internal/data/encode"
)

// A Penalty is a Gaussian prior whose strengths are learned. Its precision is the sum of each matrix times its strength.
type Penalty struct {
	Term string
	Param
	// Matrices has none for the identity, or one or two of Order rows. They act on
	// each column of the weight, and where it has more rows, on each run of Order of them.
	Matrices [][]float64
	Order    int
	// Diagonal, unless nil, has a factor for each column of each run, or with the identity for each element of the weight.
	// Standardised asks the fit for the one that treats the weights as if their columns had the same spread.
	Diagonal     []float64
	Standardised bool
	// Columns, unless empty, are those of x that the weight multiplies.
	Columns Span
	// Sign, unless 0, is that which every element must have.
	Sign float64
}

// Width is the number of the weight's columns.
func (p *Penalty) Width() int {
	if len(p.Shape) == 0 {
		return 1
	}
	return p.Size / p.Shape[0]
}

// LearnPrior gives a parameter of this scope a prior of its own, in place of the model's. The result is valid until the next call.
func (s *Scope) LearnPrior(name, term string, matrices ...[]float64) *Penalty {
	t, name := s.t, s.path+name
	i := slices.IndexFunc(t.out.Params, func(p Param) bool { return p.Name == name })
	if i < 0 || slices.ContainsFunc(t.out.Penalties, func(p Penalty) bool { return p.Name == name }) {
		Failf("a learned prior needs a parameter named %q in its scope, which has none yet", name)
	}
	param := &t.out.Params[i]
	param.Penalised = false
	p := Penalty{Term: term, Param: *param, Matrices: matrices, Order: 1, Columns: param.Levels}
	for matrices != nil && p.Order*p.Order < len(matrices[0]) {
		p.Order++
	}
	fits := !slices.ContainsFunc(matrices, func(m []float64) bool { return len(m) != p.Order*p.Order })
	if rows := p.Size / p.Width(); (len(matrices) > 2 || !fits || rows%p.Order != 0) && !t.probing && t.needs == nil {
		Failf("the learned prior of %q takes at most two matrices, each of %d×%d numbers", name, rows, rows)
	}
	t.out.Penalties = append(t.out.Penalties, p)
	return &t.out.Penalties[len(t.out.Penalties)-1]
}

// Term declares a weight on some columns of x, with a column for each score and a learned prior, and multiplies them with it.
func (s *Scope) Term(name string, columns Span, sign float64, matrices ...[]float64) *G.Node {
	weight := s.Param(name, Init{}, true, []int{columns.Len(), s.Outputs()})
	p := s.LearnPrior(name, name, matrices...)
	p.Columns, p.Sign = columns, sign
	return MatMul(Slice(s.t.x, 1, columns.Lo, columns.Hi), weight, false, false)
}

// Basis returns the basis that was asked for, and its columns. Where x lacks it, it is nil, and the trace ends as Uncoded.
func (s *Scope) Basis(r encode.Request) (*encode.Basis, Span) {
	e := s.Encoding()
	i := slices.IndexFunc(e.Bases, func(b encode.Basis) bool { return b.Request == r })
	if i < 0 {
		s.t.need(encode.Needs{Bases: []encode.Request{r}})
		return nil, Span{}
	}
	return &e.Bases[i], Span{e.BasisStart(i), e.BasisStart(i + 1)}
}

// Claim keeps a column out of the x that f is given.
func (s *Scope) Claim(column string) {
	if !slices.Contains(s.Encoding().Claimed, column) {
		s.t.need(encode.Needs{Claimed: []string{column}})
	}
}

// Pairs returns those pairs of the columns that a fit without them has found to matter. Until then it has none.
func (s *Scope) Pairs(columns []string) []encode.Request {
	s.t.out.Pairable = columns
	return s.t.spec.Pairs
}

// Zeros returns a column of zeros.
func (s *Scope) Zeros() *G.Node { return NoColumns.Apply([]int{s.t.rows, 1}, s.t.x) }

// Affordable is how many weights of curves, or of pairs, a fit can take for each score. Factorising
// their Hessian costs the cube of that, which should not dwarf the passes over the rows.
func Affordable(rows, scores int) int {
	const least, most, perRow = 200, 1200, 1e5
	return min(max(least, int(math.Cbrt(perRow*float64(rows)/float64(scores)))), most)
}

// Affordable is that for the rows at hand.
func (s *Scope) Affordable() int {
	if s.t.src == nil {
		return Affordable(0, 1)
	}
	return Affordable(s.t.src.Shape().Rows, s.Outputs())
}
