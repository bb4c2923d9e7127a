package table

import (
	"math"
	"slices"
	"strings"
)

// A Serial describes a numeric column whose name suggests that its numbers are only labels.
type Serial struct {
	Named  bool // the name says "identifier", and does not merely allow it
	Broken bool // a cell is not whole or, unless Named, is missing or comes twice
	Rows   int  // with a cell
	// Weights has the weight of each value. It is nil once there are Many.
	Weights  map[float64]float64
	Many     bool
	Min, Max float64
}

// maxSerialValues is the most values of a Serial that are told apart.
const maxSerialValues = 20_000

// Groups reports whether a column named as an identifier has values that repeat, as those of stores do.
func (s Serial) Groups() bool {
	// Many values with a few rows each are those of copied rows, or of a patient's visits.
	const fewValues, rowsEachOfFew, rowsEachOfMany = 100, 3, 5
	values := len(s.Weights)
	return s.Named && !s.Broken && values > 0 && (values*rowsEachOfMany <= s.Rows || values <= fewValues && values*rowsEachOfFew <= s.Rows)
}

// Identifies reports whether the column identifies rows. Unless it is named so it must
// count them from 0 or 1, with those that were dropped, since "index" may be a measurement.
func (s Serial) Identifies(dropped int) bool {
	switch {
	case s.Broken || s.Rows < 10:
		return false
	case s.Named:
		return !s.Groups()
	}
	return s.Rows >= 30 && s.Min >= 0 && s.Max <= float64(s.Rows+dropped) && s.Max-s.Min < float64(s.Rows+dropped)
}

func (s *Serial) add(v, weight float64) {
	const exact = 1 << 53 // larger numbers have lost their last digits
	if s.Rows == 0 {
		s.Min, s.Max, s.Weights = v, v, map[float64]float64{}
	}
	s.Rows, s.Min, s.Max = s.Rows+1, min(s.Min, v), max(s.Max, v)
	if !s.Many {
		s.Weights[v] += weight
	}
	s.Broken = s.Broken || v != math.Trunc(v) || !s.Named && !s.Many && len(s.Weights) < s.Rows
	if s.Broken || len(s.Weights) > maxSerialValues || math.Abs(v) >= exact {
		s.Many, s.Weights = true, nil
	}
}

// mergeSerials describes the rows of both.
func mergeSerials(a, b Serial) Serial {
	m := Serial{Named: a.Named, Broken: a.Broken || b.Broken, Many: a.Many || b.Many}
	for _, s := range []Serial{a, b} {
		for v, weight := range s.Weights {
			m.add(v, weight)
		}
		if s.Many && s.Rows > 0 {
			m.add(s.Min, 0)
			m.add(s.Max, 0)
		}
	}
	m.Rows = a.Rows + b.Rows
	return m
}

var (
	// Names are compared in lower case, without punctuation.
	identifierNames = []string{"id", "rowid", "rowname", "rownames", "rownum", "rownumber", "rowindex", "unnamed0", "indexlevel0"}
	counterNames    = []string{"", "index", "idx", "row", "no", "nr", "number", "obs", "case", "record", "serial", "sno", "srno", "slno"}
	// In one letter case, only the stem tells CUSTOMERID from ACID.
	identifiedNames = []string{
		"account", "applicant", "application", "booking", "case", "claim", "client", "contract", "customer", "device", "employee",
		"event", "invoice", "item", "listing", "loan", "member", "order", "participant", "passenger", "patient", "person", "player",
		"policy", "product", "record", "respondent", "sample", "session", "student", "subject", "ticket", "transaction", "user", "visit",
	}
)

func (t *tally) findSerials() {
	s := t.Schema
	if s.Positional || s.Sparse || s.Width < 2 {
		return
	}
	t.Serials = map[int]Serial{}
	for j, c := range s.Columns {
		if c.Kind != Number || c.Declared || c.Clock {
			continue
		}
		lower := strings.ToLower(c.Name)
		bare := strings.Map(func(r rune) rune {
			if strings.ContainsRune(" _.:#-", r) {
				return -1
			}
			return r
		}, lower)
		stem, cut := strings.CutSuffix(bare, "id")
		switch {
		case slices.Contains(identifierNames, bare) || endsInID(c.Name) || cut && slices.Contains(identifiedNames, stem):
			t.Serials[j] = Serial{Named: true}
		case slices.Contains(counterNames, bare) || j == 0 && !s.Named:
			t.Serials[j] = Serial{}
		}
	}
}

// followSerials makes the tally of a view describe the same columns as that of its whole table.
func (t *tally) followSerials(whole *Stats) {
	t.Serials = map[int]Serial{}
	for j, s := range whole.Serials {
		t.Serials[j] = Serial{Named: s.Named, Broken: s.Broken, Many: s.Many}
	}
}

// endsInID is true of user_id and PassengerId, but not of paid or ACID.
func endsInID(name string) bool {
	n := len(name)
	if n < 3 || !strings.EqualFold(name[n-2:], "id") {
		return false
	}
	before := name[n-3]
	return strings.IndexByte(" _.-", before) >= 0 || name[n-2] == 'I' && 'a' <= before && before <= 'z'
}

func (t *tally) addSerials(p Piece) {
	for j, s := range t.Serials {
		for r := 0; r < p.N && !s.Broken; r++ {
			i := p.Stored(r)
			if v := p.Cell(i, j); !math.IsNaN(v) || !s.Named {
				s.add(v, p.Weight(i))
			}
		}
		t.Serials[j] = s
	}
}
