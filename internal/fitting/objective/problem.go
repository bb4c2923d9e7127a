// Package objective is a traced model on a set of rows. It reads the model's structure
// from its graph, and evaluates the objective and its derivatives as programs on the engine.
package objective

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/expit-go/expit/internal/compiler/engine"
	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/compiler/trace"
	"github.com/expit-go/expit/internal/data/rows"
)

// Options say what the graph does not.
type Options struct {
	Classes int // 0 for a regression
	// Likelihood is set if the loss is the negative logarithm of a class's probability.
	Likelihood bool
	// Scales is nil unless the loss says what its scores are, and then has the typical size of each. Such a loss has no units.
	Scales []float64
	// Cancelling is the size of the terms that cancel in such a loss, if it is large.
	Cancelling float64
	// Doubted, unless nil, gives a target that a row might have had, and that an extreme score would predict badly.
	Doubted func(b *ir.Builder, y ir.Value) ir.Value
	// HasMean is set if a regression's loss says what its scores predict.
	HasMean bool
	// StopsEarly is set if held-out rows end the fit.
	StopsEarly bool
	// KinkWidth, unless 0, is the width of the only stretch of scores in which a smoothed
	// loss is curved. About that share of the rows then carry all the curvature.
	KinkWidth float64
	Float32   bool
	// UnitWeight is the weight that stands for one observation: 1, unless the weights are sampling weights.
	UnitWeight float64
	// Shuffle seeds the order of batches and the choice of samples.
	Shuffle uint64
	// Each is nil, or has a value for each parameter.
	L1, Lower, Upper []float64
}

// Limited reports whether there is an L1 term or a bound.
func (o *Options) Limited() bool { return o.L1 != nil || o.Lower != nil || o.Upper != nil }

// Unlimited reports whether a stretch of θ is under no L1 and no bound.
func (o *Options) Unlimited(at, size int) bool {
	for j := at; j < at+size; j++ {
		if o.L1 != nil && o.L1[j] != 0 || o.Lower != nil && !math.IsInf(o.Lower[j], -1) || o.Upper != nil && !math.IsInf(o.Upper[j], 1) {
			return false
		}
	}
	return true
}

// OnBound reports whether some parameter has reached a bound.
func (o *Options) OnBound(theta []float64) bool {
	for j, x := range theta {
		if o.Lower != nil && x <= o.Lower[j] || o.Upper != nil && x >= o.Upper[j] {
			return true
		}
	}
	return false
}

// A Problem is a model on a set of rows. Its objective is the sum of weighted
// losses plus the prior, over the sum of weights. Problems made from one another
// share their Form, and serve one caller at a time.
type Problem struct {
	*Form
	Ctx    context.Context
	Source rows.Source
	Shape  rows.Shape
	Weight float64 // the sum of the rows' weights
	prior  float64 // the factor on the prior
}

// New returns the problem of fitting g to src, whose weights sum to weight.
func New(ctx context.Context, g *trace.Graph, src rows.Source, weight float64, o Options) (*Problem, error) {
	o.UnitWeight = cmp.Or(o.UnitWeight, 1)
	p := &Problem{Form: analyse(g, o), Ctx: ctx, Source: src, Shape: src.Shape(), Weight: weight, prior: 1 / weight}
	if o.Classes == 0 && o.Scales == nil {
		if err := p.measureTarget(); err != nil {
			return nil, err
		}
	}
	return p, cmp.Or(p.examineLoss(), g.B.Err())
}

// Scaled returns the problem with its prior multiplied by strength.
func (p *Problem) Scaled(strength float64) *Problem {
	q := *p
	q.prior = strength / q.Weight
	return &q
}

// Strength is what Scaled has multiplied the prior by.
func (p *Problem) Strength() float64 { return p.prior * p.Weight }

// PriorFactor is what the prior, L1 included, is multiplied by in the objective.
func (p *Problem) PriorFactor() float64 { return p.prior }

// Over returns the problem on other rows, for Loss and Mistakes.
func (p *Problem) Over(src rows.Source) *Problem {
	q := *p
	q.Source = src
	return &q
}

// On returns the problem with b standing in for all rows.
func (p *Problem) On(b *rows.Block) *Problem {
	q := p.Over(b)
	q.Shape, q.Weight = b.Shape(), float64(b.N)
	if b.W != nil {
		q.Weight = math.SmallestNonzeroFloat32
		for i := range b.N {
			q.Weight += b.W[b.Stored(i)]
		}
	}
	return q
}

// Sample returns the problem on about n of its rows.
func (p *Problem) Sample(n int) (*Problem, error) {
	if n >= p.Shape.Rows {
		return p, nil
	}
	b, err := p.Source.Sample(p.Ctx, n, p.Shuffle+uint64(p.Shape.Rows))
	if err != nil {
		return nil, err
	}
	return p.On(b), nil
}

// measureTarget finds the mean and variance of a regression's target, which tolerances are relative to.
func (p *Problem) measureTarget() error {
	b := p.B
	share := b.Div(b.Weight(), b.Const(p.Weight))
	mean, err := p.Sum(nil, b.SumRows(b.Mul(share, b.Target())))
	if err != nil {
		return err
	}
	p.TargetMean = mean[0][0]
	variance, err := p.Sum(nil, b.SumRows(b.Mul(share, b.Map(ir.Square, b.Sub(b.Target(), b.Const(p.TargetMean))))))
	if err == nil {
		p.TargetVariance = variance[0][0]
	}
	return err
}

// Sum compiles and runs one pass.
func (p *Problem) Sum(theta []float64, outputs ...ir.Value) ([][]float64, error) {
	return engine.SumValues(p.Ctx, p.B, p.Source, [][]float64{theta, {1 / p.Weight, p.prior}}, outputs...)
}

// Map compiles and runs one pass that gives its outputs for each row of b.
func (p *Problem) Map(b *rows.Block, theta []float64, outputs ...ir.Value) ([][]float64, error) {
	program, err := p.rowProgram(outputs)
	if err != nil {
		return nil, err
	}
	return engine.Map(p.Ctx, program, b, theta, []float64{1 / p.Weight, p.prior})
}

func (p *Problem) rowProgram(outputs []ir.Value) (*ir.Program, error) {
	return p.B.RowProgram(p.OneProduct(outputs...)...)
}

// Mapper is Map for many blocks of the problem's rows. Each result is valid until the next.
func (p *Problem) Mapper(outputs ...ir.Value) (func(b *rows.Block, theta []float64) ([][]float64, error), error) {
	program, err := p.rowProgram(outputs)
	if err != nil {
		return nil, err
	}
	plan, err := engine.Compile(program, p.Shape.Sparse)
	if err != nil {
		return nil, err
	}
	runner, out := engine.NewRunner[float64](plan), make([][]float64, len(outputs))
	return func(b *rows.Block, theta []float64) ([][]float64, error) {
		for i, v := range outputs {
			out[i] = slices.Grow(out[i][:0], b.N*p.B.Size(v))[:b.N*p.B.Size(v)]
		}
		return out, runner.Map(p.Ctx, b, out, theta, []float64{1 / p.Weight, p.prior})
	}, nil
}
