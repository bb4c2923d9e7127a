package parse

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"sync/atomic"

	"github.com/expit-go/expit/internal/advice"
	"github.com/expit-go/expit/internal/data/rows"
	"github.com/expit-go/expit/internal/data/table"
)

// A role is what a column is read for.
type role uint8

const (
	unused role = iota
	feature
	target // from here on in the order of a block's vectors
	weight
	offset
	cluster
	oneTarget // of several
)

// vector returns where a block keeps the cells of a column whose role comes after feature.
func (c *column) vector(b *rows.Block) *[]float64 {
	if c.role != oneTarget {
		return b.Vectors()[c.role-target]
	}
	for len(b.Targets) <= c.slot {
		b.Targets = append(b.Targets, nil)
	}
	return &b.Targets[c.slot]
}

// A column is one that the plan reads.
type column struct {
	table.Column
	role  role
	slot  int  // among the features, or among several targets
	fixed bool // the kind is settled, and a cell that does not fit is an error
	// lenient is set for the target of a file to predict on, whose labels may be anything.
	lenient    bool
	monthFirst bool
	// yearsChosen is set if the user or a schema gave FirstYear.
	yearsChosen bool
	// storedAsText is set if the file's format says that the cells are no numbers.
	storedAsText bool
	codes        *table.MissingCodes // nil if there are none
	note         advice.Note

	// What the last pass saw.
	total    *tally
	missing  int
	extremes extremes
	all      dictionary
	spelling map[float64]string
	spelled  atomic.Bool // spelling is full
}

func (c *column) style(p *plan) style {
	s := p.style
	s.monthFirst, s.firstYear, s.dashIsZero = c.monthFirst, c.FirstYear, c.DashIsZero
	return s
}

func (c *column) addSpellings(part map[float64]string) {
	if len(part) == 0 || c.spelled.Load() {
		return
	}
	if c.spelling == nil {
		c.spelling = map[float64]string{}
	}
	maps.Copy(part, c.spelling)
	// So many values are not classes, and keeping some would depend on the cuts between parts.
	if c.spelling = part; len(part) > table.MaxSpellings {
		c.spelling = nil
		c.spelled.Store(true)
	}
}

// A plan says how to read a set of sheets, and gathers what a pass finds in them.
type plan struct {
	options *Options
	sheets  []*sheet
	columns []*column
	width   int      // features
	fields  []string // all columns of the file that the layout comes from
	named   bool
	style   style
	// markKnown is set if a schema says what 1.234 means where the file does not.
	markKnown bool
	notes     []advice.Note
	reading   table.Reading
	codes     table.MissingCodes
	cells     float64 // at most

	rows    int
	dropped int
	empty   count
	sparse  sparseSeen
	// badRow is about trials or an exposure. It counts only after the last pass, since an earlier one may have misread the numbers.
	badRow error
}

func (p *plan) mark() byte {
	if p.style.comma {
		return ','
	}
	return '.'
}

// reset forgets the last pass.
func (p *plan) reset() {
	p.width, p.rows, p.dropped, p.empty, p.sparse = 0, 0, 0, count{}, sparseSeen{}
	p.badRow = nil
	for _, c := range p.columns {
		c.total, c.missing, c.extremes, c.all, c.spelling = nil, 0, extremes{}, dictionary{}, nil
		c.spelled.Store(false)
		if c.role == feature {
			c.slot = p.width
			p.width++
		}
	}
}

