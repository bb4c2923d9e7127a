package export

import (
	"math"

	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/data/encode"
)

// bases adds those of x, given the code of each category's level.
func (a *assembly) bases(e *encode.Encoding, codes map[int]string) {
	for i := range e.Bases {
		start, width := e.BasisStart(i), e.BasisStart(i+1)-e.BasisStart(i)
		first := a.add(width, func() string { return a.basis(e, &e.Bases[i], codes) })
		for c := range width {
			a.from[start+c] = first + c
		}
	}
}

func (a *assembly) basis(e *encode.Encoding, b *encode.Basis, codes map[int]string) string {
	g := a.g
	number := func(f *encode.Factor) string { return a.columns([]int{e.Start(f.Input)}) }
	factor := func(f *encode.Factor) string {
		if f.Knots != nil {
			return g.splines(f, number(f))
		}
		return g.indicator(g.op("Equal", codes[f.Input], g.series(e.FactorWidth(f), func(c int) float64 { return float64(c + 1) })))
	}
	f, last := &b.Factors[0], &b.Factors[len(b.Factors)-1]
	values, n := factor(f), e.FactorWidth(last)
	switch {
	case len(b.Factors) > 1:
		spread := func(tensor string, at func(j int) int) string {
			return g.columns(tensor, widen(ir.Table(e.FactorWidth(f)*n, at))...)
		}
		return g.op("Mul", spread(values, func(j int) int { return j / n }), spread(factor(last), func(j int) int { return j % n }))
	case b.Rising:
		sums := make([]float64, n*(n-1))
		for cell := range sums {
			if cell/(n-1) > cell%(n-1) {
				sums[cell] = 1
			}
		}
		return g.op("Gemm", values, g.matrix(n, sums))
	case b.Spike != nil:
		return g.concat(values, g.indicator(g.op("Equal", number(f), g.numbers(*b.Spike))))
	}
	return values
}

// splines follows the recursion of Cox and de Boor, for all of a factor's functions at once.
func (g *graph) splines(f *encode.Factor, x string) string {
	n := len(f.Knots) - 1
	x = g.op("Min", g.op("Max", x, g.numbers(f.Knots[0])), g.numbers(f.Knots[n]))
	upper := append(f.Knots[1:n:n], math.Inf(1))
	values := g.indicator(g.op("And", g.op("GreaterOrEqual", x, g.numbers(f.Knots[:n]...)), g.op("Less", x, g.numbers(upper...))))
	for d := range f.Degree {
		// Each function passes a share of itself on to the next, and keeps the rest.
		from, length := g.series(n+d, func(k int) float64 { return f.Knot(k - d) }), g.series(n+d, func(k int) float64 { return f.Knot(k+1) - f.Knot(k-d) })
		passed := g.op("Div", g.op("Mul", values, g.op("Sub", x, from)), length)
		zero := g.perRow(g.numbers(0), 1)
		values = g.op("Add", g.concat(g.op("Sub", values, passed), zero), g.concat(zero, passed))
	}
	return values
}

// series is a constant of n numbers.
func (g *graph) series(n int, at func(i int) float64) string {
	values := make([]float64, n)
	for i := range values {
		values[i] = at(i)
	}
	return g.numbers(values...)
}
