package parse

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/expit-go/expit/internal/advice"
	"github.com/expit-go/expit/internal/data/table"
)

// guess takes the kinds from the first sheet's format, or else from its first rows.
func (p *plan) guess() {
	s := p.sheets[0]
	for j, f := range s.fields {
		if k := s.uses[j]; k != absent && p.options.Schema == nil {
			p.columns[k].Clock = f.Clock
		}
		if k := s.uses[j]; k != absent && !p.columns[k].fixed {
			p.columns[k].believe(f)
		}
	}
	p.reset()
	b := &batch{plan: p}
	b.begin(s, 0)
	for j, k := range s.uses {
		if k == absent || b.lanes[k].Kind >= table.Category {
			continue
		}
		l, cells := &b.lanes[k], 0
		if j >= len(b.fields) {
			b.observe(l, s.constants[j-len(b.fields)])
			cells++
		}
		// A wrong guess costs a second pass, so a longer file is worth a longer look.
		for _, r := range s.head[:min(len(s.head), 16*s.parts)] {
			if j < min(len(r.cells), len(b.fields)) {
				b.observe(l, r.cells[j])
				cells++
			}
		}
		if l.total = l.seen; l.total != nil && !l.fixed {
			kind, _, others := l.total.majority(cells - l.gaps)
			if others.n > 1 || others.n > 0 && kind == table.Boolean || l.total.of[code].n > 0 {
				kind = table.Category
			}
			l.adopt(kind)
		}
	}
	// What is in doubt here may be settled by the rest of the file.
	_, _ = p.judgeStyle()
}

// observe tallies a trimmed cell, and stores nothing.
func (b *batch) observe(l *lane, text string) {
	if l.codes != nil && l.codes.Has(text) {
		text = ""
	}
	b.value(l, text)
}

// believe takes a column's kind from the type that its file gives it.
func (c *column) believe(f Field) {
	c.adopt(f.Kind)
	if f.Categorical {
		c.Kind = table.Category
	}
	c.storedAsText = f.Kind == table.Category && !f.Categorical
	c.fixed = !c.storedAsText && !f.Null
}

// adopt sets a column's kind, and reports whether that changed it.
func (c *column) adopt(kind table.Kind) bool {
	if c.role == target && kind != table.Number {
		kind = table.Category
	}
	if kind == c.Kind {
		return false
	}
	c.Kind, c.Clock, c.note = kind, false, ""
	return true
}

// majority returns the kind other than a category that most of the filled cells have,
// how many have it, and the others. Cells that were not tallied are numbers.
func (t *tally) majority(cells int) (kind table.Kind, n int, others count) {
	var fitting [table.Text]int
	for c := plain; c < classes; c++ {
		fitting[c.kind()] += t.of[c].n
	}
	n = cells - t.misfits(table.Number).n
	for _, k := range []table.Kind{table.Boolean, table.Date} {
		if fitting[k] > n {
			kind, n = k, fitting[k]
		}
	}
	return kind, n, count{cells - n, t.misfits(kind).first}
}

// judge holds the plan against what the last pass saw. It reports whether it
// changed the plan, so that another pass is needed.
func (p *plan) judge() (again bool, err error) {
	for _, c := range p.columns {
		changed, err := p.judgeKind(c)
		if err != nil {
			return false, err
		}
		again = again || changed
	}
	changed, err := p.judgeStyle()
	if again || changed {
		return true, nil
	}
	return false, err
}

func (p *plan) judgeKind(c *column) (changed bool, err error) {
	switch {
	case c.role == target && c.Kind == table.Category && p.judgeLabels(c):
		return true, nil
	case c.role == unused, c.fixed && c.Kind >= table.Category:
		return false, nil
	case c.Kind == table.Category:
		return p.judgeLevels(c)
	case c.Clock && c.missing < p.rows && p.options.Schema != nil && p.sheets[0].fields == nil && (c.total == nil || c.total.of[clock].n == 0):
		return false, p.sheets[0].in.fail(fmt.Errorf("column %q held times such as 18:30 in the schema's file, and here it has none", c.Name))
	case c.total == nil:
		return false, nil
	case c.fixed:
		if m := c.total.misfits(c.Kind); m.n > 0 {
			return false, p.stray(c, c.Kind, m)
		}
		return false, nil
	}
	kind, n, others := c.total.majority(p.rows - c.missing)
	switch {
	case c.total.of[code].n > 0:
	case others.n == 0:
		return c.adopt(kind), nil
	case c.Kind == table.Number && kind == table.Number && few(others.n, n) && !c.lenient:
		return false, p.stray(c, kind, others)
	}
	// Only the column's different values can tell.
	return c.adopt(table.Category), nil
}

