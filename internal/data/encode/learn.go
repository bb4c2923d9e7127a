package encode

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/expit-go/expit/internal/advice"
	"github.com/expit-go/expit/internal/data/table"
)

// Indicators are kept sparse once x is wider than wideOneHot and mostly zeros.
const wideOneHot = 128

// Learn learns an encoding from the rows of t alone. A row of weight k counts as
// k copies. Only whether a numeric column is an identifier is judged on the whole
// table that t was cut from, since a part of a row counter is no longer one.
func Learn(ctx context.Context, t *table.Table, o Options) (*Encoding, error) {
	if t == nil {
		return nil, errNoData
	}
	s, err := t.Stats(ctx)
	if err != nil {
		return nil, err
	}
	schema := s.Schema
	if schema.Sparse && s.Gaps || slices.ContainsFunc(schema.Columns, func(c table.Column) bool { return c.Kind == table.Text }) {
		if s, err = t.FullStats(ctx); err != nil {
			return nil, err
		}
	}
	switch {
	case s.Rows == 0:
		return nil, errors.New("the data set is empty: it has no rows")
	case s.Weight == 0:
		return nil, errors.New("the data set is empty: every row has weight 0")
	case math.IsInf(s.Weight, 0):
		return nil, errors.New("the weights are too large to add up; scale them down")
	}
	e := &Encoding{
		Task: o.Task, Columns: schema.Width, Sparse: schema.Sparse, Unseen: o.Unseen, Weight: s.Weight, Claimed: o.Claimed,
		Named: schema.Named, Numbered: schema.Numbered, Base: schema.Base, Fields: schema.Fields,
		WeightName: schema.WeightName, OffsetName: schema.OffsetName, Reading: schema.Reading,
	}
	if !schema.FirstRules {
		e.Rules = currentRules
	}
	if err := e.learnTarget(s, o); err != nil {
		return nil, err
	}
	if err := e.learnInputs(ctx, t, s, o); err != nil {
		return nil, err
	}
	if err := e.putFirst(o.Baselines); err != nil {
		return nil, err
	}
	if err := e.learnBases(ctx, t, o.Bases); err != nil {
		return nil, err
	}
	e.layout = e.lay()
	if width := e.layout.width; width == 0 {
		return nil, advice.Errorf("no column is left to learn from%s; %s reads one as free text, and %s as levels", reasons(e.Notes), advice.Setting("Text"), advice.Setting("Categorical"))
	} else if e.layout.text || !o.Dense && width > wideOneHot && width > 4*(e.NumInputs()+len(e.Gaps)) {
		e.Sparse = true
	}
	return e, e.checkText()
}

var errNoData = errors.New("the data set is nil")

func reasons(notes []string) string {
	if len(notes) == 0 {
		return ""
	}
	return ": " + strings.Join(notes[:min(len(notes), 3)], "; ")
}

func (e *Encoding) note(text string) {
	e.Notes = append(e.Notes, text)
}

func (e *Encoding) learnTarget(s *table.Stats, o Options) error {
	if o.Task == Unsupervised {
		return nil
	}
	if s.Schema.Target == nil {
		return errors.New("the data set has no target; name the column to predict, or give y")
	}
	if s.Schema.Targets != nil && !o.Several {
		return advice.Errorf("there are several targets, which only %s and %s can fit", advice.Setting("models.Logistic"), advice.Setting("models.Regression"))
	}
	if e.Target = s.Schema.Target.Name; o.Task != Classify {
		return nil
	}
	if err := e.learnClasses(s, o.Positive); err != nil || !o.Ordered {
		return err
	}
	return e.orderClasses(o.Order)
}

// A learner decides column by column, and gathers the names that the notes give.
type learner struct {
	*Encoding
	stats                               *table.Stats
	options                             Options
	identifiers, groups, constant, gaps []string
	// each yields the rows, unless they are remote, and err is its first failure.
	each func(visit func(table.Piece) error) error
	err  error
}

// A sparse table is narrowed to the columns that occur if it has more than compactFrom,
// and at most one in compactShare occurs. A user's f may count on the columns being where
// they were, so it gets them all up to compactAnyFrom, where its weights begin to fill memory.
const (
	compactFrom    = 1 << 16
	compactAnyFrom = 1 << 20
	compactShare   = 4
)

