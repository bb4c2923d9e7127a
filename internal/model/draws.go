package model

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/cpu/team"
	"github.com/expit-go/expit/internal/data/rows"
)

// Draws are those of a posterior that predictions average over. They lie in Theta, after the parameters' means.
// Where a program gives a value for each, its number i under draw s is at i·Count + s.
type Draws struct {
	Count int `json:"count"`
	At    int `json:"at"`
	// Scores are those of each draw.
	Scores *ir.Program `json:"scores"`
	// Values, unless nil, gives each draw's mean of the targets, or its probability of the second of two classes.
	Values *ir.Program `json:"values,omitempty"`
	// CDF, unless nil, is the draws' mean probability of a target up to the row's. Its input is what Scores gives.
	CDF *ir.Program `json:"cdf,omitempty"`
}

// NumParameters is the size of θ.
func (p *Parts) NumParameters() int {
	if p.Draws != nil {
		return p.Draws.At
	}
	return len(p.Theta)
}

// HasIntervals reports whether predictions can have them.
func (p *Parts) HasIntervals() bool { return p.Variance != nil || p.Draws != nil }

// ImportMean builds that of each target, for a model with a Family. The scores are what ImportScores gave for the same builder.
func (p *Parts) ImportMean(b *ir.Builder, scores ir.Value) ir.Value {
	if p.Draws != nil {
		return p.Draws.Average(b, b.Import(p.Draws.Values, nil)[0])
	}
	return p.Family.Import(b, p.Family.Mean, scores)
}

// Average takes the mean of a value over the draws.
func (d *Draws) Average(b *ir.Builder, v ir.Value) ir.Value {
	return b.PerRow(b.Div(b.Reduce(ir.SumAxis, v, b.Size(v)/d.Count, d.Count, 1), b.Const(float64(d.Count))))
}

// withOdds returns the draws of two classes with the odds of the second multiplied by a factor.
func (d *Draws) withOdds(factor float64) (_ *Draws, err error) {
	var b ir.Builder
	shifted, p := *d, b.Import(d.Values, nil)[0]
	raised := b.Mul(p, b.Const(factor))
	shifted.Values, err = b.Program(b.Div(raised, b.Add(raised, b.Sub(b.Const(1), p))))
	return &shifted, err
}

func (d *Draws) programs() []*ir.Program {
	if d == nil {
		return nil
	}
	return []*ir.Program{d.Scores, d.Values, d.CDF}
}

func (p *Parts) checkDraws() error {
	d, values := p.Draws, 1
	if d == nil {
		return nil
	} else if p.Family != nil {
		values = p.Family.values()
	}
	if d.Count < 2 || d.Count > ir.MaxSize/max(p.NumScores(), values) || d.At < 0 || d.At > len(p.Theta) || d.Scores == nil ||
		d.Values == nil && (d.CDF != nil || p.Family != nil) || d.CDF != nil && values > 1 {
		return errors.New("the posterior's draws lack a count, a place or a program")
	}
	return errors.Join(
		p.checkProgram("draws' scores", d.Scores, 1, d.Count*p.NumScores()),
		p.checkProgram("draws' values", d.Values, 1, d.Count*values),
		checkProgram("draws' distribution", d.CDF, 1, 1, d.Count*p.NumScores(), len(p.Theta), ir.Target, ir.Weight),
	)
}

// newDrawn compiles each draw's scores and, where Interval needs them, its values.
func newDrawn(p *Parts) (*routine[float64], error) {
	var b ir.Builder
	outputs := b.Import(p.Draws.Scores, nil)
	if p.Draws.CDF != nil || p.Draws.Values != nil && p.Family == nil {
		outputs = append(outputs, b.Import(p.Draws.Values, nil)...)
	}
	return newRoutine[float64](p, &b, nil, outputs...)
}

// boundSizes lists the sizes of a row's bounds.
func (j *job) boundSizes() (sizes []int) {
	d := j.model.parts.Draws
	if d == nil {
		return j.intervals.outputs()
	}
	for _, size := range j.intervals.outputs() {
		sizes = append(sizes, size/d.Count, size/d.Count)
	}
	return sizes
}

// boundByDraws writes the intervals of a block, at the given row of p, as quantiles of the draws.
func (j *job) boundByDraws(ctx context.Context, p *Batch, at int, whole *rows.Block) error {
	const numbersAtOnce = 1 << 18
	count, sizes := j.model.parts.Draws.Count, j.intervals.sizes
	most, drawn := min(whole.N, 1+numbersAtOnce/sizes[0]), make([][]float64, len(sizes))
	for i, size := range sizes {
		drawn[i] = make([]float64, most*size)
	}
	for lo := 0; lo < whole.N; lo += most {
		b := whole.View(ir.Table(min(most, whole.N-lo), func(i int) int { return whole.Stored(lo + i) }))
		if bad, err := run(ctx, j.intervals, b, sink[float64]{outputs: drawn}); err != nil || bad < b.N {
			return j.blame(p.First+at+lo, bad, b, err)
		}
		team.Run(team.Func(func(_, row int) {
			for i, size := range sizes {
				for k := range size / count {
					cell := (at+lo+row)*(size/count) + k
					p.Bounds[2*i][cell], p.Bounds[2*i+1][cell] = CentralInterval(drawn[i][row*size+k*count:][:count], j.level)
				}
			}
		}), b.N, team.Size())
		if j.predictive == nil {
			continue
		}
		if err := j.observe(ctx, p, at+lo, b, func(dst []float64, row int) []float64 { return append(dst, rowOf(drawn[0], row-at-lo, sizes[0])...) }); err != nil {
			return err
		}
	}
	return nil
}

// CentralInterval returns the quantiles of some draws that hold the given share between them, with equal tails.
func CentralInterval(draws []float64, level float64) (lower, upper float64) {
	// The k-th of n draws has on average a share k/(n+1) below it.
	place := min(max((1-level)/2*float64(len(draws)+1)-1, 0), float64(len(draws)-2))
	k, share := int(place), place-float64(int(place))
	tail := func(sign float64) float64 {
		least := make([]float64, 0, k+3) // in order
		for _, x := range draws {
			if x *= sign; len(least) < k+2 || x < least[k+1] {
				i, _ := slices.BinarySearchFunc(least, x, cmp.Compare)
				least = slices.Insert(least, i, x)[:min(len(least)+1, k+2)]
			}
		}
		return sign * ((1-share)*least[k] + share*least[k+1])
	}
	return tail(1), tail(-1)
}
