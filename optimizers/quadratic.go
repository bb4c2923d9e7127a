package optimizers

import (
	"slices"

	"github.com/expit-go/expit/internal/kernel"
)

// solveQuadratic returns the y that minimises gᵀ(y−x) + ½(y−x)ᵀH(y−x) under the
// problem's L1 and bounds. Coordinate descent finds which parameters are free;
// since it crawls where columns are correlated, those are then solved for at once.
func (p *Problem) solveQuadratic(h, x, g []float64) []float64 {
	n := len(x)
	q := quadratic{p: p, h: h, y: slices.Clone(x), grad: slices.Clone(g)}
	total, exact := 0.0, false
	var solvedFor []float64
	for range 100 + n {
		gained := 0.0
		for range 4 {
			gained += q.sweep()
		}
		if exact && slices.Equal(q.pattern(), solvedFor) {
			break // the sweeps found nothing to free or to hold
		}
		solvedFor = q.pattern()
		gained += q.solveFree()
		if total += gained; gained <= 1e-10*total {
			break
		}
		exact = slices.Equal(q.pattern(), solvedFor)
	}
	return q.y
}

type quadratic struct {
	p       *Problem
	h       []float64
	y, grad []float64 // the point, and the model's gradient there
}

// pattern returns the cell of each parameter, which says whether it is held and on which side of a kink it is.
func (q *quadratic) pattern() []float64 {
	cells := make([]float64, 0, 2*len(q.y))
	for j, y := range q.y {
		lo, hi := q.p.cell(j, y, 0)
		cells = append(cells, lo, hi)
	}
	return cells
}

// set moves one parameter.
func (q *quadratic) set(j int, to float64) {
	if n := len(q.y); to != q.y[j] {
		kernel.Axpy(q.grad, to-q.y[j], q.h[j*n:][:n])
		q.y[j] = to
	}
}

// sweep minimises over each parameter in turn, and returns a measure of the gain.
func (q *quadratic) sweep() (gained float64) {
	for j, y := range q.y {
		curvature := max(q.h[j*len(q.y)+j], 1e-100)
		to := q.p.prox(j, y-q.grad[j]/curvature, 1/curvature)
		gained += curvature * (to - y) * (to - y)
		q.set(j, to)
	}
	return gained
}

// solveFree takes a Newton step in the parameters that sit on no kink or bound,
// stopping each at the first that it meets, and returns a measure of the gain.
func (q *quadratic) solveFree() float64 {
	n := len(q.y)
	slopes := q.p.slopes(make([]float64, n), q.y, q.grad)
	var free []int
	var d []float64
	for j, y := range q.y {
		if lo, hi := q.p.cell(j, y, 0); lo < hi {
			free, d = append(free, j), append(d, -slopes[j])
		}
	}
	part := make([]float64, 0, len(free)*len(free))
	for _, i := range free {
		for _, j := range free {
			part = append(part, q.h[i*n+j])
		}
	}
	Curvature{Matrix: part}.solver(len(free))(d)
	first := 1.0 // where the first parameter is stopped
	for k, j := range free {
		if lo, hi := q.p.cell(j, q.y[j], 0); d[k] != 0 {
			first = min(first, max((lo-q.y[j])/d[k], (hi-q.y[j])/d[k]))
		}
	}
	from := quadratic{y: slices.Clone(q.y), grad: slices.Clone(q.grad)}
	for t := 1.0; ; t = max(t/4, first) {
		for k, j := range free {
			lo, hi := q.p.cell(j, from.y[j], 0)
			q.set(j, min(max(from.y[j]+t*(1+1e-14)*d[k], lo), hi))
		}
		change := (q.p.linearChange(from.y, q.y, from.grad) + q.p.linearChange(from.y, q.y, q.grad)) / 2
		if change <= 0 {
			return -change
		}
		copy(q.y, from.y)
		copy(q.grad, from.grad)
		if !(t > first) {
			return 0
		}
	}
}
