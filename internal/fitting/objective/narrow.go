package objective

import (
	"slices"

	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/compiler/trace"
	"github.com/expit-go/expit/internal/cpu/kernel"
	"github.com/expit-go/expit/internal/cpu/team"
	"github.com/expit-go/expit/internal/data/rows"
)

// InMemory returns all rows as one block, or nil if they are not at hand.
func (p *Problem) InMemory() (*rows.Block, error) {
	if p.Shape.Latency > 0 {
		return nil, nil
	}
	b, err := p.Source.Sample(p.Ctx, p.Shape.Rows, 0)
	if err != nil || b.N < p.Shape.Rows {
		return nil, err
	}
	return b, nil
}

// Rounded returns the problem in float32 on a copy of its dense rows, or nil if they are not at hand.
func (p *Problem) Rounded() (*Problem, error) {
	b, err := p.InMemory()
	if b == nil {
		return nil, err
	}
	rounded := *b
	if b.F64 != nil {
		rounded.F64, rounded.F32 = nil, make([]float32, len(b.F64))
		inParts(len(b.F64), func(lo, hi int) { kernel.Convert(rounded.F32[lo:hi], b.F64[lo:hi]) })
	}
	q := p.Over(&rounded)
	q.Form = p.withGraph(p.Graph)
	q.Float32 = true
	return q, nil
}

// inParts spreads a job on the numbers up to n over the cores.
func inParts(n int, do func(lo, hi int)) {
	const parts = 8
	size := n/parts + 1
	team.Run(team.Func(func(_, part int) { do(min(n, size*part), min(n, size*(part+1))) }), parts, team.Size())
}

// ColumnAt returns where in θ the coefficients of each column of x start, for a model on columns.
func (p *Problem) ColumnAt() []int { return p.Design.At[len(p.Design.At)-p.Shape.Cols:] }

// GradientAt is that of Eval. The last one is kept, since each fit of a path starts where the one before ended.
// It may be for another strength of the prior.
func (p *Problem) GradientAt(theta []float64) (_ []float64, err error) {
	if last := &p.lastGradient; last.source != p.Source || !slices.Equal(last.theta, theta) {
		last.source, last.theta, last.grad = nil, slices.Clone(theta), make([]float64, len(theta))
		if _, err = p.Eval(last.grad, theta); err == nil {
			last.source = p.Source
		}
	}
	return p.lastGradient.grad, err
}

// A solution is a minimum on a path of strengths.
type solution struct {
	source rows.Source
	prior  float64
	theta  []float64
}

// Solved notes the minimum for Extrapolate.
func (p *Problem) Solved(theta []float64) {
	p.solutions = [2]solution{p.solutions[1], {p.Source, p.prior, slices.Clone(theta)}}
}

// Extrapolate moves theta, if it is the last of two minima on these rows, along the line through them to this
// strength of the prior. Under L1 the path is nearly straight, until a parameter reaches zero and stays there.
func (p *Problem) Extrapolate(theta []float64) {
	const farthest = 2 // times the last move
	before, last := p.solutions[0], p.solutions[1]
	ahead := (p.prior - last.prior) / (last.prior - before.prior)
	if before.source != p.Source || last.source != p.Source || !(ahead > 0 && ahead <= farthest) || !slices.Equal(theta, last.theta) {
		return
	}
	for j, x := range theta {
		if theta[j] += ahead * (x - before.theta[j]); p.L1[j] != 0 && theta[j]*x <= 0 {
			theta[j] = 0
		}
	}
}

// A Narrowing is a model on columns with only some of them. The others' coefficients are zero.
type Narrowing struct {
	Columns   []int
	Positions []int32 // of its parameters in θ
	form      *Form
	of        *float64 // the first target of the rows that it was copied from
	block     rows.Block
	places    []int32 // of the stored rows in block; nil if they keep theirs
}

// Narrow returns the problem on the block of all its rows with the wanted columns, in ascending order. But it
// keeps the last narrowing, which also serves other folds of the rows, if that has the needed ones. There are no bounds.
func (p *Problem) Narrow(all *rows.Block, needed, wanted []int) (*Problem, *Narrowing) {
	n := &p.narrowing
	lacks := func(k int) bool { _, has := slices.BinarySearch(n.Columns, k); return !has }
	if n.of != &all.Y[0] || slices.ContainsFunc(needed, lacks) {
		n.Columns = wanted
		n.copyColumns(all)
		n.form, n.Positions = p.narrowForm(wanted)
	}
	block := n.rowsOf(all)
	narrow := p.Over(block)
	narrow.Form, narrow.Shape = n.form, block.Shape()
	return narrow, n
}

func (p *Problem) narrowForm(columns []int) (_ *Form, positions []int32) {
	b, g, k, at := p.B, *p.Graph, p.Outputs(), p.ColumnAt()
	g.Params = slices.Clone(g.Params)
	for i, param := range g.Params {
		g.Params[i].At = len(positions)
		if param.At != at[0] {
			positions = append(positions, ir.Table(param.Size, func(c int) int { return param.At + c })...)
			continue
		}
		g.Params[i].Size, g.Params[i].Shape = len(columns)*k, []int{len(columns), k}
		positions = append(positions, ir.Table(len(columns)*k, func(n int) int { return at[columns[n/k]] + n%k })...)
	}
	theta, x := b.Scatter(b.Arg(ir.Theta, 0, len(positions)), positions, len(p.Start)), b.Input(len(columns))
	// What does not depend on x is stated in the old θ.
	old := p.withTheta(theta, p.Penalty, p.priorSlope(), b.Replace(map[ir.Value]ir.Value{p.Design.Parts[0]: b.PerRow(b.Zero(len(at)))}, p.Scores)[0])
	weights := g.Params[slices.IndexFunc(p.Params, func(param trace.Param) bool { return param.At == at[0] })]
	g.Penalty, g.Scores = old[0], b.Mark(b.Add(b.Linear(x, b.Arg(ir.Theta, weights.At, weights.Size)), old[2]))
	ofScores := b.Replace(map[ir.Value]ir.Value{p.Scores: g.Scores}, p.Graph.Loss, p.Link, p.Seed)
	g.Loss, g.Link, g.Seed, g.Grads = ofScores[0], ofScores[1], b.Mark(ofScores[2]), nil
	g.Cost = p.cost(g.Loss, g.Penalty)
	for _, param := range g.Params {
		grad := b.SumRows(g.Seed)
		if param.At == weights.At {
			grad = b.Outer(x, g.Seed)
		}
		g.Grads = append(g.Grads, b.Add(grad, b.Gather(old[1], positions[param.At:][:param.Size])))
	}
	g.Start = Pick(p.Start, positions)
	form := p.withGraph(&g)
	form.L1 = Pick(p.L1, positions)
	return form, positions
}

// Pick returns the numbers at some positions.
func Pick(x []float64, positions []int32) []float64 {
	picked := make([]float64, len(positions))
	for i, j := range positions {
		picked[i] = x[j]
	}
	return picked
}

// withTheta returns the values with theta in the place of θ.
func (f *Form) withTheta(theta ir.Value, values ...ir.Value) []ir.Value {
	program, err := f.B.Program(values...)
	if err != nil {
		return values // the builder keeps the fault
	}
	return f.B.Import(program, func(n ir.Node) (ir.Value, bool) {
		if n.Op != ir.Arg || n.Dims[0] != ir.Theta {
			return 0, false
		}
		return f.B.Slice(theta, n.Dims[1], n.Dims[1]+n.Size), true
	})
}
