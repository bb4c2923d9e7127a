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

	// Unused is the family, in a fitted model, of an input that has no part in it.
	Unused = Auto
)

// rounding is the share of a sum of weights that may be only its error.
const rounding = 1e-12

func kind(e *encode.Encoding, k int) table.Kind {
	if e.Inputs == nil {
		return table.Number
	}
	return e.Inputs[k].Kind
}

func numeric(e *encode.Encoding, k int) bool {
	return kind(e, k) != table.Category && kind(e, k) != table.Text
}

// assign gives each input its family, and notes what it chose by itself.
func (f *fitter) assign(ctx context.Context) error {
	f.families = make([]Family, f.NumInputs())
	var open []int
	for k := range f.families {
		switch kind := kind(f.Encoding, k); {
		case kind == table.Category:
			f.families[k] = Categorical
		case kind == table.Boolean, kind == table.Text && f.Forced == Bernoulli:
			f.families[k] = Bernoulli
		case kind == table.Text:
			f.families[k] = Multinomial
		case kind == table.Date:
			f.families[k] = Gaussian
		case f.Forced == Auto:
			f.families[k], open = Gaussian, append(open, k)
		default:
			f.families[k] = f.Forced
		}
	}
	if open == nil {
		return nil
	}
	columns, err := f.describe(ctx, open)
	if err != nil {
		return err
	}
	read, err := f.choose(ctx, columns)
	if err != nil {
		return err
	}
	var flags []string
	counts, what := 0, "since they hold only 0 and 1"
	for _, c := range columns {
		f.families[c.input] = read(c)
		switch f.families[c.input] {
		case Multinomial:
			counts++
		case Bernoulli:
			flags = append(flags, f.Input(c.input).Name)
			if !c.binary {
				what = "0 or not, which predicts best"
			}
		}
	}
	if counts > 0 {
		f.Notes = append(f.Notes, fmt.Sprintf("%d of the %d numeric columns are taken as the counts of one multinomial", counts, len(open)))
	}
	if flags != nil {
		f.Notes = append(f.Notes, fmt.Sprintf("taken as Bernoulli, %s: %s", what, table.List(flags)))
	}
	return nil
}

// describe surveys the inputs, or returns nil if all are plainly Gaussian. A sample can show
// that no column is special, which saves a pass. Only all rows can show that one is.
func (f *fitter) describe(ctx context.Context, inputs []int) ([]column, error) {
	const sampleRows, nearlySparse = 256, 0.7
	sample, err := f.src.Sample(ctx, sampleRows, 0)
	if err != nil {
		return nil, err
	}
	s, err := takeSurvey(ctx, f.Encoding, sample)
	if err != nil {
		return nil, err
	}
	sparse, binary := 0, false
	for _, k := range inputs {
		c := s.column(k)
		binary = binary || c.binary
		if !c.negative && c.nonzero <= nearlySparse {
			sparse++
		}
	}
	if sparse < leastBag && !binary {
		return nil, nil
	}
	if s, err = takeSurvey(ctx, f.Encoding, f.src); err != nil {
		return nil, err
	}
	columns := make([]column, len(inputs))
	for i, k := range inputs {
		columns[i] = s.column(k)
	}
	return columns, nil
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
	out, err := engine.SumValues(ctx, &b, src, nil, b.SumRows(w), b.Outer(b.Zip(ir.NotEqual, x, zero), w),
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

// column describes the cells of input k that are not missing.
func (s *survey) column(k int) column {
	j, missing := s.e.Start(k), 0.0
	if at, ok := gap(s.e, k); ok {
		missing = s.nonzero[at]
	}
	nonzero, other := s.nonzero[j], s.other[j]
	if s.e.Mean(k) != 0 {
		nonzero = without(nonzero, missing)
	}
	if s.e.Mean(k) != 0 && s.e.Mean(k) != 1 {
		other = without(other, missing)
	}
	return column{input: k, binary: other == 0, negative: s.negative[j] > 0, nonzero: nonzero / (s.weight - missing)}
}
