package distributed

import (
	"slices"

	"github.com/expit-go/expit/internal/advice"
	"github.com/expit-go/expit/internal/data/parse"
	"github.com/expit-go/expit/internal/data/table"
)

// A dispute is a column that two shards read as different kinds.
type dispute struct {
	column string
	paths  [2]string
	kinds  [2]table.Kind
}

func (c *cluster) disputes(parts []part) (found []dispute) {
	seen := map[string]*dispute{}
	for _, p := range parts {
		if p.Stats == nil {
			continue
		}
		for j, column := range p.Stats.Schema.Columns {
			path := c.shards[p.Shard].Path
			switch d := seen[column.Name]; {
			case p.Stats.Columns[j].Present == 0: // an empty column has no kind of its own
			case d == nil:
				seen[column.Name] = &dispute{column.Name, [2]string{path}, [2]table.Kind{column.Kind}}
			case d.kinds[0] != column.Kind && d.paths[1] == "":
				d.paths[1], d.kinds[1] = path, column.Kind
				found = append(found, *d)
			}
		}
	}
	return found
}

// settle judges the column, now read as categories, as a reader of all the files together would.
func (d dispute) settle(merged *table.Stats) error {
	s := merged.Schema
	j := slices.IndexFunc(s.Columns, func(c table.Column) bool { return c.Name == d.column })
	note, ok := parse.Categories(s.Columns[j], merged.Levels[j], float64(merged.Counted)/merged.Weight)
	if !ok {
		return advice.Errorf("column %q is %v in %s but %v in %s; correct the cells, or list the column in %s or %s",
			d.column, d.kinds[0], d.paths[0], d.kinds[1], d.paths[1], advice.Setting("Categorical"), advice.Setting("Ignore"))
	}
	s.Columns[j].Declared = false
	if note != "" {
		s.Notes = append(s.Notes, note)
	}
	return nil
}
