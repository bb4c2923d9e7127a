package graph

import (
	G "gorgonia.org/gorgonia"

	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/compiler/trace"
)

// Neg returns −x.
func Neg(x *G.Node) *G.Node { return trace.Map(ir.Neg, x) }

// Abs returns |x|.
func Abs(x *G.Node) *G.Node { return trace.Map(ir.Abs, x) }

// Square returns x².
func Square(x *G.Node) *G.Node { return trace.Map(ir.Square, x) }

// Sqrt returns √x.
func Sqrt(x *G.Node) *G.Node { return trace.Map(ir.Sqrt, x) }

// Exp returns eˣ.
func Exp(x *G.Node) *G.Node { return trace.Map(ir.Exp, x) }

// Log returns the natural logarithm of x.
func Log(x *G.Node) *G.Node { return trace.Map(ir.Log, x) }

// Sin returns the sine of x.
func Sin(x *G.Node) *G.Node { return trace.Map(ir.Sin, x) }

// Cos returns the cosine of x.
func Cos(x *G.Node) *G.Node { return trace.Map(ir.Cos, x) }

// Tanh returns the hyperbolic tangent of x.
func Tanh(x *G.Node) *G.Node { return trace.Map(ir.Tanh, x) }

// Sigmoid returns 1/(1+e⁻ˣ), accurate in both tails.
func Sigmoid(x *G.Node) *G.Node { return trace.Map(ir.Sigmoid, x) }

// Softplus returns log(1+eˣ), accurate in both tails.
func Softplus(x *G.Node) *G.Node { return trace.Map(ir.Softplus, x) }

// Log1p returns log(1+x), accurate near 0.
func Log1p(x *G.Node) *G.Node { return trace.Map(ir.Log1p, x) }

// Expm1 returns eˣ − 1, accurate near 0.
func Expm1(x *G.Node) *G.Node { return trace.Map(ir.Expm1, x) }
