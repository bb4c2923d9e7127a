package curvature

import (
	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/cpu/kernel"
	"github.com/expit-go/expit/internal/fitting/linalg"
	"github.com/expit-go/expit/internal/fitting/objective"
)

// A Hessian is the exact curvature H at one θ, over all rows and on the objective's scale.
type Hessian struct {
	p      Problem
	Theta  []float64
	prior  *objective.PriorHessian
	factor *linalg.Cholesky
}

// Exact measures the Hessian at theta. It holds until the problem's next measurement.
func (p Problem) Exact(theta []float64) (_ *Hessian, err error) {
	h := &Hessian{p: p, Theta: theta}
	if h.prior, err = p.PriorAt(theta); err != nil {
		return nil, err
	}
	if !p.Linear { // the features themselves depend on θ
		*p.geometry = geometry{}
	}
	h.factor, err = p.Estimator(Plan{Structure: Dense, Rows: p.Shape.Rows, Exact: true}).factorise(theta, h.prior, func(int) ([]float64, error) {
		return p.exact.Vector(p.Problem, theta, func() ir.Value { return p.gram(p.basis, p.ScoreHessian) })
	})
	return h, err
}

// Singular reports whether some direction, other than an aliased feature, has no curvature.
func (h *Hessian) Singular() bool { return h.factor.Weakest < 100*singular }

// Aliased counts the features that repeat others.
func (h *Hessian) Aliased() (count int) {
	for k := range h.p.basis.at {
		if h.p.basis.aliased(k) {
			count++
		}
	}
	return count
}

// Solve replaces v by H⁻¹v.
func (h *Hessian) Solve(v []float64) { h.p.basis.solver(h.factor.Solve)(v) }

// Root returns the columns of a matrix whose product with its transpose is H⁻¹.
func (h *Hessian) Root() [][]float64 {
	return h.columns(func(u []float64, i int) {
		u[i] = 1
		h.factor.Back(u[:i+1])
	})
}

// Gram returns Σ JᵀMJ, as the middle of a sandwich.
func (h *Hessian) Gram(m RowMatrix) ([]float64, error) {
	blocks, err := h.p.Sum(h.Theta, h.p.gram(h.p.basis, m))
	if err != nil {
		return nil, err
	}
	free := *h.p.basis
	free.pinned = nil
	return free.assemble(blocks[0]), nil
}

// OuterProducts returns Σ g·gᵀ over some gradients, as the middle of a sandwich.
func (h *Hessian) OuterProducts(gradients [][]float64) []float64 {
	var pulled []float64
	for _, g := range gradients {
		pulled = append(pulled, h.p.basis.pull(g)...)
	}
	all := linalg.Dense(pulled, len(gradients), h.factor.N)
	return linalg.Product(all.T(), all)
}

// SandwichRoot is Root for H⁻¹·(middle + priorFactor·the prior's Hessian)·H⁻¹.
func (h *Hessian) SandwichRoot(middle []float64, priorFactor float64) ([][]float64, error) {
	n, prior := h.factor.N, make([]float64, len(middle))
	if err := h.p.basis.addPrior(prior, h.prior); err != nil {
		return nil, err
	}
	kernel.Axpy(middle, priorFactor, prior)
	root := linalg.Factor(middle, n, singular)
	return h.columns(func(u []float64, i int) {
		copy(u[i:], root.R[i*n+i:(i+1)*n])
		h.factor.Solve(u)
	}), nil
}

// Unbounded returns the problem without its bounds, for a minimum that lies on none.
func (p Problem) Unbounded() Problem {
	if !p.Limited() {
		return p
	}
	free, form := *p.Problem, *p.Form
	free.Form, form.Lower, form.Upper = &form, nil, nil
	return New(&free)
}

// columns returns in θ the vectors that fill writes in the basis.
func (h *Hessian) columns(fill func(u []float64, i int)) [][]float64 {
	columns := make([][]float64, h.factor.N)
	for i := range columns {
		u := make([]float64, h.factor.N)
		fill(u, i)
		columns[i] = make([]float64, len(h.Theta))
		h.p.basis.push(columns[i], u)
	}
	return columns
}

// LogDet returns the log determinant of H in the directions that it determines, and their number.
func (h *Hessian) LogDet() (logDet float64, rank int) {
	logDet, rank = h.factor.LogDet()
	if s := h.p.basis; s.whiten != nil {
		features, kept := s.whiten.LogDet()
		logDet += float64(s.directions()) * features
		rank -= s.directions() * (len(s.at) - kept)
	}
	return logDet, rank
}

// PriorPrecisions lists the prior's curvature in each direction, or is nil unless the prior is Gaussian in each by itself.
func (h *Hessian) PriorPrecisions() []float64 {
	s := h.p.basis
	if !h.prior.Separable || s.pinned != nil || !h.p.QuadraticPrior() {
		return nil
	}
	precisions := make([]float64, s.size())
	for i := range precisions {
		precisions[i] = h.prior.Diagonal[s.position(i)]
	}
	return precisions
}

// LogDetGradient returns that of log det H, for a linear model with one score. With
// h′ the derivative of a row's curvature by its score, it is Σ h′·(φᵀH⁻¹φ)·φ.
func (h *Hessian) LogDetGradient() ([]float64, error) {
	p, b, n := h.p, h.p.B, h.factor.N
	root, features := h.factor.InverseRoot(), p.basis
	if whitening := p.basis.whitenSums; whitening != nil {
		root, features = linalg.Product(linalg.Dense(whitening, n, n), linalg.Dense(root, n, n)), p.basis.unwhitened()
	}
	p.leverage.Set(ir.Extra, root...)
	return p.leverage.Vector(p.Problem, h.Theta, func() ir.Value {
		slope := b.Tangent(func(v ir.Value) (ir.Value, bool) { return b.Const(1), v == p.Scores }, p.ScoreHessian(b.Const(1)))[0]
		variance := b.Sum(b.Map(ir.Square, b.Linear(p.features(features), b.Arg(ir.Extra, 0, n*n))))
		return b.Concat(p.PullBack(b.Mul(slope, variance))...)
	})
}

// ScoreVariances is a row's variance of each score, where θ has a covariance with the given root.
func (p Problem) ScoreVariances(root [][]float64) ir.Value {
	b, raw := p.B, p.rawBasis()
	variances := make([]ir.Value, p.Outputs())
	for c := range variances {
		var slopes ir.Value
		first := c
		if p.Design != nil {
			slopes = p.features(raw)
		} else {
			slopes, first = p.Jacobian(c), 0
		}
		matrix := make([]float64, 0, len(raw.at)*len(root))
		for _, j := range raw.at {
			for _, column := range root {
				matrix = append(matrix, column[first+j])
			}
		}
		variances[c] = b.Sum(b.Map(ir.Square, b.Linear(slopes, b.Const(matrix...))))
	}
	return b.Concat(variances...)
}
