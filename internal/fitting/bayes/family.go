// Package bayes fits naive Bayes models, in which each column has a distribution of its
// own in each class, and draws rows from them.
package bayes

import (
	"context"
	"fmt"
	"slices"

	"github.com/expit-go/expit/internal/compiler/engine"
	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/data/encode"
	"github.com/expit-go/expit/internal/data/rows"
	"github.com/expit-go/expit/internal/data/table"
)

// A Family is the kind of distribution of one input.
type Family uint8

// The families. All numeric inputs that are Multinomial make up one distribution; each text is one of its own.
const (
	Auto Family = iota
	Gaussian
	Bernoulli
	Multinomial
	Categorical
)

func kind(e *encode.Encoding, k int) table.Kind {
	if e.Inputs == nil {
		return table.Number
	}
	return e.Inputs[k].Kind
}

func numeric(e *encode.Encoding, k int) bool {
	return kind(e, k) != table.Category && kind(e, k) != table.Text
}

// families gives each input its family, and describes what it chose by itself.
func families(ctx context.Context, e *encode.Encoding, src rows.Source, forced Family) (all []Family, notes []string, err error) {
	all = make([]Family, e.NumInputs())
	var open []int
	for k := range all {
		switch kind := kind(e, k); {
		case kind == table.Category:
			all[k] = Categorical
		case kind == table.Boolean, kind == table.Text && forced == Bernoulli:
			all[k] = Bernoulli
		case kind == table.Text:
			all[k] = Multinomial
		case kind == table.Date:
			all[k] = Gaussian
		case forced == Auto:
			all[k], open = Gaussian, append(open, k)
		default:
			all[k] = forced
		}
	}
	if open == nil {
		return all, nil, nil
	}
	// A sample can show that no column is special, which saves a pass. Only all rows can show that one is.
	sample, err := src.Sample(ctx, 256, 0)
	if err != nil {
		return nil, nil, err
	}
	s, err := takeSurvey(ctx, e, sample)
	if err != nil {
		return nil, nil, err
	}
	if !s.counts(open, 0.5) && !slices.ContainsFunc(open, s.binary) {
		return all, nil, nil
	}
	if s, err = takeSurvey(ctx, e, src); err != nil {
		return nil, nil, err
	}
	if s.counts(open, 0.8) {
		for _, k := range open {
			all[k] = Multinomial
		}
		return all, []string{fmt.Sprintf("the %d numeric columns are mostly zero and never negative, and are taken as the counts of one multinomial", len(open))}, nil
	}
	var names []string
	for _, k := range open {
		if ones := s.nonzero[e.Start(k)]; s.binary(k) && ones > 0 && ones < s.weight*(1-1e-12) {
			all[k], names = Bernoulli, append(names, e.Input(k).Name)
		}
	}
	if names != nil {
		notes = []string{"taken as Bernoulli, since they hold only 0 and 1: " + table.List(names)}
	}
	return all, notes, nil
}

// A survey holds, for each value of x, the weight of the rows in which it is not 0,
// neither 0 nor 1, and negative.
type survey struct {
	e                        *encode.Encoding
	weight                   float64
	nonzero, other, negative []float64
}

func takeSurvey(ctx context.Context, e *encode.Encoding, src rows.Source) (*survey, error) {
	var b ir.Builder
	x, w, zero := b.Input(e.Width()), b.Weight(), b.Const(0)
	out, err := engine.SumValues(ctx, &b, src, b.SumRows(w), b.Outer(b.Zip(ir.NotEqual, x, zero), w),
		b.Outer(b.Zip(ir.NotEqual, b.Sub(b.Map(ir.Square, x), x), zero), w), b.Outer(b.Zip(ir.Less, x, zero), w))
	if err != nil {
		return nil, err
	}
	return &survey{e, out[0][0], out[1], out[2], out[3]}, nil
}

// gap returns the place in x of input k's gap indicator, if it has one.
func gap(e *encode.Encoding, k int) (at int, ok bool) {
	at, ok = slices.BinarySearch(e.Gaps, k)
	return e.Start(e.NumInputs()) + at, ok
}

// binary reports whether the cells of input k that are not missing are all 0 or 1.
func (s *survey) binary(k int) bool {
	imputed := 0.0
	if at, ok := gap(s.e, k); ok && s.e.Mean(k) != 0 && s.e.Mean(k) != 1 {
		imputed = s.nonzero[at]
	}
	return s.other[s.e.Start(k)] <= imputed*(1+1e-12)
}

// counts reports whether the inputs look like a bag of words: many, never negative, and zero in the given share of cells.
func (s *survey) counts(inputs []int, zeros float64) bool {
	const leastColumns = 100
	nonzero := 0.0
	for _, k := range inputs {
		if s.negative[s.e.Start(k)] > 0 {
			return false
		}
		nonzero += s.nonzero[s.e.Start(k)]
	}
	return len(inputs) >= leastColumns && nonzero <= (1-zeros)*s.weight*float64(len(inputs))
}