func newPlan(sheets []*sheet, o *Options) (*plan, error) {
	first := sheets[0]
	p := &plan{options: o, sheets: sheets, fields: first.names, named: first.named}
	p.style = style{comma: o.Decimal == ',', markChosen: o.Decimal != 0, orderChosen: o.DateOrder != table.AnyOrder}
	for _, s := range sheets {
		if s.sparse != first.sparse {
			return nil, fmt.Errorf("%s and %s cannot form one set: only one of them is in LIBSVM format", first.in.name, s.in.name)
		}
		p.notes = append(p.notes, s.notes...)
		p.cells += float64(s.rows) * float64(max(len(s.names), 1))
	}
	earlier := o.earlier()
	p.reading = table.Reading{
		Missing: slices.Compact(slices.Sorted(slices.Values(slices.Concat(o.Missing, earlier.Missing)))),
		Charset: cmp.Or(o.Encoding, earlier.Charset), Captions: first.captions(), Trials: o.Trials != "" || earlier.Trials,
		Exposure: o.Exposure != "" || earlier.Exposure,
	}
	if p.reading.Targets = earlier.Targets; o.Schema == nil && len(o.Targets) > 0 {
		p.reading.Targets = o.Targets
	}
	p.codes = table.NewMissingCodes(p.reading.Missing)
	var err error
	switch {
	case first.sparse:
		err = p.planSparse()
	case o.Schema != nil:
		err = p.follow(o.Schema)
	default:
		err = p.choose()
	}
	if err != nil {
		return nil, first.in.fail(err)
	}
	for _, s := range sheets[1:] {
		if err := p.match(s); err != nil {
			return nil, s.in.fail(err)
		}
	}
	for _, s := range sheets {
		if err := p.checkTotals(s); err != nil {
			return nil, err
		}
	}
	for _, c := range p.columns {
		c.monthFirst = o.DateOrder == table.MonthFirst || o.DateOrder == table.AnyOrder && c.Order == table.MonthFirst
		c.FirstYear = cmp.Or(o.FirstYear, c.FirstYear)
		c.yearsChosen = c.FirstYear != 0 || o.firstRules()
		if p.reading.Missing != nil {
			c.codes = &p.codes
		}
	}
	return p, nil
}

// choose takes the columns from the first sheet, as the options say.
func (p *plan) choose() error {
	o, s := p.options, p.sheets[0]
	x := newIndex(s.names)
	all := make([]column, len(s.names))
	for j := range all {
		all[j].Name = s.names[j]
		switch {
		case len(o.Features) > 0:
		case j < len(s.fields) && s.fields[j].Index:
			p.notes = append(p.notes, advice.Notef("column %q is the index of a data frame, and is left out", s.names[j]))
		default:
			all[j].role = feature
		}
	}
	var err error
	each := func(option setting, names []string, do func(c *column) (clash string)) {
		for _, name := range names {
			if name == "" || err != nil {
				continue
			}
			var j int
			if j, err = x.find(option, name, s.named); err != nil {
				return
			}
			if clash := do(&all[j]); clash != "" {
				err = advice.Errorf("%s names column %q, which %s", option, s.names[j], clash)
			}
		}
	}
	assign := func(r role) func(*column) string {
		return func(c *column) string {
			if c.role > feature {
				return "is already the target, the weights, the offset or the cluster"
			}
			c.role, c.fixed = r, r > target
			if r == cluster {
				c.Kind = table.Category
			}
			return ""
		}
	}
	declare := func(kind table.Kind) func(*column) string {
		return func(c *column) string {
			if c.fixed && c.Kind != kind {
				return "is already of kind " + c.Kind.String()
			} else if c.role == target && kind != table.Number && kind != table.Category {
				return "is the target"
			}
			c.Kind, c.fixed, c.Declared, c.TFIDF = kind, true, true, kind == table.Text && o.TFIDF
			return ""
		}
	}
	each("Features", o.Features, assign(feature))
	each("Ignore", o.Ignore, assign(unused))
	each("Target", []string{o.Target}, assign(target))
	for slot := range o.Targets {
		each("Targets", o.Targets[slot:slot+1], func(c *column) string {
			clash := assign(oneTarget)(c)
			c.slot, c.fixed = slot, false
			return clash
		})
	}
	each("Weights", []string{o.Weights}, assign(weight))
	each("Trials", []string{o.Trials}, assign(weight))
	if o.Exposure != "" {
		each("Exposure", []string{o.Exposure}, assign(offset))
	} else {
		each("Offset", []string{o.Offset}, assign(offset))
	}
	each("Cluster", []string{o.Cluster}, assign(cluster))
	each("Categorical", o.Categorical, declare(table.Category))
	each("Numeric", o.Numeric, declare(table.Number))
	each("Dates", o.Dates, declare(table.Date))
	each("Text", o.Text, declare(table.Text))
	if err != nil {
		return err
	}
	if o.Trials != "" {
		each("Target", []string{o.Target}, declare(table.Number))
	}
	if o.TFIDF && len(o.Text) == 0 {
		return advice.Errorf("%s is set, but %s names no column", setting("TFIDF"), setting("Text"))
	}
	s.uses = slices.Repeat([]int{absent}, len(all))
	taken := make(map[string]int, len(all))
	for j := range all {
		if c := &all[j]; c.role != unused {
			if i, twice := taken[c.Name]; twice {
				return advice.Errorf("columns %d and %d are both called %q; rename one, or give its number in %s", i+1, j+1, c.Name, setting("Ignore"))
			}
			taken[c.Name], s.uses[j], p.columns = j, len(p.columns), append(p.columns, c)
		}
	}
	return nil
}