// few reports whether the odd cells of a column are so rare that they must be slips.
func few(odd, usual int) bool {
	return 20*odd <= usual || odd <= 2 && 3*odd <= usual
}

// judgeLabels takes NA and its like for no label, unless the user or a schema has them as classes.
// It reports whether it found any. None and nil are words, and - goes with +.
func (p *plan) judgeLabels(c *column) (changed bool) {
	if c.Declared {
		return false
	}
	var classes, markers []string
	if s := p.options.Schema; s != nil && s.Target != nil {
		classes = s.Target.Levels
	}
	rows := 0
	twoValued := len(c.all.levels) > 2 && !slices.ContainsFunc(c.all.levels, func(l level) bool {
		_, ok := table.ParseBool(l.text)
		return !ok && !table.IsMissing(l.text)
	})
	_, plus := c.all.codes["+"]
	for _, l := range c.all.levels {
		isWord := strings.EqualFold(l.text, "none") || strings.EqualFold(l.text, "nil") || l.text == "-" && plus
		isClass := slices.ContainsFunc(classes, func(class string) bool { return strings.EqualFold(class, l.text) })
		if table.IsMissing(l.text) && !isClass && (twoValued || !isWord) {
			markers, rows = append(markers, l.text), rows+l.n
		}
	}
	if markers == nil {
		return false
	}
	c.codes = new(table.NewMissingCodes(slices.Concat(p.reading.Missing, markers)))
	c.note = advice.Notef("target %q: %s is read as no label, in %s; list the target in %s if it is a class", c.Name, table.List(markers), plural(rows, "row"), setting("Categorical"))
	return true
}

// fewLevels is the most different fractions that are believable as categories.
const fewLevels = 20

// checkStoredText speaks up for a column of text whose cells spell numbers. It stays a category.
func (c *column) checkStoredText(numbers, measurements bool) error {
	switch {
	case !numbers || c.role != feature:
	case measurements:
		return advice.Errorf("column %q is stored as text, but holds measurements such as %q; list it in %s or %s", c.Name, c.all.levels[0].text, setting("Numeric"), setting("Categorical"))
	default:
		c.note = advice.Notef("column %q is stored as text, and is read as categories; list it in %s if they are numbers", c.Name, setting("Numeric"))
	}
	return nil
}

// judgeLevels settles the kind of a column from its different values.
func (p *plan) judgeLevels(c *column) (changed bool, err error) {
	var t tally
	var distinct [table.Text]int
	cells, onlyDigits := 0, true
	for _, l := range c.all.levels {
		class, v := c.style(p).classify(l.text)
		s := p.sheets[l.document]
		if class != missing {
			t.add(class, v, l.n, &spot{file: s.in.name, line: l.line, order: l.document, record: s.fields != nil}, l.text)
			cells += l.n
			distinct[class.kind()]++
			onlyDigits = onlyDigits && (class.kind() != table.Number || allDigits(l.text))
		}
	}
	c.fixed = true
	kind, n, others := t.majority(cells)
	odd := distinct[table.Number] + distinct[table.Boolean] + distinct[table.Date] + distinct[table.Category] - distinct[kind]
	measured := kind == table.Date || kind == table.Number && !onlyDigits
	spellsTimes := others.n == 0 && n > 0 && (kind == table.Date || t.of[clock].n == n)
	switch {
	case c.storedAsText && !spellsTimes:
		return false, c.checkStoredText(kind == table.Number && n > others.n, measured && distinct[kind] > fewLevels)
	case kind == table.Number && t.of[code].n > 0 && onlyDigits:
		if c.role == feature {
			c.note = advice.Notef("column %q holds codes such as %s, and is read as categories; list it in %s if they are numbers", c.Name, t.of[code].first.text, setting("Numeric"))
		}
	case others.n == 0:
		return c.adopt(kind), nil
	case c.role == feature && distinct[table.Category] > 10 && shareUnit(c.all.levels):
		return false, c.errorAt(t.of[word].first, "is a number with a unit; take the unit out of the cells, or list the column in %s or %s", setting("Categorical"), setting("Ignore"))
	case kind == table.Boolean || c.lenient:
	case few(others.n, n), odd <= 3 && distinct[kind] > 10, measured && n > others.n && n > 2:
		return false, p.stray(c, kind, others)
	case n >= others.n:
		c.note = advice.Notef("column %q mixes %ss with text such as %q, and is read as categories", c.Name, kind, others.first.text)
	}
	return false, nil
}

