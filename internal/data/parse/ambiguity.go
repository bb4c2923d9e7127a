package parse

import (
	"cmp"

	"github.com/expit-go/expit/internal/advice"
	"github.com/expit-go/expit/internal/data/table"
)

// judgeStyle settles what 1,234, 01/02/24 and a dash mean, from the cells that have
// only one meaning. It reports whether the last pass read them the other way.
func (p *plan) judgeStyle() (changed bool, err error) {
	changed, err = p.judgeMark()
	for _, c := range p.columns {
		if c.role == unused || c.total == nil {
			continue
		}
		for _, judge := range judges[c.Kind] {
			turned, failed := judge(p, c)
			changed, err = changed || turned, cmp.Or(err, failed)
		}
	}
	return changed, err
}

// judges has, for each kind, what settles the notation of one column.
var judges = [table.Text + 1][]func(*plan, *column) (changed bool, err error){
	table.Number: {(*plan).judgeUnits, (*plan).judgeClock, (*plan).judgeDashes},
	table.Date:   {(*plan).judgeOrder, (*plan).judgeYears},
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

// judgeUnits refuses a column that mixes currencies.
func (*plan) judgeUnits(c *column) (changed bool, err error) {
	var first count
	for _, u := range c.total.units {
		if u.n > 0 && first.n > 0 {
			return false, c.errorAt(u.first, "has another unit than %q on %v; convert them to one", first.first.text, first.first)
		} else if u.n > 0 {
			first = u
		}
	}
	return false, nil
}

// judgeClock refuses times among plain numbers, whose unit is unknown.
func (p *plan) judgeClock(c *column) (changed bool, err error) {
	times := c.total.of[clock]
	switch {
	case times.n == 0:
	case p.options.Schema != nil && !c.Clock && c.role != target:
		return false, c.errorAt(times.first, "is a time, but the column held plain numbers in the schema's file")
	case times.n < p.rows-c.missing && p.sheets[0].fields == nil:
		return false, c.errorAt(times.first, "is a time, but other cells are plain numbers; write them alike, or list the column in %s", setting("Categorical"))
	case p.options.Schema == nil:
		c.Clock, c.note = true, advice.Notef("column %q holds times, which are read as seconds", c.Name)
	}
	return false, nil
}
