package minimize

import (
	"errors"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/expit-go/expit/internal/fitting/curvature"
	"github.com/expit-go/expit/optimizers"
)

// A leveller serves a softmax under L1. Adding one number to a feature's coefficient in every class changes only the
// prior, whose curvature a column in large units drowns in rounding errors. So that number is found by itself after each step.
type leveller struct {
	optimizers.Optimizer
	p curvature.Problem
	// precisions are those of the prior's Gaussian part.
	precisions []float64
}

// levelled wraps an optimiser in a leveller, if the problem is of that kind.
func levelled(p curvature.Problem, o optimizers.Optimizer) (optimizers.Optimizer, error) {
	if !p.Softmax || !p.Linear || p.Design == nil || p.L1 == nil || p.Lower != nil || p.Upper != nil {
		return o, nil
	}
	prior, err := p.PriorAt(p.Start)
	if err != nil || !prior.Centred {
		return o, err
	}
	return leveller{o, p, prior.Diagonal}, nil
}

func (l leveller) Name() string { return nameOf(l.Optimizer) }

func (l leveller) Start(p *optimizers.Problem, s *optimizers.State) (func() error, error) {
	step, err := l.Optimizer.Start(p, s)
	return func() error {
		stepped := step()
		if stepped != nil && !errors.Is(stepped, optimizers.ErrStalled) {
			return stepped
		}
		shifts, total := make([]float64, len(l.p.Design.At)), 0.0
		for k, j := range l.p.Design.At {
			shift, gain := bestShift(s.X[j:][:l.p.Outputs()], p.L1[j:], l.precisions[j:])
			shifts[k], total = shift, total+gain
		}
		// The optimiser has to start afresh, which pays only if it expects to gain less itself.
		if total <= max(s.GradNorm*s.GradNorm*s.Loss, p.Noise(s.Loss)) {
			return stepped
		}
		for k, j := range l.p.Design.At {
			floats.AddConst(shifts[k], s.X[j:][:l.p.Outputs()])
		}
		step, err = l.Optimizer.Start(p, s)
		return err
	}, err
}

// bestShift returns the s that minimises Σ l1·|x+s| + ½·precision·(x+s)², and what it gains over 0.
func bestShift(x, l1, precisions []float64) (best, gain float64) {
	try := func(s float64) (slope, curvature float64) {
		var change float64
		for c, v := range x {
			change += l1[c]*(math.Abs(v+s)-math.Abs(v)) + precisions[c]*s*(v+s/2)
			slope, curvature = slope+math.Copysign(l1[c], v+s)+precisions[c]*(v+s), curvature+precisions[c]
		}
		if -change > gain {
			best, gain = s, -change
		}
		return slope, curvature
	}
	for _, v := range x { // the minimum is at a corner, or at the bottom of the parabola that follows one
		if slope, curvature := try(-v); curvature > 0 {
			try(-v - slope/curvature)
		}
	}
	return best, gain
}
