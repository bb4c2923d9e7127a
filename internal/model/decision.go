package model

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/data/encode"
	"github.com/expit-go/expit/internal/data/table"
)

// WithCosts sets the decision rule.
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
	return Assemble(p, m.report)
}

// WithBaseRates corrects the probabilities for other shares of the classes.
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
	proba, logProba, _ := b.SoftmaxAlong(b.Add(logProba, b.Const(shift...)), len(shift), 1)
	program, err := b.Program(proba, logProba)
	if err == nil && p.Draws != nil && p.Draws.Values != nil {
		p.Draws, err = p.Draws.withOdds(math.Exp(shift[1] - shift[0]))
	}
	if err != nil {
		return nil, fmt.Errorf("expit: %w", err)
	}
	// The density of x was that of the old population.
	p.Link, p.Proba, p.BaseRates, p.LogDensity = Own, program, slices.Clone(rates), nil
	r := m.report.clone()
	r.Notes = append(r.Notes, fmt.Sprintf("probabilities are corrected from base rates %.4g to %.4g", []float64(m.parts.BaseRates), rates))
	return Assemble(p, r)
}

// WithRefuseUnseen says whether an unseen level is an error.
func (m *Model) WithRefuseUnseen(refuse bool) (*Model, error) {
	if m.Empty() {
		return nil, ErrEmpty
	}
	p, encoding := m.parts, *m.parts.Encoding
	encoding.Unseen = encode.Neutral
	if refuse {
		encoding.Unseen = encode.Refuse
	}
	p.Encoding = &encoding
	return &Model{parts: p, report: m.report}, nil
}

// WithFloat32 sets the precision for a data set.
func (m *Model) WithFloat32(on bool) (*Model, error) {
	if m.Empty() {
		return nil, ErrEmpty
	}
	p := m.parts
	p.Float32 = on
	return &Model{parts: p, report: m.report}, nil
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
	case r.parts.Link == Own:
		return argmax(proba)
	case len(scores) < len(r.classes) && scores[0] > 0:
		return 1
	}
	return argmax(scores)
}
