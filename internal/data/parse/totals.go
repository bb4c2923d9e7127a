package parse

import (
	"slices"
	"strings"

	"github.com/expit-go/expit/internal/data/table"
)

// findTotals returns the place of a last row that starts with "Total" where no
// row near it does. If the first column holds text or is not used, nothing else
// would tell such a row from data.
func (d *delimited) findTotals(continued bool) (*spot, error) {
	if len(d.spans) == 0 {
		return nil, nil
	}
	last := d.spans[len(d.spans)-1]
	text, size, err := new(textBuffer).load(d.in, max(d.spans[0].start, last.end-8<<10), last.end)
	if err != nil {
		return nil, err
	}
	sep := string(d.sep)
	body := strings.TrimRight(text[:size], " \t\r\n\""+sep)
	start := strings.LastIndexByte(body, '\n') + 1
	label, rest, _ := strings.Cut(strings.TrimLeft(body[start:], " \""+sep), sep)
	label = strings.Trim(label, " \":")
	if !slices.Contains([]string{"total", "totals", "grandtotal", "sum"}, table.FoldName(label)) || !strings.ContainsAny(rest, "0123456789") ||
		start == 0 && !continued || strings.Contains(body[:start], label) {
		return nil, nil
	}
	at := d.in.at(last.line+last.lines-strings.Count(text[start:size], "\n"), label)
	return &at, nil
}

// checkTotals refuses a row of totals, unless the first column was declared to hold text.
func (p *plan) checkTotals(s *sheet) error {
	if s.totals == nil {
		return nil
	}
	if k := s.uses[0]; k != absent && p.columns[k].fixed && p.columns[k].Kind >= table.Category {
		return nil
	}
	return s.totals.errorf("the last row starts with %q and seems to hold totals; list it in %s, or the first column in %s if it is data", s.totals.text, setting("SkipRows"), setting("Categorical"))
}
