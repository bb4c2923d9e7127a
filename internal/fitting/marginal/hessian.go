package marginal

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/compiler/trace"
	"github.com/expit-go/expit/internal/cpu/team"
	"github.com/expit-go/expit/internal/fitting/linalg"
)

// A hessian has one matrix or several, as its layout says.
type hessian []linalg.Symmetric

func (l *layout) zeros() (h hessian) {
	for range l.matrices {
		h = append(h, linalg.NewSymmetric(l.Pattern))
	}
	return h
}

func (f *Fit) diagonal(h hessian, j int) *float64 {
	return h[j%len(h)].Diagonal(int(f.layout.places[j]))
}

// rowCurvature is the Hessian of a row's weighted loss, by its scores and the loss's parameters. A score's own
// curvature is kept from falling below zero. If alone, the cells off the diagonal are left out.
func (f *Fit) rowCurvature(alone bool) ir.Value {
	p, b := f.p, f.p.B
	var cells []ir.Value
	for c := range p.Width() {
		column := b.Mul(p.ScoreHessian(p.WideUnit(c)), b.Const(p.Weight))
		own := b.Slice(column, c, c+1)
		switch {
		case alone:
			cells = append(cells, b.Map(ir.Abs, own))
		case p.Width() == 1:
			cells = append(cells, b.Zip(ir.Max, own, b.Const(0)))
		case c < p.Outputs():
			cells = append(cells, b.Sub(column, b.Mul(p.WideUnit(c), b.Zip(ir.Min, own, b.Const(0)))))
		default:
			cells = append(cells, column)
		}
	}
	return b.Concat(cells...)
}

// scoresCurvature is the mean of those of a row's scores.
func (f *Fit) scoresCurvature() ir.Value {
	b, k := f.p.B, f.p.Outputs()
	return b.Div(b.Sum(b.Slice(f.rowCurvature(true), 0, k)), b.Const(float64(k)))
}

// parts is how many pieces a pass over the rows is cut into, each with sums of its own of the given size.
func (f *Fit) parts(size int) int {
	const most, mostNumbers, worthwhile = 8, 1 << 24, 8
	shape := f.p.Shape
	nonzeros := float64(shape.Cols)
	if shape.Sparse {
		nonzeros = float64(shape.Nonzeros) / float64(shape.Rows)
	}
	work := float64(shape.Rows) * (1 + nonzeros*nonzeros) * float64(f.p.Width())
	parts := 1
	for parts < most && 2*parts <= mostNumbers/size && work > float64(worthwhile*parts*parts)*float64(size) {
		parts *= 2
	}
	return parts
}

// rowsPerColumn is how many rows, at least, carry each column's curvature in a thinned Hessian.
const rowsPerColumn = 64

// worthThinning reports whether a sample of the rows would save time. It does so sooner if the Hessian
// is measured again and again, and never exactly, since the priors then stand in for most columns' rows.
func (f *Fit) worthThinning() bool {
	shape := f.p.Shape
	if !f.Exact && !f.constant() {
		return shape.Rows > min(3*rowsPerColumn*rowsPerColumn, 2*rowsPerColumn*(rowsPerColumn+shape.Cols))
	}
	return shape.Rows > 2*rowsPerColumn*(rowsPerColumn+shape.Cols) && (!f.Exact || !f.constant())
}

// thinning returns what keeps a row with a chance in step with its share of its columns' curvature, and weighs it
// up to match. So all rows of a rare level stay, as do those near the border of a rare class. It is nil for all rows.
func (f *Fit) thinning() (func(number int, x linalg.Vector, r *row) bool, error) {
	if !f.thinned {
		return nil, nil
	}
	p, b := f.p, f.p.B
	curvature := f.scoresCurvature()
	sums, err := p.Sum(f.Theta, p.OneProduct(b.Outer(b.Map(ir.Square, b.Input(p.Shape.Cols)), curvature), b.SumRows(curvature))...)
	if err != nil {
		return nil, err
	}
	rates, usual := sums[0], rowsPerColumn*rowsPerColumn/sums[1][0]
	f.addHeld(rates)
	for j, sum := range rates {
		rates[j] = rowsPerColumn / max(sum, math.SmallestNonzeroFloat32)
	}
	return func(number int, x linalg.Vector, r *row) bool {
		chance := usual
		for n, j := range x.Index {
			chance += rates[j] * x.Values[n] * x.Values[n]
		}
		chance = min(1, chance*r.values[0])
		for cell := range r.values {
			r.values[cell] /= chance
		}
		return float64(uint32(number)*2654435769)/(1<<32) < chance // the golden ratio spreads these evenly
	}, nil
}

