package losses

import (
	G "gorgonia.org/gorgonia"

	"github.com/expit-go/expit/graph"
	"github.com/expit-go/expit/internal/compiler/trace"
	"github.com/expit-go/expit/internal/model"
)

// A Target summarises the target of the training rows, using their weights, so that a loss can choose start
// values.
type Target struct {
	// Mean and Deviation are the mean and standard deviation of a numeric target.
	Mean, Deviation float64
	// Classes are those of a classifier, in order, and Shares says how common each is.
	Classes []string
	Shares  []float64
}

// A Scored loss says how many scores it takes from f, and describes each. It must be a negative log-likelihood, up
// to a constant.
type Scored interface {
	Loss
	Scores(Target) []Score
}

// A Score describes one column of f's output.
type Score struct {
	// Name tells the coefficients of several scores apart.
	Name string
	// Start is where the intercept starts: about the best value for all rows alike.
	Start float64
	// Scale is a change in the score that matters about as much as one logit. Zero means 1.
	Scale float64
}

// A Parametric loss has parameters of its own, such as a shape. They are fitted along with those of f, and have no
// prior. Each method that takes scores receives them as extra columns after the scores, the same in every row. The
// loss must be a negative log-likelihood. It takes one score, unless it is also [Scored].
type Parametric interface {
	Loss
	Parameters(Target) []Parameter
}

// A Parameter is one of a loss's own, and a line of the coefficient table.
type Parameter struct {
	Name  string
	Start float64
	Range Range
	// Limit, unless 0, keeps a positive parameter finite where the likelihood is greatest at
	// infinity. Values within a factor of 1,000 of it should be as good as infinite.
	Limit float64
}

// A Range is where a parameter may lie.
type Range uint8

// The ranges.
const (
	Anywhere Range = iota
	AboveZero
	// Threshold is above the threshold before it. The loss must depend on the
	// differences of thresholds and score alone, so that they stand for f's intercept.
	Threshold
)

// A Predictive loss says what a regression predicts from its scores. Without this method the prediction is the
// score itself, provided that the loss is least where score and target are equal.
type Predictive interface {
	Loss
	// Mean returns the target's mean, with shape (rows, 1).
	Mean(scores *G.Node) (*G.Node, error)
}

// A Normalised loss gives a regression its log-likelihood, AIC and log loss.
type Normalised interface {
	Loss
	// Constant returns what must be added to weight·loss to give a row's negative log-likelihood, with shape (rows,
	// 1).
	Constant(target, weight *G.Node) (*G.Node, error)
}

// A Cumulative loss gives a regression intervals for a new observation.
type Cumulative interface {
	Loss
	// CDF returns the probability of a target up to the given one, which is in the loss's support.
	CDF(scores, target, weight *G.Node) (*G.Node, error)
}

// A Dispersed loss is a quasi-likelihood: it is a negative log-likelihood only once it is divided by a dispersion.
// The dispersion is estimated after the fit, from Pearson's residuals, and is passed to CDF as the last column of
// the scores. The loss must be [Predictive] too.
type Dispersed interface {
	Loss
	// Variance returns the target's variance divided by the dispersion.
	Variance(scores *G.Node) (*G.Node, error)
}

// A Restricted loss takes only some numbers as a regression's target. Any other is an error that names its row.
type Restricted interface {
	Loss
	Support() Support
}

// A Support is the set of values that a regression's target may take.
type Support string

// The supports.
const (
	Counts      = Support(model.Counts) // 0, 1, 2 and so on
	Positive    = Support(model.Positive)
	NonNegative = Support(model.NonNegative)
	Shares      = Support(model.Shares) // from 0 to 1, of as many trials as the row's weight
)

// An Ordered loss takes classes that have an order.
type Ordered interface {
	Loss
	// ClassOrder lists the labels from the lowest. If it is nil they must be numbers.
	ClassOrder() []string
}

func column(scores *G.Node, j int) *G.Node { return graph.Columns(scores, j, j+1) }

func width(n *G.Node) int {
	_, cols := trace.Matrix("a loss", n)
	return cols
}

// xLogX is x·log x, and 0 at 0.
func xLogX(x *G.Node) *G.Node {
	const tiny = 1e-37 // and still a float32
	return graph.Mul(x, graph.Log(graph.Max(x, tiny)))
}
