package eval

import (
	"encoding/json"

	"github.com/expit-go/expit/internal/emit"
)

// Metrics say how well a model does on some rows. A figure that the model does
// not have, or that the rows do not determine, is NaN. A row counts by its weight
// in all but Rows and Unseen.
type Metrics struct {
	Rows   int
	Weight float64
	Unseen int // rows with a level that was not in the training rows

	// A classifier has these. Confusion is nil past 1,000 classes.
	Classes           []string
	Errors, ErrorRate float64
	Confusion         Confusion
	Cost              float64 // the mean cost of a decision, if the model has costs

	// A classifier with probabilities has these. LogLoss is exact, and so infinite
	// if a row's class was given probability 0. Calibration has up to 10 bins.
	LogLoss, Brier float64
	Calibration    []Bin

	// A model of two classes has these, for the second. ROC has about 1,000 points at most.
	Precision, Recall     float64
	AUC, AveragePrecision float64
	ROC                   []Threshold

	// A regression has these.
	RMSE, R2 float64
	// A regression under a likelihood also has LogLoss, the mean of −log p(y|x). Deviance is
	// twice the mean loss, where that has no fitted spread in it, as for counts and quantiles.
	Deviance float64
	// Targets has the figures of each of several. LogLoss and Deviance are then sums over them.
	Targets []TargetMetrics

	// LogDensity is the mean of log p(x) under a model without a target, such as a mixture.
	LogDensity float64

	Notes []string
}

// MarshalJSON writes the figures that are present, under names such as
// "log_loss". One that is infinite is "+Inf" or "-Inf". The ROC curve is left out.
func (s Metrics) MarshalJSON() ([]byte, error) {
	return json.Marshal(struct {
		Rows             int             `json:"rows"`
		Weight           float64         `json:"weight"`
		Unseen           int             `json:"unseen,omitzero"`
		Classes          []string        `json:"classes,omitzero"`
		Errors           figure          `json:"errors,omitzero"`
		ErrorRate        figure          `json:"error_rate,omitzero"`
		Cost             figure          `json:"cost,omitzero"`
		LogLoss          figure          `json:"log_loss,omitzero"`
		Brier            figure          `json:"brier,omitzero"`
		Precision        figure          `json:"precision,omitzero"`
		Recall           figure          `json:"recall,omitzero"`
		AUC              figure          `json:"auc,omitzero"`
		AveragePrecision figure          `json:"average_precision,omitzero"`
		RMSE             figure          `json:"rmse,omitzero"`
		R2               figure          `json:"r2,omitzero"`
		Deviance         figure          `json:"deviance,omitzero"`
		LogDensity       figure          `json:"log_density,omitzero"`
		Targets          []TargetMetrics `json:"targets,omitzero"`
		Confusion        Confusion       `json:"confusion,omitzero"`
		Calibration      []Bin           `json:"calibration,omitzero"`
		Notes            []string        `json:"notes,omitzero"`
	}{
		s.Rows, s.Weight, s.Unseen, s.Classes, figure(s.Errors), figure(s.ErrorRate), figure(s.Cost),
		figure(s.LogLoss), figure(s.Brier), figure(s.Precision), figure(s.Recall), figure(s.AUC), figure(s.AveragePrecision),
		figure(s.RMSE), figure(s.R2), figure(s.Deviance), figure(s.LogDensity), s.Targets, s.Confusion, s.Calibration, s.Notes,
	})
}

type figure = emit.Float
