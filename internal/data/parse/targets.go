package parse

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/expit-go/expit/internal/data/table"
)

// Several targets are read as numbers or booleans, each into a vector of its own.

// keepTargets leaves them all out unless the sheet has them all.
func (p *plan) keepTargets(count int) {
	found := slices.DeleteFunc(slices.Clone(p.columns), func(c *column) bool { return c.role != oneTarget })
	for i := 0; i < len(found) && len(found) < count; i++ {
		found[i].role = unused
	}
}

// describeTargets gives the schema its target, if there are several, or says why one cannot be read.
func (p *plan) describeTargets(s *table.Schema) error {
	names := make([]string, len(p.reading.Targets))
	for _, c := range p.columns {
		if c.role != oneTarget {
			continue
		}
		if c.Kind != table.Number && c.Kind != table.Boolean && p.options.Schema == nil {
			return fmt.Errorf("target %q is a %v, but each of several targets must hold numbers, or yes and no", c.Name, c.Kind)
		}
		names[c.slot] = c.Name
	}
	if len(names) > 0 && !slices.Contains(names, "") {
		s.Targets, s.Target = names, &table.Target{Name: strings.Join(names, ",")}
	}
	return nil
}

// markTargets sets the chunk's Y from its several targets.
func (b *batch) markTargets() {
	for k := range b.lanes {
		if l := &b.lanes[k]; l.role == oneTarget && l.Kind != table.Number && l.Kind != table.Boolean {
			for i := range l.cells {
				l.cells[i] = math.NaN()
			}
		}
	}
	b.chunk.MarkTargets()
}
