package fitted

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/expit-go/expit/internal/ir"
)

// A factor is an input column, raised to a power.
type factor struct{ col, power int }

// A monomial is a product of factors in the order of their columns. An empty one is a constant.
type monomial []factor

// TermNames names each number of phi as a product of the input's columns, such as
// age, x^2 or a*b, and a constant as "intercept". It sees through shifts and scales
// by Shared values. It reports false if some number is not such a product.
func TermNames(b *ir.Builder, phi ir.Value, name func(col int) string) ([]string, bool) {
	terms, ok := monomials(b, phi)
	if !ok {
		return nil, false
	}
	names := make([]string, len(terms))
	for i, t := range terms {
		names[i] = t.name(name)
	}
	return names, true
}

func (m monomial) name(column func(int) string) string {
	if len(m) == 0 {
		return "intercept"
	}
	words := make([]string, len(m))
	for i, f := range m {
		if words[i] = column(f.col); f.power != 1 {
			words[i] += "^" + strconv.Itoa(f.power)
		}
	}
	return strings.Join(words, "*")
}

// times returns the product, or false if it is too long to serve as a name.
func (m monomial) times(o monomial) (monomial, bool) {
	const mostFactors, highestPower = 32, 1 << 10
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

func monomials(b *ir.Builder, phi ir.Value) ([]monomial, bool) {
	known := map[ir.Value][]monomial{}
	var find func(v ir.Value) []monomial
	find = func(v ir.Value) []monomial {
		terms, ok := known[v]
		if !ok {
			terms = monomialsOf(b, b.Node(v), find)
			known[v] = terms
		}
		return terms
	}
	terms := find(phi)
	return terms, terms != nil
}

// monomialsOf returns the terms of n from those of its arguments, or nil.
func monomialsOf(b *ir.Builder, n ir.Node, find func(ir.Value) []monomial) []monomial {
	terms := make([]monomial, n.Size)
	switch {
	case n.Class != ir.Row, n.Op == ir.PerRow:
		return terms
	case n.Op == ir.Input:
		factors := make([]factor, n.Size)
		for j := range terms {
			factors[j] = factor{j, 1}
			terms[j] = factors[j : j+1]
		}
		return terms
	case len(n.Args) == 0, slices.ContainsFunc(n.Args, func(a ir.Value) bool { return find(a) == nil }):
		return nil
	case n.Op == ir.Concat:
		terms = terms[:0]
		for _, a := range n.Args {
			terms = append(terms, find(a)...)
		}
		return terms
	}
	last := n.Args[len(n.Args)-1]
	left, right := find(n.Args[0]), find(last)
	power, _ := b.Scalar(last)
	for i := range terms {
		x, y, ok := left[i%len(left)], right[i%len(right)], true
		switch {
		case n.Op == ir.Gather:
			terms[i] = left[n.Index[i]]
		case n.Op == ir.Mark, n.Op == ir.Spread, n.Op == ir.Neg:
			terms[i] = x
		case n.Op == ir.Mul, n.Op == ir.Square, n.Op == ir.Div && len(y) == 0,
			(n.Op == ir.Add || n.Op == ir.Sub) && (len(x) == 0 || len(y) == 0):
			terms[i], ok = x.times(y)
		case n.Op == ir.Pow && power >= 1 && power <= 64 && power == float64(int(power)):
			for k := 0; k < int(power) && ok; k++ {
				terms[i], ok = terms[i].times(x)
			}
		default:
			ok = false
		}
		if !ok {
			return nil
		}
	}
	return terms
}
