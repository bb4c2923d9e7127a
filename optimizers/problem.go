package optimizers

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/expit-go/expit/internal/fitting/linalg"
	"github.com/expit-go/expit/internal/fitting/piecewise"
)

// A Problem is f(x) + Σⱼ L1ⱼ·|xⱼ|, to be minimised for Lower ≤ x ≤ Upper. Only Func is required.
type Problem struct {
	// Func returns f(x) and writes its gradient.
	Func func(grad, x []float64) (float64, error)

	// Epoch, or Epoch32 to step in float32, serves the methods that take batches.
	Epoch   Epoch[float64]
	Epoch32 Epoch[float32]
	// Stochastic is set if the epochs add noise of their own that is part of the training, as dropout is. Func
	// lacks that noise, so first-order methods use the epochs even for all rows at once, with a size of 0.
	Stochastic bool
	// Undecayed lists, in order, the start and end of each stretch of x that weight decay leaves alone.
	Undecayed [][2]int

	// Curvature approximates the Hessian at x. It steers the second-order methods
	// and frees GradTol from the units of x; it never moves the minimum.
	Curvature func(x []float64) (Curvature, error)
	// Product writes the Hessian at x times v. The default takes differences of gradients.
	Product func(dst, x, v []float64) error

	// HeldOut returns a loss on other data. If it is set, the run stops once that
	// loss stops falling, and returns the x at which it was lowest.
	HeldOut func(x []float64) (float64, error)

	// Each is nil or as long as x.
	L1, Lower, Upper []float64

	// Scale is added to |f| wherever a tolerance is relative to f. Zero means 1.
	Scale float64
	// Noise returns the rounding error in a value of f. The default is 1e-13·|f|. A run that stalls measures it.
	Noise func(f float64) float64

	// ctx is that of the run, and cancelled its error if that cut a step's algebra short.
	ctx       context.Context
	cancelled error

	piecewiseSlot //nolint:unused // package piecewise reaches it through a method
}

// The alias keeps the embedded field unexported.
type piecewiseSlot = piecewise.Slot //nolint:unused // as above

// An Epoch goes once through the data in batches of the given size, in an order
// that depends on the epoch's number. For each batch it estimates the gradient at
// x and calls update, which changes x. It returns the mean estimate of f.
type Epoch[F float32 | float64] func(number, size int, x []F, update func(grad []F)) (float64, error)

// Curvature stands for a positive semidefinite matrix H. It needs Matrix or Solve.
type Curvature struct {
	// Matrix is H, row-major. GaussNewton needs it, as does Newton with L1 or bounds.
	Matrix []float64
	// Solve replaces v by H⁻¹v.
	Solve func(v []float64)
	// Rough marks an H that only scales, such as a diagonal.
	Rough bool
	// Cost is what a fresh Curvature costs, in calls of Func. Methods keep this
	// one for that many steps of slow progress.
	Cost float64
}

func (p *Problem) check(n int) error {
	if p.Func == nil {
		return errors.New("optimizers: the problem has no Func")
	}
	for _, limits := range [][]float64{p.L1, p.Lower, p.Upper} {
		if limits != nil && len(limits) != n {
			return fmt.Errorf("optimizers: L1, Lower or Upper has %d values for %d parameters", len(limits), n)
		}
	}
	for j := 0; j < n && p.limited(); j++ {
		if l1, lo, hi := p.limits(j); !(l1 >= 0 && lo <= hi) {
			return fmt.Errorf("optimizers: parameter %d has L1 strength %g and bounds %g to %g", j, l1, lo, hi)
		}
	}
	return nil
}

// size is what changes in a value of f are measured against.
func (p *Problem) size(f float64) float64 { return math.Abs(f) + cmp.Or(p.Scale, 1) }

// noise is the change in a value of f that rounding alone can cause.
func (p *Problem) noise(f float64) float64 {
	if p.Noise != nil {
		return p.Noise(f)
	}
	return defaultNoise * math.Abs(f)
}

// A run is not taken to have converged under noise of more than worstNoise·|f|.
const defaultNoise, worstNoise = 1e-13, 1e-7

