package parse

import "github.com/expit-go/expit/internal/data/table"

// judgeStyle settles what 1,234 and 01/02/2024 mean, from the cells that have
// only one meaning. It reports whether the last pass read them the other way.
func (p *plan) judgeStyle() (changed bool, err error) {
	changed, err = p.judgeMark()
	for _, c := range p.columns {
		if c.role == unused || c.total == nil {
			continue
		}
		var failed error
		switch c.Kind {
		case table.Date:
			var turned bool
			turned, failed = p.judgeOrder(c)
			changed = changed || turned
		case table.Number:
			failed = c.checkUnits()
		}
		if err == nil {
			err = failed
		}
	}
	return changed, err
}

// A witness is the first cell of a class in any numeric column.
type witness struct {
	count
	column *column
}

// judgeMark takes all numeric columns to have the same decimal mark.
func (p *plan) judgeMark() (changed bool, err error) {
	if p.style.markChosen {
		return false, nil
	}
	var seen [classes]witness
	for _, c := range p.columns {
		if c.role == unused || c.total == nil || c.Kind != table.Number {
			continue
		}
		for class := pointOnly; class <= eitherComma; class++ {
			w := &seen[class]
			first := w.first
			if w.merge(c.total.of[class]); w.first != first {
				w.column = c
			}
		}
	}
	point, comma, doubt := seen[pointOnly], seen[commaOnly], seen[eitherPoint]
	wasComma := p.style.comma
	switch {
	case point.n > 0 && comma.n > 0:
		return false, comma.column.errorAt(comma.first, "has a decimal comma, but %q on %v has a decimal point; write them alike, or list a column in %s", point.first.text, point.first, setting("Categorical"))
	case point.n > 0 || comma.n > 0:
		p.style.comma = comma.n > 0
	case p.markKnown:
	case doubt.n > 0 && p.sheets[doubt.first.order].pointLikely:
		p.style.comma = false
	case doubt.n > 0 || seen[eitherComma].n > 0:
		if doubt.n == 0 {
			doubt = seen[eitherComma]
		}
		return false, doubt.column.errorAt(doubt.first, "may have a decimal mark or a thousands mark, and no other number tells which; set %s to '.' or ','", setting("Decimal"))
	default:
		p.style.comma = false
		return false, nil
	}
	return p.style.comma != wasComma, nil
}

func (p *plan) judgeOrder(c *column) (changed bool, err error) {
	day, month, doubt := c.total.of[dayFirst], c.total.of[monthFirst], c.total.of[eitherDate]
	switch {
	case p.style.orderChosen:
		c.Order = p.options.DateOrder
		return false, nil
	case day.n > 0 && month.n > 0:
		return false, c.errorAt(month.first, "has the month first, but %q on %v has the day first; write them alike", day.first.text, day.first)
	case day.n > 0:
		c.Order = table.DayFirst
	case month.n > 0:
		c.Order = table.MonthFirst
	case doubt.n > 0 && c.Order == table.AnyOrder:
		return false, c.errorAt(doubt.first, "may have the day or the month first, and no other date tells which; set %s", setting("DateOrder"))
	}
	was := c.monthFirst
	c.monthFirst = c.Order == table.MonthFirst
	return c.monthFirst != was && doubt.n > 0, nil
}

// checkUnits refuses a column that mixes currencies.
func (c *column) checkUnits() error {
	var first count
	for _, u := range c.total.units {
		if u.n > 0 && first.n > 0 {
			return c.errorAt(u.first, "has another unit than %q on %v; convert them to one", first.first.text, first.first)
		} else if u.n > 0 {
			first = u
		}
	}
	return nil
}
