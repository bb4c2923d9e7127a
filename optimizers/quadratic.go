package optimizers

import (
	"cmp"
	"slices"

	"github.com/expit-go/expit/internal/cpu/kernel"
)

// solveQuadratic returns the y that minimises gᵀ(y−x) + ½(y−x)ᵀH(y−x) under the
// problem's L1 and bounds. Coordinate descent finds which parameters are free;
// since it crawls where columns are correlated, those are then solved for at once.
func (p *Problem) solveQuadratic(h, x, g []float64) []float64 {
	const rounds, settled = 30, 1e-8 // the next step goes on from whatever these reach
	q := quadratic{p: p, h: h, y: slices.Clone(x), grad: slices.Clone(g)}
	q.chooseWorking()
	var total float64
	var solved []float64
	for range rounds {
		gained := q.sweep() + q.sweep()
		// Solve until no parameter is stopped on the way. Sweeping sooner would only free those again.
		cells := q.pattern()
		for range len(q.working) {
			if slices.Equal(cells, solved) || p.cancelled != nil {
				break
			}
			gained += q.solveFree()
			solved, cells = cells, q.pattern()
		}
		if total += gained; gained <= settled*total || p.cancelled != nil {
			break
		}
	}
	return q.y
}

// leastCurvature keeps zeros out of divisions.
const leastCurvature = 1e-100

type quadratic struct {
	p       *Problem
	h       []float64
	y, grad []float64 // the point, and the model's gradient there
	working []int     // the parameters that may move
}

// chooseWorking takes the free parameters, and about as many of the held ones that
// pull hardest. Freeing all at once would make a large and singular system.
func (q *quadratic) chooseWorking() {
	const fewestFreed = 64
	n := len(q.y)
	pulls := q.p.slopes(make([]float64, n), q.y, q.grad)
	var held []int
	for j, y := range q.y {
		if lo, hi := q.p.cell(j, y, 0); lo < hi {
			q.working = append(q.working, j)
		} else {
			held, pulls[j] = append(held, j), pulls[j]*pulls[j]/max(q.h[j*n+j], leastCurvature)
		}
	}
	slices.SortStableFunc(held, func(i, j int) int { return cmp.Compare(pulls[j], pulls[i]) })
	q.working = append(q.working, held[:min(len(held), fewestFreed+len(q.working)/2)]...)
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
	for _, j := range q.working {
		y := q.y[j]
		curvature := max(q.h[j*len(q.y)+j], leastCurvature)
		to := q.p.prox(j, y-q.grad[j]/curvature, 1/curvature)
		gained += curvature * (to - y) * (to - y)
		q.set(j, to)
	}
	return gained
}

// solveFree takes a Newton step in the parameters that sit on no kink or bound,
// stopping each at the first that it meets, and returns a measure of the gain.
func (q *quadratic) solveFree() float64 {
	const overshoot = 1 + 1e-14 // so that rounding leaves no parameter short of its stop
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
	q.p.solver(part, len(free))(d)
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
			q.set(j, min(max(from.y[j]+t*overshoot*d[k], lo), hi))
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
