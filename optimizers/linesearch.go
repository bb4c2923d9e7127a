package optimizers

import (
	"math"

	"gonum.org/v1/gonum/optimize"

	"github.com/expit-go/expit/internal/cpu/kernel"
)

// A search moves a state to lower points. After a move, x and grad hold the point before.
type search struct {
	p       *Problem
	s       *State
	x, grad []float64
	loss    float64
}

func newSearch(p *Problem, s *State) (*search, error) {
	return &search{p: p, s: s, x: make([]float64, len(s.X)), grad: make([]float64, len(s.X))}, s.begin(p)
}

// try evaluates the trial point and returns how far the loss rose, +Inf if it is not finite.
func (l *search) try() (rise float64, err error) {
	if l.loss, err = l.p.eval(l.grad, l.x); !finite(l.loss) || !allFinite(l.grad) {
		return math.Inf(1), err
	}
	rise = l.loss - l.s.Loss
	if math.Abs(rise) <= l.p.noise(l.s.Loss) {
		rise = l.trapezoid() // rounding hides so small a change
	}
	return rise, err
}

// trapezoid is the rise to the trial point as the gradients at both ends tell it.
func (l *search) trapezoid() (rise float64) {
	for j, x := range l.x {
		rise += (x - l.s.X[j]) * (l.grad[j] + l.s.Grad[j]) / 2
	}
	for j, l1 := range l.p.L1 {
		rise += l1 * (math.Abs(l.x[j]) - math.Abs(l.s.X[j]))
	}
	return rise
}

func (l *search) accept() {
	l.s.X, l.x = l.x, l.s.X
	l.s.Grad, l.grad = l.grad, l.s.Grad
	l.s.Loss = l.loss
}

const (
	sufficientDecrease = 1e-4
	flatEnough         = 0.9  // of the first slope
	longestStep        = 1e10 // times the first
	wildRise           = 1e6  // times the predicted fall
	maxTrials          = 60
)

// wolfe moves along d to a point that meets the strong Wolfe conditions, trying length t first.
func (l *search) wolfe(d []float64, t float64) error {
	slope := kernel.Dot(l.s.Grad, d)
	if !(slope < 0) || !finite(slope) {
		return ErrStalled
	}
	line := optimize.MoreThuente{DecreaseFactor: sufficientDecrease, CurvatureFactor: flatEnough, MaximumStep: longestStep * t}
	line.Init(0, slope, t)
	var best, bestRise float64
	for range maxTrials {
		move(l.x, l.s.X, t, d)
		rise, err := l.try()
		if err != nil {
			return err
		}
		if rise < bestRise {
			best, bestRise = t, rise
		}
		if rise > -wildRise*slope*t { // too far out for interpolation to mean anything
			line.MaximumStep, t = t/2, t/16
			line.Init(0, slope, t)
			continue
		}
		op, next, failed := line.Iterate(rise, kernel.Dot(l.grad, d))
		if failed == nil && op == optimize.MajorIteration {
			l.accept()
			return nil
		}
		if t = next; failed != nil || !(t > 0) {
			break
		}
	}
	if best == 0 {
		return ErrStalled
	}
	return l.backtrack(func(t float64) float64 {
		move(l.x, l.s.X, t*best, d)
		return bestRise * t
	})
}

// backtrack halves t from 1 until the loss falls enough. The path sets the trial
// point for t, and returns the change that the gradient predicts there.
func (l *search) backtrack(path func(t float64) float64) error {
	for i, t := 0, 1.0; i < maxTrials; i, t = i+1, t/2 {
		predicted := path(t)
		if !(predicted < 0) {
			continue
		}
		rise, err := l.try()
		if err != nil {
			return err
		}
		if rise <= sufficientDecrease*predicted {
			l.accept()
			return nil
		}
	}
	return ErrStalled
}
