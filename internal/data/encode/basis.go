package encode

import (
	"errors"
	"math"
	"slices"
	"strconv"

	"github.com/expit-go/expit/internal/data/table"
)

// A Basis is values of x that follow from one input, or the products of those of two. Few of them are not zero in any row.
type Basis struct {
	Factors []Factor `json:"factors"`
	// Rising gives one spline as the sums of its functions from each but the first on, which rise from 0 to 1.
	Rising bool `json:"rising,omitempty"`
	// Spike, unless nil, is a value of one spline's input that is so common that an indicator of it comes last.
	Spike *float64 `json:"spike,omitempty"`

	Request Request `json:"-"`
}

// A Factor is the B-splines of a number or, if it has no knots, the indicators of all of a category's levels.
type Factor struct {
	Input int `json:"input"`
	// Knots ascend. A number beyond them counts as the nearest.
	Knots  []float64 `json:"knots,omitempty"`
	Degree int       `json:"degree,omitempty"`

	// Means are those of the splines, and of any spike, over the training rows.
	Means []float64 `json:"-"`
}

const cubic = 3

// Knot is Knots[i], with the first and the last repeated without end.
func (f *Factor) Knot(i int) float64 { return f.Knots[min(max(i, 0), len(f.Knots)-1)] }

// FactorWidth is the number of a factor's functions.
func (e *Encoding) FactorWidth(f *Factor) int {
	if f.Knots == nil {
		return len(e.Inputs[f.Input].Levels)
	}
	return len(f.Knots) - 1 + f.Degree
}

// basisWidth is at most one past the limit of x.
func (e *Encoding) basisWidth(b *Basis) int {
	width := int64(1)
	for i := range b.Factors {
		width *= int64(e.FactorWidth(&b.Factors[i]))
	}
	switch {
	case b.Rising:
		width--
	case b.Spike != nil:
		width++
	}
	return int(min(width, table.MaxSize+1))
}

// BasisStart is the place in x of the first value of basis i. BasisStart(0) is the width of x without bases.
func (e *Encoding) BasisStart(i int) int { return e.laid().bases[i] }

// BasisName is that of the column, or of both as in age:sex.
func (e *Encoding) BasisName(b *Basis) string {
	name := e.Inputs[b.Factors[0].Input].Name
	for _, f := range b.Factors[1:] {
		name += ":" + e.Inputs[f.Input].Name
	}
	return name
}

// BasisOf returns the basis that x[j] belongs to, if any.
func (e *Encoding) BasisOf(j int) (i int, ok bool) {
	i, _ = slices.BinarySearch(e.laid().bases, j+1)
	return i - 1, i > 0
}

func (e *Encoding) basisTerm(j int) Term {
	i, _ := e.BasisOf(j)
	b := &e.Bases[i]
	name := e.BasisName(b)
	return Term{Name: name + "#" + strconv.Itoa(1+j-e.BasisStart(i)), Column: name, Input: b.Factors[0].Input, Kind: OfBasis}
}

// at returns the Degree+1 functions from the first on that may not be zero, by de Boor's recursion. A missing or unseen level has none.
func (f *Factor) at(cell float64) (first int, values [cubic + 1]float64) {
	if f.Knots == nil {
		if cell >= 0 {
			first, values[0] = int(cell), 1
		}
		return first, values
	}
	x := min(max(cell, f.Knots[0]), f.Knots[len(f.Knots)-1])
	for n := len(f.Knots) - 1; n > 1; n -= n / 2 {
		step := 0
		if f.Knots[first+n/2] <= x {
			step = n / 2
		}
		first += step
	}
	var left, right [cubic]float64
	values[0] = 1
	for d := range f.Degree {
		left[d], right[d] = x-f.Knot(first-d), f.Knot(first+1+d)-x
		carried := 0.0
		for r := range d + 1 {
			share := values[r] / (right[r] + left[d-r])
			values[r], carried = carried+right[r]*share, left[d-r]*share
		}
		values[d+1] = carried
	}
	return first, values
}

// writeBasis takes a cell for each factor, the last of which is both if there is only one.
func (w *writer) writeBasis(b *Basis, at int, cell, lastCell float64) {
	f := &b.Factors[0]
	first, values := f.at(cell)
	switch {
	case len(b.Factors) > 1:
		g := &b.Factors[1]
		second, others := g.at(lastCell)
		width := w.e.FactorWidth(g)
		for i, u := range values[:f.Degree+1] {
			for j, v := range others[:g.Degree+1] {
				w.set(at+(first+i)*width+second+j, u*v)
			}
		}
	case b.Rising:
		for j := range first {
			w.set(at+j, 1)
		}
		for i := range f.Degree {
			w.set(at+first+i, sum(values[i+1:]))
		}
	default:
		for i, u := range values[:f.Degree+1] {
			w.set(at+first+i, u)
		}
		if b.Spike != nil && cell == *b.Spike {
			w.set(at+w.e.FactorWidth(f), 1)
		}
	}
}

func sum(values []float64) (total float64) {
	for _, v := range values {
		total += v
	}
	return total
}

func (w *writer) writeBases(cells []float64) {
	cell := func(f *Factor) float64 {
		if f.Knots != nil && math.IsNaN(cells[f.Input]) {
			return w.e.Mean(f.Input)
		}
		return cells[f.Input]
	}
	for i := range w.e.Bases {
		b := &w.e.Bases[i]
		w.writeBasis(b, w.l.bases[i], cell(&b.Factors[0]), cell(&b.Factors[len(b.Factors)-1]))
	}
}

// BasisAt returns the values of basis i that are not zero, for a cell of each factor: a number, or a level's place.
func (e *Encoding) BasisAt(i int, cells ...float64) (index []int32, values []float64) {
	w := writer{e: e}
	w.writeBasis(&e.Bases[i], 0, cells[0], cells[len(cells)-1])
	return w.index, w.values
}

func (e *Encoding) validateBasis(b *Basis) error {
	if len(b.Factors) < 1 || len(b.Factors) > 2 || !e.Sparse {
		return errors.New("a basis needs one or two factors, and sparse rows")
	}
	for _, f := range b.Factors {
		if f.Input < 0 || f.Input >= len(e.Inputs) {
			return errors.New("a basis has no such input")
		}
		in, knots := &e.Inputs[f.Input], f.Knots
		levels := knots == nil && f.Degree == 0 && in.Kind == table.Category && len(b.Factors) == 2
		splines := in.numeric() && f.Degree >= 1 && f.Degree <= cubic && len(knots) > 1 && finite(knots) && slices.IsSorted(knots) &&
			len(slices.Compact(slices.Clone(knots))) == len(knots)
		if !levels && !splines {
			return errors.New("the knots of a basis do not suit its input")
		}
	}
	if b.Rising && b.Spike != nil || len(b.Factors) > 1 && (b.Rising || b.Spike != nil) {
		return errors.New("a basis has more than one form")
	}
	return nil
}
