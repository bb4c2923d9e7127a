package engine

import (
	"math"
	"slices"

	"github.com/expit-go/expit/internal/compiler/ir"
)

// The schedule decides which steps on a tile run together, so that their values take fewer trips through the cache.
// A product takes in the bias and the ReLU that follow it. Steps that work line by line form stages, which run a few
// lines at a time. Neither changes a bit of any result.

// An activation is what a product does to its sums before it stores them: it adds a bias, and raises them to a floor.
type activation struct {
	bias  ir.Value
	floor float64
}

// fuseActivations rewrites max(x·w + bias, floor), and x·w + bias alone, as one product, where nothing else reads the
// values in between. Those become empty.
func (p *Plan) fuseActivations() {
	readers := p.readers()
	takeOver := func(v, product ir.Value, a *activation) {
		if &p.nodes[0] == &p.program.Nodes[0] {
			p.nodes = slices.Clone(p.nodes)
		}
		p.nodes[v], p.values[v].activation = p.nodes[product], a
		p.nodes[product], p.values[product].activation = ir.Node{Op: ir.Arg}, nil
	}
	for i := range p.nodes {
		v, n := ir.Value(i), p.nodes[i]
		if n.Op != ir.Add && n.Op != ir.Max {
			continue
		}
		for side, a := range n.Args {
			product, b := &p.nodes[a], n.Args[1-side]
			other, begun := &p.nodes[b], p.values[a].activation
			switch {
			case product.Op != ir.MatMul || product.Class != ir.Row || p.values[product.Args[0]].sparse:
			case readers[a] > 1 || other.Class != ir.Shared || product.Size != n.Size:
			case n.Op == ir.Add && begun == nil && other.Size == n.Size:
				takeOver(v, a, &activation{b, math.Inf(-1)})
			case n.Op == ir.Max && begun != nil && other.Op == ir.Const && other.Size == 1 && !math.IsNaN(other.Data[0]):
				takeOver(v, a, &activation{begun.bias, max(begun.floor, other.Data[0])})
			}
		}
	}
}

// readers counts how often each value is an argument or an output.
func (p *Plan) readers() []int32 {
	count := make([]int32, len(p.nodes))
	for v := range p.nodes {
		for _, a := range p.nodes[v].Args {
			count[a]++
		}
		if then := p.values[v].activation; then != nil {
			count[then.bias]++
		}
	}
	for _, v := range p.program.Outputs {
		count[v]++
	}
	return count
}

// A stage is one step, or several whose line i depends on line i alone.
type stage struct {
	steps []ir.Value
	lines int     // of each of its steps, or 0 if no other can join it
	done  float32 // the share of the tile's work that is done after it
}

// lineByLine reports whether each line of step v comes from one line of each argument, at a steady pace.
func (p *Plan) lineByLine(v ir.Value) bool {
	n, val := &p.nodes[v], &p.values[v]
	if n.Size == 1 || val.sparse {
		return false
	}
	return n.Op.Kind() == ir.Unary || n.Op.Kind() == ir.Binary && len(val.runs) == 1 || n.Op == ir.SumRows || n.Op == ir.MaxRows
}

// schedule groups the steps of a tile into stages, and notes for each value the stage after which it is ready.
func (p *Plan) schedule() {
	steps, latest := p.perTile, map[int]int{} // the latest stage with so many lines
	p.stages = make([]stage, 0, len(steps))
	for i := range p.nodes {
		v, n, val := ir.Value(i), &p.nodes[i], &p.values[i]
		if len(steps) == 0 || steps[0] != v {
			val.stage = -1
			for _, a := range n.Args {
				val.stage = max(val.stage, p.values[a].stage)
			}
			if val.paired {
				val.stage = p.values[val.twin].stage
			}
			continue
		}
		next := stage{steps: steps[:1:1]}
		if steps = steps[1:]; p.lineByLine(v) {
			if s, ok := latest[n.Size]; ok && p.joins(v, s) {
				val.stage, p.stages[s].steps = s, append(p.stages[s].steps, v)
				continue
			}
			next.lines, latest[n.Size] = n.Size, len(p.stages)
		}
		val.stage, p.stages = len(p.stages), append(p.stages, next)
	}
}

// joins reports whether step v can run in stage s, and would gain by it.
func (p *Plan) joins(v ir.Value, s int) bool {
	steps := p.stages[s].steps
	gains := s == len(p.stages)-1
	for _, a := range p.nodes[v].Args {
		val := &p.values[a]
		made := slices.Contains(steps, a) || val.paired && slices.Contains(steps, val.twin)
		if val.stage >= s && !made {
			return false
		}
		gains = gains || made || p.nodes[a].Class == ir.Row && p.nodes[a].Size > 1 &&
			slices.ContainsFunc(steps, func(u ir.Value) bool { return slices.Contains(p.nodes[u].Args, a) })
	}
	return gains && len(steps) < longestStage
}

// longestStage keeps the search above short. A longer chain would not keep its bands in the cache anyway.
const longestStage = 32

// order lists all values, each after its arguments, stage by stage.
func (p *Plan) order() []ir.Value {
	order := make([]ir.Value, len(p.nodes))
	for v := range order {
		order[v] = ir.Value(v)
	}
	slices.SortStableFunc(order, func(a, b ir.Value) int { return p.values[a].stage - p.values[b].stage })
	return order
}

// measure adds up the cost of a row, and notes how much of it is spent by the end of each stage.
func (p *Plan) measure() {
	for i := range p.stages {
		for _, v := range p.stages[i].steps {
			p.cost += p.cycles(v)
		}
		p.stages[i].done = float32(p.cost)
	}
	for i := range p.stages {
		p.stages[i].done /= float32(p.cost)
	}
}
