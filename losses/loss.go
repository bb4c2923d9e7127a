package losses

import (
	"fmt"
	"slices"

	G "gorgonia.org/gorgonia"

	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/compiler/trace"
)

// A Loss says what each row's scores cost. It may also be a [Likelihood], [Kinked], [ScaleFree],
// or any other of this package's kinds of loss. Those of this package have no other privilege.
type Loss interface {
	// Rows returns the loss of each row, with shape (rows) or (rows, k); the k
	// columns are added up. Unless the loss is [Scored] or [Parametric], the target has the shape of the scores. With one
	// column it is a regression's value, or 1 for the positive class and 0 for
	// the other. With more, it is 1 in the column of the row's class and 0 elsewhere.
	Rows(scores, target *G.Node) (*G.Node, error)
}

// A Likelihood is a loss that is the negative logarithm of a class's probability.
type Likelihood interface {
	Loss
	// Probabilities returns those of the classes, with the shape of the scores.
	// One column stands for the positive class.
	Probabilities(scores *G.Node) (*G.Node, error)
}

// A Kinked loss has a corner, which a fit rounds and then sharpens step by step.
type Kinked interface {
	Loss
	// Smooth returns the loss with its corner rounded over the given width of scores.
	Smooth(width float64) Loss
}

// A ScaleFree loss is least where all scores are zero, so a fit counts its mistakes instead.
type ScaleFree interface {
	Loss
	// ScaleFree only marks the type.
	ScaleFree()
}

// A rowRule states one row's loss, and its gradient times g, from scores z and target t.
type rowRule func(b *ir.Builder, z, t, g ir.Value) (loss, grad ir.Value)

// apply makes the rule one op.
func (rule rowRule) apply(name string, scores, target *G.Node) (*G.Node, error) {
	rows, _ := trace.Matrix(name, scores)
	if !slices.Equal(trace.Shape(scores), trace.Shape(target)) {
		return nil, fmt.Errorf("%s: scores have shape %v and the target %v", name, trace.Shape(scores), trace.Shape(target))
	}
	return trace.Formula{
		Name: name,
		Value: func(b *ir.Builder, a []ir.Value) ir.Value {
			loss, _ := rule(b, a[0], a[1], b.Const(1))
			return b.Sum(loss)
		},
		Grad: func(b *ir.Builder, i int, a []ir.Value, _, g ir.Value) ir.Value {
			if i > 0 {
				trace.Failf("%s: the target cannot depend on a parameter", name)
			}
			_, grad := rule(b, a[0], a[1], g)
			return grad
		},
	}.Apply([]int{rows, 1}, scores, target), nil
}

// against returns −1 where the target is 1, and 1 where it is 0: the way in which a score is wrong.
func against(b *ir.Builder, t ir.Value) ir.Value { return b.Sub(b.Const(1), b.Add(t, t)) }
