package objective

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/compiler/trace"
	"github.com/expit-go/expit/internal/cpu/kernel"
	"github.com/expit-go/expit/internal/data/rows"
	"github.com/expit-go/expit/internal/fitting/piecewise"
)

// A table is that of a lookup, of which a batch moves only the rows that it reads.
//
// Each level's prior is dealt out evenly to the rows of the data that have the level. So an
// epoch applies it once in all, and a batch's gradient is still an unbiased estimate of the whole.
type table[F kernel.Float] struct {
	piecewise.Rows[F] // of the batch in hand
	param             int
	column            *column[F]
	lookupSlope       ir.Value // a row's gradient by what it looks up
	// The prior's gradient is strength·w + offset. Each has one number for all weights, or one for each.
	strength, offset []F
	penalty          float64 // the prior's term so far in the epoch, less its value at zero

	slopes        []F // lookupSlope, for each row of the batch
	weights, pull []F
	gathered      []F
}

func (t *table[F]) size() int { return t.column.Len() * t.Width }

// levels returns the indicators that a table is multiplied with.
func (p *Problem) levels(table trace.Param) ir.Value {
	return p.B.Slice(p.B.Input(p.Shape.Cols), table.Levels.Lo, table.Levels.Hi)
}

// findTables returns the tables that can step row by row: those under no prior, or one that is Gaussian in each weight.
func findTables[F kernel.Float](p *Problem, r *Rescaling) (tables []*table[F], _ error) {
	if !p.Shape.Sparse || !slices.ContainsFunc(p.Params, trace.Param.Table) {
		return nil, nil
	}
	prior, err := p.gaussianPrior()
	if err != nil {
		return nil, err
	}
	counts := make([]int32, p.Shape.Cols)
	if err := p.Source.Each(p.Ctx, func(b *rows.Block) error {
		for i := range b.N {
			for _, j := range b.Index[b.Starts[b.Stored(i)]:b.Starts[b.Stored(i)+1]] {
				counts[j]++
			}
		}
		return nil
	}); err != nil {
		return nil, err
	}
	columns := map[trace.Span]*column[F]{}
	for i, grad := range p.rowTerms()[1:] {
		param := p.Params[i]
		phi, slope, ok := p.factors(grad)
		if !param.Table() || !ok || phi != p.levels(param) || slices.ContainsFunc(prior.strength[param.At:][:param.Size], math.IsNaN) {
			continue
		}
		scale := 1.0
		if r != nil {
			scale = r.scale[param.At]
		}
		if columns[param.Levels] == nil {
			columns[param.Levels] = newColumn[F](param.Levels, counts)
		}
		t := &table[F]{
			param: i, column: columns[param.Levels], lookupSlope: slope,
			strength: condense[F](prior.strength[param.At:][:param.Size], scale*scale), offset: condense[F](prior.offset[param.At:][:param.Size], scale),
		}
		t.At, t.Width = param.At, param.Shape[1]
		tables, t.column.tables = append(tables, t), append(t.column.tables, t)
	}
	return tables, nil
}

// A gaussian prior has the gradient strength·θ + offset. The strength is NaN where it has not.
type gaussian struct{ strength, offset []float64 }

// gaussianPrior reads the prior from its gradient at three points.
func (p *Problem) gaussianPrior() (g gaussian, err error) {
	theta := make([]float64, len(p.Start))
	if p.B.Is(p.Penalty, 0) {
		return gaussian{theta, theta}, nil
	}
	if g.offset, err = p.PriorGradientAt(theta); err != nil {
		return g, err
	}
	if g.strength, err = p.PriorGradientAt(slices.Repeat([]float64{1}, len(theta))); err != nil {
		return g, err
	}
	rng := rand.New(rand.NewPCG(0, 5))
	for j := range theta {
		theta[j] = -1 - rng.Float64()
	}
	slopes, err := p.PriorGradientAt(theta)
	for j, slope := range slopes {
		if g.strength[j] -= g.offset[j]; !alike(slope-g.offset[j], g.strength[j]*theta[j]) {
			g.strength[j] = math.NaN()
		}
	}
	return g, err
}

// condense returns the values times a factor, and only one of them if all are equal.
func condense[F kernel.Float](values []float64, factor float64) []F {
	if !slices.ContainsFunc(values, func(x float64) bool { return x != values[0] }) {
		values = values[:1]
	}
	out := make([]F, len(values))
	for i, x := range values {
		out[i] = F(x * factor)
	}
	return out
}

// begin starts an epoch. No batch will move a level that no row has, so it goes straight to the prior's mean.
func (t *table[F]) begin(x []F, batchSize int) {
	t.penalty, t.slopes = 0, resized(t.slopes, batchSize*t.Width)
	for row, l := range t.column.levels {
		for j := row * t.Width; l.count == 0 && j < (row+1)*t.Width; j++ {
			if strength := t.strength[j%len(t.strength)]; strength > 0 {
				x[t.At+j] = -t.offset[j%len(t.offset)] / strength
			}
		}
	}
}

func resized[T any](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }

// sumByLevel sets the gradient of the rows that the batch reads, without the prior.
func (t *table[F]) sumByLevel() {
	t.Index, t.Boost, t.Grad = t.column.read, t.column.boost, resized(t.Grad, len(t.column.read)*t.Width)
	clear(t.Grad)
	kernel.SparseMulT(t.Grad, t.column.indicators, t.slopes, t.Width)
}

// addPrior adds the batch's share of the prior to the gradient and to the penalty.
func (t *table[F]) addPrior(x []F, part float64) {
	centred := len(t.offset) == 1 && t.offset[0] == 0
	if len(t.Index) == 0 || centred && len(t.strength) == 1 && t.strength[0] == 0 {
		return
	}
	n := len(t.Grad)
	t.weights, t.pull = resized(t.weights, n), resized(t.pull, n)
	kernel.GatherRows(t.weights, x[t.At:], t.Width, t.Width, t.Index)
	// add adds a part of the gradient, and returns its product with the weights.
	add := func(a, b kernel.Operand[F]) float64 {
		kernel.Zip(kernel.Mul, t.pull, a, b, 1, n)
		pull, boost := kernel.Operand[F]{Data: t.pull, Stride: t.Width}, kernel.Operand[F]{Data: t.Boost, Stride: 1, Scalar: t.Width > 1}
		if t.Width == 1 {
			kernel.Zip(kernel.Mul, t.pull, pull, boost, 1, n)
		} else {
			kernel.Zip(kernel.Mul, t.pull, pull, boost, len(t.Index), t.Width)
		}
		kernel.Axpy(t.Grad, 1, t.pull)
		return float64(kernel.Dot(t.pull, t.weights))
	}
	t.penalty += part * add(t.rowsOf(t.strength), kernel.Operand[F]{Data: t.weights}) / 2
	if !centred {
		t.penalty += part * add(t.rowsOf(t.offset), kernel.Operand[F]{Data: []F{1}, Scalar: true})
	}
}

// rowsOf returns the batch's rows of a condensed matrix.
func (t *table[F]) rowsOf(matrix []F) kernel.Operand[F] {
	if len(matrix) == 1 {
		return kernel.Operand[F]{Data: matrix, Scalar: true}
	}
	t.gathered = resized(t.gathered, len(t.Grad))
	kernel.GatherRows(t.gathered, matrix, t.Width, t.Width, t.Index)
	return kernel.Operand[F]{Data: t.gathered}
}
