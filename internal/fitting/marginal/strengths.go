package marginal

import (
	"cmp"
	"errors"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/fitting/linalg"
)

// A strength is one matrix's, with the range that its logarithm is kept in.
type strength struct {
	prior                  *Prior
	matrix                 int
	lowest, start, highest float64
	pivot                  float64 // a typical one of the matrix
}

func (s *strength) value() *float64 { return &s.prior.Strengths[s.matrix] }

// startStrengths makes each prior about as strong as the data.
func (f *Fit) startStrengths() {
	const (
		widest        = 16  // either way, as a logarithm
		mostDeviation = 5.0 // that a weight's prior may give a score which has no units, so that separated classes end somewhere
	)
	for _, prior := range f.Priors {
		for j, matrix := range prior.Matrices {
			// A penalty that holds a curve's mean is huge, but only along one direction.
			root := linalg.Factor(slices.Clone(matrix), prior.Order, 100*dependent)
			pivots := make([]float64, prior.Order)
			for i := range pivots {
				pivots[i] = root.R[i*prior.Order+i] * root.R[i*prior.Order+i]
			}
			pivots = slices.DeleteFunc(pivots, func(x float64) bool { return x == 0 })
			slices.Sort(pivots)
			var data, penalty float64
			f.eachCell(f.data, prior, func(cell *float64, row, column int, factor float64) {
				if row == column {
					data, penalty = data+*cell, penalty+factor*pivots[(len(pivots)-1)/2]
				}
			})
			start := math.Log(data / penalty)
			if math.IsNaN(start - start) {
				start = 0
			}
			s := strength{prior, j, start - widest, start, start + widest, pivots[(len(pivots)-1)/2]}
			if f.p.Linear && f.shape == 0 && f.p.Classes > 0 {
				s.lowest = min(start, max(s.lowest, start-math.Log(f.rowsCurvature*mostDeviation*mostDeviation)))
			}
			*s.value(), f.ranges = math.Exp(start), append(f.ranges, s)
			for i := 0; f.Near != nil && i < len(f.Near.Priors); i++ {
				if near := f.Near.Priors[i]; same(near.Param, prior.Param) {
					*s.value() = min(max(near.Strengths[j], math.Exp(s.lowest)), math.Exp(s.highest))
				}
			}
		}
	}
}

// A quadratic stands for the objective without its learned priors, near f.Theta. Its Hessian is f.data.
type quadratic struct {
	value    float64
	gradient []float64
	// skew is nil, or how the curvature's log determinant follows θ.
	skew []float64
}

// A trial is the negative log marginal likelihood at some strengths, under a quadratic.
type trial struct {
	logs  []float64
	value float64
	// By the logarithms of the strengths. The curvature is the average information, which needs no more of the inverse than solves give.
	slope, curvature []float64

	// determined has, for each strength, how many of the parameters under its matrix the data determines.
	determined []float64
	mode       []float64
	dispersion float64
}

// priorTerm returns the learned priors' term, and adds its gradient.
func (f *Fit) priorTerm(gradient, theta []float64) (term float64) {
	for _, s := range f.ranges {
		term += floats.Sum(s.prior.pull(gradient, theta, s.matrix)) / 2
	}
	return term
}

// try values the strengths that f.factors were made with.
func (f *Fit) try(q *quadratic) *trial {
	t := &trial{mode: slices.Clone(q.gradient), dispersion: f.Dispersion}
	least := q.value + f.priorTerm(t.mode, f.Theta)
	gradient := slices.Clone(t.mode)
	f.solve(t.mode)
	least -= floats.Dot(gradient, t.mode) / 2
	if q.skew != nil {
		t.value = -floats.Dot(q.skew, t.mode)
	}
	floats.SubTo(t.mode, f.Theta, t.mode)

	t.value -= f.logVolumes()
	for _, s := range f.ranges {
		t.logs = append(t.logs, math.Log(*s.value()))
	}
	t.value += f.pool(t)
	if f.shape == 0 {
		t.value += least / t.dispersion
		return t
	}
	least = max(least, f.noiseless)
	t.value, t.dispersion = t.value+f.left()*math.Log(least), least/f.left()
	return t
}

