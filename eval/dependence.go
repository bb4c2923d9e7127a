package eval

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/expit-go/expit"
	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/internal/data/rows"
	"github.com/expit-go/expit/internal/data/table"
	"github.com/expit-go/expit/internal/model"
)

const (
	mostDependenceColumns = 300
	dependencePoints      = 24 // of a column: quantiles, or its commonest levels
)

// Dependence shows which columns matter to any model, and how, by partial dependence (Friedman, 2001). It sets one column
// to each of some values in a sample of the rows, and averages the scores. The effects are measured from their means, and
// the most important comes first. Their standard errors and effective parameters are NaN.
//
// An average hides what columns do only together. Texts are left out, and sparse rows or over 300 columns are refused.
func Dependence(ctx context.Context, m *expit.Model, ds *data.Dataset) (effects []expit.Effect, _ error) {
	const placingRows, fewestRows, mostRows, allRows = 5000, 32, 200, 60_000 // that place the points; that are averaged; that are scored
	if m.NumScores() == 0 || ds == nil || ds.Rows() == 0 {
		return nil, errors.New("eval: partial dependence needs a fitted model and some rows")
	}
	t, parts := (*table.Table)(ds), (*model.Model)(m).Parts()
	e, schema := parts.Encoding, t.Schema()
	if schema.Sparse || e.NumInputs() > mostDependenceColumns {
		return nil, fmt.Errorf("eval: partial dependence needs dense rows of up to %d columns", mostDependenceColumns)
	}
	placing, err := t.Sample(ctx, min(placingRows, t.Rows()), 1)
	if err != nil {
		return nil, err
	}
	averaged, err := t.Sample(ctx, min(max(allRows/dependencePoints/e.NumInputs(), fewestRows), mostRows, t.Rows()), 2)
	if err != nil {
		return nil, err
	}
	names := parts.ScoreNames
	if names == nil {
		names = m.Classes()
	}
	for j := range schema.Width {
		column := schema.Column(j)
		k, used := e.Find(column.Name)
		if !used || column.Kind == table.Text {
			continue
		}
		isCategory := e.Input(k).Kind == table.Category || column.Kind == table.Boolean
		points, weights := pointsOf(placing, j, isCategory)
		if len(points) < 2 {
			continue
		}
		axis := expit.Axis{Column: column.Name}
		for _, point := range points {
			if isCategory {
				axis.Levels = append(axis.Levels, column.Text(point))
			} else {
				axis.Values = append(axis.Values, point)
			}
		}
		curves, err := meanScores(ctx, m, schema, averaged, j, points)
		if err != nil {
			return nil, fmt.Errorf("eval: varying column %q: %w", column.Name, err)
		}
		effects = append(effects, centredEffects(axis, curves, weights, names)...)
	}
	slices.SortStableFunc(effects, func(a, b expit.Effect) int { return cmp.Compare(b.Importance, a.Importance) })
	return effects, nil
}

// pointsOf returns cells of column j in ascending order, and the weight of the rows that each stands for.
func pointsOf(c *table.Chunk, j int, isCategory bool) (points, weights []float64) {
	tally := map[float64]float64{}
	for row := range c.N {
		if i := c.Stored(row); !math.IsNaN(c.Cell(i, j)) && c.Weight(i) > 0 {
			tally[c.Cell(i, j)] += c.Weight(i)
		}
	}
	cells := slices.Sorted(maps.Keys(tally))
	if points = slices.Clone(cells); len(points) > dependencePoints && isCategory {
		slices.SortStableFunc(points, func(a, b float64) int { return cmp.Compare(tally[b], tally[a]) })
		points = slices.Sorted(slices.Values(points[:dependencePoints]))
		cells = points
	} else if len(points) > dependencePoints { // evenly among the different values, so that a spike takes only one
		for i := range dependencePoints {
			points[i] = cells[i*(len(cells)-1)/(dependencePoints-1)]
		}
		points = points[:dependencePoints]
	}
	weights = make([]float64, len(points))
	for _, cell := range cells {
		nearest, found := slices.BinarySearch(points, cell)
		if !found && cell-points[nearest-1] < points[nearest]-cell {
			nearest--
		}
		weights[nearest] += tally[cell]
	}
	return points, weights
}

// meanScores returns each score's mean over the rows, with column j at each of the points.
func meanScores(ctx context.Context, m *expit.Model, schema *table.Schema, c *table.Chunk, j int, points []float64) ([][]float64, error) {
	n, width := c.N*len(points), schema.Width
	varied := &table.Chunk{Block: rows.Block{N: n, Stride: width}, Text: make([][]string, len(c.Text))}
	weights := make([]float64, n)
	for row := range n {
		i := c.Stored(row % c.N)
		for column := range width {
			varied.F64 = append(varied.F64, c.Cell(i, column))
		}
		for column, texts := range c.Text {
			if texts != nil {
				varied.Text[column] = append(varied.Text[column], texts[i])
			}
		}
		if varied.F64[row*width+j], weights[row] = points[row/c.N], c.Weight(i); c.Offset != nil {
			varied.Offset = append(varied.Offset, c.Offset[i])
		}
	}
	unlabelled := *schema
	unlabelled.Target, unlabelled.Targets, unlabelled.Clusters = nil, nil, 0
	t, err := table.New(&unlabelled, varied)
	if err != nil {
		return nil, err
	}
	p, err := m.PredictContext(ctx, (*data.Dataset)(t), expit.PredictOptions{})
	if err != nil {
		return nil, err
	}
	curves, total := make([][]float64, m.NumScores()), floats.Sum(weights[:c.N])
	for k := range curves {
		curves[k] = make([]float64, len(points))
		for row, w := range weights {
			curves[k][row/c.N] += w / total * p.Scores(row)[k]
		}
	}
	return curves, nil
}

// centredEffects measures each score's curve from its mean. The names are those of the scores, if there are several.
func centredEffects(axis expit.Axis, curves [][]float64, weights []float64, names []string) []expit.Effect {
	var squares float64
	for _, curve := range curves {
		mean, variance := stat.PopMeanVariance(curve, weights)
		floats.AddConst(-mean, curve)
		squares += variance
	}
	effects := make([]expit.Effect, len(curves))
	for k, curve := range curves {
		effects[k] = expit.Effect{
			Term: axis.Column, Axes: []expit.Axis{axis}, Estimates: curve, StdErrors: slices.Repeat([]float64{math.NaN()}, len(curve)),
			Importance: math.Sqrt(squares), EffectiveParameters: math.NaN(),
		}
		if len(curves) > 1 && k < len(names) {
			effects[k].Class = names[k]
		}
	}
	return effects
}
