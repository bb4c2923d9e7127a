package minimize

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/cpu/kernel"
	"github.com/expit-go/expit/internal/fitting/curvature"
	"github.com/expit-go/expit/internal/fitting/objective"
	"github.com/expit-go/expit/optimizers"
)

// A machine is the problem of one score: ½‖w‖² + Σ cost·max(0, 1 − margin), where a row's margin is
// sign·(w·x + intercept + offset). Its dual has a multiplier from 0 to cost for each row, and w = Σ multiplier·sign·x.
type machine struct {
	x                  *objective.ScaledRows
	sign, cost, offset []float64
	multipliers, w     []float64
	// A free intercept asks that the imbalance Σ multiplier·sign be zero. An augmented Lagrangian sees to that:
	// the intercept moves by stiffness times each change of the imbalance, and times all of it after each sweep.
	intercept, imbalance, stiffness float64

	rng     *rand.Rand
	margins []float64
	active  []int // the rows whose multipliers may move
	// primal is the objective at stretch times w and the intercept, and gap is how far at most it is above its minimum.
	primal, gap, stretch float64
}

// newMachines reads each row's sign and cost from the slope of its loss. It returns nil unless that is a hinge's.
func newMachines(p curvature.Problem, x *objective.ScaledRows) ([]*machine, error) {
	const far, hair = 1e6, 1e-9
	b, k, n := p.B, p.Outputs(), x.Block.N
	slopeAt := func(scores ir.Value) ir.Value {
		return b.Replace(map[ir.Value]ir.Value{p.Scores: b.PerRow(b.Spread(scores, k))}, p.Seed)[0]
	}
	pull := b.Map(ir.Neg, slopeAt(b.Const(0)))
	mismatch := b.Const(0)
	for _, margin := range []float64{-far, 1 - hair, 1 + hair, far} {
		slope := slopeAt(b.Mul(b.Map(ir.Sign, pull), b.Const(margin)))
		if margin < 1 {
			slope = b.Add(slope, pull)
		}
		mismatch = b.Add(mismatch, b.Sum(b.Map(ir.Abs, slope)))
	}
	out, err := p.Map(x.Block, make([]float64, len(p.Start)), pull, p.Scores, mismatch)
	if err != nil || slices.Max(out[2]) != 0 {
		return nil, err
	}
	machines := make([]*machine, k)
	for c := range machines {
		m := &machine{x: x, multipliers: make([]float64, n), margins: make([]float64, n), w: make([]float64, x.Block.Cols), rng: rand.New(rand.NewPCG(p.Shuffle, uint64(c)))}
		for i := range n {
			pull := out[0][i*k+c]
			m.sign, m.cost, m.offset = append(m.sign, math.Copysign(1, pull)), append(m.cost, math.Abs(pull)), append(m.offset, out[1][i*k+c])
		}
		if p.Design.Intercept {
			const share = 0.1 // of a typical row's squared length, which each step is shortened by
			m.stiffness = share * max(slices.Sorted(slices.Values(x.Squares))[n/2], slices.Max(x.Squares)/float64(n))
		}
		machines[c] = m
	}
	return machines, nil
}

func (m *machine) margin(i int) float64 {
	return m.sign[i] * (m.x.Dot(i, m.w) + m.intercept + m.offset[i])
}

// best returns the multiplier of row i that maximises the dual, given the others.
func (m *machine) best(i int, margin float64) float64 {
	curvature := max(m.x.Squares[i]+m.stiffness, math.SmallestNonzeroFloat32)
	return min(max(m.multipliers[i]+(1-margin)/curvature, 0), m.cost[i])
}

// set changes a multiplier, and reports whether it did.
func (m *machine) set(i int, to float64) bool {
	change := (to - m.multipliers[i]) * m.sign[i]
	if change != 0 {
		m.x.Add(m.w, change, i)
		m.multipliers[i], m.imbalance, m.intercept = to, m.imbalance+change, m.intercept+m.stiffness*change
	}
	return change != 0
}

// sweep visits the active rows in random order, and drops those that stay at a bound.
func (m *machine) sweep() {
	m.rng.Shuffle(len(m.active), func(i, j int) { m.active[i], m.active[j] = m.active[j], m.active[i] })
	m.active = slices.DeleteFunc(m.active, func(i int) bool {
		to := m.best(i, m.margin(i))
		return !m.set(i, to) && (to == 0 || to == m.cost[i])
	})
	m.intercept += m.stiffness * m.imbalance
}

// solve finds all multipliers at once, by Newton's method. Sweeps crawl where a few columns outweigh the rest.
func (m *machine) solve(ctx context.Context, gram []float64) {
	n := len(m.cost)
	hessian, moved := make([]float64, n*n), make([]float64, n)
	for k, product := range gram {
		hessian[k] = m.sign[k/n] * m.sign[k%n] * (product + m.stiffness)
	}
	// This is the negated dual, less its present value.
	problem := optimizers.Problem{
		Func: func(grad, to []float64) (value float64, _ error) {
			floats.SubTo(moved, to, m.multipliers)
			for i := range grad {
				slope, change := m.margins[i]-1, kernel.Dot(hessian[i*n:][:n], moved)
				grad[i], value = slope+change, value+moved[i]*(slope+change/2)
			}
			return value, nil
		},
		Curvature: func([]float64) (optimizers.Curvature, error) { return optimizers.Curvature{Matrix: hessian}, nil },
		Lower:     make([]float64, n), Upper: m.cost, Scale: math.SmallestNonzeroFloat32,
	}
	// However that ends, it has lost nothing, and the gap judges it.
	r, _ := optimizers.Minimize(ctx, problem, m.multipliers, optimizers.Newton{}, optimizers.Settings{Stop: dualNewtonStop})
	for i, to := range r.X {
		m.set(i, to)
	}
	m.intercept += m.stiffness * m.imbalance
}

// improve raises the dual, with the rows' Gram matrix if that is not nil, and measures the gap.
func (m *machine) improve(ctx context.Context, gram []float64) {
	const visits = 4 // to each row, between two surveys
	if gram != nil && m.gap > 0 {
		m.solve(ctx, gram)
	}
	for left := visits * len(m.cost); gram == nil && left > 0 && len(m.active) > 0 && ctx.Err() == nil; left -= 1 + len(m.active) {
		m.sweep()
	}
	m.survey()
}

// survey looks at all rows, to find the active ones and the duality gap.
func (m *machine) survey() {
	m.active, m.stretch = m.active[:0], 1
	squares, least := kernel.Dot(m.w, m.w), 1.0
	dual := -squares / 2
	for i, multiplier := range m.multipliers {
		m.margins[i] = m.margin(i)
		if m.best(i, m.margins[i]) != multiplier {
			m.active = append(m.active, i)
		}
		if multiplier < m.cost[i] {
			least = min(least, m.margins[i])
		}
		dual += multiplier * (1 - m.sign[i]*m.offset[i])
	}
	if m.stiffness > 0 {
		dual -= math.Abs(m.imbalance) * (1 + math.Abs(m.intercept))
	}
	primal := func(stretch float64) float64 {
		sum := stretch * stretch * squares / 2
		for i, margin := range m.margins {
			fixed := m.sign[i] * m.offset[i]
			sum += m.cost[i] * max(0, 1-fixed-stretch*(margin-fixed))
		}
		return sum
	}
	// Under a weak prior a margin just short of 1 is costly, and stretching all scores mends it cheaply.
	if m.primal = primal(1); least > 0 && primal(1/least) < m.primal {
		m.primal, m.stretch = primal(1/least), 1/least
	}
	m.gap = max(0, m.primal-dual)
}
