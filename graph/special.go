package graph

import (
	"math"
	"slices"

	G "gorgonia.org/gorgonia"

	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/compiler/trace"
)

// The functions here are made of the engine's other steps. So they run on its
// vector kernels, have derivatives of any order, and export to ONNX in float64.

// Lgamma returns log Γ(x) for x > 0.
func Lgamma(x *G.Node) *G.Node {
	return Add(Sub(Mul(Sub(x, 0.5), Log(x)), x), math.Log(2*math.Pi)/2, StirlingError(x))
}

// StirlingError returns log Γ(x) − (x−½)·log x + x − ½·log 2π for x > 0, which is about 1/(12x). A ratio
// of gamma functions that is written with it keeps its digits where the arguments are large.
func StirlingError(x *G.Node) *G.Node {
	return special("stirling error", x, stirlingError, func(b *ir.Builder, x, _ ir.Value) ir.Value {
		mark := b.Mark(x)
		slope := b.Tangent(func(v ir.Value) (ir.Value, bool) { return b.Const(1), v == mark }, stirlingError(b, mark))
		return b.Replace(map[ir.Value]ir.Value{mark: x}, slope...)[0]
	})
}

// stirlingError takes the asymptotic series at a larger argument, and steps down by Γ(x+1) = x·Γ(x).
func stirlingError(b *ir.Builder, x ir.Value) ir.Value {
	const shift = 8
	inverse, product := b.Div(b.Const(1), b.Add(x, b.Const(shift))), b.Const(1)
	for i := 1.0; i < shift; i++ {
		product = b.Mul(product, b.Mul(b.Add(x, b.Const(i)), inverse))
	}
	series := oddSeries(b, inverse, 1.0/12, -1.0/360, 1.0/1260, -1.0/1680, 1.0/1188, -691.0/360360, 1.0/156, -3617.0/122400)
	stepped := b.Mul(b.Add(x, b.Const(0.5)), b.Map(ir.Log1p, b.Div(b.Const(shift), x)))
	return b.Add(b.Sub(b.Sub(stepped, b.Const(shift)), b.Map(ir.Log, product)), series)
}

// Erf returns the error function of x.
func Erf(x *G.Node) *G.Node {
	const near, terms = 0.5, 13 // Taylor's series serves near 0, where 1 − erfc would cancel
	taylor, factorial := make([]float64, terms), 1.0
	for n := range taylor {
		taylor[n] = 2 / math.SqrtPi / (factorial * float64(2*n+1))
		factorial *= -float64(n + 1)
	}
	return special("erf", x, func(b *ir.Builder, x ir.Value) ir.Value {
		size := b.Map(ir.Abs, x)
		far := b.Mul(b.Map(ir.Sign, x), b.Sub(b.Const(1), b.Map(ir.Exp, logTail(b, size))))
		return choose(b, b.Zip(ir.Less, size, b.Const(near)), oddSeries(b, x, taylor...), far)
	}, func(b *ir.Builder, x, _ ir.Value) ir.Value {
		return b.Mul(b.Map(ir.Exp, b.Map(ir.Neg, b.Map(ir.Square, x))), b.Const(2/math.SqrtPi))
	})
}

// LogErfc returns log(1 − erf x), accurate however large x is. The logarithm of the normal distribution function is LogErfc(−z/√2) − log 2.
func LogErfc(x *G.Node) *G.Node {
	return special("log erfc", x, func(b *ir.Builder, x ir.Value) ir.Value {
		negative := b.Zip(ir.Less, x, b.Const(0))
		tail := logTail(b, choose(b, negative, b.Map(ir.Neg, x), x)) // unlike Abs, this has a slope at 0
		return choose(b, negative, b.Map(ir.Log, b.Sub(b.Const(2), b.Map(ir.Exp, tail))), tail)
	}, func(b *ir.Builder, x, y ir.Value) ir.Value {
		return b.Mul(b.Map(ir.Exp, b.Map(ir.Neg, b.Add(b.Map(ir.Square, x), y))), b.Const(-2/math.SqrtPi))
	})
}