// findNoise measures the rounding error of f at s, as what its gradient does not explain of its changes over
// the last digits of x. If that is more than was allowed for, as where large terms cancel, it raises Noise.
func (p *Problem) findNoise(s *State) (raised bool, _ error) {
	const probes, lastDigits, safety = 4, 0x1p-46, 4
	if s.Grad == nil {
		return false, nil
	}
	probe := search{p: p, s: s, x: make([]float64, len(s.X)), grad: make([]float64, len(s.X))}
	var found float64
	for k := range probes {
		for j, x := range s.X {
			probe.x[j] = p.prox(j, x*(1+lastDigits*math.Sin(float64(1+k+probes*j))), 0)
		}
		loss, err := p.eval(probe.grad, probe.x)
		if err != nil {
			return false, err
		}
		found = max(found, safety*math.Abs(loss-s.Loss-probe.trapezoid()))
	}
	if raised = found < worstNoise*p.size(s.Loss) && found > 2*p.noise(s.Loss); raised {
		share := found / p.size(s.Loss)
		p.Noise = func(f float64) float64 { return share * p.size(f) }
	}
	return raised, nil
}

// eval returns the whole objective, and the gradient of its smooth part.
func (p *Problem) eval(grad, x []float64) (float64, error) {
	f, err := p.Func(grad, x)
	return f + p.penalty(x), err
}

// curvature returns the problem's curvature at s, or else the Hessian from products.
func (p *Problem) curvature(s *State) (Curvature, error) {
	n := len(s.X)
	if p.Curvature != nil {
		c, err := p.Curvature(s.X)
		if err == nil && c.Solve == nil && len(c.Matrix) != n*n {
			err = fmt.Errorf("optimizers: the curvature has %d values for %d parameters", len(c.Matrix), n)
		}
		return c, err
	}
	if n > linalg.MaxDense {
		return Curvature{}, fmt.Errorf("optimizers: %d parameters are too many for a dense Hessian (the limit is %d); use LBFGS or NewtonCG", n, linalg.MaxDense)
	}
	h, unit := make([]float64, n*n), make([]float64, n)
	for j := range n {
		unit[j] = 1
		if err := p.product(h[j*n:][:n], s, unit); err != nil {
			return Curvature{}, err
		}
		unit[j] = 0
	}
	return Curvature{Matrix: h}, nil
}

const epsilon = 0x1p-52

// solver returns a function that applies the inverse of the n×n matrix h, shifted until it is positive definite.
func (p *Problem) solver(h []float64, n int) func([]float64) {
	for shift := 0.0; ; shift = max(epsilon, 8*shift) {
		if f := p.factor(shifted(h, diagonal(h, n), shift), n); f.Weakest > 0 || shift > mostDamping {
			return f.Solve
		}
	}
}

// diagonal returns the sizes of a matrix's diagonal, with 1 in place of 0.
func diagonal(h []float64, n int) []float64 {
	d := make([]float64, n)
	for j := range d {
		d[j] = cmp.Or(math.Abs(h[j*n+j]), 1)
	}
	return d
}

// shifted returns h + shift·diag(d).
func shifted(h, d []float64, shift float64) []float64 {
	h = slices.Clone(h)
	for j := range d {
		h[j*len(d)+j] += shift * d[j]
	}
	return h
}

// factor overwrites h with its factor. Once the run is cancelled it gives one whose solutions are zero.
func (p *Problem) factor(h []float64, n int) *linalg.Cholesky {
	f, err := linalg.FactorContext(cmp.Or(p.ctx, context.Background()), h, n, 0)
	if err != nil {
		clear(h)
		p.cancelled = err
		return &linalg.Cholesky{N: n, R: h, Weakest: 1}
	}
	return f
}

// product writes H·v at s.
func (p *Problem) product(dst []float64, s *State, v []float64) error {
	if p.Product != nil {
		return p.Product(dst, s.X, v)
	}
	h, share := math.Inf(1), max(1e-7, math.Sqrt(p.noise(s.Loss)/p.size(s.Loss)))
	for j, x := range s.X {
		h = min(h, share*(1+math.Abs(x))/math.Abs(v[j]))
	}
	moved := make([]float64, len(v))
	move(moved, s.X, h, v)
	_, err := p.Func(dst, moved)
	for j, g := range s.Grad {
		dst[j] = (dst[j] - g) / h
	}
	return err
}
