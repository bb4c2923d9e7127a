package minimize

import (
	"math"
	"slices"

	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/fitting/curvature"
	"github.com/expit-go/expit/internal/fitting/linalg"
)

// A likelihood whose scores belong to no class can lack a finite optimum too, as where all of a level's
// counts are 0. Each score of a row then has a margin: how far it moves the way that lowers the row's loss.

// slopeMargins returns those at the end of a run. One is tied if the row's loss has more slope or curvature there than the run has left to gain.
func slopeMargins(p curvature.Problem, r Result) (m margins, all bool, _ error) {
	b, scales := p.B, p.B.Const(p.Scales...)
	downhill := p.Fixed(b.Map(ir.Sign, b.Map(ir.Neg, p.Seed)), r.X)
	along := func(v ir.Value) ir.Value { return b.Mul(downhill, v) }
	m = margins{counted: b.Spread(b.Zip(ir.Less, b.Const(0), b.Weight()), p.Outputs()), of: along, pullBack: along}
	response := b.Mul(scales, b.Add(b.Map(ir.Abs, p.Seed), b.Map(ir.Abs, p.ScoreHessian(scales))))
	r.Loss = math.Abs(r.Loss) + 1 // such a loss may pass through zero
	m.tied = b.Mul(m.counted, b.Zip(ir.Less, b.Const(leftToGain(r)), p.Fixed(response, r.X)))
	least, _, err := extremes(p, nil, m.tied, m.counted)
	return m, least > 0, err
}

// thresholdsPart reports whether the gap between two thresholds grows for ever, along with the scores of the rows
// on either side. A gap that is finite and wide needs no further step of Newton's, and that one always does.
func thresholdsPart(p curvature.Problem, r Result) (bool, error) {
	const wide, still = 10, 1e-4 // logits, and a share of the gap
	first := len(r.X) - p.Own
	if p.Classes == 0 || p.Own == 0 || slices.Max(r.X[first:]) < math.Log(wide) || len(r.X) > linalg.MaxDense || p.Limited() {
		return false, nil
	}
	step := make([]float64, len(r.X))
	if _, err := p.Eval(step, r.X); err != nil {
		return false, err
	}
	h, err := p.Exact(r.X)
	if err != nil {
		return false, err
	}
	h.Solve(step)
	return h.Singular() || slices.Min(step[first:]) < -still, nil
}
