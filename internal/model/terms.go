package model

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/expit-go/expit/internal/compiler/ir"
)

// A factor is an input column, raised to a power.
type factor struct{ col, power int }

// A monomial is a product of factors in the order of their columns. An empty one is a constant.
type monomial []factor

// TermNames names each number of phi as a product of the input's columns, such as
// age, x^2 or a*b, and a constant as "intercept". It sees through shifts and scales
// by Shared values. It reports false if some number is not such a product.
func TermNames(b *ir.Builder, phi ir.Value, name func(col int) string) ([]string, bool) {
	return NewNamer(b.Node, false).Names(phi, name)
}

// A Namer does what TermNames does for many values of one program.
type Namer struct {
	node    func(ir.Value) ir.Node
	loose   bool
	known   map[ir.Value][]monomial
	spelled int // bytes of names so far
}

// mostNameBytes keeps a small program from repeating a long name without end.
const mostNameBytes = 1 << 28

// NewNamer returns a namer of the given nodes. A loose one also names any
// function of a single column, such as log x or x > 0, after that column.
func NewNamer(node func(ir.Value) ir.Node, loose bool) *Namer {
	return &Namer{node: node, loose: loose, known: map[ir.Value][]monomial{}}
}

// Knows reports whether Names can name v.
func (r *Namer) Knows(v ir.Value) bool { return r.find(v) != nil }

// Names names each number of v.
func (r *Namer) Names(v ir.Value, name func(col int) string) ([]string, bool) {
	terms := r.find(v)
	if terms == nil {
		return nil, false
	}
	names := make([]string, len(terms))
	for i, t := range terms {
		names[i] = t.name(name)
		if r.spelled += len(names[i]); r.spelled > mostNameBytes {
			return nil, false
		}
	}
	return names, true
}

func (m monomial) name(column func(int) string) string {
	if len(m) == 0 {
		return "intercept"
	}
	words := make([]string, len(m))
	for i, f := range m {
		words[i] = column(f.col)
		if f.power != 1 {
			words[i] += "^" + strconv.Itoa(f.power)
		}
	}
	return strings.Join(words, "*")
}

// times returns the product, or false if it is too long to serve as a name.
func (m monomial) times(o monomial) (monomial, bool) {
	const mostFactors, highestPower = 12, 1 << 10
	switch {
	case len(m) == 0:
		return o, true
	case len(o) == 0:
		return m, true
	}
	all := slices.Concat(m, o)
	slices.SortFunc(all, func(a, b factor) int { return cmp.Compare(a.col, b.col) })
	out := all[:0]
	for _, f := range all {
		if last := len(out) - 1; last >= 0 && out[last].col == f.col {
			if out[last].power += f.power; out[last].power > highestPower {
				return nil, false
			}
		} else {
			out = append(out, f)
		}
	}
	return out, len(out) <= mostFactors
}

// find returns the terms of v, or nil.
func (r *Namer) find(v ir.Value) []monomial {
	terms, ok := r.known[v]
	if !ok {
		terms = r.derive(r.node(v))
		r.known[v] = terms
	}
	return terms
}

func (r *Namer) derive(n ir.Node) []monomial {
	switch {
	case n.Class != ir.Row, n.Op == ir.PerRow:
		return make([]monomial, n.Size)
	case n.Op == ir.Input:
		terms, factors := make([]monomial, n.Size), make([]factor, n.Size)
		for j := range terms {
			factors[j] = factor{j, 1}
			terms[j] = factors[j : j+1]
		}
		return terms
	case len(n.Args) == 0, n.Op == ir.MatMul, slices.ContainsFunc(n.Args, func(a ir.Value) bool { return !r.Knows(a) }):
		return nil
	}
	terms := make([]monomial, 0, n.Size)
	if n.Op == ir.Concat {
		for _, a := range n.Args {
			terms = append(terms, r.find(a)...)
		}
		return terms
	}
	last := n.Args[len(n.Args)-1]
	left, right, power := r.find(n.Args[0]), r.find(last), 0.0
	if exponent := r.node(last); n.Op == ir.Pow && len(exponent.Data) == 1 {
		power = exponent.Data[0]
	}
	for i := range n.Size {
		x, y := left[i%len(left)], right[i%len(right)]
		var term monomial
		ok := true
		switch {
		case n.Op == ir.Gather:
			term = left[n.Index[i]]
		case n.Op == ir.Mark, n.Op == ir.Spread, n.Op == ir.Neg:
			term = x
		case n.Op == ir.Mul, n.Op == ir.Square, n.Op == ir.Div && len(y) == 0,
			(n.Op == ir.Add || n.Op == ir.Sub) && (len(x) == 0 || len(y) == 0):
			term, ok = x.times(y)
		case power >= 1 && power <= 64 && power == float64(int(power)):
			for k := 0; k < int(power) && ok; k++ {
				term, ok = term.times(x)
			}
		case r.loose && (n.Op.Kind() == ir.Unary || n.Op.Kind() == ir.Binary):
			if term, ok = x.times(y); len(term) == 1 {
				term = monomial{{term[0].col, 1}}
			}
			ok = ok && len(term) <= 1
		default:
			ok = false
		}
		if !ok {
			return nil
		}
		terms = append(terms, term)
	}
	return terms
}
