package table

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/expit-go/expit/internal/advice"
)

// Merge returns the FullStats of the rows of two shards together, and changes
// neither. Their columns are matched by name, and their levels and labels by text.
func Merge(a, b *Stats) (*Stats, error) {
	switch {
	case b.Rows == 0:
		return a, nil
	case a.Rows == 0:
		return b, nil
	case a.Schema.Sparse != b.Schema.Sparse || a.Schema.Numbered != b.Schema.Numbered:
		return nil, errors.New("the shards differ in format")
	case (a.Schema.Target == nil) != (b.Schema.Target == nil):
		return nil, errors.New("one shard has a target and another has none")
	case a.Schema.Width != b.Schema.Width && !a.Schema.Numbered:
		return nil, fmt.Errorf("one shard has %d columns and another has %d", a.Schema.Width, b.Schema.Width)
	}
	schema := *a.Schema
	schema.Dropped += b.Schema.Dropped
	m := &Stats{
		Schema: &schema, Rows: a.Rows + b.Rows, Counted: a.Counted + b.Counted, Weight: a.Weight + b.Weight,
		Nonzeros: a.Nonzeros + b.Nonzeros, Gaps: a.Gaps || b.Gaps,
	}
	if schema.Target != nil {
		m.mergeTargets(a, b)
	}
	switch {
	case schema.Sparse:
		m.mergeSparse(a, b)
	case schema.Columns == nil || b.Schema.Columns == nil:
		m.Columns = slices.Clone(a.Columns)
		for j := range m.Columns {
			m.Columns[j].merge(b.Columns[j])
		}
	default:
		return m, m.mergeNamed(a, b)
	}
	return m, nil
}

func (m *Stats) mergeNamed(a, b *Stats) error {
	m.Schema.Columns, m.Columns = slices.Clone(a.Schema.Columns), slices.Clone(a.Columns)
	m.Levels, m.Words, m.Serials = map[int][]float64{}, map[int]map[string]float64{}, map[int]Serial{}
	place := positions(b.Schema.Columns, func(c Column) string { return c.Name })
	for j := range m.Columns {
		c := &m.Schema.Columns[j]
		k, ok := place[c.Name]
		if !ok {
			return fmt.Errorf("column %q is in one shard and not in another", c.Name)
		}
		other, mine := b.Schema.Columns[k], c.Kind
		switch {
		case c.Kind == other.Kind, b.Columns[k].Present == 0:
		case a.Columns[j].Present == 0: // an empty column has no kind of its own
			c.Kind, c.Notation = other.Kind, other.Notation
		default:
			return fmt.Errorf("column %q was read as %v in one shard and as %v in another; declare its kind", c.Name, c.Kind, other.Kind)
		}
		if err := c.merge(other.Notation); err != nil {
			return fmt.Errorf("column %q: %w", c.Name, err)
		}
		m.Columns[j].merge(b.Columns[k])
		switch c.Kind {
		case Category:
			var levels weighted
			if mine == Category {
				levels.addAll(c.Levels, a.Levels[j])
			}
			if other.Kind == Category {
				levels.addAll(other.Levels, b.Levels[k])
			}
			c.Levels, m.Levels[j] = levels.texts, levels.weights
			m.Columns[j].Varies = len(c.Levels) > 1
		case Text:
			m.Words[j] = map[string]float64{}
			maps.Copy(m.Words[j], a.Words[j])
			for word, w := range b.Words[k] {
				m.Words[j][word] += w
			}
		}
		if s, ok := a.Serials[j]; ok {
			o, ok := b.Serials[k]
			o.Broken = o.Broken || !ok
			m.Serials[j] = mergeSerials(s, o)
		}
	}
	return nil
}

func (n *Notation) merge(o Notation) error {
	if n.ShortYears && o.ShortYears && max(n.FirstYear-o.FirstYear, o.FirstYear-n.FirstYear) >= 50 {
		return advice.Errorf("the shards' two-digit years were read in different centuries; set %s", advice.Setting("FirstYear"))
	}
	if n.FirstYear == 0 || o.ShortYears && !n.ShortYears {
		n.FirstYear, n.ShortYears = o.FirstYear, o.ShortYears
	}
	n.Order, n.DecimalComma = max(n.Order, o.Order), n.DecimalComma || o.DecimalComma
	n.DashIsZero, n.Clock = n.DashIsZero || o.DashIsZero, n.Clock || o.Clock
	return nil
}

// mergeTargets keeps numbers as numbers, unless a shard has labels that are text.
func (m *Stats) mergeTargets(a, b *Stats) {
	target := &Target{Name: a.Schema.Target.Name}
	m.Schema.Target = target
	m.Target = TargetStats{Many: a.Target.Many || b.Target.Many, Unlabelled: a.Target.Unlabelled + b.Target.Unlabelled}
	numeric := a.Schema.Target.Levels == nil && b.Schema.Target.Levels == nil
	if numeric {
		target.Spellings = map[float64]string{}
		maps.Copy(target.Spellings, b.Schema.Target.Spellings)
		maps.Copy(target.Spellings, a.Schema.Target.Spellings)
	}
	var labels weighted
	for _, shard := range []*Stats{a, b} {
		spelling := shard.Schema.Target
		if numeric {
			spelling = target
		}
		for _, l := range shard.Target.Labels {
			k := labels.add(spelling.Text(l.Cell), l.Weight)
			if !numeric {
				l.Cell = float64(k)
			}
			if k == len(m.Target.Labels) {
				m.Target.Labels = append(m.Target.Labels, l)
			}
			m.Target.Labels[k].Weight = labels.weights[k]
		}
	}
	if !numeric {
		target.Levels = labels.texts
	} else if len(m.Target.Labels) > MaxClasses {
		m.Target.Many, m.Target.Labels = true, m.Target.Labels[:MaxClasses]
	}
}

// weighted adds up the weights of texts, in the order in which they first come.
type weighted struct {
	texts   []string
	weights []float64
	place   map[string]int
}

func (w *weighted) add(text string, weight float64) int {
	k, ok := w.place[text]
	if !ok {
		if k = len(w.texts); k == 0 {
			w.place = map[string]int{}
		}
		w.texts, w.weights, w.place[text] = append(w.texts, text), append(w.weights, 0), k
	}
	w.weights[k] += weight
	return k
}

func (w *weighted) addAll(texts []string, weights []float64) {
	for k, text := range texts {
		w.add(text, weights[k])
	}
}

func positions[T any](items []T, name func(T) string) map[string]int {
	place := make(map[string]int, len(items))
	for k, item := range items {
		place[name(item)] = k
	}
	return place
}
