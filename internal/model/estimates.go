package model

import (
	"encoding/json"
	"errors"

	"github.com/expit-go/expit/internal/compiler/ir"
)

// Estimates are the coefficient table before it is spelled out. The report
// derives z, p, the interval and the odds ratio from them and Parts.Freedom.
type Estimates struct {
	// Name names estimate i. It is not called before a report is read or the
	// model is saved, and then perhaps from several goroutines.
	Name   func(i int) (term, class string) `json:"-"`
	Values ir.Floats                        `json:"values"`
	// StdErrors is nil, or has NaN for each value that has none.
	StdErrors ir.Floats `json:"std_errors,omitempty"`
	// AliasedWith names, for a value that the data cannot determine, the terms that it repeats.
	AliasedWith map[int]string `json:"aliased_with,omitempty"`
	// Odds is set if the values are log odds ratios.
	Odds bool `json:"odds,omitempty"`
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
