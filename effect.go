package expit

import "slices"

// A LearnedPrior describes a prior whose strength was learned from the data, by maximising the marginal
// likelihood. Curves, groups and interactions each have one.
type LearnedPrior struct {
	Term string `json:"term"`
	// SD is the prior's standard deviation of a typical weight. For groups it says how much the levels' effects vary.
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
	// Estimates and their posterior standard deviations are given at each point of the axes, with the last axis running fastest.
	// A curve, and a category of the additive form, is measured from its mean over the training rows.
	Estimates, StdErrors []float64
	// Importance is the standard deviation, over the training rows, of what the term adds to the score. With several
	// scores, it and EffectiveParameters cover all of them together.
	Importance, EffectiveParameters float64
}

// An Axis lists the points at which an [Effect] is given: the Values of a numeric column, which lie closer
// together where there are more rows, or the Levels of a category. A date is days since 1970.
type Axis struct {
	Column string
	Values []float64
	Levels []string
}

// Effects returns what each curve, column of groups and interaction adds to the scores, the most important first.
// The result is a copy. For a model without such terms, use eval.Dependence.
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
