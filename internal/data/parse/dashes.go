package parse

import (
	"cmp"
	"strings"
	"unicode/utf8"

	"github.com/expit-go/expit/internal/advice"
)

// A spreadsheet's Comma style writes 1288.18 as " 1,288.18 " and zero as " -   ". Elsewhere
// a dash is a missing cell, and only the spaces tell the two apart.

// cellPadding describes the cells of a numeric column that end in spaces.
type cellPadding struct {
	dashes                 count
	narrowest, widest      int  // with the spaces
	afterDash, afterNumber int  // the most spaces
	accounts               bool // a number has a currency or a thousands mark
}

func (p *cellPadding) add(padded, text string, at *spot, decimalComma bool) {
	padded = strings.TrimSuffix(padded, "\r")
	after := len(padded) - len(strings.TrimRight(padded, " "))
	if after == 0 {
		return
	}
	p.narrowest, p.widest = min(cmp.Or(p.narrowest, len(padded)), len(padded)), max(p.widest, len(padded))
	if text == "-" {
		p.afterDash = max(p.afterDash, after)
		p.dashes.add(1, at, padded)
		return
	}
	thousands := byte(',')
	if decimalComma {
		thousands = '.'
	}
	p.afterNumber = max(p.afterNumber, after)
	for i := 0; i < len(text) && !p.accounts; i++ {
		p.accounts = text[i] == thousands || text[i] == '$' || text[i] >= utf8.RuneSelf // as other currencies are
	}
}

func (p *cellPadding) merge(q cellPadding) {
	p.dashes.merge(q.dashes)
	p.narrowest, p.widest = min(cmp.Or(p.narrowest, q.narrowest), cmp.Or(q.narrowest, p.narrowest)), max(p.widest, q.widest)
	p.afterDash, p.afterNumber, p.accounts = max(p.afterDash, q.afterDash), max(p.afterNumber, q.afterNumber), p.accounts || q.accounts
}

// judgeDashes settles whether a padded dash is zero. It reports whether the last pass took it for missing.
func (p *plan) judgeDashes(c *column) (changed bool, err error) {
	switch pad := c.total.padding; {
	case pad.dashes.n == 0 || c.DashIsZero || p.options.firstRules():
		return false, nil
	case pad.narrowest == pad.widest: // the spaces only line the column up
		return false, nil
	case pad.afterDash <= pad.afterNumber && !pad.accounts:
		return false, c.errorAt(pad.dashes.first, "may be a spreadsheet's zero or a missing cell; write 0, or list - in %s", setting("Missing"))
	}
	c.DashIsZero = true
	c.note = advice.Notef("column %q is in a spreadsheet's Comma style, so - is read as 0; list - in %s if it stands for no value", c.Name, setting("Missing"))
	return true, nil
}
