package model

import "github.com/expit-go/expit/internal/compiler/ir"

// A LearnedPrior is expit.LearnedPrior.
type LearnedPrior struct {
	Term                string  `json:"term"`
	SD                  float64 `json:"sd"`
	EffectiveParameters float64 `json:"effective_parameters"`
}

// An Effect is expit.Effect.
type Effect struct {
	Term                string    `json:"term"`
	Class               string    `json:"class,omitempty"`
	Axes                []Axis    `json:"axes"`
	Estimates           ir.Floats `json:"estimates"`
	StdErrors           ir.Floats `json:"std_errors"`
	Importance          float64   `json:"importance"`
	EffectiveParameters float64   `json:"effective_parameters"`
}

// An Axis is expit.Axis.
type Axis struct {
	Column string    `json:"column"`
	Values []float64 `json:"values,omitempty"`
	Levels []string  `json:"levels,omitempty"`
}

// valid reports whether there is an estimate and an error for each point of the axes.
func (e *Effect) valid() bool {
	points := 1.0
	for _, axis := range e.Axes {
		if points *= float64(len(axis.Values) + len(axis.Levels)); axis.Values != nil && axis.Levels != nil {
			return false
		}
	}
	return len(e.Axes) >= 1 && len(e.Axes) <= 2 && points > 0 && points == float64(len(e.Estimates)) && len(e.StdErrors) == len(e.Estimates)
}
