package losses

import (
	"math"

	G "gorgonia.org/gorgonia"

	"github.com/expit-go/expit/graph"
)

// logLink has the methods of a likelihood whose first score is the logarithm of its mean.
type logLink struct{}

// Scores implements [Scored].
func (logLink) Scores(t Target) []Score { return []Score{{Start: math.Log(t.Mean)}} }

// Mean implements [Predictive].
func (logLink) Mean(scores *G.Node) (*G.Node, error) { return graph.Exp(column(scores, 0)), nil }

// counting has the methods of a likelihood of counts, whose loss leaves out log y! − y·log y + y.
type counting struct{ logLink }

// Support implements [Restricted].
func (counting) Support() Support { return Counts }

// Constant implements [Normalised].
func (counting) Constant(y, weight *G.Node) (*G.Node, error) {
	return graph.Mul(weight, graph.Add(graph.Sub(graph.Lgamma(graph.Add(y, 1)), xLogX(y)), y)), nil
}

// Poisson is the likelihood of a count with mean and variance μ = eᶠ. The loss is half
// the deviance, μ − y − y·log(μ/y). Give the logarithm of an exposure as the offset.
type Poisson struct{ counting }

// Rows implements [Loss].
func (Poisson) Rows(f, y *G.Node) (*G.Node, error) {
	return graph.Sub(graph.Add(graph.Exp(f), xLogX(y)), graph.Mul(y, graph.Add(f, 1))), nil
}

// CDF implements [Cumulative].
func (Poisson) CDF(f, y, _ *G.Node) (*G.Node, error) {
	return graph.Sub(1, graph.GammaCDF(graph.Exp(f), graph.Add(y, 1))), nil
}

// NegativeBinomial is the likelihood of a count with mean μ = eᶠ and variance μ + μ²/shape. The shape is fitted.
type NegativeBinomial struct{ counting }

// asGoodAsInfinite is the Limit of a parameter that has no units.
const asGoodAsInfinite = 1e7

// Parameters implements [Parametric].
func (NegativeBinomial) Parameters(t Target) []Parameter {
	start := t.Mean * t.Mean / max(t.Deviation*t.Deviation-t.Mean, t.Mean*t.Mean)
	return []Parameter{{Name: "shape", Start: start, Range: AboveZero, Limit: asGoodAsInfinite * max(1, t.Mean)}}
}

// Rows implements [Loss]. It is written so that it tends to Poisson's, digit for digit, as the shape grows.
func (NegativeBinomial) Rows(scores, y *G.Node) (*G.Node, error) {
	f, shape := column(scores, 0), column(scores, 1)
	sum, observed, expected := graph.Add(shape, y), graph.Log1p(graph.Div(y, shape)), graph.Softplus(graph.Sub(f, graph.Log(shape)))
	halfDeviance := graph.Add(graph.Mul(sum, graph.Sub(expected, observed)), graph.Sub(xLogX(y), graph.Mul(y, f)))
	return graph.Add(halfDeviance, graph.Mul(observed, 0.5), graph.Sub(graph.StirlingError(shape), graph.StirlingError(sum))), nil
}

// CDF implements [Cumulative].
func (NegativeBinomial) CDF(scores, y, _ *G.Node) (*G.Node, error) {
	f, shape := column(scores, 0), column(scores, 1)
	return graph.BetaCDF(graph.Sigmoid(graph.Sub(graph.Log(shape), f)), shape, graph.Add(y, 1)), nil
}
