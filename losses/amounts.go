package losses

import (
	"fmt"
	"math"

	G "gorgonia.org/gorgonia"

	"github.com/expit-go/expit/graph"
)

var halfLogTwoPi = math.Log(2*math.Pi) / 2

// Gamma is the likelihood of a positive amount with mean μ = eᶠ and variance μ²/shape. The shape is fitted.
type Gamma struct{ logLink }

// Support implements [Restricted].
func (Gamma) Support() Support { return Positive }

// Parameters implements [Parametric].
func (Gamma) Parameters(t Target) []Parameter {
	const limit = 1e15 // the noise is then near the rounding of a float32
	ratio := t.Mean / t.Deviation
	return []Parameter{{Name: "shape", Start: min(ratio*ratio, asGoodAsInfinite), Range: AboveZero, Limit: limit}}
}

// Rows implements [Loss].
func (Gamma) Rows(scores, y *G.Node) (*G.Node, error) {
	logRatio, shape := graph.Sub(graph.Log(y), column(scores, 0)), column(scores, 1)
	halfDeviance := graph.Sub(graph.Expm1(logRatio), logRatio)
	return graph.Add(graph.Mul(shape, halfDeviance), graph.Sub(graph.StirlingError(shape), graph.Mul(graph.Log(shape), 0.5))), nil
}

// Constant implements [Normalised].
func (Gamma) Constant(y, weight *G.Node) (*G.Node, error) {
	return graph.Mul(weight, graph.Add(graph.Log(y), halfLogTwoPi)), nil
}

// CDF implements [Cumulative].
func (Gamma) CDF(scores, y, _ *G.Node) (*G.Node, error) {
	shape := column(scores, 1)
	return graph.GammaCDF(graph.Mul(y, shape, graph.Exp(graph.Neg(column(scores, 0)))), shape), nil
}

// Tweedie is the loss of an amount that may be exactly 0, such as a year's claims, with mean μ = eᶠ and variance
// dispersion·μ^Power. It is half the deviance. The density has no closed form, so there is no log-likelihood.
type Tweedie struct {
	// Power is at least 1 and below 2. With 1 it gives the quasi-Poisson fit, whose targets need not be whole.
	Power float64
}

// Scores implements [Scored].
func (Tweedie) Scores(t Target) []Score { return logLink{}.Scores(t) }

// Mean implements [Predictive].
func (Tweedie) Mean(scores *G.Node) (*G.Node, error) { return logLink{}.Mean(scores) }

// Support implements [Restricted].
func (Tweedie) Support() Support { return NonNegative }

// meanToThe is μ to a power.
func meanToThe(scores *G.Node, power float64) *G.Node {
	return graph.Exp(graph.Mul(column(scores, 0), power))
}

// Rows implements [Loss].
func (l Tweedie) Rows(f, y *G.Node) (*G.Node, error) {
	p := l.Power
	if p == 1 {
		return Poisson{}.Rows(f, y)
	} else if !(p > 1 && p < 2) {
		return nil, fmt.Errorf("a Tweedie loss needs a power from 1 up to 2, such as 1.5, not %g; for 2 use a gamma one", p)
	}
	return graph.Add(graph.Div(meanToThe(f, 2-p), 2-p), graph.Div(graph.Mul(y, meanToThe(f, 1-p)), p-1), graph.Div(graph.Pow(y, 2-p), (1-p)*(2-p))), nil
}

// Variance implements [Dispersed].
func (l Tweedie) Variance(scores *G.Node) (*G.Node, error) { return meanToThe(scores, l.Power), nil }

// CDF implements [Cumulative]. The amount is the sum of a Poisson number of gamma variables. This adds
// up over the likely numbers or, where those are many, over evenly spaced ones.
func (l Tweedie) CDF(scores, y, _ *G.Node) (*G.Node, error) {
	const terms, perDeviation, lowestPower = 24, 2.5, 1.01
	p, dispersion := max(l.Power, lowestPower), column(scores, 1)
	rate := graph.Div(meanToThe(scores, 2-l.Power), graph.Mul(dispersion, 2-p))
	stride := graph.Max(graph.Div(graph.Sqrt(rate), perDeviation), 1)
	first, others := graph.Max(graph.Sub(rate, graph.Mul(stride, terms/2)), 0), make([]*G.Node, terms-1)
	for j := range others {
		others[j] = graph.Add(first, graph.Mul(stride, j+1))
	}
	n := graph.Concat(first, others...)
	chances := graph.Softmax(graph.Sub(graph.Mul(n, graph.Log(rate)), graph.Lgamma(graph.Add(n, 1))))
	scale := graph.Mul(dispersion, p-1, meanToThe(scores, l.Power-1))
	return graph.SumColumns(graph.Mul(chances, graph.GammaCDF(graph.Div(y, scale), graph.Mul(n, (2-p)/(p-1))))), nil
}