// logVolumes is half the log determinant of the priors' precision, less that of the Hessian. It sets f.Free.
func (f *Fit) logVolumes() (half float64) {
	f.Free = 0
	for _, factor := range f.factors {
		logDet, rank := factor.LogDet()
		half, f.Free = half-logDet/2, f.Free+rank
	}
	for _, held := range f.held {
		if held > 0 {
			half, f.Free = half+math.Log(held*f.p.Weight)/2, f.Free-1
		}
	}
	for _, prior := range f.Priors {
		for i := range prior.Axes {
			half, f.Free = half+float64(prior.Runs())*math.Log(prior.Precision(i))/2, f.Free-prior.Runs()
		}
		half += prior.logDet / 2
	}
	return half
}

// LogOccam is as in package inference.
func (f *Fit) LogOccam() float64 {
	return f.logVolumes() + float64(f.Free)/2*math.Log(2*math.Pi*f.Dispersion)
}

// left is the power of the dispersion in the marginal likelihood.
func (f *Fit) left() float64 { return f.shape * max(1, f.p.Weight/f.p.UnitWeight-float64(f.Free)) }

// differentiate gives the last trial its slope and curvature, and the priors their effective parameters.
func (f *Fit) differentiate(q *quadratic, t *trial) error {
	if err := f.invert(); err != nil {
		return err
	}
	n := len(f.ranges)
	t.slope, t.curvature = make([]float64, n), make([]float64, n*n)
	shift := slices.Clone(q.skew)
	if shift != nil {
		f.solve(shift)
	}
	terms, unexplained, whitened := make([]float64, n), make([]float64, n), make([]float64, 0, n*len(t.mode))
	for i, s := range f.ranges {
		prior, pull := s.prior, make([]float64, len(t.mode))
		var fromPrior, fromBoth float64 // this matrix's share of the two precisions
		for axis, square := range prior.pull(pull, t.mode, s.matrix) {
			share := func(j int) float64 { return prior.Strengths[j] * prior.Shares[j][axis] / prior.Precision(axis) }
			terms[i], fromPrior = terms[i]+square/t.dispersion, fromPrior+share(s.matrix)*float64(prior.Runs())
			for j := range prior.Strengths {
				t.curvature[i*n+i-s.matrix+j] += share(j) * square / t.dispersion / 2
			}
		}
		f.eachCell(f.inverse, prior, func(cell *float64, row, column int, factor float64) {
			if row != column {
				factor *= 2
			}
			fromBoth += factor * *s.value() * prior.Matrices[s.matrix][row*prior.Order+column] * *cell
		})
		if f.loose(prior) {
			var err error
			if fromBoth, unexplained[i], err = f.probe(s, pull); err != nil {
				return err
			}
		}
		if t.slope[i] = (terms[i] - fromPrior + fromBoth) / 2; shift != nil {
			t.slope[i] -= floats.Dot(shift, pull)
		}
		t.determined = append(t.determined, fromPrior-fromBoth)
		if s.matrix == 0 {
			prior.Effective = float64(prior.Size)
		}
		prior.Effective = max(0, prior.Effective-fromBoth)
		for m, part := range f.layout.spread(pull) {
			f.factors[m].Forward(part)
			whitened = append(whitened, part...)
		}
	}
	pulls := linalg.Dense(whitened, n, len(t.mode))
	products := linalg.Product(pulls, pulls.T())
	for i, s := range f.ranges {
		if f.loose(s.prior) {
			products[i*n+i] = unexplained[i]
		}
	}
	floats.AddScaled(t.curvature, -1/t.dispersion/2, products)
	for cell := 0; cell < n*n && f.shape > 0; cell++ {
		t.curvature[cell] -= terms[cell/n] * terms[cell%n] / 4 / f.left()
	}
	f.pool(t)
	t.tie(f.tied)
	return nil
}

// multiplied lists the strengths of weights that multiply each other, as a factorisation's tables and a network's
// layers do. Raising one and lowering another changes nothing but the weights' scales, so they have to move together.
func (f *Fit) multiplied() (tied []int) {
	for i, s := range f.ranges {
		for _, piece := range f.jacobian.pieces {
			if piece.At == s.prior.At && s.prior.Order == 1 && f.p.Network() && f.p.B.UsesSlot(piece.seeds[0].value, ir.Theta) {
				tied = append(tied, i)
			}
		}
	}
	return tied
}

