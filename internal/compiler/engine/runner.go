package engine

import (
	"context"
	"encoding/json"
	"fmt"
	"math/bits"
	"unsafe"

	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/cpu/kernel"
	"github.com/expit-go/expit/internal/cpu/team"
	"github.com/expit-go/expit/internal/data/rows"
)

// A Runner runs one plan again and again on all cores, and allocates only the
// first time. It serves one caller at a time.
//
// Rows are cut into parts by their number and the program alone, each part has
// its own sums, and those are merged in order. So the number of threads cannot
// change a bit of the result.
type Runner[F kernel.Float] struct {
	// Alone keeps the rows to the caller's core, where the others have runners of their own.
	Alone bool

	plan   *Plan
	tile   int
	frames []*frame[F]
	sums   [][]F // of each part; nil for the first, which sums straight into the totals
	fresh  bool  // no block has been summed yet
	kept   [][]F // by value: the rows of a late sum's argument
	routes *routes

	// The job in hand.
	ctx           context.Context
	block         *rows.Block
	parts, slices int
	emit          func(output, first int, values []F)

	// The Step in hand.
	update func(at int, grad []F)
	stream *routes // nil unless the gradient goes to update piece by piece
	next   []int32

	visit                    func(*rows.Block) error
	run, mergeAll, updateAll team.Job
}

// NewRunner returns a runner that computes in F.
func NewRunner[F kernel.Float](p *Plan) *Runner[F] {
	r := &Runner[F]{plan: p, tile: p.tileRows(int(unsafe.Sizeof(F(0)))), frames: []*frame[F]{newFrame[F](p)}, sums: [][]F{nil}}
	r.visit, r.run, r.mergeAll, r.updateAll = r.runBlock, team.Func(r.runPart), team.Func(r.mergeSlice), team.Func(r.updateSlice)
	return r
}

// newFrame returns a frame with shared memory of its own that holds the constants.
func newFrame[F kernel.Float](p *Plan) *frame[F] {
	f := &frame[F]{Plan: p}
	f.mem[sharedSpace] = aligned[F](p.sharedSize)
	for v := range p.nodes {
		if p.nodes[v].Op == ir.Const {
			kernel.Convert(f.at(ir.Value(v)), p.nodes[v].Data)
		}
	}
	return f
}

// Output returns a Shared or Total output, valid until the next run.
func (r *Runner[F]) Output(i int) []F { return r.frames[0].at(r.plan.program.Outputs[i]) }

// Sum runs the program over all rows of src, or over none if src is nil. The
// arguments are the program's slots, in order.
func (r *Runner[F]) Sum(ctx context.Context, src rows.Source, args ...[]F) error {
	f := r.begin(ctx, args)
	if remote, ok := src.(rows.Remote); ok {
		if err := r.sumRemote(remote, args); err != nil {
			return err
		}
	} else if src != nil {
		if err := src.Each(ctx, r.visit); err != nil {
			return err
		}
	}
	for _, v := range r.plan.sums {
		node, sum := &r.plan.nodes[v], f.at(v)
		if r.fresh {
			reset(node.Op.Binary(), sum)
		}
		if node.Op == ir.Gram {
			mirror(sum, r.plan.nodes[node.Args[0]].Size)
		}
		if k, d := node.Dims[0], node.Dims[1]; node.Op == ir.Moments && ir.Seconds(node.Dims[2]) != ir.Squares {
			mirror(sum[k+k*d:], d)
		}
	}
	f.runOnce(r.plan.after)
	return f.err
}

// RawSums returns the sums over rows of the last run, for Plan.Merge.
func (r *Runner[F]) RawSums() []F {
	sums := make([]F, 0, r.plan.sumSize)
	for _, v := range r.plan.sums {
		sums = append(sums, r.frames[0].at(v)...)
	}
	return sums
}

// Map writes each output, all Row values, to out, row after row.
func (r *Runner[F]) Map(ctx context.Context, b *rows.Block, out [][]float64, args ...[]F) error {
	return r.Tiles(ctx, b, func(i, first int, values []F) {
		kernel.Convert(out[i][first*r.plan.nodes[r.plan.program.Outputs[i]].Size:][:len(values)], values)
	}, args...)
}

// Tiles hands emit each output of each tile, row after row from the first on, while it is in the cache.
// Several goroutines call emit at once.
func (r *Runner[F]) Tiles(ctx context.Context, b *rows.Block, emit func(output, first int, values []F), args ...[]F) error {
	r.begin(ctx, args)
	r.emit = emit
	err := r.runBlock(b)
	r.emit = nil
	return err
}

