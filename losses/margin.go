package losses

import (
	"fmt"
	"math"

	G "gorgonia.org/gorgonia"

	"github.com/expit-go/expit/internal/compiler/ir"
)

// margin makes a loss of r = want − y·score, where y is ±1, from its value and slope at r.
func margin(want float64, at func(b *ir.Builder, r ir.Value) (loss, slope ir.Value)) rowRule {
	return func(b *ir.Builder, z, t, g ir.Value) (loss, grad ir.Value) {
		sign := against(b, t)
		loss, slope := at(b, b.Add(b.Mul(sign, z), b.Const(want)))
		return loss, b.Mul(slope, b.Mul(sign, g))
	}
}

func positive(b *ir.Builder, r ir.Value) ir.Value { return b.Zip(ir.Max, r, b.Const(0)) }

// Hinge is max(0, 1 − y·score), the loss of a support vector machine, with y = 1
// for the row's class and −1 otherwise. Several classes are each set against the rest.
type Hinge struct{}

// Rows implements [Loss].
func (Hinge) Rows(scores, target *G.Node) (*G.Node, error) {
	return margin(1, func(b *ir.Builder, r ir.Value) (loss, slope ir.Value) {
		return positive(b, r), b.Zip(ir.Less, b.Const(0), r)
	}).apply("hinge loss", scores, target)
}

// Smooth returns the hinge with its corner rounded: for r = 1 − y·score it is r²/(2·width)
// between 0 and width, and r − width/2 beyond. It is at most width/2 below the hinge.
func (Hinge) Smooth(width float64) Loss { return smoothHinge(width) }

type smoothHinge float64

func (h smoothHinge) Rows(scores, target *G.Node) (*G.Node, error) {
	width := float64(h)
	if !(width > 0) || math.IsInf(width, 1) {
		return nil, fmt.Errorf("a smooth hinge needs a positive, finite width, not %v", width)
	}
	return margin(1, func(b *ir.Builder, r ir.Value) (loss, slope ir.Value) {
		slope = b.Zip(ir.Min, positive(b, b.Mul(r, b.Const(1/width))), b.Const(1))
		return b.Mul(slope, b.Sub(r, b.Mul(slope, b.Const(width/2)))), slope
	}).apply("smooth hinge loss", scores, target)
}

// SquaredHinge is the square of [Hinge], class by class.
type SquaredHinge struct{}

// Rows implements [Loss].
func (SquaredHinge) Rows(scores, target *G.Node) (*G.Node, error) {
	return margin(1, func(b *ir.Builder, r ir.Value) (loss, slope ir.Value) {
		r = positive(b, r)
		return b.Map(ir.Square, r), b.Add(r, r)
	}).apply("squared hinge loss", scores, target)
}

// Perceptron is max(0, −y·score), with y as in [Hinge]. A score of 0 counts as
// a mistake, with gradient −y, so that a fit moves away from a zero start.
type Perceptron struct{}

// Rows implements [Loss].
func (Perceptron) Rows(scores, target *G.Node) (*G.Node, error) {
	return margin(0, func(b *ir.Builder, r ir.Value) (loss, slope ir.Value) {
		return positive(b, r), b.Zip(ir.LessEq, b.Const(0), r)
	}).apply("perceptron loss", scores, target)
}

// ScaleFree implements [ScaleFree].
func (Perceptron) ScaleFree() {}
