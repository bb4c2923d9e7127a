package encode

import (
	"context"
	"errors"
	"maps"
	"math"
	"slices"

	"github.com/expit-go/expit/internal/data/table"
)

// Extend returns e with the levels and words of t that it lacks, after its own. The totals become those of t.
func (e *Encoding) Extend(ctx context.Context, t *table.Table) (*Encoding, error) {
	s, err := t.FullStats(ctx)
	if err != nil {
		return nil, err
	}
	if !(s.Weight > 0) {
		return nil, errors.New("the data set is empty")
	}
	columns, _, err := e.match(s.Schema)
	if err != nil {
		return nil, err
	}
	each := func(visit func(table.Piece) error) error { return t.Each(ctx, visit) }
	extended := e.Derive(func(next *Encoding) {
		next.Weight, next.ClassWeights, next.Notes = s.Weight, make([]float64, len(e.Classes)), nil
		for i := 0; i < len(s.Target.Labels) && e.Task == Classify; i++ {
			if c, ok := e.Class(s.Schema.Target.Text(s.Target.Labels[i].Cell)); ok {
				next.ClassWeights[c] += s.Target.Labels[i].Weight
			}
		}
		if e.Sparse && e.Inputs == nil && e.Positions == nil && e.Means == nil {
			next.Columns = max(e.Columns, s.Schema.Width)
		}
		next.Inputs = slices.Clone(e.Inputs)
		for k := range next.Inputs {
			j := k
			if columns != nil {
				j = columns[k]
			}
			in := &next.Inputs[k]
			if in.numeric() || j < 0 || err != nil {
				continue
			}
			numbers := s.Serials[j].Weights
			if numbers == nil && in.Kind == table.Category && s.Schema.Kind(j) == table.Number && !s.Schema.Sparse && t.Remote() == nil {
				numbers, err = weighNumbers(each, j)
			}
			in.extend(s, j, numbers)
		}
	})
	return extended, err
}

// extend adds the levels or words of column j or, if it was read as numbers, those.
func (in *Input) extend(s *table.Stats, j int, numbers map[float64]float64) {
	key, texts, weights := in.Key, s.Schema.Column(j).Levels, s.Levels[j]
	if in.Kind == table.Text {
		key, texts, weights = func(word string) string { return word }, slices.Sorted(maps.Keys(s.Words[j])), nil
		for _, word := range texts {
			weights = append(weights, s.Words[j][word])
		}
	}
	texts, weights = slices.Clip(texts), slices.Clip(weights)
	for v, weight := range numbers {
		texts, weights = append(texts, table.FormatNumber(v)), append(weights, weight)
	}
	known := map[string]bool{}
	for _, level := range in.Levels {
		known[key(level)] = true
	}
	in.Levels, in.Shares, in.IDF = slices.Clip(in.Levels), slices.Clip(in.Shares), slices.Clip(in.IDF)
	for _, g := range join(texts, weights, key) {
		if known[g.key] {
			continue
		}
		in.Levels = append(in.Levels, g.text)
		if in.Shares != nil {
			in.Shares = append(in.Shares, 0)
		}
		if in.IDF != nil {
			in.IDF = append(in.IDF, inverseFrequency(g.weight, s.Weight))
		}
	}
}

// inverseFrequency follows scikit-learn: 1 + ln((1+n) / (1+df)).
func inverseFrequency(documents, all float64) float64 { return 1 + math.Log((1+all)/(1+documents)) }
