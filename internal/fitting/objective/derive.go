package objective

import (
	"slices"

	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/compiler/trace"
)

// A RowLoss gives a row's loss, and its gradient by the scores.
type RowLoss func(scores ir.Value) (loss, slope ir.Value)

// withLoss returns the problem of g, a copy of p's graph, under another loss.
func (p *Problem) withLoss(g trace.Graph, o Options, of RowLoss) *Problem {
	b, q := p.B, *p
	loss, slope := of(g.Scores)
	g.Loss, g.Seed = loss, b.Mark(b.Mul(p.Share(), slope))
	g.Cost = p.cost(loss, g.Penalty)
	g.Grads = p.withOwn(b.Replace(map[ir.Value]ir.Value{p.Seed: g.Seed}, g.Grads...), b.Const(0))
	q.Form = analyse(&g, o)
	return &q
}

// OnColumns reports whether f is linear, and its features are x itself and perhaps an intercept.
func (f *Form) OnColumns() bool {
	return f.Linear && f.Dropped == nil && f.Design != nil && len(f.Design.Parts) == 1 && f.B.Node(f.Design.Parts[0]).Op == ir.Input
}

// Fixed is v with θ held at the given values.
func (f *Form) Fixed(v ir.Value, theta []float64) ir.Value {
	return f.withTheta(f.B.Const(slices.Clone(theta)...), v)[0]
}

// cost is the objective for a row's loss and a prior's term.
func (f *Form) cost(loss, penalty ir.Value) ir.Value {
	b := f.B
	return b.Add(b.SumRows(b.Mul(f.Share(), loss)), b.Mul(b.Arg(ir.Scales, 1, 1), penalty))
}

// InFloat64 returns the problem in full precision.
func (p *Problem) InFloat64() *Problem {
	form, q := *p.Form, *p
	form.Float32, form.shifted, q.Form = false, nil, &form
	return &q
}

// TargetScale is a change in the first score that is neither small nor large.
func (f *Form) TargetScale() float64 { return f.ScoreScale(0) }

// PiecewiseLinear reports whether the loss has no curvature anywhere, as the hinge and the pinball loss have none.
func (f *Form) PiecewiseLinear() bool { return f.B.Is(f.ScoreHessian(f.B.Const(1)), 0) }

// Averaged returns the problem whose loss is the mean of p's over a window of scores, as wide as a share of the target's
// scale. That of p must be piecewise linear in one score. The value is exact where the window holds at most one corner.
func (p *Problem) Averaged(share float64) *Problem {
	b, width := p.B, share*p.TargetScale()
	slope := b.Tangent(func(v ir.Value) (ir.Value, bool) { return b.Const(1), v == p.Scores }, p.Graph.Loss)[0]
	q := p.withLoss(*p.Graph, p.Options, func(scores ir.Value) (ir.Value, ir.Value) {
		end := func(side float64) (_, _ ir.Value) {
			at := b.Replace(map[ir.Value]ir.Value{scores: b.Add(scores, b.Const(side*width/2))}, p.Graph.Loss, slope)
			return at[0], at[1]
		}
		left, leftSlope := end(-1)
		right, rightSlope := end(1)
		// The mean's slope is the chord's. Between the chord and the loss lies a triangle.
		turn := b.Sub(rightSlope, leftSlope)
		turned := b.Zip(ir.Mask, b.Sub(b.Div(b.Sub(right, left), b.Const(width)), leftSlope), turn)
		height := b.Zip(ir.Mask, b.Div(b.Mul(b.Const(width), b.Mul(turned, b.Sub(turn, turned))), turn), turn)
		return b.Mul(b.Const(0.5), b.Sub(b.Add(left, right), height)), b.Add(leftSlope, turned)
	})
	q.TargetMean, q.TargetVariance, q.KinkWidth = p.TargetMean, p.TargetVariance, share
	return q
}
