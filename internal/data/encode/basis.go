package encode

import (
	"errors"
	"math"
	"math/bits"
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

// basisWidth is at most one past mostProducts.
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
	return int(min(width, mostProducts+1))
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

// A spline is a factor with its functions between each two knots, as polynomials in the share of the way from one to the other.
type spline struct {
	*Factor
	width  int
	pieces []piece
	starts []uint64 // of the pieces, as orderedBits
}

// orderedBits ascend as numbers do, and compare in half the time.
func orderedBits(x float64) uint64 {
	raw := math.Float64bits(x)
	return raw ^ (uint64(int64(raw)>>63) | 1<<63)
}

type piece struct {
	from, scale float64
	powers      [cubic + 1][cubic + 1]float64 // by power, and then by function
}

// spline follows de Boor's recursion, in which each function passes a share of itself on to the next.
func (e *Encoding) spline(f *Factor) spline {
	s := spline{Factor: f, width: e.FactorWidth(f)}
	for i := range len(f.Knots) - 1 {
		length := f.Knots[i+1] - f.Knots[i]
		p := piece{from: f.Knots[i], scale: 1 / length}
		p.powers[0][0] = 1
		for d := range f.Degree {
			before := p.powers
			for r := range d + 1 {
				span := f.Knot(i+r+1) - f.Knot(i+r-d)
				for n := range d + 1 {
					same, higher := before[n][r]*(p.from-f.Knot(i+r-d))/span, before[n][r]*length/span
					p.powers[n][r], p.powers[n][r+1] = p.powers[n][r]-same, p.powers[n][r+1]+same
					p.powers[n+1][r], p.powers[n+1][r+1] = p.powers[n+1][r]-higher, p.powers[n+1][r+1]+higher
				}
			}
		}
		s.pieces, s.starts = append(s.pieces, p), append(s.starts, orderedBits(p.from))
	}
	return s
}

// at sets the Degree+1 functions from the first on that may not be zero. A missing or unseen level has none.
func (s *spline) at(values *[cubic + 1]float64, cell float64) (first int) {
	if s.Knots == nil {
		if values[0] = 0; cell >= 0 {
			first, values[0] = int(cell), 1
		}
		return first
	}
	for n, key := len(s.starts), orderedBits(cell); n > 1; n -= n >> 1 {
		_, below := bits.Sub64(key, s.starts[first+n>>1], 0) // without a branch, which rows would mispredict
		first += n >> 1 &^ -int(below)
	}
	p := &s.pieces[first]
	t := (cell - p.from) * p.scale
	if t < 0 {
		t = 0
	} else if t > 1 {
		t = 1
	}
	if s.Degree == 1 {
		values[0], values[1] = 1-t, t
		return first
	}
	for r := range values {
		values[r] = ((p.powers[3][r]*t+p.powers[2][r])*t+p.powers[1][r])*t + p.powers[0][r]
	}
	return first
}

// writeBasis takes a cell for each factor, the last of which is both if there is only one.
func (w *writer) writeBasis(i, at int, cell, lastCell float64) {
	var values, others [cubic + 1]float64
	b, f := &w.e.Bases[i], &w.l.splines[i][0]
	switch first := f.at(&values, cell); {
	case len(b.Factors) > 1:
		g := &w.l.splines[i][1]
		second := g.at(&others, lastCell)
		for i, u := range values[:f.Degree+1] {
			for j, v := range others[:g.Degree+1] {
				w.set(at+(first+i)*g.width+second+j, u*v)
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
		j := int32(at + first)
		n := len(w.index) + f.Degree + 1
		w.index, w.values = append(w.index, j, j+1, j+2, j+3)[:n], append(w.values, values[0], values[1], values[2], values[3])[:n]
		if b.Spike != nil && cell == *b.Spike {
			w.set(at+f.width, 1)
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
		w.writeBasis(i, w.l.bases[i], cell(&b.Factors[0]), cell(&b.Factors[len(b.Factors)-1]))
	}
}

// BasisAt returns the values of basis i that may not be zero, for a cell of each factor: a number, or a level's place.
func (e *Encoding) BasisAt(i int, cells ...float64) (index []int32, values []float64) {
	w := writer{e: e, l: e.laid()}
	w.writeBasis(i, 0, cells[0], cells[len(cells)-1])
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
	if e.basisWidth(b) > mostProducts {
		return errors.New("a basis is too wide")
	}
	if b.Rising && b.Spike != nil || len(b.Factors) > 1 && (b.Rising || b.Spike != nil) {
		return errors.New("a basis has more than one form")
	}
	return nil
}
