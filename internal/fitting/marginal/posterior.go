package marginal

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/data/rows"
	"github.com/expit-go/expit/internal/fitting/linalg"
	"github.com/expit-go/expit/optimizers"
)

// pivots has each parameter's curvature beyond what those before it explain.
func (f *Fit) pivots() []float64 {
	pivots := make([]float64, len(f.Theta))
	for j := range pivots {
		pivots[j] = f.factors[j%len(f.factors)].Pivot(int(f.layout.places[j]))
	}
	return pivots
}

// Undetermined lists the parameters of a linear f that repeat others, and those whose rows have lost all their curvature on the way to infinity.
func (f *Fit) Undetermined() (aliased, separated []int) {
	const vanished = 1e-7
	for j, pivot := range f.pivots()[:len(f.Theta)-f.p.Own] {
		switch {
		case !f.p.Linear || f.held[j] > 0 || slices.ContainsFunc(f.Priors, func(p *Prior) bool { return p.At <= j && j < p.At+p.Size }):
		case f.firstPivots[j] == 0:
			aliased = append(aliased, j)
		case pivot < vanished*f.firstPivots[j] && f.shape == 0:
			separated = append(separated, j)
		}
	}
	return aliased, separated
}

// Variance is the posterior's, of a weighted sum of parameters that lie in one run of a prior.
func (f *Fit) Variance(sum linalg.Vector) (float64, error) {
	if err := f.invert(); err != nil || len(sum.Index) == 0 {
		return 0, err
	}
	placed := linalg.Vector{Index: ir.Table(len(sum.Index), func(k int) int { return int(f.layout.places[sum.Index[k]]) }), Values: sum.Values}
	z, product := f.inverse[int(sum.Index[0])%len(f.inverse)], make([]float64, len(sum.Index))
	z.Times(product, placed, nil)
	return max(0, f.Dispersion*floats.Dot(product, sum.Values)), nil
}

// Whole reports whether nothing of the Hessian is left out. Otherwise each column of a Root takes some passes over the rows.
func (f *Fit) Whole() bool { return f.layout.matrices == 1 && f.layout.Loose == 0 }

// Dense lists the parameters but for those of large tables.
func (f *Fit) Dense() (all []int) {
	for _, piece := range f.jacobian.pieces {
		for j := piece.At; j < piece.At+piece.Size && !f.table(&piece); j++ {
			all = append(all, j)
		}
	}
	for j := len(f.Theta) - f.p.Own; j < len(f.Theta); j++ {
		all = append(all, j)
	}
	return all
}

// Root returns directions in θ whose outer products add up to the posterior covariance of some Dense parameters, with each other and with all the rest.
func (f *Fit) Root(of []int) ([][]float64, error) {
	n, m := len(f.Theta), len(of)
	rows, err := f.inverseColumns(of)
	if err != nil || m == 0 {
		return nil, err
	}
	var corner []float64
	for _, j := range of {
		corner = append(corner, rows[j*m:][:m]...)
	}
	root := linalg.Product(linalg.Dense(linalg.Factor(corner, m, dependent).InverseRoot(), m, m).T(), linalg.Dense(rows, n, m).T())
	floats.Scale(math.Sqrt(f.Dispersion), root)
	return slices.Collect(slices.Chunk(root, n)), nil
}

// inverseColumns returns some of the inverse Hessian's, with a row for each parameter.
func (f *Fit) inverseColumns(of []int) (rows []float64, _ error) {
	n, m, places := len(f.Theta), len(of), f.layout.places
	if f.Whole() {
		placed, err := f.factors[0].CornerColumns(f.p.Ctx, ir.Table(m, func(i int) int { return int(places[of[i]]) }))
		for j := 0; j < n && err == nil; j++ {
			rows = append(rows, placed[int(places[j])*m:][:m]...)
		}
		return rows, err
	}
	rows = make([]float64, n*m)
	for i, j := range of {
		column := make([]float64, n)
		column[j] = 1
		if err := f.solveExactly(column); err != nil {
			return nil, err
		}
		for k, x := range column {
			rows[k*m+i] = x
		}
	}
	return rows, nil
}

