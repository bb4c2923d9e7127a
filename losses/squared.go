package losses

import (
	G "gorgonia.org/gorgonia"

	"github.com/expit-go/expit/internal/compiler/ir"
)

// Squared is ½(score − target)², the loss of regression with Gaussian noise.
type Squared struct{}

// Rows implements [Loss].
func (Squared) Rows(scores, target *G.Node) (*G.Node, error) {
	return rowRule(func(b *ir.Builder, z, t, g ir.Value) (loss, grad ir.Value) {
		return halfSquare(b, b.Sub(z, t), g)
	}).apply("squared loss", scores, target)
}

// SquaredMargin is ½(score − y)² for classes, with y = 1 for the row's class and −1 for each other.
type SquaredMargin struct{}

// Rows implements [Loss].
func (SquaredMargin) Rows(scores, target *G.Node) (*G.Node, error) {
	return rowRule(func(b *ir.Builder, z, t, g ir.Value) (loss, grad ir.Value) {
		return halfSquare(b, b.Add(z, against(b, t)), g)
	}).apply("least-squares loss", scores, target)
}

func halfSquare(b *ir.Builder, r, g ir.Value) (loss, grad ir.Value) {
	return b.Mul(b.Map(ir.Square, r), b.Const(0.5)), b.Mul(r, g)
}