// scaledErfc interpolates (1+2x)·exp(x²)·erfc x in t = (x−4)/(x+4) at Chebyshev's points. The form is Shepherd and Laframboise's (1981).
var scaledErfc = []float64{
	1.2329951186255526, -0.139621116840557, 0.015379652102618402, 0.06809705425420673, -0.10103906603618064, 0.0937328350110569,
	-0.06633036581541651, 0.03716751538360477, -0.016197734020451597, 0.005031971017234254, -0.0007577735257382458, -0.0001992610018544279,
	0.00015062257137043143, -2.4387691264306046e-05, -1.1224122281497544e-05, 5.6894090899650724e-06, 2.968409172531307e-07,
	-8.019174684327191e-07, 7.202517584836005e-08, 9.290772873032215e-08, -1.673812797437216e-08, -6.984021100158542e-09, 1.6403183696752708e-09,
}

// logTail is log erfc x for x ≥ 0.
func logTail(b *ir.Builder, x ir.Value) ir.Value {
	t := b.Sub(b.Const(1), b.Div(b.Const(8), b.Add(x, b.Const(4))))
	return b.Sub(b.Map(ir.Log, b.Div(polynomial(b, t, scaledErfc), b.Add(b.Add(x, x), b.Const(1)))), b.Map(ir.Square, x))
}

// Atan returns the arctangent of x.
func Atan(x *G.Node) *G.Node {
	const halvings, terms, largest = 3, 12, 1e18 // of the angle, before Taylor's series; the square of x must be finite
	taylor := make([]float64, terms)
	for n := range taylor {
		taylor[n] = (1 << halvings) * float64(1-2*(n%2)) / float64(2*n+1)
	}
	squaredSecant := func(b *ir.Builder, x ir.Value) ir.Value { return b.Add(b.Map(ir.Square, x), b.Const(1)) }
	return special("atan", x, func(b *ir.Builder, x ir.Value) ir.Value {
		x = b.Zip(ir.Min, b.Zip(ir.Max, x, b.Const(-largest)), b.Const(largest))
		for range halvings {
			x = b.Div(x, b.Add(b.Map(ir.Sqrt, squaredSecant(b, x)), b.Const(1)))
		}
		return oddSeries(b, x, taylor...)
	}, func(b *ir.Builder, x, _ ir.Value) ir.Value { return b.Div(b.Const(1), squaredSecant(b, x)) })
}

// special applies a function to each element, given its value and its slope at x, where the value is y.
func special(name string, x *G.Node, value func(b *ir.Builder, x ir.Value) ir.Value, slope func(b *ir.Builder, x, y ir.Value) ir.Value) *G.Node {
	return trace.Formula{
		Name:  name,
		Value: func(b *ir.Builder, a []ir.Value) ir.Value { return value(b, a[0]) },
		Grad: func(b *ir.Builder, _ int, a []ir.Value, y, grad ir.Value) ir.Value {
			return b.Chain(ir.Mul, slope(b, a[0], y), grad)
		},
	}.Apply(trace.Shape(x), x)
}

// polynomial is Σ c[n]·xⁿ, by Horner's rule.
func polynomial(b *ir.Builder, x ir.Value, c []float64) ir.Value {
	sum := b.Const(0)
	for _, coefficient := range slices.Backward(c) {
		sum = b.Add(b.Mul(sum, x), b.Const(coefficient))
	}
	return sum
}

// oddSeries is Σ c[n]·x²ⁿ⁺¹.
func oddSeries(b *ir.Builder, x ir.Value, c ...float64) ir.Value {
	return b.Mul(x, polynomial(b, b.Map(ir.Square, x), c))
}

// choose is yes where the condition is 1, and no where it is 0.
func choose(b *ir.Builder, condition, yes, no ir.Value) ir.Value {
	return b.Add(b.Zip(ir.Mask, yes, condition), b.Zip(ir.Mask, no, b.Sub(b.Const(1), condition)))
}
