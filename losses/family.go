package losses

import (
	G "gorgonia.org/gorgonia"

	"github.com/expit-go/expit/graph"
	"github.com/expit-go/expit/internal/compiler/trace"
	"github.com/expit-go/expit/internal/model"
)

// A Target describes that of the training rows, by their weights.
type Target struct {
	// Mean and Deviation are those of a quantity.
	Mean, Deviation float64
	// Classes are those of a classifier, in order, and Shares says how common each is.
	Classes []string
	Shares  []float64
}

// A Scored loss says what scores it takes, and is a negative log-likelihood but for a constant.
type Scored interface {
	Loss
	Scores(Target) []Score
}

// A Score is a column of f.
type Score struct {
	// Name tells the coefficients of several scores apart.
	Name string
	// Start is where the intercept starts: about the best value for all rows alike.
	Start float64
	// Scale is a change in the score that matters about as much as one logit. Zero means 1.
	Scale float64
}

// A Parametric loss owns parameters, which are fitted along with those of f and are under no prior.
// Each of its methods that takes scores finds them as further columns after those, the same in each row.
// Like a [Scored] loss it is a negative log-likelihood, and unless it is one it takes one score.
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

// A Predictive loss says what a regression predicts. Under any other, that is the score, if the loss is least there.
type Predictive interface {
	Loss
	// Mean returns the target's mean, with shape (rows, 1).
	Mean(scores *G.Node) (*G.Node, error)
}

// A Normalised loss gives a regression its log-likelihood, AIC and log loss.
type Normalised interface {
	Loss
	// Constant returns what weight·loss lacks of a row's negative log-likelihood, with shape (rows, 1).
	Constant(target, weight *G.Node) (*G.Node, error)
}

// A Cumulative loss gives a regression intervals for a new observation.
type Cumulative interface {
	Loss
	// CDF returns the probability of a target up to the given one, which is in the loss's support.
	CDF(scores, target, weight *G.Node) (*G.Node, error)
}

// A Dispersed loss is a negative log-likelihood only when it is divided by a dispersion. That is estimated
// after the fit, from Pearson's residuals, and the CDF finds it in a last column. It must be [Predictive] too.
type Dispersed interface {
	Loss
	// Variance returns that of the target, over the dispersion.
	Variance(scores *G.Node) (*G.Node, error)
}

// A Restricted loss takes only some numbers as a regression's target. Any other is an error that names its row.
type Restricted interface {
	Loss
	Support() Support
}

// A Support is a set of numbers.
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