// match finds the plan's columns in a later sheet.
func (p *plan) match(s *sheet) error {
	first := p.sheets[0]
	if slices.Equal(s.names, first.names) || (!s.named || !first.named) && len(s.names) == len(first.names) {
		s.uses = first.uses
		return nil
	}
	if !s.named || !first.named {
		return fmt.Errorf("there are %s, but %s has %d", plural(len(s.names), "column"), first.in.name, len(first.names))
	}
	x := newIndex(s.names)
	s.uses = slices.Repeat([]int{absent}, len(s.names))
	for i, k := range first.uses {
		if k == absent {
			continue
		}
		j := x.byName(first.names[i])
		if j < 0 || s.uses[j] != absent {
			return fmt.Errorf("column %q of %s is missing, or is there twice", first.names[i], first.in.name)
		}
		s.uses[j] = k
	}
	known := newIndex(first.names)
	extra := slices.DeleteFunc(slices.Clone(s.names), func(name string) bool { return known.byName(name) != absent })
	if len(extra) > 0 && p.options.Schema == nil && len(p.options.Features) == 0 {
		p.notes = append(p.notes, advice.Notef("%s: left out %s, which %s does not have", s.in.name, listed(extra), first.in.name))
	}
	return nil
}

// schema describes the table that the last pass read.
func (p *plan) schema() *table.Schema {
	s := &table.Schema{Width: p.width, Named: p.named, Fields: p.fields, Notes: p.notes, Reading: p.reading, FirstRules: p.options.firstRules(), Dropped: p.dropped}
	for _, c := range p.columns {
		switch c.Kind {
		case table.Category:
			c.Levels = c.all.texts()
		case table.Number:
			c.DecimalComma = p.style.comma
		case table.Boolean:
			if t := c.total; t != nil && t.of[isFalse].n > 0 && t.of[isTrue].n > 0 {
				c.Levels = []string{t.of[isFalse].first.text, t.of[isTrue].first.text}
			}
		}
		switch c.role {
		case feature:
			s.Columns = append(s.Columns, c.Column)
		case target:
			s.Target = &table.Target{Name: c.Name, Levels: c.Levels, Spellings: c.spelling}
		case weight:
			s.WeightName = c.Name
		case offset:
			s.OffsetName = c.Name
		case cluster:
			s.ClusterName, s.Clusters = c.Name, len(c.Levels)
		}
		if c.note != "" {
			s.Notes = append(s.Notes, c.note)
		}
	}
	s.Notes = append(s.Notes, p.codeNotes()...)
	if k := p.sheets[0].uses; !p.named && p.options.Schema == nil && len(s.Fields) > 1 && k[len(k)-1] != absent {
		// A separator at the end of each row is no column that other files must have.
		if p.columns[k[len(k)-1]].missing == p.rows {
			s.Fields = s.Fields[:len(s.Fields)-1]
		}
	}
	if p.dropped > 0 {
		s.Notes = append(s.Notes, advice.Notef("left out %s with no label", plural(p.dropped, "row")))
	}
	if p.empty.n > 0 {
		s.Notes = append(s.Notes, advice.Notef("%v: skipped an empty row (%d in all)", p.empty.first, p.empty.n))
	}
	return s
}
