package model

import (
	"cmp"
	"encoding/json"
	"errors"

	"github.com/expit-go/expit/internal/compiler/ir"
)

// Estimates are the coefficient table before it is spelled out. The report
// derives z, p, the interval and the odds ratio from them.
type Estimates struct {
	// Name names estimate i. It is not called before a report is read or the
	// model is saved, and then perhaps from several goroutines.
	Name   func(i int) (term, class string) `json:"-"`
	Values ir.Floats                        `json:"values"`
	// StdErrors is nil, or has NaN for each value that has none.
	StdErrors ir.Floats `json:"std_errors,omitempty"`
	// Unpenalised, unless nil, holds the estimates of the fit that the standard errors belong to.
	Unpenalised ir.Floats `json:"unpenalised,omitempty"`
	// Posterior is set if the standard errors are a posterior's deviations, which give no test.
	Posterior bool `json:"posterior,omitempty"`
	// Sample is set if the values and the errors are the means and deviations of draws.
	Sample *Sample `json:"sample,omitempty"`
	// Freedom, unless nil, stands in for Parts.Freedom.
	Freedom *float64 `json:"freedom,omitempty"`
	// Freedoms, unless nil, has them for each value by itself.
	Freedoms   ir.Floats  `json:"freedoms,omitempty"`
	Categories []Category `json:"categories,omitempty"`
	// AliasedWith names, for a value that the data cannot determine, the terms that it repeats.
	AliasedWith map[int]string `json:"aliased_with,omitempty"`
	// Odds is set if the values are log odds ratios.
	Odds bool `json:"odds,omitempty"`
	// Derived counts the values at the end that are functions of the parameters, and no odds.
	Derived int `json:"derived,omitempty"`
}

// A Sample holds a posterior's draws of each value, and what they say of it.
type Sample struct {
	Chains int `json:"chains"`
	// Draws has for each value those of each chain in turn.
	Draws     ir.Floats `json:"draws"`
	Lower     ir.Floats `json:"lower"`
	Upper     ir.Floats `json:"upper"`
	Effective ir.Floats `json:"effective"`
	RHat      ir.Floats `json:"r_hat"`
}

// FullName names estimate i by its term and any class.
func (e *Estimates) FullName(i int) string {
	term, class := e.Name(i)
	if class != "" {
		term += "[" + class + "]"
	}
	return term
}

// A Category is expit.Category, with a Freedom of 0 if it has no test.
type Category struct {
	Column    string  `json:"column"`
	Baseline  string  `json:"baseline"`
	Statistic float64 `json:"statistic,omitempty"`
	Freedom   int     `json:"freedom,omitempty"`
	P         float64 `json:"p,omitempty"`
}

// A TableStyle is what the headings of a coefficient table depend on.
type TableStyle struct {
	Statistic, JointStatistic       string // of one coefficient, and of a category
	Posterior, Unpenalised, Sampled bool
}

// TableStyle returns that of a model with Estimates.
func (p *Parts) TableStyle() TableStyle {
	e := p.Estimates
	s := TableStyle{"z", "χ²", e.Posterior, e.Unpenalised != nil, e.Sample != nil}
	if *cmp.Or(e.Freedom, &p.Freedom) > 0 {
		s.Statistic, s.JointStatistic = "t", "F"
	}
	return s
}

// valid reports whether the estimates agree in number with their names and errors.
func (e *Estimates) valid() bool {
	fits := func(v []float64) bool { return v == nil || len(v) == len(e.Values) }
	if s, n := e.Sample, len(e.Values); s != nil && (n == 0 || s.Chains < 1 || len(s.Draws)/n < s.Chains || len(s.Draws)%(n*s.Chains) != 0 ||
		len(s.Lower) != n || len(s.Upper) != n || len(s.Effective) != n || len(s.RHat) != n) {
		return false
	}
	return e.Name != nil && fits(e.StdErrors) && fits(e.Freedoms) && fits(e.Unpenalised) && (e.Freedom == nil || *e.Freedom >= 0)
}

type plainEstimates Estimates

type namedEstimates struct {
	*plainEstimates
	Terms   []string `json:"terms"`
	Classes []string `json:"classes,omitempty"`
}

// MarshalJSON spells the names out.
func (e *Estimates) MarshalJSON() ([]byte, error) {
	out := namedEstimates{plainEstimates: (*plainEstimates)(e), Terms: make([]string, len(e.Values))}
	for i := range out.Terms {
		var class string
		if out.Terms[i], class = e.Name(i); class != "" {
			if out.Classes == nil {
				out.Classes = make([]string, len(e.Values))
			}
			out.Classes[i] = class
		}
	}
	return json.Marshal(out)
}

// UnmarshalJSON reads what MarshalJSON wrote.
func (e *Estimates) UnmarshalJSON(text []byte) error {
	*e = Estimates{}
	in := namedEstimates{plainEstimates: (*plainEstimates)(e)}
	if err := json.Unmarshal(text, &in); err != nil {
		return err
	}
	if len(in.Terms) != len(e.Values) || in.Classes != nil && len(in.Classes) != len(e.Values) {
		return errors.New("the coefficients and their names differ in number")
	}
	e.Name = func(i int) (term, class string) {
		if in.Classes != nil {
			class = in.Classes[i]
		}
		return in.Terms[i], class
	}
	return nil
}
