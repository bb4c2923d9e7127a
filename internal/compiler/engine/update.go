package engine

import (
	"context"
	"slices"

	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/cpu/kernel"
	"github.com/expit-go/expit/internal/cpu/team"
	"github.com/expit-go/expit/internal/data/rows"
)

// Gradient is the output that Step hands to its update.
const Gradient = 1

// Step is Sum on one mini-batch, but hands the Gradient output to update in pieces, each with its position. Several
// goroutines call update at once, and it may change the arguments at those positions. Where it can, a piece goes there
// as soon as its sum is finished, while it is in the cache; the Gradient output is then not valid.
//
// next picks the rows that will follow from the same block, so that they can be fetched early. It may be empty.
func (r *Runner[F]) Step(ctx context.Context, batch *rows.Block, next []int32, update func(at int, grad []F), args ...[]F) error {
	if r.routes == nil {
		r.routes = r.plan.findRoutes()
	}
	r.update, r.next = update, next
	defer func() { r.update, r.next, r.stream = nil, nil, nil }()
	if r.routes.of == nil || batch.N == 0 {
		if err := r.Sum(ctx, batch, args...); err != nil {
			return err
		}
		r.updateWhole()
		return nil
	}
	r.stream = r.routes
	f := r.begin(ctx, args)
	if err := r.runBlock(batch); err != nil {
		return err
	}
	f.runOnce(r.routes.others)
	return f.err
}

// A route leads from a sum to its place in the gradient, by way of steps that each combine it with a Shared value.
type route struct {
	at    int
	steps []ir.Value
}

// routes says how the gradient can be made piece by piece.
type routes struct {
	of     []*route   // by sum; nil if the gradient cannot be made so
	others []ir.Value // the steps on totals that are on no route
}

// findRoutes looks for a route to each part of the gradient. The update changes the arguments meanwhile, so no step on
// totals may read those.
func (p *Plan) findRoutes() *routes {
	gradient, readers := p.program.Outputs[Gradient], p.readers()
	parts := []ir.Value{gradient}
	if p.nodes[gradient].Op == ir.Concat {
		parts = p.nodes[gradient].Args
	}
	found := &routes{of: make([]*route, len(p.nodes))}
	onRoute, at := map[ir.Value]bool{gradient: true}, 0
	for _, part := range parts {
		way, v := &route{at: at}, part
		for ; readers[v] == 1 && p.nodes[v].Op.Kind() == ir.Binary; v = p.nodes[v].Args[p.totalSide(v)] {
			way.steps, onRoute[v] = slices.Insert(way.steps, 0, v), true
			if other := p.nodes[v].Args[1-p.totalSide(v)]; p.nodes[other].Class != ir.Shared {
				return new(routes)
			}
		}
		if n := &p.nodes[v]; n.Op != ir.Outer && n.Op != ir.SumRows || readers[v] > 1 || n.Size != p.nodes[part].Size {
			return new(routes)
		}
		found.of[v], at = way, at+p.nodes[v].Size
	}
	for _, v := range p.after {
		if slices.ContainsFunc(p.nodes[v].Args, func(a ir.Value) bool { return p.values[a].space == ir.Theta }) {
			return new(routes)
		}
		if !onRoute[v] {
			found.others = append(found.others, v)
		}
	}
	return found
}

// totalSide is the side of the binary op v that a sum comes from.
func (p *Plan) totalSide(v ir.Value) int {
	if p.nodes[p.nodes[v].Args[0]].Class == ir.Total {
		return 0
	}
	return 1
}

// streams reports whether the sum v goes straight to the update.
func (r *Runner[F]) streams(v ir.Value) bool { return r.stream != nil && r.stream.of[v] != nil }

// finished takes a piece of the sum v, from number at on, along its route to the update, if it has one.
func (r *Runner[F]) finished(f *frame[F], v ir.Value, at int, sum []F) {
	if !r.streams(v) || len(sum) == 0 {
		return
	}
	way := r.stream.of[v]
	for _, step := range way.steps {
		node, side := &f.nodes[step], f.totalSide(step)
		var operands [2]kernel.Operand[F]
		shared := f.at(node.Args[1-side])
		operands[side].Data = sum
		operands[1-side] = kernel.Operand[F]{Data: shared[min(at, len(shared)-1):], Scalar: len(shared) == 1}
		kernel.Zip(node.Op.Binary(), sum, operands[0], operands[1], 1, len(sum))
	}
	r.update(way.at+at, sum)
}

// updateWhole shares out the update of a gradient that is complete.
func (r *Runner[F]) updateWhole() {
	r.slices = slicesFor(len(r.Output(Gradient)))
	team.Run(r.updateAll, r.slices, r.slices)
}

func (r *Runner[F]) updateSlice(_, slice int) {
	grad := r.Output(Gradient)
	lo, hi := share(len(grad), slice, r.slices, 16)
	r.update(lo, grad[lo:hi])
}
