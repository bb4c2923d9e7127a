package gaussian

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/cpu/kernel"
	"github.com/expit-go/expit/internal/data/rows"
)

// A population is the rows that one mixture is fitted to: all, or those of one class.
type population struct {
	floor
	census
	src, whole     rows.Source
	class          int // or anyClass
	weight, share  float64
	mean, variance []float64
	// centre and spread are the mean and variance without the outliers, which lie beyond the fences.
	centre, spread []float64
	fences         *fences // nil without outliers
	notes          []string
	// flat is the number of directions in which one Gaussian of all the rows lies on the floor, or -1 until that is needed.
	flat int
}

// startRows is the size of the samples in which outliers and starts are sought.
const startRows = 2048

// populations measures the rows, and returns those of each class.
func populations(ctx context.Context, src rows.Source, o *MixtureOptions) (all []*population, notes []string, err error) {
	k, d := max(1, len(o.Classes)), src.Shape().Cols
	m, err := Measure(ctx, src, Query{Layout: Layout{Diagonal, k, d}, Name: o.Name})
	if err != nil {
		return nil, nil, err
	}
	_, _, scale := m.overall()
	if countLive(scale) == 0 {
		return nil, nil, errors.New("every column is constant, so there is no density to fit")
	}
	sampleRows := startRows
	if o.Components == 0 {
		sampleRows = censusRows(d)
	}
	trimmed := &Moments{Layout: m.Layout, Weights: m.Weights}
	for c, part := range split(src, k) {
		p := &population{
			src: part, whole: src, class: c, flat: -1, weight: m.Weights[c], share: m.Weights[c] / floats.Sum(m.Weights),
			mean: m.Means[c*d:][:d], variance: m.block(m.Cov, c),
		}
		if k == 1 {
			p.class = anyClass
		}
		sample, err := p.draw(ctx, sampleRows, 0)
		if err != nil {
			return nil, nil, err
		}
		p.census = takeCensus(sample, p.weight)
		if err := p.findOutliers(ctx, sample); err != nil {
			return nil, nil, err
		}
		all = append(all, p)
		trimmed.Means, trimmed.Cov = append(trimmed.Means, p.centre...), append(trimmed.Cov, p.spread...)
	}
	_, _, scale = trimmed.overall()
	for _, p := range all {
		p.setFloor(o, scale, m)
	}
	return all, constantNote(scale, o.Name), nil
}

// setFloor sets the least variances, given the columns' scales and the moments of all classes.
func (p *population) setFloor(o *MixtureOptions, scale []float64, m *Moments) {
	const fewRowsFloor = 0.5
	p.floor = floor{make([]float64, len(scale)), make([]bool, len(scale))}
	live := countLive(scale)
	few := !o.Form.diagonal() && p.tooFew(1, live)
	if few {
		p.notes = []string{fmt.Sprintf("there are too few rows for a covariance of %d columns, so it is kept above half of each column's variance", live)}
	}
	for j, s := range scale {
		switch {
		case s > 0 && (o.Indicator(j) || m.binary(j)):
			p.least[j] = max(o.Floor*s, indicatorVariance)
		case few:
			p.least[j] = max(o.Floor, fewRowsFloor) * s
		case s > 0 && (o.Imputed(j) || p.variance[j] == 0): // components are bound to settle on an imputed value
			p.least[j] = max(o.Floor, coarseFloor) * s
		default:
			p.least[j], p.fine[j] = o.Floor*s, true
		}
	}
}

// widen adds to the marks of a Footing the columns in which the given components lie on the floor.
func (p *population) widen(s *Set, components []int, marks []bool) []bool {
	const leastPart = 1e-3 // of a direction that is on the floor
	widened, width := make([]bool, s.blocks()*s.D), s.size()/s.blocks()/s.D
	copy(widened, marks)
	for _, c := range components {
		for j, least := range p.least {
			if row := s.block(s.Roots, c)[j*width:][:width]; p.fine[j] && kernel.Dot(row, row)*least > leastPart {
				widened[c%s.blocks()*s.D+j] = true
			}
		}
	}
	return widened
}

// floorOf is the floor of block c. In a widened column it is the variance of the rows as a whole,
// so that a component gains nothing from ties, and is worth its parameters only if its rows lie far off.
func (p *population) floorOf(c int, widened []bool) *floor {
	if widened == nil {
		return &p.floor
	}
	own := &floor{slices.Clone(p.least), slices.Clone(p.fine)}
	for j, wide := range widened[c*len(p.least):][:len(p.least)] {
		if wide {
			own.least[j], own.fine[j] = max(p.least[j], p.spread[j]), false
		}
	}
	return own
}

// firstLive is the first column that is not constant.
func (p *population) firstLive() int {
	return slices.IndexFunc(p.least, func(v float64) bool { return v > 0 })
}

// draw returns about n of the rows.
func (p *population) draw(ctx context.Context, n int, seed uint64) ([]point, error) {
	const mostSampled = 1 << 23 // numbers
	size := min(float64(n)/p.share, float64(max(mostSampled/len(p.mean), n)), float64(p.whole.Shape().Rows))
	points, _, err := draw(ctx, p.whole, p.class, int(size), seed)
	return points, err
}

// split spares each class the rows of the others where they are in memory.
// Elsewhere rowWeight does that work.
func split(src rows.Source, classes int) []rows.Source {
	parts := slices.Repeat([]rows.Source{src}, classes)
	if b, ok := src.(*rows.Block); ok && classes > 1 {
		picks := make([][]int32, classes)
		for i := range b.N {
			row := b.Stored(i)
			picks[int(b.Y[row])] = append(picks[int(b.Y[row])], int32(row))
		}
		for c, pick := range picks {
			parts[c] = b.View(pick)
		}
	}
	return parts
}

func (p *population) rowWeight(b *ir.Builder) ir.Value {
	if p.class == anyClass {
		return b.Weight()
	}
	return b.Mul(b.Weight(), b.Zip(ir.Equal, b.Target(), b.Const(float64(p.class))))
}
