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
	f.runOnce(r.routes.after)
	return f.err
}

// Emit has each later Step hand its Row outputs to emit, as Tiles does.
func (r *Runner[F]) Emit(emit func(output, first int, values []F)) { r.emit = emit }

// streams reports whether the sum v goes straight to the update.
func (r *Runner[F]) streams(v ir.Value) bool { return r.stream != nil && r.stream.of[v] != nil }

// finished takes a piece of the sum v, from number at on, along its route to the update, if it has one.
func (r *Runner[F]) finished(f *frame[F], v ir.Value, at int, sum []F) {
	if !r.streams(v) || len(sum) == 0 {
		return
	}
	way := r.stream.of[v]
	for _, step := range way.steps {
		side := f.totalSide(step)
		shared := f.nodes[step].Args[1-side]
		var operands [2]kernel.Operand[F]
		operands[side].Data, operands[1-side] = sum, f.from(shared, at)
		if n := &f.nodes[shared]; slices.Contains(way.terms, shared) {
			term := grown(&f.term, len(sum))
			kernel.Zip(n.Op.Binary(), term, f.from(n.Args[0], at), f.from(n.Args[1], at), 1, len(sum))
			operands[1-side].Data = term
		}
		kernel.Zip(f.nodes[step].Op.Binary(), sum, operands[0], operands[1], 1, len(sum))
	}
	r.update(way.at+at, sum)
}

// from returns the Shared value v from number at on, or its one number.
func (f *frame[F]) from(v ir.Value, at int) kernel.Operand[F] {
	data := f.at(v)
	return kernel.Operand[F]{Data: data[min(at, len(data)-1):], Scalar: len(data) == 1}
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
