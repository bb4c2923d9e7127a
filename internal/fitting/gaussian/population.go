package gaussian

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/data/rows"
)

// A population is the rows that one mixture is fitted to: all, or those of one class.
type population struct {
	floor
	src, whole     rows.Source
	class          int // or -1
	weight, rows   float64
	mean, variance []float64
	notes          []string
	// flat is the number of directions in which one Gaussian of all the rows lies on the floor, or -1 until that is needed.
	flat int
}

// populations measures the rows, and returns those of each class.
func populations(ctx context.Context, src rows.Source, o *MixtureOptions) (all []*population, notes []string, err error) {
	k, d := max(1, len(o.Classes)), src.Shape().Cols
	m, err := Measure(ctx, src, Query{Layout: Layout{Diagonal, k, d}, Name: o.Name})
	if err != nil {
		return nil, nil, err
	}
	mean, variance, scale := m.overall()
	live, rowsPerWeight := countLive(scale), max(1, float64(src.Shape().Rows)/total(m.Weights))
	if live == 0 {
		return nil, nil, errors.New("every column is constant, so there is no density to fit")
	}
	// Components are bound to settle on one value of a column of 0s and 1s, or on an imputed value.
	discrete := make([]bool, d)
	for j, p := range mean {
		discrete[j] = math.Abs(p*(1-p)-variance[j]) <= 1e-9*variance[j]
	}
	for _, j := range o.Imputed {
		discrete[j] = true
	}
	for c, part := range split(src, k) {
		p := &population{
			floor: floor{make([]float64, d), make([]bool, d)}, src: part, whole: src, class: c, flat: -1,
			weight: m.Weights[c], rows: math.Round(m.Weights[c] * rowsPerWeight), mean: m.Means[c*d:][:d], variance: m.block(m.Cov, c),
		}
		if k == 1 {
			p.class = -1
		}
		few := !o.Form.diagonal() && p.rows <= float64(live)
		if few {
			p.notes = []string{fmt.Sprintf("there are too few rows for a covariance of %d columns, so it is kept above half of each column's variance", live)}
		}
		for j, s := range scale {
			switch {
			case s > 0 && o.Indicator(j):
				p.least[j] = max(o.Floor*s, blur)
			case few:
				p.least[j] = max(o.Floor, 0.5) * s
			case s > 0 && (discrete[j] || p.variance[j] == 0):
				p.least[j] = max(o.Floor, coarseFloor) * s
			default:
				p.least[j], p.fine[j] = o.Floor*s, true
			}
		}
		all = append(all, p)
	}
	return all, constantNote(scale, o.Name), nil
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
	if p.class < 0 {
		return b.Weight()
	}
	return b.Mul(b.Weight(), b.Zip(ir.Equal, b.Target(), b.Const(float64(p.class))))
}
