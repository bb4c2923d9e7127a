package expit

import (
	"math"
	"slices"
)

// A Report says how a model was fitted. A figure that a fit does not have is NaN.
type Report struct {
	Model  string // the kind of model, such as "logistic"
	Method string // how it was fitted, such as "newton"
	Rows   int

	Objective     float64 // Σ wᵢ·lossᵢ plus the prior's penalty
	LogLikelihood float64
	Iterations    int
	Converged     bool
	Reason        string    // why the fit stopped
	Notes         []string  // what the fit decided or noticed
	History       []float64 // the objective after each iteration

	Prior         string
	Lambda        float64 // the prior's strength
	NoiseVariance float64 // of a regression

	Parameters  int // how many are free
	AIC, BIC    float64
	LogEvidence float64

	// Uncertainty says what the standard errors are: "maximum likelihood",
	// "sandwich", "Firth's penalised likelihood" or "Laplace posterior". It is
	// empty if there are none.
	Uncertainty  string
	Coefficients []Coefficient
}

// A Coefficient is one line of the coefficient table. A figure that it does not have is NaN.
type Coefficient struct {
	Term  string // such as intercept, age, famhist=Present, x^2 or a*b
	Class string // set if each class has its own coefficients

	Estimate, StdError float64
	Z, P               float64 // Estimate/StdError and its two-sided p-value; Student's t for a regression
	Lower, Upper       float64 // the 95% interval
	OddsRatio          float64

	// AliasedWith is set if the term repeats others, so that the data cannot determine its coefficient.
	AliasedWith string
}

// Report returns a copy of the model's report.
func (m *Model) Report() Report {
	if m.empty() {
		return Report{}
	}
	r := m.report.clone()
	e := m.parts.Estimates
	if e == nil {
		return r
	}
	nan, law := math.NaN(), student(m.parts.Freedom)
	reach := law.reach(0.95)
	r.Coefficients = make([]Coefficient, len(e.Values))
	for i, value := range e.Values {
		c := Coefficient{Estimate: value, StdError: nan, OddsRatio: nan, AliasedWith: e.AliasedWith[i]}
		c.Term, c.Class = e.Name(i)
		if e.StdErrors != nil {
			c.StdError = e.StdErrors[i]
		}
		if e.Odds && c.AliasedWith == "" {
			c.OddsRatio = math.Exp(value)
		}
		c.Z = value / c.StdError
		c.P = law.tails(c.Z)
		c.Lower, c.Upper = value-reach*c.StdError, value+reach*c.StdError
		r.Coefficients[i] = c
	}
	return r
}

func (r Report) clone() Report {
	r.Notes, r.History, r.Coefficients = slices.Clone(r.Notes), slices.Clone(r.History), nil
	return r
}