// addHeld adds to each column's curvature that of its learned prior. The more of it the prior gives, the fewer rows are needed.
func (f *Fit) addHeld(curvatures []float64) {
	for _, prior := range f.Priors {
		least := math.Inf(1)
		for _, s := range f.ranges {
			if s.prior == prior {
				least = min(least, *s.value()*s.pivot)
			}
		}
		for j := prior.Columns.Lo; j < prior.Columns.Hi && f.ranges != nil && prior.Diagonal == nil; j++ {
			curvatures[j] += least
		}
	}
}

// measure sets f.data to the Hessian at f.Theta of all but the learned priors.
func (f *Fit) measure(alone bool) error {
	const negligible = 1e-3 // a class's probability, in a Hessian that is rough anyway
	p, l := f.p, &f.layout
	alone = alone || l.matrices > 1 || f.spread // a location and its scale meet only by chance
	for len(f.sums) == 0 || len(f.sums) < f.parts(l.matrices*len(f.sums[0][0].Cells)) {
		f.sums = append(f.sums, l.zeros())
	}
	sums := f.sums
	width, curvatures := p.Width(), make([]struct {
		total  float64
		outers []linalg.OuterSum
		_      [64]byte // keeps the parts out of each other's cache lines
	}, len(sums))
	for part, h := range sums {
		for _, m := range h {
			clear(m.Cells)
			curvatures[part].outers = append(curvatures[part].outers, linalg.OuterSum{To: m})
		}
	}
	keep, err := f.thinning()
	if err != nil {
		return err
	}
	err = f.jacobian.run(p.Source, pass{f.Theta, p.B.Concat(f.scoresCurvature(), f.rowCurvature(alone)), l.places, l.matrices > 1, keep, len(sums), func(part int, r *row) {
		own := &curvatures[part]
		own.total += r.values[0]
		for cell, weight := range r.values[1:] {
			m, c, d := 0, cell/width, cell%width
			switch {
			case weight == 0 || l.matrices > 1 && f.p.Logit && weight < negligible*r.weight:
				continue
			case l.matrices > 1:
				m, c, d = cell, 0, 0
			case alone:
				c, d = cell, cell
			}
			own.outers[m].Add(weight, r.slopes[c], r.slopes[d])
		}
	}})
	if err != nil {
		return err
	}
	team.Run(team.Func(func(_, i int) { curvatures[i/l.matrices].outers[i%l.matrices].Flush() }), len(sums)*l.matrices, team.Size())
	f.data, f.rowsCurvature = sums[0], curvatures[0].total
	for part := 1; part < len(sums); part++ {
		f.rowsCurvature += curvatures[part].total
		for m := range f.data {
			floats.Add(f.data[m].Cells, sums[part][m].Cells)
		}
	}
	prior, err := p.PriorAt(f.Theta)
	if err != nil {
		return err
	}
	prior.MakeConvex()
	f.balanced, f.held = p.Balanced(prior), prior.Diagonal
	for j, x := range prior.Diagonal {
		*f.diagonal(f.data, j) += x * p.Weight
	}
	f.pinSums()
	return nil
}

// freeSums are the problem's, but for those under a learned prior.
func (f *Fit) freeSums() []int {
	return f.p.FreeSums(f.held, func(param trace.Param) bool { return f.priorOf(param) != nil })
}

// pinSums adds curvature along those sums.
func (f *Fit) pinSums() {
	for _, j := range f.freeSums() {
		if k := f.p.Outputs(); f.layout.matrices == 1 {
			ones := linalg.Vector{Index: f.layout.places[j:][:k], Values: slices.Repeat([]float64{1}, k)}
			f.data[0].AddOuter(*f.diagonal(f.data, j)/float64(k), ones, ones, nil)
		}
	}
}

// eachCell visits the cells of h that a prior has, in the upper half of each of its runs.
func (f *Fit) eachCell(h hessian, prior *Prior, visit func(cell *float64, row, column int, factor float64)) {
	var places []int32
	var cells []int
	for r := range prior.Runs() {
		_, factor := prior.Run(r)
		var m int
		m, places = f.run(prior, r, places)
		for i, place := range places {
			cells = h[m].Places(cells, int(place), places[i:])
			for k, at := range cells {
				visit(&h[m].Cells[at], i, i+k, factor)
			}
		}
	}
}