// tie makes a step move some strengths alike.
func (t *trial) tie(tied []int) {
	const stiff = 1e7
	n, share, slope := len(t.slope), 1/float64(len(tied)), 0.0
	for _, i := range tied {
		slope += share * t.slope[i]
	}
	for _, i := range tied {
		t.slope[i], t.curvature[i*n+i] = slope, t.curvature[i*n+i]+stiff
		for _, j := range tied {
			t.curvature[i*n+j] -= share * stiff
		}
	}
}

// loose reports whether the layout keeps only the diagonal of a prior's weights.
func (f *Fit) loose(p *Prior) bool { return int(f.layout.places[p.At]) < f.layout.Loose }

// probe returns tr(H⁻¹S) for a strength's precision S, and pullᵀH⁻¹pull, where the factors do not tell them.
// The trace is Hutchinson's estimate from random signs, whose relative error falls as the table grows.
func (f *Fit) probe(s strength, pull []float64) (trace, product float64, err error) {
	const probes = 2
	through := func(v []float64) float64 {
		solved := slices.Clone(v)
		err = cmp.Or(err, f.solveExactly(solved))
		return floats.Dot(solved, v)
	}
	prior, signs := s.prior, rand.New(rand.NewPCG(0, uint64(s.prior.At)))
	for range probes {
		v := make([]float64, len(pull))
		for r := range prior.Runs() {
			first, factor := prior.Run(r)
			for i, axis := range prior.Axes {
				size := math.Sqrt(factor**s.value()*prior.Shares[s.matrix][i]) * float64(2*signs.IntN(2)-1)
				for k, a := range axis {
					v[first+k*prior.Width()] += size * a
				}
			}
		}
		trace += through(v) / probes
	}
	product = through(pull)
	return trace, product, err
}

// step is Newton's for the logarithms, within a box. Where a term fades, its curvature vanishes faster than its
// slope, and a share of the slope keeps the step finite. It returns what the step should gain, too.
func (t *trial) step(lower, upper []float64) (step []float64, gain float64) {
	const shareOfSlope, least = 0.3, 1e-10
	n, h := len(t.logs), slices.Clone(t.curvature)
	step = floats.ScaleTo(make([]float64, n), -1, t.slope)
	for i, slope := range t.slope {
		h[i*n+i] = max(0, h[i*n+i]) + shareOfSlope*math.Abs(slope) + least
		if slope > 0 && t.logs[i] <= lower[i]+least || slope < 0 && t.logs[i] >= upper[i]-least {
			h[i*n+i] = 1 / least
		}
	}
	linalg.Factor(h, n, dependent).Solve(step)
	gain = -floats.Dot(step, t.slope) / 2
	for i := range step {
		step[i] = min(max(min(max(step[i], -1/shareOfSlope), 1/shareOfSlope), lower[i]-t.logs[i]), upper[i]-t.logs[i])
	}
	return step, gain
}

// advance takes the step, or as much of it as lowers the value. It returns nil, with the strengths as they were, if none does.
func (f *Fit) advance(q *quadratic, from *trial, step []float64) (*trial, error) {
	const rounding = 1e-12
	for _, share := range []float64{1, 0.5, 0.125, 0} {
		for i, s := range f.ranges {
			*s.value() = math.Exp(from.logs[i] + share*step[i])
		}
		err := f.factorise()
		if share > 0 && errors.Is(err, errIndefinite) {
			continue
		}
		if err != nil || share == 0 {
			return nil, err
		}
		// The value means little where the Hessian lacks the ties of a table.
		if t := f.try(q); f.layout.Loose > 0 || t.value <= from.value+rounding*math.Abs(from.value) {
			return t, nil
		}
	}
	return nil, nil
}

// reviving reports whether the step brings back a strength that had gone so far that its slope says little.
func (f *Fit) reviving(t *trial, step []float64) bool {
	for i, s := range f.ranges {
		if math.Abs(step[i]) > 1 && step[i]*(s.start-t.logs[i]) > 0 {
			return true
		}
	}
	return false
}
