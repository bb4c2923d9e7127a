package trace

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/expit-go/expit/internal/compiler/engine"
	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/data/rows"
)

const checkedRows = 8

// A prober evaluates the cost on a few rows.
type prober struct {
	ctx    context.Context
	sample *rows.Block
	runner *engine.Runner[float64]
	theta  []float64
}

var unitScales = []float64{1, 1}

func (p *prober) cost() float64 {
	must(0, p.runner.Sum(p.ctx, p.sample, p.theta, unitScales))
	return p.runner.Output(0)[0]
}

// checkGradient compares each parameter's gradient with finite differences, in two directions.
func checkGradient(ctx context.Context, g *Graph, src rows.Source, seed uint64) (err error) {
	defer func() {
		if r := recover(); r != nil {
			err = fmt.Errorf("gradient check: %w", caught(r))
		}
	}()
	p := &prober{ctx: ctx, sample: must(src.Sample(ctx, checkedRows, seed)), theta: slices.Clone(g.Start)}
	p.runner = engine.NewRunner[float64](must(engine.Compile(must(g.B.Program(g.Cost)), p.sample.Starts != nil)))
	rng := rand.New(rand.NewPCG(seed, 2))
	if !p.leaveStart(g.Start, rng) {
		return nil // The optimiser reports a cost that is not finite.
	}
	grads := must(engine.Sum(ctx, must(g.B.Program(g.Grads...)), p.sample, p.theta, unitScales))
	for i, param := range g.Params {
		theta, direction := p.theta[param.At:][:param.Size], make([]float64, param.Size)
		for _, balanced := range []bool{false, true}[:min(2, param.Size)] {
			slope := aim(direction, theta, grads[i], balanced, rng)
			if measured, wrong := p.refutes(theta, direction, slope); wrong {
				return fmt.Errorf("the gradient of parameter %q is wrong: it gives a slope of %.6g where finite differences give %.6g; check SymDiff of %s",
					param.Name, slope, measured, suspects(g))
			}
		}
	}
	return nil
}

func suspects(g *Graph) string {
	var names []string
	g.B.Uses(g.Cost, func(n ir.Node) bool {
		if n.Op == ir.Custom {
			names = append(names, n.Func.Name)
		}
		return false
	})
	if names == nil {
		return "the ops it passes through"
	}
	return fmt.Sprintf("%q", names)
}

// leaveStart moves θ off its start, where zeros hide faults and kinks gather, to where the cost is finite.
func (p *prober) leaveStart(start []float64, rng *rand.Rand) bool {
	for _, size := range []float64{1e-1, 1e-4, 1e-8, 1e-12} {
		for i, x := range start {
			p.theta[i] = x * (1 + size*(rng.Float64()-0.5))
			if x == 0 {
				p.theta[i] = size * (rng.Float64() - 0.5)
			}
		}
		if cost := p.cost(); !math.IsNaN(cost - cost) {
			return true
		}
	}
	return false
}

// aim draws a direction relative to θ and returns the gradient's slope along it. A balanced
// one gives each element the same share of the slope, so that no large column hides the others.
func aim(direction, theta, grad []float64, balanced bool, rng *rand.Rand) (slope float64) {
	least := math.Inf(1)
	for i, x := range theta {
		if share := math.Abs(x * grad[i]); share > 0 {
			least = min(least, share)
		}
	}
	for i, x := range theta {
		direction[i] = math.Copysign(x*(0.5+rng.Float64()), grad[i])
		if share := math.Abs(x * grad[i]); balanced && share > 0 {
			direction[i] *= least / share
		}
		slope += direction[i] * grad[i]
	}
	return slope
}

// refutes reports whether differences settle on another slope. No one step suits every scale,
// so one step that agrees acquits. To convict, three in a row must agree with each other, from
// both sides and far above rounding, which they do not at a kink or where the cost is flat.
func (p *prober) refutes(theta, direction []float64, slope float64) (measured float64, wrong bool) {
	const tolerance = 1e-3
	near := func(a, b, within float64) bool { return math.Abs(a-b) <= within*max(math.Abs(a), math.Abs(b)) }
	centre, here := slices.Clone(theta), p.cost()
	defer copy(theta, centre)
	sides := func(h float64) (up, down float64) {
		at := func(h float64) float64 {
			for i := range theta {
				theta[i] = centre[i] + h*direction[i]
			}
			return p.cost()
		}
		return (at(h) - here) / h, (here - at(-h)) / h
	}
	if up, down := sides(1e-5); math.IsNaN(slope-slope) || near((up+down)/2, slope, tolerance) {
		return 0, false
	}
	last, steady := math.NaN(), 0
	for h := 1e-1; h > 1e-13; h /= 4 {
		up, down := sides(h)
		central := (up + down) / 2
		if near(central, slope, tolerance) {
			return 0, false
		}
		steady++
		if !near(up, down, 10*tolerance) || !near(central, last, tolerance/10) || math.Abs(central*h) <= 1e-11*math.Abs(here) {
			steady = 0
		}
		last = central
		if steady >= 2 {
			measured, wrong = central, true
		}
	}
	return measured, wrong
}
