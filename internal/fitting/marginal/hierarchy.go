package marginal

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/cpu/kernel"
	"github.com/expit-go/expit/internal/fitting/linalg"
	"github.com/expit-go/expit/internal/fitting/objective"
	"github.com/expit-go/expit/optimizers"
)

// A Hierarchy states a fit's learned priors for a sampler that draws their strengths too.
//
// The sampler moves the weights as if the strengths were at a reference. Each weight, along its prior's axes, is then
// shrunk as far as its posterior would be under the strengths in hand. A weight that many rows determine stays as it is,
// and one that only the prior holds scales with its deviation. So each is centred or not as suits it, and no funnel is left.
type Hierarchy struct {
	*Fit
	terms []*term
	pins  []pin
	// intercept is where in θ a free one starts, and crossed has the Hessian's column for each of its scores.
	intercept int
	crossed   [][]float64
}

// A term is a prior with its weights along its axes. What has a number for each lies run after run.
type term struct {
	*Prior
	places     []int32                // in θ, run after run
	axes, dual kernel.Matrix[float64] // a row for each axis; each dual has a product of 1 with its own axis, and 0 with the others
	shares     [][]float64            // of each matrix
	// centres, unless nil, has the mean feature of each of the places. Its intercept makes up for the mean of any change.
	centres    []float64
	intercepts []int
	mode       []float64
	// Under the precision λ, a weight's posterior variance is the reference's over fromData + perPrecision·λ.
	fromData, perPrecision []float64
	// Each strength's logarithm is the reference's plus step times the sampler's coordinate. Its deviation, the
	// square root of the dispersion over it, has an exponential prior of the given mean.
	steps, means []float64
}

// A pin holds the sum of a softmax's free coefficients of one feature, on which nothing depends.
type pin struct {
	at             int
	sum, precision float64
}

// Hierarchy moves the fit to strengths that are typical of their posterior, at the given dispersion. Under the prior of each, the typical change
// that its term makes to a score has the given mean. The parameters at held get so much more precision in the factor.
func (f *Fit) Hierarchy(dispersion, mean float64, held []int, precision float64) (*Hierarchy, error) {
	h, change := &Hierarchy{Fit: f}, dispersion/f.Dispersion
	f.Dispersion, f.Progress = dispersion, nil
	if err := h.findIntercept(); err != nil {
		return nil, err
	}
	for _, prior := range f.Priors {
		floats.Scale(change, prior.Strengths)
		t, curvatures, err := h.newTerm(prior)
		if err != nil {
			return nil, err
		}
		t.refer(curvatures, f.Dispersion, mean, f.rowsCurvature*float64(f.p.Outputs()))
		if !f.p.Unlimited(t.At, t.Size) { // shrinking along the axes could cross a bound
			t.fromData, t.perPrecision = slices.Repeat([]float64{1}, len(curvatures)), make([]float64, len(curvatures))
		}
		h.terms = append(h.terms, t)
	}
	if err := f.factorise(); err != nil {
		return nil, err
	}
	if err := f.descend(optimizers.Stop{MaxIter: 10}); err != nil && !errors.As(err, new(*optimizers.NotConvergedError)) {
		return nil, err
	}
	for _, j := range held {
		*f.diagonal(f.data, j) += f.Dispersion * precision
	}
	for _, t := range h.terms {
		r := newRoom(t)
		t.gather(r, f.Theta)
		t.along(r.before, t.axes, r)
		t.mode = r.before
	}
	for _, j := range f.freeSums() {
		if k := f.p.Outputs(); f.p.Unlimited(j, k) {
			h.pins = append(h.pins, pin{j, floats.Sum(f.Theta[j:][:k]), *f.diagonal(f.data, j) / float64(k+1)})
		}
	}
	return h, f.factorise()
}

func (h *Hierarchy) findIntercept() error {
	p, i := h.p, h.p.Intercept()
	if i < 0 || p.Params[i].Penalised || h.priorOf(p.Params[i]) != nil || !p.Unlimited(p.Params[i].At, p.Outputs()) {
		return nil
	}
	h.intercept = p.Params[i].At
	for c := range p.Outputs() {
		unit, column := make([]float64, len(h.Theta)), make([]float64, len(h.Theta))
		unit[h.intercept+c] = p.Weight
		if err := p.HessianTimes(column, h.Theta, unit); err != nil || !(column[h.intercept+c] > 0) {
			h.crossed = nil
			return err
		}
		h.crossed = append(h.crossed, column)
	}
	return nil
}

