package parse

import (
	"math"
	"strings"

	"github.com/expit-go/expit/internal/data/table"
)

// A class is what a cell's text looks like.
type class uint8

const (
	missing     class = iota
	plain             // 12, 1e3
	code              // 0742
	clock             // 18:38
	pointOnly         // 1.5, 1,234.5
	commaOnly         // 1,5, 1.234,5
	eitherPoint       // 1.234
	eitherComma       // 1,234
	isFalse
	isTrue
	date       // 2024-01-02
	dayFirst   // 31/01/2024
	monthFirst // 01/31/2024
	eitherDate // 01/02/2024
	word
	classes
)

// kind is the kind of column that a filled cell of the class belongs in.
func (c class) kind() table.Kind {
	switch {
	case c <= eitherComma:
		return table.Number
	case c <= isTrue:
		return table.Boolean
	case c <= eitherDate:
		return table.Date
	}
	return table.Category
}

// A style says how to read the cells that have two meanings.
type style struct {
	comma      bool // is the decimal mark
	monthFirst bool
	firstYear  int
	dashIsZero bool
	// The user has chosen, and a cell that fits only the other way is a word.
	markChosen, orderChosen bool
}

// classify returns the class and value of a trimmed cell.
func (s style) classify(text string) (class, float64) {
	if s.dashIsZero && text == "-" {
		return plain, 0
	}
	if table.IsMissing(text) {
		return missing, math.NaN()
	}
	if c, v := s.number(text); c != word {
		return c, v
	}
	if c, v := s.date(text); c != word {
		return c, v
	}
	if v, ok := table.ParseClock(text); ok {
		return clock, v
	}
	return boolean(text)
}

// classifyAs is classify, but quicker for a cell of the expected kind.
func (s style) classifyAs(kind table.Kind, text string) (class, float64) {
	c, v := word, 0.0
	switch kind {
	case table.Boolean:
		c, v = boolean(text)
	case table.Date:
		c, v = s.date(text)
	}
	if c != word {
		return c, v
	}
	return s.classify(text)
}

func boolean(text string) (class, float64) {
	switch v, ok := table.ParseBool(text); {
	case !ok:
		return word, math.NaN()
	case v:
		return isTrue, 1
	}
	return isFalse, 0
}

func (s style) number(text string) (class, float64) {
	v, ok := table.ParseNumber(text, s.comma)
	if !strings.ContainsAny(text, ".,") {
		switch {
		case !ok:
			return word, 0
		case len(text) > 1 && text[0] == '0' && allDigits(text):
			return code, v
		}
		return plain, v
	}
	other, otherOK := 0.0, false
	if !s.markChosen {
		other, otherOK = table.ParseNumber(text, !s.comma)
	}
	switch {
	case ok && otherOK && strings.Contains(text, "."):
		return eitherPoint, v
	case ok && otherOK:
		return eitherComma, v
	case !ok && !otherOK:
		return word, 0
	case otherOK:
		v = other
	}
	if ok == s.comma {
		return commaOnly, v
	}
	return pointOnly, v
}

func (s style) date(text string) (class, float64) {
	order, opposite := table.DayFirst, table.MonthFirst
	if s.monthFirst {
		order, opposite = opposite, order
	}
	v, ok := table.ParseDate(text, order, s.firstYear)
	if ok && (s.orderChosen || allDigits(text[:4])) {
		return date, v
	}
	other, otherOK := table.ParseDate(text, opposite, s.firstYear)
	switch {
	case ok && otherOK && v == other:
		return date, v
	case ok && otherOK:
		return eitherDate, v
	case !ok && (!otherOK || s.orderChosen):
		return word, 0
	case otherOK:
		v = other
	}
	if ok == s.monthFirst {
		return monthFirst, v
	}
	return dayFirst, v
}

func allDigits(s string) bool {
	for i := range len(s) {
		if s[i]-'0' > 9 {
			return false
		}
	}
	return s != ""
}

// A tally counts a column's filled cells by class. It leaves out most of the numbers
// that were read on the fast path.
type tally struct {
	of      [classes]count
	units   [len(table.Units)]count
	years   years
	padding cellPadding
}

// add counts n cells with the given value and text, the first of them at.
func (t *tally) add(c class, v float64, n int, at *spot, text string) {
	t.of[c].add(n, at, text)
	if c.kind() == table.Date {
		t.years.add(v, text, at)
	}
	if c.kind() == table.Number {
		for i, unit := range table.Units {
			if strings.Contains(text, unit) {
				t.units[i].add(n, at, text)
			}
		}
	}
}

func (t *tally) merge(u *tally) {
	for c := range t.of {
		t.of[c].merge(u.of[c])
	}
	for i := range t.units {
		t.units[i].merge(u.units[i])
	}
	t.years.merge(&u.years)
	t.padding.merge(u.padding)
}

// misfits counts the cells that do not belong in a column of the given kind.
func (t *tally) misfits(kind table.Kind) (sum count) {
	for c := plain; c < classes; c++ {
		if c.kind() != kind {
			sum.merge(t.of[c])
		}
	}
	return sum
}
