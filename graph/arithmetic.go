package graph

import (
	G "gorgonia.org/gorgonia"

	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/compiler/trace"
)

// An Operand is a node or a plain number. At least one operand of a call must be a node.
//
// Shapes broadcast as in NumPy: they are lined up at their last axes, and a
// length of 1, or a missing axis, stretches to the other's length.
type Operand interface{ *G.Node | float64 | int }

func zip[A, B Operand](kind ir.Op, a A, b B) *G.Node {
	x, isNodeA := any(a).(*G.Node)
	y, isNodeB := any(b).(*G.Node)
	switch {
	case !isNodeA && !isNodeB:
		trace.Failf("%v of two plain numbers has no graph to join; use Go's arithmetic", kind)
	case !isNodeA:
		x = trace.Number(y, number(a))
	case !isNodeB:
		y = trace.Number(x, number(b))
	}
	return trace.Zip(kind, x, y)
}

func number[A Operand](a A) float64 {
	if i, ok := any(a).(int); ok {
		return float64(i)
	}
	return any(a).(float64)
}

func fold(kind ir.Op, first *G.Node, more []*G.Node) *G.Node {
	for _, n := range more {
		first = trace.Zip(kind, first, n)
	}
	return first
}

// Add returns a + b + ….
func Add[A, B Operand](a A, b B, more ...*G.Node) *G.Node {
	return fold(ir.Add, zip(ir.Add, a, b), more)
}

// Sub returns a − b.
func Sub[A, B Operand](a A, b B) *G.Node { return zip(ir.Sub, a, b) }

// Mul returns a·b·…, element by element. [MatMul] is the matrix product.
func Mul[A, B Operand](a A, b B, more ...*G.Node) *G.Node {
	return fold(ir.Mul, zip(ir.Mul, a, b), more)
}

// Div returns a / b.
func Div[A, B Operand](a A, b B) *G.Node { return zip(ir.Div, a, b) }

// Pow returns a to the power b.
func Pow[A, B Operand](a A, b B) *G.Node { return zip(ir.Pow, a, b) }

// Max returns the larger of a and b. At a tie the gradient goes to a.
func Max[A, B Operand](a A, b B) *G.Node { return zip(ir.Max, a, b) }

// Min returns the smaller of a and b. At a tie the gradient goes to a.
func Min[A, B Operand](a A, b B) *G.Node { return zip(ir.Min, a, b) }

// MatMul returns the product of two matrices.
func MatMul(a, b *G.Node) *G.Node { return trace.MatMul(a, b, false, false) }
