// Package solve finds the parameters of a traced model: it reads the model's
// structure from its graph, derives curvature from it, picks a method and
// checks the result. Every pass over the data is a program on the engine.
package solve

import (
	"context"
	"math"
	"slices"

	"github.com/expit-go/expit/internal/compiler/engine"
	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/compiler/trace"
	"github.com/expit-go/expit/internal/cpu/kernel"
	"github.com/expit-go/expit/internal/data/rows"
	"github.com/expit-go/expit/internal/fitting/linalg"
)

// Options say what the graph does not.
type Options struct {
	Classes int // 0 for a regression
	// Likelihood is set if the loss falls towards 0 only as a row's margin grows without bound.
	Likelihood bool
	// Softmax is set if adding one number to all of a row's scores changes nothing.
	Softmax bool
	// Squared is set if the loss is half the squared residual.
	Squared bool
	// Corner, unless 0, is the width of the only stretch of scores in which the loss bends.
	// About that share of the rows then carry all the curvature.
	Corner  float64
	Float32 bool
	// Shuffle seeds the order of batches and the choice of samples.
	Shuffle uint64
	// Each is nil, or has a value for each parameter.
	L1, Lower, Upper []float64
}

// Limited reports whether there is an L1 term or a bound.
func (o *Options) Limited() bool { return o.L1 != nil || o.Lower != nil || o.Upper != nil }

// A Problem is a model on a set of rows. Its objective is the sum of weighted
// losses plus the prior, over the sum of weights. Problems made from one another
// share their compiled programs, and serve one caller at a time.
type Problem struct {
	*form
	ctx    context.Context
	src    rows.Source
	shape  rows.Shape
	weight float64 // of src
	prior  float64 // the factor on the prior
}

// New returns the problem of fitting g to src, whose weights sum to weight.
func New(ctx context.Context, g *trace.Graph, src rows.Source, weight float64, o Options) (*Problem, error) {
	p := &Problem{form: analyse(g, o), ctx: ctx, src: src, shape: src.Shape(), weight: weight, prior: 1 / weight}
	if o.Classes == 0 {
		if err := p.measureTarget(); err != nil {
			return nil, err
		}
	}
	return p, g.B.Err()
}

// On returns the problem on other rows, with the prior multiplied by strength.
func (p *Problem) On(b *rows.Block, strength float64) *Problem {
	q := p.sampled(b)
	q.prior = strength / q.weight
	return q
}

// Scaled returns the problem with its prior multiplied by strength.
func (p *Problem) Scaled(strength float64) *Problem {
	q := *p
	q.prior = strength / q.weight
	return &q
}

// Over returns the problem on other rows, for Loss and Mistakes.
func (p *Problem) Over(src rows.Source) *Problem {
	q := *p
	q.src = src
	return &q
}

// Weight is the sum of the rows' weights.
func (p *Problem) Weight() float64 { return p.weight }

// sampled returns the problem with b standing in for all rows.
func (p *Problem) sampled(b *rows.Block) *Problem {
	q := *p
	q.src, q.shape, q.weight = b, b.Shape(), float64(b.N)
	if b.W != nil {
		q.weight = math.SmallestNonzeroFloat32
		for i := range b.N {
			q.weight += b.W[b.Stored(i)]
		}
	}
	return &q
}

// sample returns the problem on about n of its rows.
func (p *Problem) sample(n int) (*Problem, error) {
	if n >= p.shape.Rows {
		return p, nil
	}
	b, err := p.src.Sample(p.ctx, n, p.Shuffle+uint64(p.shape.Rows))
	if err != nil {
		return nil, err
	}
	return p.sampled(b), nil
}

func (p *Problem) scales() []float64 { return []float64{1 / p.weight, p.prior} }

// measureTarget finds the mean and spread of a regression's target, which tolerances are relative to.
func (p *Problem) measureTarget() error {
	b := p.B
	share := b.Div(b.Weight(), b.Const(p.weight))
	mean, err := p.sum(nil, b.SumRows(b.Mul(share, b.Target())))
	if err != nil {
		return err
	}
	p.targetMean = mean[0][0]
	spread, err := p.sum(nil, b.SumRows(b.Mul(share, b.Map(ir.Square, b.Sub(b.Target(), b.Const(p.targetMean))))))
	if err == nil {
		p.targetVariance = spread[0][0]
	}
	return err
}

// sum compiles and runs one pass.
func (p *Problem) sum(theta []float64, outputs ...ir.Value) ([][]float64, error) {
	program, err := p.B.Program(outputs...)
	if err != nil {
		return nil, err
	}
	return engine.Sum(p.ctx, program, p.src, theta, p.scales())
}

// A pass is a program that is compiled when it is first run.
type pass[F kernel.Float] struct {
	runner  *engine.Runner[F]
	args    [ir.Slots][]F
	outputs int
}

// ready compiles the outputs, unless that was done.
func (s *pass[F]) ready(p *Problem, outputs func() []ir.Value) error {
	if s.runner != nil {
		return nil
	}
	program, err := p.B.Program(outputs()...)
	if err != nil {
		return err
	}
	plan, err := engine.Compile(program, p.shape.Sparse)
	if err == nil {
		s.runner, s.outputs = engine.NewRunner[F](plan), len(program.Outputs)
	}
	return err
}

// set copies an argument in.
func (s *pass[F]) set(slot int, values ...float64) {
	s.args[slot] = slices.Grow(s.args[slot][:0], len(values))[:len(values)]
	kernel.Convert(s.args[slot], values)
}

// run sums over src at theta, on p's scale, and leaves the outputs in the runner.
func (s *pass[F]) run(p *Problem, src rows.Source, theta []float64, outputs func() []ir.Value) error {
	if err := s.ready(p, outputs); err != nil {
		return err
	}
	s.set(ir.Theta, theta...)
	s.set(ir.Scales, 1/p.weight, p.prior)
	return s.runner.Sum(p.ctx, src, s.args[:]...)
}

// sum runs the pass over p's rows and returns copies of its outputs.
func (s *pass[F]) sum(p *Problem, theta []float64, outputs func() []ir.Value) ([][]float64, error) {
	if err := s.run(p, p.src, theta, outputs); err != nil {
		return nil, err
	}
	out := make([][]float64, s.outputs)
	for i := range out {
		out[i] = make([]float64, len(s.runner.Output(i)))
		kernel.Convert(out[i], s.runner.Output(i))
	}
	return out, nil
}

// widths is a pass in either width.
type widths struct {
	wide   pass[float64]
	narrow pass[float32]
}

func (w *widths) set(slot int, values ...float64) {
	w.wide.set(slot, values...)
	w.narrow.set(slot, values...)
}

func (w *widths) sum(p *Problem, narrow bool, theta []float64, outputs func() []ir.Value) ([][]float64, error) {
	if narrow {
		return w.narrow.sum(p, theta, outputs)
	}
	return w.wide.sum(p, theta, outputs)
}

func scaled(x []float64, a float64) []float64 {
	x = slices.Clone(x)
	linalg.Scale(x, a)
	return x
}
