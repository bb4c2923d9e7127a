package models

import (
	"fmt"
	"strings"

	"github.com/expit-go/expit/internal/fitting/solve"
)

// A SeparationError says that the likelihood has no maximum: some combination of
// terms predicts some rows perfectly, so its coefficients would grow for ever.
type SeparationError struct {
	// Terms are those of that combination, the most important first. It is empty where f has no named terms.
	Terms []string
	// Complete is set if all rows are predicted perfectly.
	Complete bool
}

func (e *SeparationError) Error() string {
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
	return fmt.Sprintf("no finite optimum: the classes of %s are separated perfectly by %s; "+
		"set a prior (automatic, L2, or Firth for two classes), or drop or merge those columns and levels", rows, by)
}

func (f *fitting) separation(s *solve.Separation) error {
	terms, err := f.newTerms(f.problem)
	if err != nil {
		return err
	}
	return &SeparationError{Terms: terms.features(s.Features), Complete: s.Complete}
}
