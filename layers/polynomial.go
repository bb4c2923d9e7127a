package layers

import (
	"fmt"
	"slices"

	G "gorgonia.org/gorgonia"

	"github.com/expit-go/expit/graph"
	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/compiler/trace"
)

const (
	maxTerms  = 1_000_000
	maxDegree = 1000
)

// Polynomial returns every product of one to degree columns, by rising degree
// and then in dictionary order: a, b, a², ab, b². There is no constant term:
// that is the bias of [Output], which after degree 0 is the whole model.
// It is computed for a few rows at a time, never for the whole data.
// The limits are degree 1,000 and 1,000,000 terms.
//
// The columns go through any layers that are given, such as [Tame], before they are multiplied. The terms of degree 1 do not.
func Polynomial(degree int, factors ...graph.Func) graph.Func {
	prepare := Chain(factors...)
	return func(s *graph.Scope, x *G.Node) (*G.Node, error) {
		if degree < 0 || degree > maxDegree {
			return nil, fmt.Errorf("a polynomial's degree must be between 0 and the limit of %d, not %d", maxDegree, degree)
		}
		if degree == 1 {
			return x, nil
		}
		rows, cols := trace.Matrix("layers.Polynomial", x)
		if degree == 0 {
			return trace.NoColumns.Apply([]int{rows, 1}, x), nil
		}
		terms := 0
		for d, count := 1, 1; d <= degree; d++ {
			count = int(min(int64(count)*int64(cols+d-1)/int64(d), maxTerms+1))
			if terms += count; terms > maxTerms {
				return nil, fmt.Errorf("a polynomial of degree %d in %d columns has more terms than the limit of %d; lower the degree or use fewer columns", degree, cols, maxTerms)
			}
		}
		prepared, err := prepare(s, x)
		if err != nil {
			return nil, err
		} else if shape := trace.Shape(prepared); !slices.Equal(shape, trace.Shape(x)) {
			return nil, fmt.Errorf("the layers in layers.Polynomial must keep its %d columns, and give shape %v", cols, shape)
		}
		p := newPolynomial(cols, degree)
		all := trace.Formula{Name: "polynomial", Value: p.value, Grad: p.grad}.Apply([]int{rows, terms}, prepared)
		if prepared == x {
			return all, nil
		}
		return graph.Concat(x, graph.Columns(all, cols, terms)), nil
	}
}

func hasNoTerms(x *G.Node) bool { return trace.NoColumns.Made(x) }

// A polynomial says, for each degree from 2, which column and which term of the degree before make each term.
type polynomial []struct{ column, lower []int32 }

// newPolynomial multiplies column j with the lower terms that have no column before j, which are one run.
func newPolynomial(cols, degree int) polynomial {
	p := make(polynomial, degree-1)
	runStart, count := ir.Table(cols, func(j int) int { return j }), int32(cols)
	for d := range p {
		step := &p[d]
		for j, from := range runStart {
			runStart[j] = int32(len(step.lower))
			for term := from; term < count; term++ {
				step.column, step.lower = append(step.column, int32(j)), append(step.lower, term)
			}
		}
		count = int32(len(step.lower))
	}
	return p
}

func (p polynomial) degrees(b *ir.Builder, x ir.Value) []ir.Value {
	terms := []ir.Value{x}
	for d, step := range p {
		terms = append(terms, b.Mul(b.Gather(terms[d], step.lower), b.Gather(x, step.column)))
	}
	return terms
}

func (p polynomial) value(b *ir.Builder, x []ir.Value) ir.Value {
	return b.Concat(p.degrees(b, x[0])...)
}

func (p polynomial) grad(b *ir.Builder, _ int, args []ir.Value, _, grad ir.Value) ir.Value {
	x, end := args[0], b.Size(grad)
	terms := p.degrees(b, x)
	direct, handed := b.Const(0), b.Const(0)
	for d := len(p) - 1; d >= 0; d-- {
		step := p[d]
		g := b.Add(b.Slice(grad, end-len(step.lower), end), handed)
		direct = b.Add(direct, b.Scatter(b.Mul(g, b.Gather(terms[d], step.lower)), step.column, b.Size(x)))
		handed = b.Scatter(b.Mul(g, b.Gather(x, step.column)), step.lower, b.Size(terms[d]))
		end -= len(step.lower)
	}
	return b.Add(b.Add(b.Slice(grad, 0, end), handed), direct)
}
