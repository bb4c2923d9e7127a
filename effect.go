package expit

import "slices"

// A LearnedPrior is one whose strength came from the marginal likelihood, as those of curves and groups do.
type LearnedPrior struct {
	Term string `json:"term"`
	// SD is the prior's deviation of a typical weight. For groups it is that of the levels' effects.
	SD float64 `json:"sd"`
	// EffectiveParameters is how many of the weights the data determines: 0 for a term that has shrunk away, and 1 for a line.
	EffectiveParameters float64 `json:"effective_parameters"`
}

// An Effect is what a curve, a column of groups or an interaction adds to a score.
type Effect struct {
	Term  string
	Class string // set if there are several scores
	// Axes has one for each of the term's columns, but only the groups for a random slope.
	Axes []Axis
	// Estimates and their posterior deviations are given at each point of the axes, with the last axis running fastest.
	// A curve is measured from its mean over the training rows.
	Estimates, StdErrors []float64
	// Importance is the deviation, over the training rows, of what the term adds. It and EffectiveParameters are those of all scores together.
	Importance, EffectiveParameters float64
}

// An Axis has the values of a number, which lie closer where more rows do, or the levels of a category. A date is days since 1970.
type Axis struct {
	Column string
	Values []float64
	Levels []string
}

// Effects returns a copy of those of the terms with learned priors, the most important first.
func (m *Model) Effects() (effects []Effect) {
	for _, e := range m.open().Parts().Effects {
		var axes []Axis
		for _, a := range e.Axes {
			axes = append(axes, Axis{a.Column, slices.Clone(a.Values), slices.Clone(a.Levels)})
		}
		effects = append(effects, Effect{e.Term, e.Class, axes, slices.Clone(e.Estimates), slices.Clone(e.StdErrors), e.Importance, e.EffectiveParameters})
	}
	return effects
}
