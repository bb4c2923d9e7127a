package discriminative

import (
	"cmp"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/expit-go/expit/internal/advice"
	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/data/table"
	"github.com/expit-go/expit/internal/fitting/minimize"
)

// A SeparationError is that of package models.
type SeparationError struct {
	Terms    []string
	Complete bool

	quantity bool // the rows have no classes
}

func (e *SeparationError) Error() string { return e.Unwrap().Error() }

// Unwrap returns the message with its remedy.
func (e *SeparationError) Unwrap() error {
	rows := "some rows"
	if e.Complete {
		rows = "all rows"
	}
	return advice.Errorf("no finite optimum: %s; use a prior (%s, %s, or %s for two classes), or drop or merge those columns and levels",
		e.says(rows), advice.Setting("models.AutoPrior"), advice.Setting("losses.L2(1)"), advice.Setting("models.Firth"))
}

// says puts the fault in words.
func (e *SeparationError) says(rows string) string {
	by := cmp.Or(table.List(e.Terms), "f")
	if e.quantity {
		return fmt.Sprintf("%s sets %s apart whose targets are all at the end of their range, as counts of 0 are", by, rows)
	}
	return fmt.Sprintf("the classes of %s are separated perfectly by %s", rows, by)
}

func (f *fitting) separation(s *minimize.Separation) (err error) {
	p := f.problem
	e := &SeparationError{Complete: s.Complete, quantity: p.Classes == 0}
	if s.Direction != nil && p.Design != nil && len(p.Design.Parts) > 0 {
		e.Terms, err = f.carriers(s.Direction)
	}
	return cmp.Or(err, error(e))
}

// A carrier is a feature, or a category's level that has none, with its part of a direction.
type carrier struct {
	name   string
	slopes []float64 // of each class's score, over one scale of the feature
	still  float64   // of a level: the share of all weight that it has and the direction leaves alone
}

func (c carrier) effect() float64 { return slices.Max(c.slopes) - slices.Min(c.slopes) }

// carriers names the terms that move the scores most along a direction, the most important first.
func (f *fitting) carriers(direction []float64) (names []string, _ error) {
	const leastShare = 0.05 // of the greatest effect
	p := f.problem
	t, err := f.newTerms(p.Problem)
	if err != nil {
		return nil, err
	}
	directions, err := p.Directions(nil, nil)
	if err != nil {
		return nil, err
	}
	all, classes := make([]carrier, len(t.at)-t.first()), max(p.Classes, t.outputs+1-p.Classes)
	for i := range all {
		k := t.first() + i
		all[i] = carrier{name: t.feature(k), slopes: make([]float64, classes)}
		floats.ScaleTo(all[i].slopes[classes-t.outputs:], directions.Scales[k], direction[t.at[k]:][:t.outputs])
	}
	if t.intercept && t.named && t.names == nil {
		if all, err = f.againstTypicalLevels(all, direction); err != nil {
			return nil, err
		}
	}
	slices.SortStableFunc(all, func(a, b carrier) int { return cmp.Compare(float32(b.effect()), float32(a.effect())) })
	for _, c := range all {
		if c.effect() > leastShare*all[0].effect() {
			names = append(names, c.name)
		}
	}
	return names, nil
}

// againstTypicalLevels takes the carriers of x, and measures each category's levels from the one with most
// rows that the direction leaves alone. The first level, which may have no indicator, then has a carrier too.
func (f *fitting) againstTypicalLevels(all []carrier, direction []float64) ([]carrier, error) {
	const leastMargin = 1e-4 // of a row that moves
	p, b, e := f.problem, f.problem.B, f.Encoding
	margins := b.Map(ir.Abs, p.Change())
	if p.ByClass() {
		margins, _ = p.Margins(p.Change())
	}
	still := b.Mul(p.Share(), b.Zip(ir.Less, b.Sum(margins), b.Const(leastMargin)))
	sums, err := p.Sum(direction, p.Powers(still)[0], b.SumRows(still))
	if err != nil {
		return nil, err
	}
	categories := make([][]int, e.NumInputs())
	for j := range all {
		if k := e.Term(j).Input; e.Input(k).Shares != nil {
			categories[k], all[j].still = append(categories[k], j), sums[0][j]
		}
	}
	for k, levels := range categories {
		if levels == nil {
			continue
		}
		first := carrier{name: e.Input(k).Name + "=" + e.Input(k).Levels[0], slopes: make([]float64, len(all[0].slopes)), still: sums[1][0]}
		for _, j := range levels {
			first.still -= all[j].still
		}
		levels = slices.Insert(levels, 0, len(all))
		all = append(all, first)
		typical := slices.Clone(all[slices.MaxFunc(levels, func(i, j int) int { return cmp.Compare(all[i].still, all[j].still) })].slopes)
		for _, j := range levels {
			floats.Sub(all[j].slopes, typical)
		}
	}
	return all, nil
}
