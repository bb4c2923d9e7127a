package model

import (
	"fmt"
	"slices"

	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/data/encode"
)

// A Link says what a model's scores mean.
type Link string

// The links.
const (
	None     Link = "none"     // labels and scores only
	Identity Link = "identity" // a regression's value
	Logit    Link = "logit"    // probabilities are the sigmoid or softmax of the scores
	Own      Link = "own"      // probabilities come from Parts.Proba
)

// A Param is a named piece of Theta.
type Param struct {
	Name  string `json:"name"`
	Shape []int  `json:"shape"`
	At    int    `json:"at"`
	Size  int    `json:"size"`
}

// Parts make up a model. Nothing in them may be changed once they are assembled.
//
// A program may read Input, constants and slot ir.Theta. If one reads Offset, then
// every row to predict must have an offset.
type Parts struct {
	Encoding *encode.Encoding `json:"encoding"`
	// Classes, unless nil, stand in for the encoding's: a mixture names its components here.
	Classes []string  `json:"classes,omitempty"`
	Theta   ir.Floats `json:"theta"`
	Params  []Param   `json:"params,omitempty"`

	// Scores is f: one number for a regression, one for each class, or, for two
	// classes, one that is positive for the second.
	Scores *ir.Program `json:"scores"`
	Link   Link        `json:"link"`
	// NoMean is set for a regression whose score is not known to predict its target.
	NoMean bool `json:"no_mean,omitempty"`
	// Family, unless nil, is a regression's likelihood, whose mean is the model's value.
	Family *Family `json:"family,omitempty"`
	// ScoreNames is set, if only to empty names, where the likelihood says what its scores are.
	ScoreNames []string `json:"score_names,omitempty"`
	// Proba goes with Own. Its first output is the probability of each class. A
	// second, if there is one, is their logarithms, exact where they underflow.
	Proba *ir.Program `json:"proba,omitempty"`
	// LogDensity, unless nil, is log p(x).
	LogDensity *ir.Program `json:"log_density,omitempty"`

	// Float32 has the scores and probabilities of a data set computed in float32.
	Float32 bool `json:"float32,omitempty"`

	// Variance, unless nil, is the posterior variance of each score.
	Variance *ir.Program `json:"variance,omitempty"`
	// Draws, unless nil, stand in for it.
	Draws *Draws `json:"draws,omitempty"`
	// Posterior, unless nil, lets the model be updated with more rows.
	Posterior *Posterior `json:"posterior,omitempty"`
	// Covariance, unless nil, is that of θ: its rows, each up to its diagonal.
	Covariance ir.Floats `json:"covariance,omitempty"`
	// NoiseVariance is what a new observation of a regression adds to that.
	NoiseVariance float64 `json:"noise_variance,omitempty"`
	// Freedom is the degrees of freedom of Student's t for intervals and p-values. Zero means the normal distribution.
	Freedom float64 `json:"freedom,omitempty"`

	// Costs, unless nil, holds the cost of deciding class d for a row of class a at a*classes+d.
	Costs ir.Floats `json:"costs,omitempty"`
	// BaseRates, unless nil, is the share of each class that the probabilities assume:
	// the weighted shares in training. Without it base rates cannot be corrected.
	BaseRates ir.Floats `json:"base_rates,omitempty"`

	// Estimates, unless nil, give the report its coefficient table.
	Estimates     *Estimates     `json:"estimates,omitempty"`
	LearnedPriors []LearnedPrior `json:"learned_priors,omitempty"`
	Effects       []Effect       `json:"effects,omitempty"`
}

// A Posterior is the quadratic ½‖R·(θ − Theta)‖² that stands for the rows and the prior of a fit.
type Posterior struct {
	// Root holds the rows of R or, if it is as long as Theta, its diagonal.
	Root ir.Floats `json:"root"`
	// Weight is that of all the rows, and Strength that of the ridge on a new level.
	Weight   float64 `json:"weight"`
	Strength float64 `json:"strength"`
}

// WeightCosts returns the costs that class weights stand for: any error on a row of class a costs weights[a].
func WeightCosts(weights []float64) []float64 {
	k := len(weights)
	costs := make([]float64, k*k)
	for i := range costs {
		if i/k != i%k {
			costs[i] = weights[i/k]
		}
	}
	return costs
}

// Append adds a named piece to the end of Theta, and returns its place.
func (p *Parts) Append(name string, values []float64, shape ...int) (at int) {
	at = len(p.Theta)
	p.Theta = append(p.Theta, values...)
	p.Params = append(p.Params, Param{Name: name, Shape: shape, At: at, Size: len(values)})
	return at
}

// Has reports whether Theta has a piece of that name.
func (p *Parts) Has(name string) bool {
	return slices.ContainsFunc(p.Params, func(param Param) bool { return param.Name == name })
}

// Piece returns the named piece of Theta and its shape, or nil.
func (p *Parts) Piece(name string) (values []float64, shape []int) {
	for _, param := range p.Params {
		if param.Name == name {
			return p.Theta[param.At:][:param.Size], param.Shape
		}
	}
	return nil, nil
}

// Shaped returns the named piece of Theta, which must be finite and have the given shape.
func (p *Parts) Shaped(name string, shape ...int) ([]float64, error) {
	values, has := p.Piece(name)
	if !slices.Equal(has, shape) || !finite(values) {
		return nil, fmt.Errorf("the model has no finite parameter %q of shape %v", name, shape)
	}
	return values, nil
}
