package nuts

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"

	"github.com/expit-go/expit/internal/cpu/kernel"
)

const (
	mostDoublings = 10
	// divergentError is the error in energy at which a trajectory has plainly left the posterior.
	divergentError = 1000
	// quarterTurn is the step that takes a standard normal to an independent draw.
	quarterTurn = math.Pi / 2
	// tripleStep is the longest step of a trajectory. Three such steps are just over a half turn.
	tripleStep = 1.15
)

// A point is a position in the metric's coordinates.
type point struct {
	z, grad []float64
	energy  float64
}

func (p *point) set(q *point) {
	copy(p.z, q.z)
	copy(p.grad, q.grad)
	p.energy = q.energy
}

// An end is a point with its momentum.
type end struct {
	point
	momentum []float64
}

// A tree is a stretch of a trajectory.
type tree struct {
	first, last, sum []float64 // of its momenta
	pick             point     // drawn from its points by their densities
	logWeight        float64   // of their sum
}

// A chain is one Markov chain. A transition allocates nothing.
type chain struct {
	Density
	*metric
	rng     *rand.Rand
	x, grad []float64

	whole    tree // its pick is where the chain is
	branches [mostDoublings]tree
	ends     [2]end

	// Of the last transition.
	startEnergy, accepted float64
	steps                 int
	diverged              bool
	err                   error
}

func newChain(d Density, m *metric, rng *rand.Rand) *chain {
	vector := func() []float64 { return make([]float64, len(m.centre)) }
	newPoint := func() point { return point{z: vector(), grad: vector()} }
	newTree := func() tree { return tree{first: vector(), last: vector(), sum: vector(), pick: newPoint()} }
	c := &chain{Density: d, metric: m, rng: rng, x: vector(), grad: vector(), whole: newTree()}
	for i := range c.branches {
		c.branches[i] = newTree()
	}
	c.ends = [2]end{{newPoint(), vector()}, {newPoint(), vector()}}
	return c
}

// evaluate fills in the energy and its gradient at p.z.
func (c *chain) evaluate(p *point) {
	c.position(c.x, p.z)
	if p.energy, c.err = c.Energy(c.grad, c.x); c.err != nil {
		p.energy = math.NaN()
	}
	c.pull(p.grad, c.grad)
}

// advance takes one leapfrog step. In a coordinate that is nearly normal, the motion under a standard normal is done exactly,
// as a rotation, and only the rest of the gradient causes an error (Shahbaba, Lan, Johnson and Neal, 2014). That allows far longer steps.
func (c *chain) advance(e *end, step float64) {
	sin, cos := math.Sincos(step)
	for i, z := range e.z {
		if p := e.momentum[i] - step/2*(e.grad[i]-c.normal[i]*z); c.normal[i] == 1 {
			e.z[i], e.momentum[i] = cos*z+sin*p, cos*p-sin*z
		} else {
			e.z[i], e.momentum[i] = z+step*p, p
		}
	}
	c.evaluate(&e.point)
	for i, z := range e.z {
		e.momentum[i] -= step / 2 * (e.grad[i] - c.normal[i]*z)
	}
}

// transition moves the chain. It doubles a trajectory until that turns back, and draws from its points
// by their densities (Hoffman and Gelman, 2014; Betancourt, 2017). It returns their mean chance of acceptance.
func (c *chain) transition(step float64) float64 {
	const singleShare, jitter = 0.75, 0.15
	doublings := mostDoublings
	// A posterior that allows such steps is nearly normal. One of them then gives a fresh draw, and a half turn only its mirror image.
	if step > tripleStep && c.rng.Float64() < singleShare {
		doublings = 1
	} else {
		step = min(step, tripleStep)
	}
	step *= 1 + jitter*(c.rng.Float64()-0.5)
	t := &c.whole
	for i := range t.sum {
		t.sum[i] = c.rng.NormFloat64()
	}
	for side, outermost := range [2][]float64{t.first, t.last} {
		copy(outermost, t.sum)
		copy(c.ends[side].momentum, t.sum)
		c.ends[side].set(&t.pick)
	}
	t.logWeight, c.startEnergy = 0, t.pick.energy+kernel.Dot(t.sum, t.sum)/2
	c.accepted, c.steps, c.diverged = 0, 0, false
	for depth, side := 0, 1; depth < doublings; depth++ {
		if c.rng.IntN(2) == 0 {
			side, step, t.first, t.last = 1-side, -step, t.last, t.first
		}
		branch := &c.branches[depth]
		if !c.grow(branch, depth, &c.ends[side], step) || !c.join(t, branch, true) {
			break
		}
	}
	return c.accepted / float64(c.steps)
}

// grow makes t of the next 2^depth steps from e. It reports false if they diverge or turn back.
func (c *chain) grow(t *tree, depth int, e *end, step float64) bool {
	if depth > 0 {
		branch := &c.branches[depth-1]
		return c.grow(t, depth-1, e, step) && c.grow(branch, depth-1, e, step) && c.join(t, branch, false)
	}
	c.advance(e, step)
	c.steps++
	t.logWeight = c.startEnergy - e.energy - kernel.Dot(e.momentum, e.momentum)/2
	if c.diverged = !(t.logWeight > -divergentError) || math.IsInf(t.logWeight, 1); c.diverged {
		return false
	}
	c.accepted += math.Exp(min(t.logWeight, 0))
	copy(t.first, e.momentum)
	copy(t.last, e.momentum)
	copy(t.sum, e.momentum)
	t.pick.set(&e.point)
	return true
}

// join adds the branch that follows t, and reports whether the trajectory still goes on outwards. The whole trajectory favours its new half.
func (c *chain) join(t, branch *tree, favoured bool) bool {
	both := floats.LogSumExp([]float64{t.logWeight, branch.logWeight})
	rival := both
	if favoured {
		rival = t.logWeight
	}
	if t.logWeight = both; c.rng.Float64() < math.Exp(branch.logWeight-rival) {
		t.pick, branch.pick = branch.pick, t.pick
	}
	outwards := func(from, to, sum, more []float64) bool {
		return kernel.Dot(from, sum)+kernel.Dot(from, more) > 0 && kernel.Dot(to, sum)+kernel.Dot(to, more) > 0
	}
	// Each half is also tried with one point of the other, or a whole turn could pass for none.
	goesOn := outwards(t.first, branch.last, t.sum, branch.sum) &&
		outwards(t.first, branch.first, t.sum, branch.first) && outwards(t.last, branch.last, branch.sum, t.last)
	kernel.Axpy(t.sum, 1, branch.sum)
	t.last, branch.last = branch.last, t.last
	return goesOn
}