func (e *Encoding) learnInputs(ctx context.Context, t *table.Table, s *table.Stats, o Options) (err error) {
	schema, serials := s.Schema, t.Whole().Serials
	if schema.Sparse && schema.Columns == nil {
		if schema.Width > compactAnyFrom || schema.Width > compactFrom && !o.KeepConstant {
			e.Positions, err = t.Occurring(ctx, schema.Width/compactShare)
		}
		if err != nil || !s.Gaps && o.Bases == nil {
			return err
		}
	}
	l := learner{Encoding: e, stats: s, options: o}
	if t.Remote() == nil {
		l.each = func(visit func(table.Piece) error) error { return t.Each(ctx, visit) }
	}
	columns := e.NumInputs()
	e.Means = make([]float64, 0, columns)
	described := schema.Columns != nil || o.Bases != nil || o.Lookups != nil && !schema.Sparse
	if described {
		e.Inputs = make([]Input, 0, schema.Width)
	}
	for j := range columns {
		if e.Positions != nil {
			j = int(e.Positions[j])
		}
		var c table.ColumnStats
		if !schema.Sparse {
			c = s.Columns[j]
		} else if s.Sums[int32(j)].Missing > 0 { // any other has no mean to impute: what is absent is zero
			c = s.Sums[int32(j)].Column(s.Weight)
		}
		in, mean, gap := Input{Position: j}, 0.0, c.Missing > 0 && (c.Present > 0 || o.SkipMissing)
		if described {
			column := new(schema.Column(j))
			in.Name, in.Kind, in.Notation = column.Name, column.Kind, column.Notation
			var keep bool
			switch {
			case column.Kind == table.Category:
				gap = gap && !o.SkipMissing
				keep = l.category(&in, column, s.Levels[j], gap)
			case column.Kind != table.Text && l.lookedUp(&in):
				ids, err := l.countIDs(&in)
				if err != nil {
					return err
				}
				keep = l.labels(&in, ids, gap)
			case serials[j].Groups():
				gap, l.groups = gap && !o.SkipMissing, append(l.groups, in.Name)
				keep = l.labels(&in, s.Serials[j].Weights, gap)
			case column.Kind == table.Text:
				keep, gap = l.text(&in, column), false
			case serials[j].Identifies(schema.Dropped):
				l.identifiers = append(l.identifiers, in.Name)
			default:
				keep = l.number(&in, c)
			}
			if !keep {
				continue
			}
			e.Inputs = append(e.Inputs, in)
		}
		if in.numeric() {
			if mean = c.Mean(); !(max(math.Abs(mean), math.Abs(c.Value)) <= 1e150) {
				return fmt.Errorf("column %q has values too large to add up and square (the limit is 1e150); rescale it, or mark them as missing", schema.Column(j).Name)
			}
		}
		if gap {
			e.Gaps = append(e.Gaps, len(e.Means))
		}
		if gap && in.numeric() && !in.GapOnly && !o.SkipMissing {
			l.gaps = append(l.gaps, schema.Column(j).Name)
		}
		e.Means = append(e.Means, mean)
	}
	for _, n := range []struct {
		text  string
		names []string
	}{
		{"left out as identifiers: ", l.identifiers},
		{"named as identifiers, but their values repeat, so read as categories: ", l.groups},
		{"left out as constant or empty: ", l.constant},
		{"missing cells take the column's mean, with an indicator: ", l.gaps},
	} {
		if n.names != nil {
			e.note(n.text + table.List(n.names))
		}
	}
	return l.err
}

func (l *learner) number(in *Input, c table.ColumnStats) (keep bool) {
	schema := l.stats.Schema
	switch {
	case c.Varies || schema.Positional || schema.Sparse || l.options.KeepConstant:
	case c.Present > 0 && c.Missing > 0 && !l.options.SkipMissing:
		in.GapOnly = true
	default:
		l.constant = append(l.constant, in.Name)
		return false
	}
	return true
}

// labels makes a category of a column whose numbers are labels, given the weight of each.
func (l *learner) labels(in *Input, numbers map[float64]float64, gap bool) (keep bool) {
	column := table.Column{Declared: true}
	var weights []float64
	for v, weight := range numbers {
		column.Levels, weights = append(column.Levels, table.FormatNumber(v)), append(weights, weight)
	}
	in.Kind = table.Category
	return l.category(in, &column, weights, gap)
}

func (l *learner) category(in *Input, column *table.Column, weights []float64, gap bool) (keep bool) {
	s := l.stats
	var groups []group
	groups, in.ExactCase = spell(column.Levels, weights, keyOf, func(folded []group) (differs, known bool) { return l.targetDiffers(in.Position, folded) })
	// A weight may count a row many times over. That can make a few levels common,
	// but hundreds of levels with a row each are identifiers whatever they weigh.
	n := float64(s.Counted)
	if len(groups) < 100 {
		n = max(n, s.Weight)
	}
	lookedUp := l.lookedUp(in)
	switch {
	case lookedUp && len(groups) > 0:
	case len(groups) == 0 || len(groups) == 1 && !gap:
		l.constant = append(l.constant, in.Name)
		return false
	case !column.Declared && len(groups) >= 10 && float64(len(groups)) > n*2/3:
		l.identifiers = append(l.identifiers, in.Name)
		return false
	}
	for _, g := range groups {
		if in.Levels = append(in.Levels, g.text); l.options.DropFirst && !l.options.SkipMissing && !lookedUp {
			in.Shares = append(in.Shares, min(g.weight/s.Weight, 1))
		}
	}
	l.noteSpellings(in.Name, groups, in.ExactCase)
	return true
}

func (l *learner) text(in *Input, column *table.Column) (keep bool) {
	words := l.stats.Words[in.Position]
	if len(words) == 0 {
		l.constant = append(l.constant, in.Name)
		return false
	}
	if in.Levels = slices.Sorted(maps.Keys(words)); column.TFIDF {
		in.IDF = make([]float64, len(words))
		for c, word := range in.Levels {
			in.IDF[c] = inverseFrequency(words[word], l.stats.Weight)
		}
	}
	return true
}