func (r *Runner[F]) begin(ctx context.Context, args [][]F) *frame[F] {
	f := r.frames[0]
	r.ctx, r.fresh, f.err = ctx, true, nil
	copy(f.mem[:ir.Slots], args)
	if r.stream != nil {
		f.runOnce(r.stream.once)
	} else {
		f.runOnce(r.plan.once)
	}
	return f
}

func (r *Runner[F]) sumRemote(remote rows.Remote, args [][]F) error {
	program, err := json.Marshal(r.plan.program)
	if err != nil {
		return err
	}
	wide := make([][]float64, len(args))
	for i, arg := range args {
		wide[i] = make([]float64, len(arg))
		kernel.Convert(wide[i], arg)
	}
	sums, err := remote.Sums(r.ctx, program, wide)
	if err != nil {
		return err
	}
	if len(sums) != r.plan.sumSize {
		return fmt.Errorf("workers returned %d sums, not %d", len(sums), r.plan.sumSize)
	}
	for _, v := range r.plan.sums {
		kernel.Convert(r.frames[0].at(v), sums[r.plan.values[v].sumAt:][:r.plan.nodes[v].Size])
	}
	r.fresh = false
	return nil
}

// partsFor cuts n rows into a power of two of parts, each worth a thread's while
// and worth the clearing and merging of its own sums.
func (r *Runner[F]) partsFor(n int) int {
	const most, leastCycles, mostSums = 64, 16_000, 1 << 22
	work, sums := int64(n)*int64(r.plan.cost), int64(max(1, r.plan.sumSize))
	parts := min(most, int64(n)/16, work/(4*leastCycles), work/(32*sums), mostSums/sums)
	if n >= 2*r.plan.grain(n) && work >= 2*max(leastCycles, sums) {
		parts = max(parts, 2)
	}
	return 1 << (bits.Len(uint(max(parts, 1))) - 1)
}

func (r *Runner[F]) runBlock(b *rows.Block) error {
	p := r.plan
	if p.cols != 0 && (b.Cols != p.cols || (b.Starts != nil) != p.sparse) {
		return fmt.Errorf("rows of %d columns (sparse: %t) for a program that takes %d (sparse: %t)", b.Cols, b.Starts != nil, p.cols, p.sparse)
	}
	if b.N == 0 {
		return r.ctx.Err()
	}
	r.block, r.parts = b, r.partsFor(b.N)
	for len(r.sums) < r.parts {
		r.sums = append(r.sums, aligned[F](p.sumSize))
	}
	defer func() { r.block, r.fresh = nil, false }()
	lateWork, workers := r.keepRows(b.N), 1
	if !r.Alone {
		workers = min(team.Size(), r.parts)
	}
	r.hire(workers)
	team.Run(r.run, r.parts, workers)
	for _, f := range r.frames[:workers] {
		if f.err != nil {
			return f.err
		}
	}
	if err := r.ctx.Err(); err != nil {
		return err
	}
	r.mergeParts(lateWork)
	return r.ctx.Err()
}

// hire readies a frame for each of so many workers.
func (r *Runner[F]) hire(workers int) {
	for len(r.frames) < workers {
		r.frames = append(r.frames, &frame[F]{Plan: r.plan})
	}
	r.frames[0].kept, r.frames[0].ctx = r.kept, r.ctx
	for _, f := range r.frames[1:workers] {
		copy(f.mem[:tileSpace], r.frames[0].mem[:tileSpace])
		f.kept, f.ctx, f.err = r.kept, r.ctx, nil
	}
}

func (r *Runner[F]) runPart(worker, part int) {
	f := r.frames[worker]
	f.sums, f.fresh = r.sums[part], r.fresh || part > 0
	first, hi := share(r.block.N, part, r.parts, r.plan.grain(r.block.N))
	for lo := first; lo < hi && f.err == nil; lo += r.tile {
		if f.err = r.ctx.Err(); f.err != nil {
			break
		}
		f.next = r.upcoming(lo, first, hi)
		f.runTile(r.block, lo, min(r.tile, hi-lo))
		for i := 0; r.emit != nil && i < len(r.plan.program.Outputs); i++ {
			if v := r.plan.program.Outputs[i]; r.plan.nodes[v].Class == ir.Row {
				r.emit(i, lo, f.byRows(v))
			}
		}
	}
	f.flushAll()
}
