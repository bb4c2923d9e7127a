package objective

import (
	"math/rand/v2"
	"slices"

	"github.com/expit-go/expit/internal/compiler/engine"
	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/cpu/kernel"
	"github.com/expit-go/expit/internal/cpu/team"
	"github.com/expit-go/expit/internal/data/rows"
	"github.com/expit-go/expit/internal/fitting/piecewise"
)

// batches is a run's walk through shuffled batches. A batch's loss is scaled to be an unbiased estimate of the whole.
type batches[F kernel.Float] struct {
	p *Problem
	o *differentiable
	// The program gives the cost, the gradient of the dense parameters, and that of each table's lookup.
	pass    Pass[F]
	dense   [][2]int // the start and the size in θ of each
	tables  []*table[F]
	columns []*column[F] // that those look up
	packer  rows.Packer

	// The batch in hand.
	x      []F
	update piecewise.Update[F]
	batch  rows.Block
	part   float64 // its share of the rows
}

const (
	firstLookup = engine.Gradient + 1
	packedRows  = 1 << 13 // fit the second-level cache
)

func newBatches[F kernel.Float](p *Problem, o *differentiable) *batches[F] {
	return &batches[F]{p: p, o: o}
}

// compile prepares the first epoch. Only batches, and not all rows at once, gain by stepping on a table's rows.
func (s *batches[F]) compile(size int) (err error) {
	if s.pass.runner != nil {
		return nil
	}
	if size > 0 {
		if s.tables, err = findTables[F](s.p, s.o.rescaling); err != nil {
			return err
		}
	}
	if err := s.pass.compile(s.p, s.outputs); err != nil {
		return err
	}
	for _, t := range s.tables {
		if !slices.Contains(s.columns, t.column) {
			s.columns = append(s.columns, t.column)
		}
	}
	if s.tables != nil {
		s.pass.runner.Emit(func(output, first int, values []F) {
			t := s.tables[output-firstLookup]
			copy(t.slopes[first*t.Width:], values)
		})
	}
	return nil
}

func (s *batches[F]) outputs() []ir.Value {
	p, b := s.p, s.p.B
	if s.tables == nil && p.Dropped == nil {
		return s.o.values()
	}
	ofRows, priorFactor := p.rowTerms(), b.Arg(ir.Scales, 1, 1)
	grads := b.Replace(map[ir.Value]ir.Value{b.Arg(ir.Scales, 0, 1): b.Const(0)}, p.Grads...)
	for i := range grads {
		grads[i] = b.Add(ofRows[1+i], grads[i])
	}
	// The tables take their own share of the prior.
	zeros := map[ir.Value]ir.Value{}
	for _, t := range s.tables {
		zeros[b.Arg(ir.Theta, t.At, t.size())] = b.Zero(t.size())
		grads[t.param] = t.lookupSlope
	}
	cost := b.Add(ofRows[0], b.Mul(priorFactor, b.Replace(zeros, p.Penalty)[0]))
	if s.o.rescaling != nil {
		cost, grads = s.o.rescaling.restate(cost, grads)
	}
	var dense, lookups []ir.Value
	for i, param := range p.Params {
		if slices.ContainsFunc(s.tables, func(t *table[F]) bool { return t.param == i }) {
			lookups = append(lookups, b.PerRow(grads[i]))
		} else {
			dense, s.dense = append(dense, grads[i]), append(s.dense, [2]int{param.At, param.Size})
		}
	}
	if dense == nil {
		dense = []ir.Value{b.SumRows(b.Weight())} // a stand-in, which goes nowhere
	}
	return append([]ir.Value{cost, b.Concat(dense...)}, lookups...)
}

// rowTerms returns the cost and each parameter's gradient as batches have them, without the prior.
func (f *Form) rowTerms() []ir.Value {
	terms := f.Dropped
	if terms == nil {
		terms = append([]ir.Value{f.Cost}, f.Grads...)
	}
	return f.B.Replace(map[ir.Value]ir.Value{f.B.Arg(ir.Scales, 1, 1): f.B.Const(0)}, terms...)
}

// epoch is a [piecewise.Epoch].
func (s *batches[F]) epoch(number, size int, x []F, update piecewise.Update[F]) (float64, error) {
	if err := s.compile(size); err != nil {
		return 0, err
	}
	p, runner := s.p, s.pass.runner
	shuffle := p.Shuffle*0x9e3779b97f4a7c15 + uint64(number)
	scales, seed, seeds := []F{F(1 / p.Weight), F(p.prior)}, make([]F, ir.SeedSize), rand.New(rand.NewPCG(shuffle, 3))
	args := make([][]F, ir.Slots)
	args[ir.Theta], args[ir.Scales], args[ir.Extra] = x, scales, seed
	reseed := func() {
		for i := range seed {
			seed[i] = F(seeds.IntN(ir.SeedLimit))
		}
	}
	if size == 0 {
		reseed()
		if err := runner.Sum(p.Ctx, p.Source, args...); err != nil {
			return 0, err
		}
		update.Piece(0, runner.Output(engine.Gradient))
		update.Done()
		return float64(runner.Output(0)[0]), nil
	}

	s.x, s.update = x, update
	updateDense, updateTables := update.Piece, team.Func(s.updateTables)
	for _, t := range s.tables {
		t.begin(x, min(size, p.Shape.Rows))
		updateDense = s.updateDense
	}
	var mean float64
	walk := func(b *rows.Block) error {
		s.batch = *b
		order := b.Pick
		if order == nil {
			order = ir.Table(b.N, func(i int) int { return i })
		}
		for lo := 0; lo < b.N; lo += size {
			s.batch.N = min(size, b.N-lo)
			s.batch.Pick, s.part = order[lo:][:s.batch.N], float64(s.batch.N)/float64(p.Shape.Rows)
			scales[0] = F(1 / (s.part * p.Weight))
			reseed()
			if err := runner.Step(p.Ctx, &s.batch, order[lo+s.batch.N:], updateDense, args...); err != nil {
				return err
			}
			mean += s.part * float64(runner.Output(0)[0])
			team.Run(updateTables, len(s.columns), team.Size())
			update.Done()
		}
		return nil
	}
	err := p.Source.Shuffled(p.Ctx, shuffle, func(b *rows.Block) error {
		if s.tables == nil || b.Pick == nil {
			return walk(b)
		}
		// A row of lookups takes less time to compute than to fetch, unless many are fetched at once.
		for pick := range slices.Chunk(b.Pick, size*max(1, packedRows/size)) {
			if err := walk(s.packer.Pack(b, pick)); err != nil {
				return err
			}
		}
		return nil
	})
	for _, t := range s.tables {
		mean += t.penalty
	}
	return mean, err
}

// updateDense takes a piece of the dense parameters' gradient to its places in θ.
func (s *batches[F]) updateDense(at int, grad []F) {
	for _, param := range s.dense {
		start, size := param[0], param[1]
		if n := min(size-at, len(grad)); n > 0 {
			s.update.Piece(start+at, grad[:n])
			grad = grad[n:]
		}
		at = max(0, at-size)
	}
}

// updateTables moves those of one column.
func (s *batches[F]) updateTables(_, column int) {
	c := s.columns[column]
	c.collect(&s.batch, s.part)
	for _, t := range c.tables {
		t.sumByLevel()
		t.addPrior(s.x, s.part)
		s.update.Rows(&t.Rows)
	}
}