// solveExactly is solve, but makes up for what the layout leaves out, by minimising ½xᵀHx − vᵀx.
func (f *Fit) solveExactly(v []float64) error {
	const tol = 1e-4
	if f.Whole() {
		f.solve(v)
		return f.p.Ctx.Err()
	}
	if f.balanced {
		f.p.Balance(v)
	}
	r, err := optimizers.Minimize(f.p.Ctx, optimizers.Problem{
		Func: func(gradient, x []float64) (float64, error) {
			err := f.p.HessianTimes(gradient, f.Theta, x)
			floats.Scale(f.p.Weight, gradient)
			f.priorTerm(gradient, x)
			value := floats.Dot(gradient, x)/2 - floats.Dot(v, x)
			floats.Sub(gradient, v)
			return value, err
		},
		Curvature: func([]float64) (optimizers.Curvature, error) {
			return optimizers.Curvature{Solve: f.solve, Rough: true, Cost: math.Inf(1)}, nil
		},
		Scale: math.SmallestNonzeroFloat32,
	}, make([]float64, len(v)), nil, optimizers.Settings{Stop: optimizers.Stop{GradTol: tol}})
	copy(v, r.X)
	return err
}

// ScoreVariances is a row's variance of each score, given the root for the Dense parameters. What that leaves of
// a large table's levels is taken as independent, and a level that training has not seen has its prior's variance.
func (f *Fit) ScoreVariances(root [][]float64) (*ir.Program, error) {
	const mostNumbers = 1 << 20 // that tie a table to the other parameters
	p, b := f.p, f.p.B
	if err := f.invert(); err != nil {
		return nil, err
	}
	variances := make([]ir.Value, p.Outputs())
	for c := range variances {
		along, rest := b.Const(0), b.Const(0)
		for _, piece := range f.jacobian.pieces {
			x, width, seed := b.Const(1), piece.width(), piece.seeds[c]
			if piece.columns != nil {
				x = b.Gather(b.Input(p.Shape.Cols), piece.columns)
			}
			tied := root
			if f.table(&piece) && piece.Size > mostNumbers/max(1, len(root)) {
				tied = nil
			}
			var matrix []float64
			for _, w := range seed.cells.Index {
				var own []float64
				for j := piece.At + int(w); j < piece.At+piece.Size; j += width {
					left := f.Dispersion * *f.diagonal(f.inverse, j)
					for _, direction := range tied {
						matrix, left = append(matrix, direction[j]), left-direction[j]*direction[j]
					}
					own = append(own, max(0, left))
				}
				factor := b.Slice(seed.value, int(w), int(w)+1)
				if piece.columns != nil && tied != nil {
					along, matrix = b.Add(along, b.Mul(factor, b.Linear(x, b.Const(matrix...)))), nil
				}
				rest = b.Add(rest, b.Mul(b.Map(ir.Square, factor), f.unexplained(&piece, int(w), x, own)))
			}
			if matrix != nil {
				along = b.Add(along, b.Linear(b.Gather(seed.value, seed.cells.Index), b.Const(matrix...)))
			}
		}
		variances[c] = b.Add(b.Sum(b.Map(ir.Square, along)), rest)
	}
	return b.Program(b.Concat(variances...))
}

// unexplained is a row's variance from one column of a parameter that the root leaves, given that of each of its weights.
func (f *Fit) unexplained(piece *piece, column int, x ir.Value, own []float64) ir.Value {
	b, variance := f.p.B, f.p.B.Const(0)
	if f.table(piece) {
		variance = b.Linear(b.Map(ir.Square, x), b.Const(own...))
	}
	if prior := f.priorOf(piece.Param); prior != nil && prior.Order == 1 && prior.Columns.Len() > 0 && piece.columns != nil {
		_, factor := prior.Run(column)
		seen := b.Linear(x, b.Spread(b.Const(1), b.Size(x)))
		variance = b.Add(variance, b.Mul(b.Zip(ir.Equal, seen, b.Const(0)), b.Const(f.Dispersion*prior.Variance()/factor)))
	}
	return variance
}

// A Spread describes what a parameter adds to the scores of some rows, if f is linear.
type Spread struct {
	Deviation float64   // over the rows, and as a root mean square over the scores
	Means     []float64 // of the first score's derivative by each of its elements
}