// newTerm also returns the rows' curvature along each weight, beyond what the intercept explains. Axes that the prior treats alike are turned until that is diagonal too.
func (h *Hierarchy) newTerm(prior *Prior) (t *term, curvatures []float64, _ error) {
	n, rank := prior.Order, len(prior.Axes)
	t = &term{Prior: prior, places: ir.Table(prior.Size, func(i int) int {
		first, _ := prior.Run(i / n)
		return first + i%n*prior.Width()
	})}
	for i := 0; i < len(t.places) && len(h.crossed) == t.Width(); i++ {
		c := i / n % t.Width()
		t.centres = append(t.centres, h.crossed[c][t.places[i]]/h.crossed[c][h.intercept+c])
		t.intercepts = append(t.intercepts, h.intercept+c)
	}
	var cells []float64 // of each run's upper half
	total := mat.NewSymDense(n, nil)
	h.eachCell(h.data, prior, func(cell *float64, row, column int, _ float64) {
		const nearlyAll = 1 - 1e-14 // so that a term which only repeats the intercept keeps a size
		r, x := len(cells)/(n*(n+1)/2), *cell
		if t.centres != nil {
			x -= nearlyAll * t.centres[r*n+row] * h.crossed[r%t.Width()][t.places[r*n+column]]
		}
		cells = append(cells, x)
		total.SetSym(row, column, total.At(row, column)+x)
	})
	axes, inverse := mat.NewDense(rank, n, slices.Concat(prior.Axes...)), new(mat.Dense)
	if err := inverse.Solve(axes, mat.NewDiagDense(rank, slices.Repeat([]float64{1}, rank))); err != nil {
		return nil, nil, err
	}
	dual := mat.DenseCopyOf(inverse.T())
	for lo, hi := 0, 1; lo < rank; lo, hi = hi, hi+1 {
		for hi < rank && prior.Shares[0][hi] == prior.Shares[0][lo] {
			hi++
		}
		var curvature, turn mat.Dense
		var eigen mat.EigenSym
		alike := dual.Slice(lo, hi, 0, n)
		if curvature.Product(alike, total, alike.T()); !eigen.Factorize(mat.NewSymDense(hi-lo, curvature.RawMatrix().Data), true) {
			return nil, nil, errIndefinite
		}
		eigen.VectorsTo(&turn)
		for _, m := range []*mat.Dense{axes, dual} {
			rows := m.Slice(lo, hi, 0, n).(*mat.Dense)
			rows.Mul(turn.T(), rows)
		}
	}
	t.axes, t.dual = linalg.Dense(axes.RawMatrix().Data, rank, n), linalg.Dense(dual.RawMatrix().Data, rank, n)
	t.shares = make([][]float64, len(prior.Shares))
	for r, run := range slices.Collect(slices.Chunk(cells, n*(n+1)/2)) {
		_, factor := prior.Run(r)
		for i := range rank {
			var sum float64
			for row, v, at := 0, dual.RawRowView(i), 0; row < n; row, at = row+1, at+n-row {
				sum += v[row] * (2*kernel.Dot(v[row:], run[at:]) - v[row]*run[at])
			}
			curvatures = append(curvatures, max(sum, 0))
			for j := range t.shares {
				t.shares[j] = append(t.shares[j], factor*prior.Shares[j][i])
			}
		}
	}
	return t, curvatures, nil
}

