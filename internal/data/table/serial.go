package table

import (
	"math"
	"slices"
	"strings"
)

// A Serial describes a numeric column whose name suggests that it only numbers the rows.
type Serial struct {
	Named         bool // the name says "identifier", and does not merely allow it
	Broken        bool // a cell is missing or not whole
	Rows          int
	Min, Max, Sum float64
}

// Identifies reports whether the column identifies rows. A column of whole
// numbers named as an identifier does if its range has room for most rows. Any
// other must count the rows from 0 or 1, since "index" may be a measurement.
func (s Serial) Identifies() bool {
	n, span := float64(s.Rows), s.Max-s.Min+1
	switch {
	case s.Broken || s.Rows < 10:
		return false
	case s.Named:
		return span >= n/2
	}
	return s.Rows >= 30 && (s.Min == 0 || s.Min == 1) && span == n && math.Abs(s.Sum/n-(s.Min+s.Max)/2) < 1e-9*n
}

func (s *Serial) merge(o Serial) {
	if s.Rows == 0 {
		s.Min, s.Max = o.Min, o.Max
	}
	if o.Rows > 0 {
		s.Min, s.Max = min(s.Min, o.Min), max(s.Max, o.Max)
	}
	s.Broken = s.Broken || o.Broken
	s.Rows += o.Rows
	s.Sum += o.Sum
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
		if c.Kind != Number || c.Declared {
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
		for i := 0; i < p.N && !s.Broken; i++ {
			v := p.Cell(i, j)
			s.merge(Serial{Broken: v != math.Trunc(v), Rows: 1, Min: v, Max: v, Sum: v})
		}
		t.Serials[j] = s
	}
}
