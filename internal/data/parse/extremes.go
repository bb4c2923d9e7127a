package parse

import (
	"math"

	"github.com/expit-go/expit/internal/advice"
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
	const mostCells = 1 << 19
	return min(rows, int(math.Ceil(float64(rows)*mostCells/p.cells)))
}

// add takes n cells, stride apart.
func (x *extremes) add(cells []float64, stride, n int) {
	for i := range n {
		if v := cells[i*stride]; !math.IsNaN(v) {
			x.high.add(v)
			x.low.add(-v)
			x.n++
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

// note points at a repeated whole number that is far from all the rest, or is
// -9, -99 and so on where nothing else is negative. It is empty if there is none.
func (x *extremes) note(column string) advice.Note {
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
		if e.n > 1 && 2*e.n < x.n && span > 0 && math.Abs(e.value) >= leastCode && e.value == math.Trunc(e.value) && (nines || e.value-e.next > farSpans*span) {
			return advice.Notef("column %q has %.0f more than once, far from all its other values; list it in %s if it stands for no value", column, side.sign*e.value, setting("Missing"))
		}
	}
	return ""
}