// refer sets the reference. The marginal likelihood may peak at a deviation of 0 or of infinity, where the posterior has no mass.
// So a variance is raised by as much as the rows cannot tell from 0, and kept within its prior.
// The term's summed curvature, over that of the rows, is the variance that it gives a score for each unit of its own.
func (t *term) refer(curvatures []float64, dispersion, mean, ofRows float64) {
	const fromPrior = 0.25 // about the precision that a strength's logarithm has under its prior
	for j, shares := range t.shares {
		var sum, squares float64
		for i, share := range shares {
			if share > 0 {
				sum, squares = sum+curvatures[i]/share, squares+curvatures[i]/share*curvatures[i]/share
			}
		}
		t.means = append(t.means, mean/math.Sqrt(cmp.Or(sum/ofRows, 1)))
		t.Strengths[j] = 1 / min(1/t.Strengths[j]+1/math.Sqrt(squares), t.means[j]*t.means[j]/dispersion)
	}
	information := make([]float64, len(t.shares))
	for i, curvature := range curvatures {
		precision := t.precision(t.Strengths, i)
		t.fromData, t.perPrecision = append(t.fromData, curvature/(curvature+precision)), append(t.perPrecision, 1/(curvature+precision))
		for j, strength := range t.Strengths {
			part := t.fromData[i] * strength * t.shares[j][i] / precision
			information[j] += part * part / 2
		}
	}
	for _, fromRows := range information {
		t.steps = append(t.steps, 1/math.Sqrt(fromRows+fromPrior))
	}
}

func (t *term) precision(strengths []float64, i int) (sum float64) {
	for j, strength := range strengths {
		sum += strength * t.shares[j][i]
	}
	return sum
}

// A room is one chain's memory for a term.
type room struct {
	weights                             []float64
	before, after, precision, shrink, v []float64 // along the axes
	strengths                           []float64
	scratch                             kernel.Scratch
}

func newRoom(t *term) *room {
	vector := func() []float64 { return make([]float64, len(t.fromData)) }
	return &room{weights: make([]float64, t.Size), before: vector(), after: vector(), precision: vector(), shrink: vector(), v: vector(), strengths: slices.Clone(t.Strengths)}
}

// gather copies the term's part of theta to the room, and along multiplies that with some rows.
func (t *term) gather(r *room, theta []float64) {
	for i, j := range t.places {
		r.weights[i] = theta[j]
	}
}

func (t *term) along(dst []float64, rows kernel.Matrix[float64], r *room) {
	kernel.MatMul(linalg.Dense(dst, t.Runs(), rows.Rows), linalg.Dense(r.weights, t.Runs(), t.Order), rows.T(), false, &r.scratch)
}

// add adds some rows to theta, so many times each, and leaves the change in the room.
func (t *term) add(theta []float64, rows kernel.Matrix[float64], times []float64, r *room) {
	kernel.MatMul(linalg.Dense(r.weights, t.Runs(), t.Order), linalg.Dense(times, t.Runs(), rows.Rows), rows, false, &r.scratch)
	for i, j := range t.places {
		theta[j] += r.weights[i]
	}
}

// Problem is the objective without the learned priors.
func (h *Hierarchy) Problem() *objective.Problem { return h.p }

// Strengths is the number of the sampler's coordinates for them.
func (h *Hierarchy) Strengths() int { return len(h.ranges) }

// Held counts the directions in θ that the learned priors and the pins hold.
func (h *Hierarchy) Held() int {
	count := len(h.pins)
	for _, t := range h.terms {
		count += len(t.mode)
	}
	return count
}

// Deviation is that of parameter j given some of the others, and 0 if it repeats them.
func (h *Hierarchy) Deviation(j int) float64 {
	if pivot := h.factors[j%len(h.factors)].Pivot(int(h.layout.places[j])); pivot > 0 {
		return math.Sqrt(h.Dispersion / pivot)
	}
	return 0
}

// A Chain is one chain's use of a Hierarchy.
type Chain struct {
	*Hierarchy
	rooms  []*room
	parts  [][]float64
	moving []int // the parameters that repeat no others
}

// NewChain returns one.
func (h *Hierarchy) NewChain() *Chain {
	c := &Chain{Hierarchy: h, parts: h.layout.spread(h.Theta)}
	for _, t := range h.terms {
		c.rooms = append(c.rooms, newRoom(t))
	}
	for j := range h.Theta {
		if h.Deviation(j) > 0 {
			c.moving = append(c.moving, j)
		}
	}
	return c
}

// Size is that of z.
func (c *Chain) Size() int { return len(c.moving) }

// Push multiplies z by a root of the Laplace covariance at the reference.
func (c *Chain) Push(dst, z []float64) {
	clear(dst)
	for i, j := range c.moving {
		dst[j] = z[i]
	}
	c.substitute(dst, (*linalg.SparseCholesky).Back)
}

