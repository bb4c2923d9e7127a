package parse

import (
	"math"

	"github.com/expit-go/expit/internal/advice"
	"github.com/expit-go/expit/internal/data/table"
)

// extremes follows both ends of a numeric column, to find a code such as -999 among its values.
type extremes struct {
	high, low end // low has the values negated
	n         int
}

// An end is the largest value, how often it came, and the next largest.
type end struct {
	value, next float64
	n           int
}

// sampled is how many of a part's rows are looked at, so that a large file costs no more than a small one.
func (p *plan) sampled(rows int) int {
	const mostCells = 1 << 18
	return min(rows, int(math.Ceil(float64(rows)*mostCells/p.cells)))
}

// add takes n cells, stride apart.
func (x *extremes) add(cells []float64, stride, n int) {
	x.n += n
	high, low := x.high.next, -x.low.next
	for i := range n {
		if v := cells[i*stride]; (v > high || v < low || x.high.n == 0) && !math.IsNaN(v) {
			x.high.add(v)
			x.low.add(-v)
			high, low = x.high.next, -x.low.next
		}
	}
}

func (e *end) add(v float64) {
	switch {
	case e.n == 0:
		*e = end{v, math.Inf(-1), 1}
	case v > e.value:
		*e = end{v, e.value, 1}
	case v == e.value:
		e.n++
	case v > e.next:
		e.next = v
	}
}

// codeNotes points at the first few values that may be codes, in whichever columns have them.
func (p *plan) codeNotes() (notes []advice.Note) {
	const mostNotes = 3
	var codes []float64
	columns := map[float64][]string{}
	for _, c := range p.columns {
		if code, ok := c.extremes.code(); ok {
			if columns[code] == nil {
				codes = append(codes, code)
			}
			columns[code] = append(columns[code], c.Name)
		}
	}
	for _, code := range codes[:min(len(codes), mostNotes)] {
		notes = append(notes, advice.Notef("%.0f comes more than once in %s, far from all other values; list it in %s if it stands for no value", code, table.List(columns[code]), setting("Missing")))
	}
	return notes
}

// code returns a repeated whole number that is far from all the rest, or is
// -9, -99 and so on where nothing else is negative.
func (x *extremes) code() (code float64, ok bool) {
	const leastCode, farSpans = 9, 3
	for _, side := range []struct {
		end, other end
		sign       float64
	}{{x.low, x.high, -1}, {x.high, x.low, 1}} {
		e := side.end
		span := e.next + side.other.next // of the values between the ends, which may both be codes
		if span <= 0 {
			span = e.next + side.other.value
		}
		nines := side.sign < 0 && e.next <= 0 && e.value+1 == math.Pow(10, math.Round(math.Log10(e.value+1)))
		repeated := e.n > 1 && 2*e.n < x.n
		whole := e.value == math.Trunc(e.value) && math.Abs(e.value) >= leastCode
		if repeated && whole && span > 0 && (nines || e.value-e.next > farSpans*span) {
			return side.sign * e.value, true
		}
	}
	return 0, false
}
