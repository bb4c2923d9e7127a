package expit

import (
	"cmp"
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

	// Uncertainty says what the standard errors are, such as "maximum likelihood", "sandwich",
	// "Firth's penalised likelihood", "Laplace posterior" or "sampled posterior". It is empty if there are none.
	Uncertainty  string
	Coefficients []Coefficient
	// Categories lists the columns whose levels the coefficients compare with a baseline.
	Categories []Category
	// LearnedPriors has one for each curve, column of groups, interaction, or weight of your own that has such a prior.
	LearnedPriors []LearnedPrior
}

// A Coefficient is one line of the coefficient table. A figure that it does not have is NaN.
//
// Under an automatic prior, the figures from StdError to OddsRatio belong to Unpenalised. Under a prior
// of your own, StdError is the posterior's standard deviation, Lower and Upper are its interval, and there is no test.
type Coefficient struct {
	Term  string // such as intercept, age, famhist=Present, x^2 or a*b
	Class string // set if each class has its own coefficients

	Estimate     float64 // the model's own
	StdError     float64
	Z, P         float64 // the estimate over StdError, and its two-sided p-value; Student's t for a regression or clusters
	Lower, Upper float64 // the 95% interval
	OddsRatio    float64
	// Unpenalised is the estimate without the automatic prior: by maximum likelihood, or Firth's where that has none.
	Unpenalised float64

	// EffectiveDraws and RHat are set for a sampled posterior. EffectiveDraws is how many independent draws the chains
	// are worth, and RHat is 1 if the chains agree. Estimate, StdError, Lower and Upper are then the draws' mean,
	// standard deviation and quantiles.
	EffectiveDraws, RHat float64

	// AliasedWith is set if the term repeats others, so that the data cannot determine its coefficient.
	AliasedWith string
}

// A Category is a categorical column of the coefficient table, with Wald's test of whether its levels differ at
// all.
type Category struct {
	Column, Baseline string
	Statistic        float64 // χ², or F where the coefficients have Student's t; NaN without a test, as is P
	Freedom          int     // the number of coefficients tested
	P                float64
}

// Report returns a copy of the model's report.
func (m *Model) Report() Report {
	parts, s := m.open().Disassemble()
	r := Report{
		s.Model, s.Method, s.Rows, s.Objective, s.LogLikelihood, s.Iterations, s.Converged, s.Reason, s.Notes, s.History,
		s.Prior, s.Lambda, s.NoiseVariance, s.Parameters, s.AIC, s.BIC, s.LogEvidence, s.Uncertainty, nil, nil, nil,
	}
	for _, prior := range parts.LearnedPriors {
		r.LearnedPriors = append(r.LearnedPriors, LearnedPrior(prior))
	}
	e := parts.Estimates
	if e == nil {
		return r
	}
	nan, t := math.NaN(), model.Student(*cmp.Or(e.Freedom, &parts.Freedom))
	critical := t.Critical(0.95)
	r.Coefficients = make([]Coefficient, len(e.Values))
	for i, value := range e.Values {
		c := Coefficient{Estimate: value, StdError: nan, OddsRatio: nan, Unpenalised: nan, EffectiveDraws: nan, RHat: nan, AliasedWith: e.AliasedWith[i]}
		c.Term, c.Class = e.Name(i)
		if e.Freedoms != nil && e.Freedoms[i] >= 1 {
			t = model.Student(e.Freedoms[i])
			critical = t.Critical(0.95)
		}
		if e.StdErrors != nil {
			c.StdError = e.StdErrors[i]
		}
		if e.Unpenalised != nil {
			value, c.Unpenalised = e.Unpenalised[i], e.Unpenalised[i]
		}
		if e.Odds && c.AliasedWith == "" && i < len(e.Values)-e.Derived {
			c.OddsRatio = math.Exp(value)
		}
		c.Z = value / c.StdError
		if e.Posterior {
			c.Z = nan
		}
		c.P = t.Tails(c.Z)
		c.Lower, c.Upper = value-critical*c.StdError, value+critical*c.StdError
		if s := e.Sample; s != nil && c.AliasedWith == "" {
			c.Lower, c.Upper, c.EffectiveDraws, c.RHat = s.Lower[i], s.Upper[i], s.Effective[i], s.RHat[i]
		}
		r.Coefficients[i] = c
	}
	for _, c := range e.Categories {
		if c.Freedom == 0 {
			c.Statistic, c.P = nan, nan
		}
		r.Categories = append(r.Categories, Category(c))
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
		History       []figure       `json:"history,omitempty"`
		Coefficients  []Coefficient  `json:"coefficients,omitempty"`
		Categories    []Category     `json:"categories,omitempty"`
		LearnedPriors []LearnedPrior `json:"learned_priors,omitempty"`
	}{model.JSONReport{
		Model: r.Model, Method: r.Method, Rows: r.Rows, Objective: figure(r.Objective), LogLikelihood: figure(r.LogLikelihood),
		Iterations: r.Iterations, Converged: r.Converged, Reason: r.Reason, Notes: r.Notes, Prior: r.Prior, Lambda: figure(r.Lambda),
		NoiseVariance: figure(r.NoiseVariance), Parameters: r.Parameters,
		AIC: figure(r.AIC), BIC: figure(r.BIC), LogEvidence: figure(r.LogEvidence), Uncertainty: r.Uncertainty,
	}, history, r.Coefficients, r.Categories, r.LearnedPriors})
}

// MarshalJSON writes names in snake case, and null for a figure that is absent.
func (c Coefficient) MarshalJSON() ([]byte, error) {
	return json.Marshal(struct {
		Term        string `json:"term"`
		Class       string `json:"class,omitempty"`
		Estimate    figure `json:"estimate"`
		Unpenalised figure `json:"unpenalised,omitzero"`
		StdError    figure `json:"std_error"`
		Z           figure `json:"z"`
		P           figure `json:"p"`
		Lower       figure `json:"lower"`
		Upper       figure `json:"upper"`
		OddsRatio   figure `json:"odds_ratio"`
		Effective   figure `json:"effective_draws,omitzero"`
		RHat        figure `json:"r_hat,omitzero"`
		AliasedWith string `json:"aliased_with,omitempty"`
	}{
		c.Term, c.Class, figure(c.Estimate), figure(c.Unpenalised), figure(c.StdError), figure(c.Z), figure(c.P), figure(c.Lower), figure(c.Upper),
		figure(c.OddsRatio), figure(c.EffectiveDraws), figure(c.RHat), c.AliasedWith,
	})
}

// MarshalJSON writes names in snake case, and null for a figure that is absent.
func (c Category) MarshalJSON() ([]byte, error) {
	return json.Marshal(map[string]any{"column": c.Column, "baseline": c.Baseline, "statistic": figure(c.Statistic), "freedom": c.Freedom, "p": figure(c.P)})
}