// Pull multiplies by that root's transpose, and destroys slope.
func (c *Chain) Pull(dst, slope []float64) {
	c.substitute(slope, (*linalg.SparseCholesky).Forward)
	for i, j := range c.moving {
		dst[i] = slope[j]
	}
}

func (c *Chain) substitute(v []float64, solve func(*linalg.SparseCholesky, []float64)) {
	for m, part := range c.parts {
		for j := m; j < len(v); j += len(c.parts) {
			part[c.layout.places[j]] = v[j]
		}
		solve(c.factors[m], part)
		for j := m; j < len(v); j += len(c.parts) {
			v[j] = part[c.layout.places[j]]
		}
	}
	linalg.Scale(v, math.Sqrt(c.Dispersion))
}

// Shrink takes theta from the reference to the strengths that x stands for.
func (c *Chain) Shrink(theta, x []float64) {
	for n, t := range c.terms {
		r := c.rooms[n]
		clear(r.precision)
		for j, reference := range t.Strengths {
			r.strengths[j], x = reference*math.Exp(t.steps[j]*x[0]), x[1:]
			kernel.Axpy(r.precision, r.strengths[j], t.shares[j])
		}
		t.gather(r, theta)
		t.along(r.before, t.axes, r)
		for i, precision := range r.precision {
			r.shrink[i] = 1 / (t.fromData[i] + t.perPrecision[i]*precision)
		}
		kernel.Map(kernel.Sqrt, r.shrink, r.shrink)
		for i, a := range r.shrink {
			r.after[i] = a * (r.before[i] + (a-1)*t.mode[i])
			r.v[i] = r.after[i] - r.before[i]
		}
		t.add(theta, t.dual, r.v, r)
		for i, centre := range t.centres {
			theta[t.intercepts[i]] -= centre * r.weights[i]
		}
	}
}

// Energy returns minus the log density of the priors at the theta that Shrink has left, with its Jacobian, but for the power of the noise's
// deviation that Held gives. It takes slope, the gradient of the rest by theta, to that of all by what Shrink was given, and
// writes the gradient by x. It also returns the derivative by the logarithm of the noise's deviation.
func (c *Chain) Energy(slope, grad, theta []float64, noise float64) (energy, byNoise float64) {
	unit, squares := 1/(noise*noise), 0.0
	for _, pin := range c.pins {
		k := c.p.Outputs()
		off := floats.Sum(theta[pin.at:][:k]) - pin.sum
		squares += pin.precision * off * off
		floats.AddConst(unit*pin.precision*off, slope[pin.at:][:k])
	}
	for n, t := range c.terms {
		r := c.rooms[n]
		t.gather(r, slope)
		for i, centre := range t.centres {
			r.weights[i] -= centre * slope[t.intercepts[i]]
		}
		t.along(r.v, t.dual, r)
		byPrecision := r.before // once that is read
		for i, a := range r.shrink {
			after, precision := r.after[i], r.precision[i]
			byAfter := r.v[i] + unit*precision*after
			squares, r.v[i] = squares+precision*after*after, a*byAfter-r.v[i]
			byPrecision[i] = (unit*after*after - 1/precision + a*a*t.perPrecision[i]*(1-byAfter*(after+a*a*t.mode[i]))) / 2
			r.after[i] = precision * a * a
		}
		t.add(slope, t.axes, r.v, r)
		kernel.Map(kernel.Log, r.after, r.after)
		energy -= floats.Sum(r.after) / 2
		for j, strength := range r.strengths {
			deviation := noise / math.Sqrt(strength) / t.means[j]
			energy, byNoise = energy+deviation-math.Log(deviation), byNoise+deviation-1
			grad[0], grad = t.steps[j]*(strength*kernel.Dot(byPrecision, t.shares[j])+(1-deviation)/2), grad[1:]
		}
	}
	return energy + unit*squares/2, byNoise - unit*squares
}

// Deviations appends each prior's for a typical weight, at the strengths that Shrink has left.
func (c *Chain) Deviations(dst []float64, noise float64) []float64 {
	for n, t := range c.terms {
		prior := *t.Prior
		prior.Strengths = c.rooms[n].strengths
		dst = append(dst, noise*math.Sqrt(prior.Variance()))
	}
	return dst
}
