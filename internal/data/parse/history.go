package parse

// A history is what the batches so far have shown of each column. With it a
// batch is judged as part of the whole text, and not by its own few cells.
type history struct {
	rows    int
	columns []columnHistory
}

type columnHistory struct {
	tally
	missing int
	style   style // in which the cells were read
}

// addTo adds the history to what the plan's last pass saw.
func (h *history) addTo(p *plan) {
	p.rows += h.rows
	for k := range h.columns {
		c, earlier := p.columns[k], &h.columns[k]
		c.missing += earlier.missing
		c.extremes = extremes{} // the first batch has told of them
		if c.total == nil {
			c.total = new(tally)
		}
		c.total.merge(&earlier.tally)
	}
}

// update takes in the plan's batch. It fails if that shows an earlier cell to have been misread, since its row is gone.
func (h *history) update(p *plan) error {
	if h.columns == nil {
		h.columns = make([]columnHistory, len(p.columns))
	}
	h.rows = p.rows
	for k, c := range p.columns {
		earlier := &h.columns[k]
		if err := earlier.checkStyle(c, c.style(p)); err != nil {
			return err
		}
		earlier.missing, earlier.style = c.missing, c.style(p)
		if c.total != nil {
			earlier.tally = *c.total
		}
		c.yearsChosen = c.yearsChosen || earlier.years.short.n > 0
	}
	return nil
}

func (h *columnHistory) checkStyle(c *column, now style) error {
	const misread = "was read one way when it arrived, but later rows show that it means another; "
	numbers := h.of[eitherPoint]
	numbers.merge(h.of[eitherComma])
	switch {
	case numbers.n > 0 && now.comma != h.style.comma:
		return c.errorAt(numbers.first, misread+"set %s", setting("Decimal"))
	case h.of[eitherDate].n > 0 && now.monthFirst != h.style.monthFirst:
		return c.errorAt(h.of[eitherDate].first, misread+"set %s", setting("DateOrder"))
	case h.padding.dashes.n > 0 && now.dashIsZero != h.style.dashIsZero:
		return c.errorAt(h.padding.dashes.first, misread+"write 0, or list - in %s", setting("Missing"))
	}
	return nil
}
