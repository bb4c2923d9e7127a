package losses

import (
	"math"

	G "gorgonia.org/gorgonia"

	"github.com/expit-go/expit/graph"
)

// Ordinal is the likelihood of classes that have an order, with proportional odds: P(y ≤ k) = σ(thresholdₖ − f).
// It takes one score. The thresholds are fitted, and stand for the intercept.
type Ordinal struct {
	// Order lists the labels from the lowest. Labels that are numbers need none.
	Order []string
}

// ClassOrder implements [Ordered].
func (l Ordinal) ClassOrder() []string { return l.Order }

// Parameters implements [Parametric].
func (Ordinal) Parameters(t Target) (thresholds []Parameter) {
	var below float64
	for k := 1; k < len(t.Classes); k++ {
		below += t.Shares[k-1]
		thresholds = append(thresholds, Parameter{Name: t.Classes[k-1] + "|" + t.Classes[k], Start: math.Log(below / (1 - below)), Range: Threshold})
	}
	return thresholds
}

// between returns, for each class but the first and the last, the factor by which
// its probability σ(upper − f) − σ(lower − f) differs from σ(upper − f)·σ(f − lower).
func between(thresholds *G.Node) *G.Node {
	n := width(thresholds)
	return graph.Neg(graph.Expm1(graph.Sub(graph.Columns(thresholds, 0, n-1), graph.Columns(thresholds, 1, n))))
}

// Rows implements [Loss].
func (Ordinal) Rows(scores, class *G.Node) (*G.Node, error) {
	k := width(scores)
	f, thresholds := column(scores, 0), graph.Columns(scores, 1, k)
	if k == 2 {
		return CrossEntropy{}.Rows(graph.Sub(f, thresholds), class)
	}
	pick := func(first int, values *G.Node) *G.Node {
		return graph.SumColumns(graph.Mul(graph.Columns(class, first, first+width(values)), values))
	}
	belowUpper := graph.Mul(graph.Sub(1, column(class, k-1)), graph.Softplus(graph.Sub(f, pick(0, thresholds))))
	aboveLower := graph.Mul(graph.Sub(1, column(class, 0)), graph.Softplus(graph.Sub(pick(1, thresholds), f)))
	return graph.Sub(graph.Add(belowUpper, aboveLower), pick(1, graph.Log(between(thresholds)))), nil
}

// Probabilities implements [Likelihood].
func (Ordinal) Probabilities(scores *G.Node) (*G.Node, error) {
	k := width(scores)
	f, thresholds := column(scores, 0), graph.Columns(scores, 1, k)
	above, below := graph.Sigmoid(graph.Sub(f, thresholds)), graph.Sigmoid(graph.Sub(thresholds, f))
	if k == 2 {
		return above, nil
	}
	inner := graph.Mul(graph.Columns(above, 0, k-2), graph.Columns(below, 1, k-1), between(thresholds))
	return graph.Concat(column(below, 0), inner, column(above, k-2)), nil
}