var errIndefinite = errors.New("the likelihood has no peak here, which learned priors need; start nearer to one, or simplify f")

// factorise sets f.factors to those of the data's Hessian plus the learned priors'.
func (f *Fit) factorise() error {
	const rounding = 1e-6
	if f.factored == nil {
		f.factored = f.layout.zeros()
	}
	h := f.factored
	for m := range h {
		copy(h[m].Cells, f.data[m].Cells)
	}
	for _, prior := range f.Priors {
		matrix := prior.matrix()
		f.eachCell(h, prior, func(cell *float64, row, column int, factor float64) { *cell += factor * matrix[row*prior.Order+column] })
	}
	f.factors, f.inverse = make([]*linalg.SparseCholesky, len(h)), nil
	return f.eachMatrix(func(m int) (err error) {
		if f.factors[m], err = h[m].Factor(f.p.Ctx, dependent); err == nil && f.factors[m].Weakest < -rounding {
			return errIndefinite
		}
		return err
	})
}

// invert sets f.inverse to the cells of the Hessian's inverse that the layout keeps.
func (f *Fit) invert() error {
	if f.inverse != nil {
		return nil
	}
	f.inverse = make(hessian, len(f.factors))
	return f.eachMatrix(func(m int) (err error) {
		f.inverse[m], err = f.factors[m].Inverse(f.p.Ctx)
		return err
	})
}

func (f *Fit) eachMatrix(do func(m int) error) error {
	errs := make([]error, f.layout.matrices)
	team.Run(team.Func(func(_, m int) { errs[m] = do(m) }), len(errs), team.Size())
	return cmp.Or(errs...)
}

// renew measures and factorises the Hessian. Far from its peak, a likelihood that fits its spread needs each part taken alone.
func (f *Fit) renew() (err error) {
	for _, alone := range []bool{false, true} {
		if err = f.measure(alone); err == nil && f.ranges == nil {
			f.startStrengths()
		}
		if err == nil {
			err = f.factorise()
		}
		if !errors.Is(err, errIndefinite) {
			break
		}
	}
	return err
}

// solve replaces v by H⁻¹v.
func (f *Fit) solve(v []float64) {
	// Matrices apart do not know that a softmax ignores the sum of its scores, which is zero at the mode.
	balance := f.balanced && f.layout.matrices > 1
	if balance {
		f.p.Balance(v)
	}
	parts := f.layout.spread(v)
	for m, factor := range f.factors {
		factor.Forward(parts[m])
		factor.Back(parts[m])
	}
	if f.layout.gather(v, parts); balance {
		f.p.Balance(v)
	}
}

// logDetSlope is the gradient in θ of half the Hessian's log determinant, for one score. With h′ the
// derivative of a row's curvature and J its Jacobian, that is ½·Σ h′·(JᵀH⁻¹J)·J.
func (f *Fit) logDetSlope() ([]float64, error) {
	p, b, l := f.p, f.p.B, &f.layout
	curvature := b.Slice(f.rowCurvature(false), 0, 1)
	var changes []ir.Value
	for c := range p.Width() {
		changes = append(changes, p.AlongWide(curvature, p.WideUnit(c)))
	}
	sums := make([]struct {
		slope, product []float64
		scratch        []int
		_              [64]byte
	}, f.parts(l.N))
	for part := range sums {
		sums[part].slope = make([]float64, l.N)
	}
	err := f.jacobian.run(p.Source, pass{theta: f.Theta, also: b.Concat(changes...), places: l.places, parts: len(sums), visit: func(part int, r *row) {
		own, score := &sums[part], r.slopes[0]
		own.product = append(own.product[:0], score.Values...)
		own.scratch = f.inverse[0].Times(own.product, score, own.scratch)
		variance := floats.Dot(own.product, score.Values)
		for c, slope := range r.slopes {
			for k, place := range slope.Index {
				own.slope[place] += r.values[c] * variance / 2 * slope.Values[k]
			}
		}
	}})
	for _, own := range sums[1:] {
		floats.Add(sums[0].slope, own.slope)
	}
	slope := make([]float64, l.N)
	l.gather(slope, [][]float64{sums[0].slope})
	return slope, err
}
