package expit

import (
	"encoding/json"
	"math"

	"github.com/expit-go/expit/internal/emit"
	"github.com/expit-go/expit/internal/model"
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
	parts, s := m.open().Disassemble()
	r := Report{
		s.Model, s.Method, s.Rows, s.Objective, s.LogLikelihood, s.Iterations, s.Converged, s.Reason, s.Notes, s.History,
		s.Prior, s.Lambda, s.NoiseVariance, s.Parameters, s.AIC, s.BIC, s.LogEvidence, s.Uncertainty, nil,
	}
	e := parts.Estimates
	if e == nil {
		return r
	}
	nan, t := math.NaN(), model.Student(parts.Freedom)
	critical := t.Critical(0.95)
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
		c.P = t.Tails(c.Z)
		c.Lower, c.Upper = value-critical*c.StdError, value+critical*c.StdError
		r.Coefficients[i] = c
	}
	return r
}

type figure = emit.Float

// MarshalJSON writes names in snake case, and null for a figure that is absent.
func (r Report) MarshalJSON() ([]byte, error) {
	history := make([]figure, len(r.History))
	for i, objective := range r.History {
		history[i] = figure(objective)
	}
	return json.Marshal(struct {
		model.JSONReport
		History      []figure      `json:"history,omitempty"`
		Coefficients []Coefficient `json:"coefficients,omitempty"`
	}{model.JSONReport{
		Model: r.Model, Method: r.Method, Rows: r.Rows, Objective: figure(r.Objective), LogLikelihood: figure(r.LogLikelihood),
		Iterations: r.Iterations, Converged: r.Converged, Reason: r.Reason, Notes: r.Notes, Prior: r.Prior, Lambda: figure(r.Lambda),
		NoiseVariance: figure(r.NoiseVariance), Parameters: r.Parameters,
		AIC: figure(r.AIC), BIC: figure(r.BIC), LogEvidence: figure(r.LogEvidence), Uncertainty: r.Uncertainty,
	}, history, r.Coefficients})
}

// MarshalJSON writes names in snake case, and null for a figure that is absent.
func (c Coefficient) MarshalJSON() ([]byte, error) {
	return json.Marshal(struct {
		Term        string `json:"term"`
		Class       string `json:"class,omitempty"`
		Estimate    figure `json:"estimate"`
		StdError    figure `json:"std_error"`
		Z           figure `json:"z"`
		P           figure `json:"p"`
		Lower       figure `json:"lower"`
		Upper       figure `json:"upper"`
		OddsRatio   figure `json:"odds_ratio"`
		AliasedWith string `json:"aliased_with,omitempty"`
	}{c.Term, c.Class, figure(c.Estimate), figure(c.StdError), figure(c.Z), figure(c.P), figure(c.Lower), figure(c.Upper), figure(c.OddsRatio), c.AliasedWith})
}
