package discriminative

import (
	"fmt"
	"strings"

	"github.com/expit-go/expit/internal/advice"
	"github.com/expit-go/expit/internal/fitting/minimize"
)

// A SeparationError is that of package models.
type SeparationError struct {
	Terms    []string
	Complete bool
}

func (e *SeparationError) Error() string { return e.Unwrap().Error() }

// Unwrap returns the message with its remedy.
func (e *SeparationError) Unwrap() error {
	const most = 6
	by, rows := "f", "some rows"
	if len(e.Terms) > 0 {
		by = `"` + strings.Join(e.Terms[:min(most, len(e.Terms))], `", "`) + `"`
	}
	if len(e.Terms) > most {
		by += fmt.Sprintf(" and %d more", len(e.Terms)-most)
	}
	if e.Complete {
		rows = "all rows"
	}
	return advice.Errorf("no finite optimum: the classes of %s are separated perfectly by %s; "+
		"use a prior (%s, %s, or %s for two classes), or drop or merge those columns and levels",
		rows, by, advice.Setting("models.AutoPrior"), advice.Setting("losses.L2(1)"), advice.Setting("models.Firth"))
}

func (f *fitting) separation(s *minimize.Separation) error {
	terms, err := f.newTerms(f.problem.Problem)
	if err != nil {
		return err
	}
	return &SeparationError{Terms: terms.features(s.Features), Complete: s.Complete}
}
