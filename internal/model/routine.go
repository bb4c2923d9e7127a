package model

import (
	"context"
	"sync"

	"github.com/expit-go/expit/internal/compiler/engine"
	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/cpu/kernel"
	"github.com/expit-go/expit/internal/data/rows"
)

// A routine is a compiled program that computes in F, with runners to lend to those who call it at the same time.
type routine[F kernel.Float] struct {
	plan    *engine.Plan
	sizes   []int // of the outputs
	args    [ir.Slots][]F
	runners sync.Pool
}

// newRoutine compiles the outputs. They may read extra from slot ir.Extra.
func newRoutine[F kernel.Float](p *Parts, b *ir.Builder, extra []float64, outputs ...ir.Value) (*routine[F], error) {
	r, err := compile[F](b, p.Encoding.Sparse, outputs...)
	if err == nil {
		r.args[ir.Theta], r.args[ir.Extra] = as[F](p.Theta), as[F](extra)
	}
	return r, err
}

// compile is newRoutine for outputs that read no parameters.
func compile[F kernel.Float](b *ir.Builder, sparse bool, outputs ...ir.Value) (_ *routine[F], err error) {
	r := &routine[F]{}
	for i, v := range outputs {
		outputs[i], r.sizes = b.PerRow(v), append(r.sizes, b.Size(v))
	}
	r.plan, err = engine.CompileValues(b, sparse, outputs...)
	return r, err
}

// outputs lists the sizes of the outputs, of which a nil routine has none.
func (r *routine[F]) outputs() []int {
	if r == nil {
		return nil
	}
	return r.sizes
}

// as converts values, or borrows them if they are of that type already.
func as[F kernel.Float](values []float64) []F {
	converted, ok := any(values).([]F)
	if !ok {
		converted = make([]F, len(values))
		kernel.Convert(converted, values)
	}
	return converted
}

// A sink is where a routine's outputs go, and what they must be.
type sink[Out kernel.Float] struct {
	outputs [][]Out // nil for one that is not wanted
	at      int     // the row of the outputs at which a block starts
	finite  bool    // an infinity is as bad as NaN
	// rows, unless nil, is the input, which nobody has yet found to be finite.
	rows []Out
}

// run writes the outputs for a block, and returns its first row that has a bad number, or b.N.
// The scales are slot ir.Scales.
func run[F, Out kernel.Float](ctx context.Context, r *routine[F], b *rows.Block, to sink[Out], scales ...F) (bad int, err error) {
	runner, ok := r.runners.Get().(*engine.Runner[F])
	if !ok {
		runner = engine.NewRunner[F](r.plan)
	}
	defer r.runners.Put(runner)
	var mu sync.Mutex
	bad = b.N
	check := func(first, size, position int) {
		if position >= 0 {
			mu.Lock()
			defer mu.Unlock()
			bad = min(bad, first+position/size)
		}
	}
	args := r.args
	args[ir.Scales] = scales
	err = runner.Tiles(ctx, b, func(i, first int, values []F) {
		size := r.sizes[i]
		if i == 0 && to.rows != nil {
			check(first, b.Cols, firstBad(to.rows[first*b.Cols:][:len(values)/size*b.Cols], true))
		}
		check(first, size, firstBad(values, to.finite))
		if i < len(to.outputs) && to.outputs[i] != nil {
			kernel.Convert(to.outputs[i][(to.at+first)*size:][:len(values)], values)
		}
	}, args[:]...)
	return bad, err
}