// shareUnit reports whether the texts are all numbers with the same word beside them, as in 12 kg or USD 12.
func shareUnit(levels []level) bool {
	shared := ""
	for _, l := range levels {
		if table.IsMissing(l.text) {
			continue
		}
		end := strings.LastIndexAny(l.text, "0123456789") + 1
		start := afterCurrency(l.text[:end])
		unit := strings.TrimSpace(l.text[:start] + l.text[end:])
		if c, _ := (style{}).number(l.text[start:end]); c == word || c == code || unit != "" && shared != "" && unit != shared {
			return false
		} else if unit != "" {
			shared = unit
		}
	}
	return true
}

// afterCurrency returns where the amount starts in text such as USD 12.50 or R$12.50, or 0.
// Without a decimal or thousands mark it would more likely be a label, such as Room 12.
func afterCurrency(text string) int {
	start := strings.IndexAny(text, "0123456789")
	sign, _ := utf8.DecodeLastRuneInString(text[:max(start, 0)])
	if sign != ' ' && !unicode.Is(unicode.Sc, sign) || !strings.ContainsAny(text[start:], ".,") {
		return 0
	}
	return start
}

// stray is the error for cells that do not fit their column.
func (p *plan) stray(c *column, kind table.Kind, odd count) error {
	remedy := advice.Errorf("correct the cell, or list it in %s or its row in %s", setting("Missing"), setting("SkipRows"))
	switch {
	case p.options.Schema != nil || c.role > target || c.Declared:
	case c.role == target:
		remedy = advice.Errorf("%w, or the column in %s", remedy, setting("Categorical"))
	default:
		remedy = advice.Errorf("%w, or the column in %s or %s", remedy, setting("Categorical"), setting("Ignore"))
	}
	more := ""
	if odd.n > 1 {
		more = fmt.Sprintf(" (%d such cells)", odd.n)
	}
	return c.errorAt(odd.first, "is not a %s%s; %w", kind, more, remedy)
}

func (c *column) errorAt(at spot, format string, args ...any) error {
	return fmt.Errorf("%v, column %q: %q %w", at, c.Name, at.text, advice.Errorf(format, args...))
}

// A tooManyLevels error ends a pass, since the levels are held in memory.
type tooManyLevels struct{ *column }

func (e *tooManyLevels) Error() string { return e.refusal().Error() }

func (e *tooManyLevels) refusal() error {
	return advice.Errorf("column %q has more different values than the limit of %d for a category; list it in %s or %s", e.Name, maxLevels, setting("Ignore"), setting("Text"))
}

// relieve changes the plan for a column with too many levels, or returns why it cannot.
func (p *plan) relieve(e *tooManyLevels) error {
	if e.Declared {
		return e.refusal()
	}
	if !e.fixed {
		if changed, err := p.judgeLevels(e.column); changed || err != nil {
			return err
		}
	}
	if e.role != feature {
		return e.refusal()
	}
	e.role = unused
	e.note = advice.Notef("column %q has more than %d different values, and is left out", e.Name, maxLevels)
	return nil
}
