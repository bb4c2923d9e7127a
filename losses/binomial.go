package losses

import (
	"fmt"
	"math"

	G "gorgonia.org/gorgonia"

	"github.com/expit-go/expit/graph"
)

// trials has the methods of a likelihood of the share of successes in as many trials as a row weighs.
type trials struct{}

// Support implements [Restricted].
func (trials) Support() Support { return Shares }

// Constant implements [Normalised].
func (trials) Constant(share, n *G.Node) (*G.Node, error) {
	logFactorial := func(x *G.Node) *G.Node { return graph.Lgamma(graph.Add(x, 1)) }
	logWays := graph.Sub(logFactorial(n), graph.Add(logFactorial(graph.Mul(n, share)), logFactorial(graph.Mul(n, graph.Sub(1, share)))))
	return graph.Sub(graph.Mul(n, entropy(share)), logWays), nil
}

func entropy(share *G.Node) *G.Node {
	return graph.Neg(graph.Add(xLogX(share), xLogX(graph.Sub(1, share))))
}

func (trials) cdf(chanceOfFailure, share, n *G.Node) *G.Node {
	return graph.BetaCDF(chanceOfFailure, graph.Mul(n, graph.Sub(1, share)), graph.Add(graph.Mul(n, share), 1))
}

// Binomial is a regression's likelihood of successes in trials, each with chance σ(f). The target is the
// share of successes and the weight is the number of trials, as data.Options.Trials reads them. The loss is half the deviance.
type Binomial struct{ trials }

// Scores implements [Scored].
func (Binomial) Scores(t Target) []Score { return []Score{{Start: math.Log(t.Mean / (1 - t.Mean))}} }

// Rows implements [Loss].
func (Binomial) Rows(f, share *G.Node) (*G.Node, error) {
	return graph.Sub(graph.Softplus(f), graph.Add(graph.Mul(share, f), entropy(share))), nil
}

// Mean implements [Predictive].
func (Binomial) Mean(f *G.Node) (*G.Node, error) { return graph.Sigmoid(f), nil }

// CDF implements [Cumulative].
func (l Binomial) CDF(f, share, n *G.Node) (*G.Node, error) {
	return l.cdf(graph.Sigmoid(graph.Neg(f)), share, n), nil
}

// Probit gives the second of two classes the probability Φ(f), where Φ is the normal
// distribution function. In a regression it takes shares of trials, as [Binomial] does.
type Probit struct{ trials }

// logNormalCDF is log Φ(z).
func logNormalCDF(z *G.Node) *G.Node {
	return graph.Sub(graph.LogErfc(graph.Mul(z, -1/math.Sqrt2)), math.Ln2)
}

// Scores implements [Scored].
func (Probit) Scores(t Target) []Score {
	if t.Classes != nil {
		t.Mean = t.Shares[1]
	}
	return []Score{{Start: math.Sqrt2 * math.Erfinv(2*t.Mean-1)}}
}

// Rows implements [Loss].
func (Probit) Rows(f, share *G.Node) (*G.Node, error) {
	if classes := width(share); classes > 1 {
		return nil, fmt.Errorf("a probit model takes two classes, not %d; if they have an order, use an ordinal one", classes)
	}
	return graph.Neg(graph.Add(graph.Mul(share, logNormalCDF(f)), graph.Mul(graph.Sub(1, share), logNormalCDF(graph.Neg(f))), entropy(share))), nil
}

// Mean implements [Predictive].
func (Probit) Mean(f *G.Node) (*G.Node, error) { return graph.Exp(logNormalCDF(f)), nil }

// Probabilities implements [Likelihood].
func (l Probit) Probabilities(f *G.Node) (*G.Node, error) { return l.Mean(f) }

// CDF implements [Cumulative].
func (l Probit) CDF(f, share, n *G.Node) (*G.Node, error) {
	return l.cdf(graph.Exp(logNormalCDF(graph.Neg(f))), share, n), nil
}
