package expit

import (
	"encoding/json"

	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/emit"
)

type figure = emit.Float

// A savedReport is a Report as a model file has it, apart from the coefficients.
type savedReport struct {
	Model         string    `json:"model"`
	Method        string    `json:"method"`
	Rows          int       `json:"rows"`
	Objective     figure    `json:"objective"`
	LogLikelihood figure    `json:"log_likelihood"`
	Iterations    int       `json:"iterations"`
	Converged     bool      `json:"converged"`
	Reason        string    `json:"reason"`
	Notes         []string  `json:"notes,omitempty"`
	History       ir.Floats `json:"history,omitempty"`
	Prior         string    `json:"prior"`
	Lambda        figure    `json:"lambda"`
	NoiseVariance figure    `json:"noise_variance"`
	Parameters    int       `json:"parameters"`
	AIC           figure    `json:"aic"`
	BIC           figure    `json:"bic"`
	LogEvidence   figure    `json:"log_evidence"`
	Uncertainty   string    `json:"uncertainty"`
}

func saveReport(r Report) savedReport {
	return savedReport{
		r.Model, r.Method, r.Rows, figure(r.Objective), figure(r.LogLikelihood), r.Iterations, r.Converged, r.Reason, r.Notes, r.History,
		r.Prior, figure(r.Lambda), figure(r.NoiseVariance), r.Parameters, figure(r.AIC), figure(r.BIC), figure(r.LogEvidence), r.Uncertainty,
	}
}

func (r savedReport) restore() Report {
	return Report{
		r.Model, r.Method, r.Rows, float64(r.Objective), float64(r.LogLikelihood), r.Iterations, r.Converged, r.Reason, r.Notes, r.History,
		r.Prior, float64(r.Lambda), float64(r.NoiseVariance), r.Parameters, float64(r.AIC), float64(r.BIC), float64(r.LogEvidence), r.Uncertainty, nil,
	}
}

// MarshalJSON writes names in snake case, and null for a figure that is absent.
func (r Report) MarshalJSON() ([]byte, error) {
	history := make([]figure, len(r.History))
	for i, objective := range r.History {
		history[i] = figure(objective)
	}
	return json.Marshal(struct {
		savedReport
		History      []figure      `json:"history,omitempty"`
		Coefficients []Coefficient `json:"coefficients,omitempty"`
	}{saveReport(r), history, r.Coefficients})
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