// Spreads returns one for each prior.
func (f *Fit) Spreads(sample *rows.Block, theta []float64) ([]Spread, error) {
	k, owner := f.p.Outputs(), slices.Repeat([]int{len(f.Priors)}, len(theta))
	for i, prior := range f.Priors {
		copy(owner[prior.At:], slices.Repeat([]int{i}, prior.Size))
	}
	size := k * (len(f.Priors) + 1)
	added, sums, squares, means, weight := make([]float64, size), make([]float64, size), make([]float64, size), make([]float64, len(theta)), 0.0
	inOrder := ir.Table(len(theta), func(j int) int { return j })
	err := f.jacobian.run(sample, pass{theta: theta, also: f.p.B.Const(0), places: inOrder, parts: 1, visit: func(_ int, r *row) {
		clear(added)
		for c, slope := range r.slopes[:k] {
			for n, j := range slope.Index {
				if added[owner[j]*k+c] += slope.Values[n] * theta[j]; c == 0 {
					means[j] += r.weight * slope.Values[n]
				}
			}
		}
		for i, x := range added {
			sums[i], squares[i] = sums[i]+r.weight*x, squares[i]+r.weight*x*x
		}
		weight += r.weight
	}})
	weight = max(weight, math.SmallestNonzeroFloat32)
	floats.Scale(1/weight, means)
	spreads := make([]Spread, len(f.Priors))
	for i, prior := range f.Priors {
		own := sums[i*k:][:k]
		variance := (floats.Sum(squares[i*k:][:k]) - floats.Dot(own, own)/weight) / weight / float64(k)
		spreads[i] = Spread{math.Sqrt(max(0, variance)), means[prior.At:][:prior.Size]}
	}
	return spreads, err
}

// Residuals returns, for each row and score, the slope and the curvature of the negative log likelihood; and how many observations each row stands for.
func (f *Fit) Residuals(sample *rows.Block) (slopes, curvatures, observations []float64, _ error) {
	p, b := f.p, f.p.B
	curvature := b.Slice(f.rowCurvature(true), 0, p.Outputs())
	out, err := p.Map(sample, f.Theta, b.Mul(p.Seed, b.Const(p.Weight/f.Dispersion)), b.Div(curvature, b.Const(f.Dispersion)), b.Div(b.Weight(), b.Const(p.UnitWeight)))
	if err != nil {
		return nil, nil, nil, err
	}
	return out[0], out[1], out[2], nil
}

// Freedom is Satterthwaite's degrees of freedom for an estimate of a normal target, given its slope along each direction of a Root.
// They allow for how little the strengths are known, and so are about the number of groups for what differs only between groups.
func (f *Fit) Freedom(root [][]float64, slopes []float64) float64 {
	const nothing = 1e-6
	n, variance, covariance := len(f.ranges), floats.Dot(slopes, slopes), make([]float64, len(f.Theta))
	for i, direction := range root {
		floats.AddScaled(covariance, slopes[i], direction)
	}
	change, h, unused := make([]float64, n), slices.Clone(f.final.curvature), make([]float64, len(f.Theta))
	for i, s := range f.ranges { // of the variance's logarithm, by that of each strength
		term := func(theta []float64) float64 { return floats.Sum(s.prior.pull(unused, theta, s.matrix)) / f.Dispersion }
		change[i] = term(f.Theta)/2/f.left() - term(covariance)/variance
		h[i*n+i] += math.Abs(f.final.slope[i]) + nothing // which leaves out a term that has faded
	}
	linalg.Factor(h, n, dependent).Forward(change)
	return max(1, 2/(1/f.left()+floats.Dot(change, change)))
}

// Widen readies the Hessian for the uncertainty of curves. A part of one that has shrunk away is not known to be zero,
// so it gets the strength at which the data and the prior count about alike. The mode and the strengths stay as they are.
func (f *Fit) Widen() error {
	const nothing = 1e-10 // as where a column is constant
	widened := false
	for i, determined := range f.final.determined {
		if s := f.ranges[i]; s.prior.Order > 1 && s.prior.Columns.Len() > 0 && determined < 1 && determined > nothing {
			defer func(was float64) { *s.value() = was }(*s.value())
			*s.value(), widened = max(*s.value()*determined, math.Exp(s.lowest)), true
		}
	}
	if !widened {
		return nil
	}
	return f.factorise()
}
