package losses

import (
	"math"

	G "gorgonia.org/gorgonia"

	"github.com/expit-go/expit/graph"
	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/compiler/trace"
)

// CrossEntropy is −log p(class), where p is the sigmoid of one score or the
// softmax of several. It and its gradient keep their relative accuracy
// however large the scores are. Targets are 0 or 1.
type CrossEntropy struct{}

// Rows implements [Loss].
func (CrossEntropy) Rows(scores, target *G.Node) (*G.Node, error) {
	return rowRule(crossEntropy).apply("cross-entropy", scores, target)
}

// Probabilities implements [Likelihood].
func (CrossEntropy) Probabilities(scores *G.Node) (*G.Node, error) {
	if _, cols := trace.Matrix("cross-entropy", scores); cols == 1 {
		return graph.Sigmoid(scores), nil
	}
	return graph.Softmax(scores), nil
}

// crossEntropy is softplus(m), where m is the log odds against the row's class.
// Unlike the textbook gradient p − t, sigmoid(m)·∂m/∂z never subtracts from 1.
func crossEntropy(b *ir.Builder, z, t, g ir.Value) (loss, grad ir.Value) {
	if b.Size(z) == 1 {
		sign := against(b, t)
		m := b.Mul(sign, z)
		return b.Map(ir.Softplus, m), b.Mul(b.Map(ir.Sigmoid, m), b.Mul(sign, g))
	}
	others := b.Sub(z, b.Zip(ir.Mask, b.Const(math.Inf(1)), t))
	rivals, logSum := b.Softmax(others)
	m := b.Sub(logSum, b.Sum(b.Zip(ir.Mask, z, t)))
	wrong := b.Mul(b.Map(ir.Sigmoid, m), g)
	return b.Map(ir.Softplus, m), b.Mul(b.Sub(rivals, t), wrong)
}
