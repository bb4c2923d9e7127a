package expit

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/data/encode"
	"github.com/expit-go/expit/internal/data/table"
	"github.com/expit-go/expit/internal/fitted"
)

// WithCosts returns a model that decides by Bayes' rule: it labels a row with the
// class d of least expected cost, Σₐ p(a|x)·costs[a][d]. Rows of the matrix are
// actual classes and columns are decisions, both in the order of Classes.
// Probabilities stay as they are. The matrix replaces any earlier one and any
// class weights; nil goes back to the likeliest class.
func (m *Model) WithCosts(costs [][]float64) (*Model, error) {
	if err := m.needProba(); err != nil {
		return nil, err
	}
	p, classes := m.parts, m.parts.ClassNames()
	if costs != nil && (len(costs) != len(classes) || slices.ContainsFunc(costs, func(line []float64) bool { return len(line) != len(classes) })) {
		return nil, fmt.Errorf("expit: the cost matrix needs a row and a column for each class: %s", table.List(classes))
	}
	p.Costs = slices.Concat(costs...)
	if i := firstBad(p.Costs, true); i >= 0 {
		return nil, fmt.Errorf("expit: the cost of deciding %q for class %q is not finite", classes[i%len(classes)], classes[i/len(classes)])
	}
	return assemble(p, m.report)
}

// Costs returns a copy of the cost matrix, or nil if the model takes the likeliest class.
func (m *Model) Costs() [][]float64 {
	if m.empty() || m.parts.Costs == nil {
		return nil
	}
	return slices.Collect(slices.Chunk([]float64(slices.Clone(m.parts.Costs)), len(m.parts.ClassNames())))
}

// WithBaseRates returns a model for a population in which the classes occur at
// the given rates, in the order of Classes, and not at those of the training rows:
// p′(k|x) ∝ p(k|x)·rates[k]/old[k]. The rates must add up to 1. Scores stay as they are.
func (m *Model) WithBaseRates(rates []float64) (*Model, error) {
	if err := m.needProba(); err != nil {
		return nil, err
	}
	p, classes := m.parts, m.parts.ClassNames()
	if p.BaseRates == nil {
		return nil, errors.New("expit: the model does not know the base rates of its training rows, so it cannot correct them")
	}
	if len(rates) != len(classes) {
		return nil, fmt.Errorf("expit: there are %d base rates for the classes %s", len(rates), table.List(classes))
	}
	shift, sum := make([]float64, len(rates)), 0.0
	for k, rate := range rates {
		if !(rate > 0 && p.BaseRates[k] > 0) {
			return nil, fmt.Errorf("expit: the base rate of class %q is %g, and was %g in training; both must be above 0", classes[k], rate, p.BaseRates[k])
		}
		shift[k], sum = math.Log(rate/p.BaseRates[k]), sum+rate
	}
	if math.Abs(sum-1) > 1e-6 {
		return nil, fmt.Errorf("expit: the base rates add up to %g, not 1", sum)
	}
	var b ir.Builder
	_, logProba := p.ImportProba(&b, p.ImportScores(&b))
	program, err := b.Program(fitted.Normalize(&b, b.Add(logProba, b.Const(shift...))))
	if err != nil {
		return nil, fmt.Errorf("expit: %w", err)
	}
	// The density of x was that of the old population.
	p.Link, p.Proba, p.BaseRates, p.LogDensity = fitted.Own, program, slices.Clone(rates), nil
	r := m.report.clone()
	r.Notes = append(r.Notes, fmt.Sprintf("probabilities are corrected from base rates %.4g to %.4g", []float64(m.parts.BaseRates), rates))
	return assemble(p, r)
}

// WithRefuseUnseen returns a model for which it is an error to predict for a
// category's level that training did not have. With false, as after a fit, such a
// row is scored and flagged [Unseen]. The choice is saved with the model.
func (m *Model) WithRefuseUnseen(refuse bool) (*Model, error) {
	if m.empty() {
		return nil, errNoModel
	}
	p, encoding := m.parts, *m.parts.Encoding
	if encoding.Unseen = encode.Neutral; refuse {
		encoding.Unseen = encode.Refuse
	}
	p.Encoding = &encoding
	return &Model{parts: p, report: m.report}, nil
}

func (m *Model) needProba() error {
	if m.empty() {
		return errNoModel
	}
	return lacksProba(&m.parts)
}

// decide returns a row's class, or -1 for a regression. Of equals it takes the first.
func (r *predictor) decide(scores, proba, costs []float64) int {
	switch {
	case r.classes == nil:
		return -1
	case costs != nil:
		best, least := 0, math.Inf(1)
		for d := range proba {
			cost := 0.0
			for a, p := range proba {
				cost += p * costs[a*len(proba)+d]
			}
			if cost < least {
				best, least = d, cost
			}
		}
		return best
	case r.parts.Link == fitted.Own:
		return argmax(proba)
	case len(scores) < len(r.classes) && scores[0] > 0:
		return 1
	}
	return argmax(scores)
}
