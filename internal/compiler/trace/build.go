package trace

import (
	"context"
	"errors"
	"fmt"

	G "gorgonia.org/gorgonia"

	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/data/encode"
	"github.com/expit-go/expit/internal/data/rows"
)

// A Spec is what a graph is built from.
type Spec struct {
	Cols int
	Name func(col int) string
	// Encoding, unless nil, says which columns of the data x was made from.
	Encoding *encode.Encoding
	// Pairs are what Scope.Pairs returns.
	Pairs   []encode.Request
	Outputs int // columns of f
	Classes int // 0 for regression
	Offset  bool
	Seed    uint64
	F       func(*Scope, *G.Node) (*G.Node, error)
	// Loss and Link see a zero column before the scores if there is one fewer
	// of those than of classes, and more than one. The target has the same shape.
	Loss func(scores, target *G.Node) (*G.Node, error)
	Link func(scores *G.Node) (*G.Node, error) // optional
	// Stated is set if the loss says what its scores are. They then belong to no class.
	Stated bool
	// OffsetsFirst adds the offset only to the first of several scores, since the others are of another kind, such as a spread.
	OffsetsFirst bool
	// Own, unless nil, declares the loss's parameters, as one at the end of θ. It returns a row of values, which Loss and Link see after the scores.
	Own func(*Scope) *G.Node
	// Target, unless nil, stands for a regression's.
	Target func(*ir.Builder) ir.Value
	Prior  func(weights []Weight) (*G.Node, error) // optional, and may return a nil node
	// Check tests the gradient against finite differences, and that nothing uses the row count as a number.
	Check bool
	// SoundF spares that test where the loss and the prior are each one Formula, whose gradients have tests of their own.
	SoundF bool
}

// A Param is a stretch of θ, row-major.
type Param struct {
	Name      string
	Shape     []int
	At, Size  int
	Penalised bool
	Given     bool // its start values were given, not drawn or zero
	// Levels is set for the table of a lookup, which has a row for each of these columns of x.
	Levels Span
}

// Table reports whether p is the table of a lookup.
func (p Param) Table() bool { return p.Levels.Len() > 0 }

// A Graph is a lowered cost with its gradient.
type Graph struct {
	B      *ir.Builder
	Params []Param
	Start  []float64
	Own    int // how many numbers at the end of θ are the loss's

	Scores  ir.Value // a mark of f(x;θ) + offset
	Seed    ir.Value // a mark of ∂Cost/∂Scores
	Loss    ir.Value // of one row, unweighted
	Link    ir.Value // Scores where the spec has none
	Penalty ir.Value // zero where there is no prior
	Cost    ir.Value // Σ a·weight·Loss + b·Penalty, with a and b from ir.Scales
	Grads   []ir.Value
	// Dropped is nil unless there is dropout, which is off in all else. It is then Cost and Grads with dropout on.
	Dropped []ir.Value
	Derived []Derived
	// Penalties are the learned priors, which are not in Penalty until they are added.
	Penalties []Penalty
	// Pairable lists the columns among which f wants the pairs that matter to be found.
	Pairable []string
	// Learned is set if some layer has measured the rows.
	Learned bool
}

// AddPrior adds a term to the prior, given its gradient in all of θ.
func (g *Graph) AddPrior(term, gradient ir.Value) {
	b := g.B
	factor := b.Arg(ir.Scales, 1, 1)
	g.Penalty, g.Cost = b.Add(g.Penalty, term), b.Add(g.Cost, b.Mul(factor, term))
	for i, p := range g.Params {
		g.Grads[i] = b.Add(g.Grads[i], b.Mul(factor, b.Slice(gradient, p.At, p.At+p.Size)))
	}
}

// A job is what all traces of one spec share.
type job struct {
	ctx     context.Context
	spec    Spec
	src     rows.Source
	run     func(*tracer)
	learned [][][]float64
	// composed is set if the loss or the prior is more than one Formula.
	composed bool
	// verbatim has Gorgonia build the graph as it is written. See errRewritten.
	verbatim bool
	// probing is set while f is only asked which columns it looks up.
	probing bool
}

// rowCounts are the primes that stand for the row count.
var rowCounts = []int{1009, 1013, 1019, 1021, 1031, 1033}

// Build traces, differentiates and lowers a spec. It reads src only for a layer
// that learns from the data and for the check.
func Build(ctx context.Context, spec Spec, src rows.Source) (*Graph, error) {
	fits := spec.Stated || spec.Outputs == max(spec.Classes, 1) || spec.Outputs == spec.Classes-1
	if spec.Cols < 1 || spec.Cols > ir.MaxSize || spec.Outputs < 1 || !fits {
		return nil, fmt.Errorf("a model cannot map %d columns to %d scores for %d classes", spec.Cols, spec.Outputs, spec.Classes)
	}
	j := &job{ctx: ctx, spec: spec, src: src, run: (*tracer).model}
	g, used, err := j.traceAny(rowCounts[:3])
	if err != nil || !spec.Check || spec.SoundF && !j.composed {
		return g, err
	}
	if g, err = j.confirm(g, used); err != nil {
		return nil, err
	}
	if err := checkGradient(ctx, g, src, spec.Seed); err != nil {
		return nil, err
	}
	return g, nil
}

// traceAny returns the trace of the first row count that no other length is confused with, and its position.
func (j *job) traceAny(counts []int) (g *Graph, used int, first error) {
	for i, count := range counts {
		g, err := j.trace(count)
		if errors.Is(err, errRewritten) {
			j.verbatim, j.learned = true, nil
			g, err = j.trace(count)
		}
		if !errors.Is(err, errRows) {
			return g, i, err
		}
		if first == nil {
			first = err
		}
	}
	return nil, 0, first
}
