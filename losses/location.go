package losses

import (
	"fmt"
	"math"

	G "gorgonia.org/gorgonia"

	"github.com/expit-go/expit/graph"
)

// located has the methods of a likelihood whose first score is its centre, and whose loss leaves out ½·log 2π.
type located struct{}

// Mean implements [Predictive].
func (located) Mean(scores *G.Node) (*G.Node, error) { return column(scores, 0), nil }

// Constant implements [Normalised].
func (located) Constant(_, weight *G.Node) (*G.Node, error) {
	return graph.Mul(weight, halfLogTwoPi), nil
}

// LocationScale is the likelihood of Gaussian noise whose spread is modelled too.
// It takes two scores: the mean, and the logarithm of the standard deviation.
type LocationScale struct{ located }

// Scores implements [Scored].
func (LocationScale) Scores(t Target) []Score {
	return []Score{{Name: "mean", Start: t.Mean, Scale: t.Deviation}, {Name: "log deviation", Start: math.Log(t.Deviation)}}
}

func (LocationScale) standardised(scores, y *G.Node) *G.Node {
	return graph.Mul(graph.Sub(y, column(scores, 0)), graph.Exp(graph.Neg(column(scores, 1))))
}

// Rows implements [Loss].
func (l LocationScale) Rows(scores, y *G.Node) (*G.Node, error) {
	return graph.Add(graph.Mul(graph.Square(l.standardised(scores, y)), 0.5), column(scores, 1)), nil
}

// CDF implements [Cumulative].
func (l LocationScale) CDF(scores, y, _ *G.Node) (*G.Node, error) {
	return graph.Exp(logNormalCDF(l.standardised(scores, y))), nil
}

// Gaussian is the likelihood of Gaussian noise whose standard deviation is fitted along with f. Unlike
// [Squared] it has no units, so several targets count alike under it, whatever theirs are.
type Gaussian struct{ located }

// Scores implements [Scored].
func (Gaussian) Scores(t Target) []Score { return LocationScale{}.Scores(t)[:1] }

// Parameters implements [Parametric].
func (Gaussian) Parameters(t Target) []Parameter {
	return []Parameter{{Name: "deviation", Start: t.Deviation, Range: AboveZero}}
}

func withLogDeviation(scores *G.Node) *G.Node {
	return graph.Concat(column(scores, 0), graph.Log(column(scores, 1)))
}

// Rows implements [Loss].
func (Gaussian) Rows(scores, y *G.Node) (*G.Node, error) {
	return LocationScale{}.Rows(withLogDeviation(scores), y)
}

// CDF implements [Cumulative].
func (Gaussian) CDF(scores, y, weight *G.Node) (*G.Node, error) {
	return LocationScale{}.CDF(withLogDeviation(scores), y, weight)
}

// StudentT is the likelihood of f plus a scale times Student's t, whose heavy tails
// keep outliers from pulling the fit. The scale and the degrees of freedom are fitted.
type StudentT struct {
	located
	// Freedom, unless 0, fixes the degrees of freedom.
	Freedom float64
}

// Scores implements [Scored].
func (StudentT) Scores(t Target) []Score { return []Score{{Start: t.Mean, Scale: t.Deviation}} }

// Parameters implements [Parametric].
func (l StudentT) Parameters(t Target) []Parameter {
	own := []Parameter{{Name: "scale", Start: t.Deviation, Range: AboveZero}}
	if l.Freedom == 0 {
		own = append(own, Parameter{Name: "freedom", Start: 4, Range: AboveZero, Limit: asGoodAsInfinite})
	}
	return own
}

// standardised returns the residual over the scale, and the degrees of freedom.
func (l StudentT) standardised(scores, y *G.Node) (t, freedom *G.Node) {
	t = graph.Div(graph.Sub(y, column(scores, 0)), column(scores, 1))
	if l.Freedom != 0 {
		return t, constantLike(y, l.Freedom)
	}
	return t, column(scores, 2)
}

func constantLike(n *G.Node, x float64) *G.Node { return graph.Add(graph.Mul(n, 0), x) }

// Rows implements [Loss].
func (l StudentT) Rows(scores, y *G.Node) (*G.Node, error) {
	if !(l.Freedom >= 0) || math.IsInf(l.Freedom, 1) {
		return nil, fmt.Errorf("the degrees of freedom must be positive and finite, not %g", l.Freedom)
	}
	t, freedom := l.standardised(scores, y)
	half, more := graph.Mul(freedom, 0.5), graph.Mul(graph.Add(freedom, 1), 0.5)
	// This is log Γ(more) − log Γ(half) − ½·log half.
	logRatio := graph.Add(graph.Mul(half, graph.Log1p(graph.Div(1, freedom))), -0.5, graph.Sub(graph.StirlingError(more), graph.StirlingError(half)))
	return graph.Add(graph.Mul(more, graph.Log1p(graph.Div(graph.Square(t), freedom))), graph.Sub(graph.Log(column(scores, 1)), logRatio)), nil
}

// CDF implements [Cumulative].
func (l StudentT) CDF(scores, y, _ *G.Node) (*G.Node, error) {
	t, freedom := l.standardised(scores, y)
	within := graph.BetaCDF(graph.Div(graph.Square(t), graph.Add(graph.Square(t), freedom)), constantLike(y, 0.5), graph.Mul(freedom, 0.5))
	sign := graph.Div(t, graph.Max(graph.Abs(t), math.SmallestNonzeroFloat32))
	return graph.Mul(graph.Add(graph.Mul(sign, within), 1), 0.5), nil
}
