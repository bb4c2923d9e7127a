package parse

import (
	"fmt"
	"slices"

	"github.com/expit-go/expit/internal/advice"
	"github.com/expit-go/expit/internal/data/table"
)

// follow takes the columns from a schema, so that the first sheet is read as the
// schema's own file was. Features that a sheet with a header lacks are left out:
// only a model knows whether it needs them.
func (p *plan) follow(schema *table.Schema) error {
	s := p.sheets[0]
	if !schema.Named && schema.Fields == nil {
		return p.followPositions(schema)
	}
	if schema.Width > maxColumns {
		return fmt.Errorf("the schema has %d columns, which is above the limit of %d for this format", schema.Width, maxColumns)
	}
	var wanted []*column
	for j := range schema.Width {
		wanted = append(wanted, p.like(schema.Column(j)))
	}
	for slot, name := range schema.Targets {
		wanted = append(wanted, &column{Column: table.Column{Name: name}, role: oneTarget, slot: slot})
	}
	if t := schema.Target; t != nil && schema.Targets == nil {
		c := &column{Column: table.Column{Name: t.Name}, role: target, lenient: true}
		if t.Levels != nil {
			c.Kind, c.fixed = table.Category, true
		}
		wanted = append(wanted, c)
	}
	for r, name := range []string{weight: schema.WeightName, offset: schema.OffsetName} {
		if name != "" {
			wanted = append(wanted, &column{Column: table.Column{Name: name}, role: role(r), fixed: true})
		}
	}
	names := s.names
	if !s.named || !schema.Named {
		var err error
		if names, err = namesByPosition(schema, s); err != nil {
			return err
		}
	}
	p.named, p.fields = schema.Named, names
	x := newIndex(names)
	at := make([]int, len(wanted))
	s.uses = slices.Repeat([]int{absent}, len(s.names))
	for k, c := range wanted {
		at[k] = x.byName(c.Name)
		if given := []string{target: p.options.Target, weight: p.options.Weights, offset: p.options.Offset, oneTarget: ""}[c.role]; given != "" && at[k] == absent && s.named {
			at[k] = x.byName(given)
		}
		if at[k] == repeated && !slices.Equal(names, schema.Fields) {
			return fmt.Errorf("more than one column is called %q", c.Name)
		} else if at[k] == repeated {
			at[k] = slices.Index(names, c.Name)
		}
		// A name that is spelled exactly goes before one that is only like it.
		if j := at[k]; j >= 0 && (s.uses[j] == absent || names[j] == c.Name) {
			s.uses[j] = k
		}
	}
	features := 0
	for k, c := range wanted {
		switch j := at[k]; {
		case j >= 0 && s.uses[j] == k:
			if at[k], p.columns = len(p.columns), append(p.columns, c); c.role == feature {
				features++
			}
		case c.role == offset || k == schema.Width-1 && features == 0:
			return fmt.Errorf("column %q is missing; the columns are %s", c.Name, listed(s.names))
		}
	}
	for j, k := range s.uses {
		if k != absent {
			s.uses[j] = at[k]
		}
	}
	p.keepTargets(len(schema.Targets))
	return nil
}

// like returns a feature that is read as c was.
func (p *plan) like(c table.Column) *column {
	c.Levels = nil
	if c.Kind == table.Number && !p.style.markChosen {
		p.style.comma, p.markKnown = p.style.comma || c.DecimalComma, true
	}
	return &column{Column: c, role: feature, fixed: true}
}

// namesByPosition names a sheet's columns after the schema's: all that its file
// had, or all but the target, or the features alone.
func namesByPosition(schema *table.Schema, s *sheet) ([]string, error) {
	var features []string
	for j := range schema.Width {
		features = append(features, schema.Column(j).Name)
	}
	unlabelled := slices.DeleteFunc(slices.Clone(schema.Fields), func(name string) bool {
		return schema.Target != nil && name == schema.Target.Name || slices.Contains(schema.Targets, name)
	})
	n := len(s.names)
	if n == len(schema.Fields)+1 && len(s.head) > 0 && !slices.ContainsFunc(s.head, func(r record) bool { return r.cells[len(r.cells)-1] != "" }) {
		n-- // a separator at the end of each row
	}
	for _, names := range [][]string{schema.Fields, unlabelled, features} {
		if len(names) == n {
			return names, nil
		}
	}
	if schema.Fields == nil {
		return nil, fmt.Errorf("there is no header, and %s in place of the schema's %d; add a header", plural(n, "column"), schema.Width)
	}
	return nil, fmt.Errorf("there are %s, but the schema's file had %d, or %d without the target; with no names to go by they must agree", plural(n, "column"), len(schema.Fields), len(unlabelled))
}

// followPositions follows the schema of a table that came from memory or from
// LIBSVM. It has no layout, so the options say which columns are the features.
func (p *plan) followPositions(schema *table.Schema) error {
	if err := p.choose(); err != nil {
		return err
	}
	if p.reset(); p.width == schema.Width+1 && p.options.Target == "" && schema.Target != nil && p.named {
		if j := newIndex(p.fields).byName(schema.Target.Name); j >= 0 && p.sheets[0].uses[j] != absent {
			p.columns[p.sheets[0].uses[j]].role = target
			p.reset()
		}
	}
	if p.width != schema.Width {
		return advice.Errorf("there are %s, but the schema has %d and no names to go by; set %s or %s for the others",
			plural(p.width, "feature"), schema.Width, setting("Target"), setting("Ignore"))
	}
	for k, c := range p.columns {
		if c.role == feature {
			p.columns[k] = p.like(schema.Column(c.slot))
			p.columns[k].Name = c.Name
		}
	}
	return nil
}
