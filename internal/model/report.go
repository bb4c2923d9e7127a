package model

import (
	"slices"

	"github.com/expit-go/expit/internal/advice"
	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/emit"
)

// A Report is expit.Report without the coefficients, which Parts.Estimates give.
type Report = report[float64]

// JSON cannot hold every float64, so a report is written with another type for its figures.
type report[F ~float64] struct {
	Model         string    `json:"model"`
	Method        string    `json:"method"`
	Rows          int       `json:"rows"`
	Objective     F         `json:"objective"`
	LogLikelihood F         `json:"log_likelihood"`
	Iterations    int       `json:"iterations"`
	Converged     bool      `json:"converged"`
	Reason        string    `json:"reason"`
	Notes         []string  `json:"notes,omitempty"`
	History       ir.Floats `json:"history,omitempty"`
	Prior         string    `json:"prior"`
	Lambda        F         `json:"lambda"`
	NoiseVariance F         `json:"noise_variance"`
	Parameters    int       `json:"parameters"`
	AIC           F         `json:"aic"`
	BIC           F         `json:"bic"`
	LogEvidence   F         `json:"log_evidence"`
	Uncertainty   string    `json:"uncertainty"`
	// Advice holds those of the notes that name settings, as data.
	Advice []advice.Note `json:"-"`
}

// Advise adds a note that names settings.
func (r *report[F]) Advise(note advice.Note) {
	r.Notes, r.Advice = append(r.Notes, note.String()), append(r.Advice, note)
}

func convert[F, G ~float64](r report[G]) report[F] {
	return report[F]{
		r.Model, r.Method, r.Rows, F(r.Objective), F(r.LogLikelihood), r.Iterations, r.Converged, r.Reason, slices.Clone(r.Notes), slices.Clone(r.History),
		r.Prior, F(r.Lambda), F(r.NoiseVariance), r.Parameters, F(r.AIC), F(r.BIC), F(r.LogEvidence), r.Uncertainty, slices.Clone(r.Advice),
	}
}

func (r report[F]) clone() report[F] { return convert[F](r) }

// A JSONReport has null for a figure that is absent.
type JSONReport = report[emit.Float]
