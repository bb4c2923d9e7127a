package curvature

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/cpu/kernel"
	"github.com/expit-go/expit/internal/fitting/linalg"
	"github.com/expit-go/expit/internal/fitting/objective"
	"github.com/expit-go/expit/optimizers"
)

// A sketch stands for the Hessian of many dense columns as UUᵀ + S. The few columns of U, a Nyström approximation, hold
// the factors that all columns share. S has what is left within each block of adjacent columns, which is where spectra,
// pixels, lags and markers correlate most. It is measured in one pass.
type sketch struct {
	basis  *basis // its centre only has to save float32's digits
	pass   objective.Precisions
	probes []float64 // columns × rank; U spans the Hessian times these

	total  float64   // of the rows' curvatures
	u      []float64 // columns × rank; the first is √total times the mean
	blocks [][]float64

	// rare is set if many columns vary in few rows. Their curvature changes so fast that a fresh diagonal does better.
	rare bool
}

const (
	sketchRank   = 16
	blockColumns = 32
	sketchCost   = 24   // passes, counted high since an old sketch still serves well
	sketchSample = 1000 // the fewest rows that it is good on, and cheap to apply beside
)

// suitsSketch reports whether a sketch is better than the diagonal. With far more columns than rows it is not:
// it costs as much to apply as a pass, and leads steps out of the rows' space, where only the prior has curvature.
func (e *Estimator) suitsSketch() bool {
	const columnsPerRow = 3
	p, s := e.p, e.size
	return !e.Raw && !p.sketch.rare && p.OnColumns() && p.Width() == 1 && s.Nonzeros == 0 && s.KinkWidth == 0 &&
		s.Features <= columnsPerRow*s.Rows && s.Rows >= sketchSample
}

// begin finds a centre and probes on a few rows. It then measures on a sample, since the first steps soon outdate that.
func (s *sketch) begin(p Problem, theta []float64, prior *objective.PriorHessian) error {
	const fewRows, share, rareShare = 128, 4, 0.1
	few, err := p.Sample(fewRows)
	if err != nil {
		return err
	}
	if s.basis, err = p.With(few).centredBasis(theta, prior, false); err != nil {
		return err
	}
	s.probes = make([]float64, p.Shape.Cols*sketchRank)
	for range 2 { // the first makes random probes, and the second turns them towards the factors
		if err := s.measure(p.With(few), theta); err != nil {
			return err
		}
	}
	constant := 0
	for probes := range slices.Chunk(s.probes, sketchRank) {
		if probes[1] == 0 {
			constant++
		}
	}
	if s.rare = float64(constant) > rareShare*float64(p.Shape.Cols); s.rare {
		return nil
	}
	sample, err := p.Sample(max(sketchSample, p.Shape.Rows/share))
	if err != nil {
		return err
	}
	return s.measure(p.With(sample), theta)
}

// measure renews U and S.
func (s *sketch) measure(p Problem, theta []float64) error {
	const dependent = 1e-3 // the least share of a probe's variance that is more than rounding
	cols := p.Shape.Cols
	s.pass.Set(ir.Extra, s.probes...)
	sums, err := s.pass.Vector(p.Problem, !s.basis.needsFloat64, theta, func() ir.Value {
		b, x, h := p.B, p.Design.Parts[0], p.ownCurvatures()
		if s.basis.centre != nil {
			x = b.Sub(x, b.Const(s.basis.centre...))
		}
		t := b.Concat(b.Const(1), b.Slice(b.Linear(x, b.Arg(ir.Extra, 0, len(s.probes))), 1, sketchRank))
		sums := []ir.Value{b.Gram(t, h), b.Outer(x, b.Mul(t, h))}
		for lo := 0; lo < cols; lo += blockColumns {
			sums = append(sums, b.Gram(b.Slice(x, lo, min(lo+blockColumns, cols)), h))
		}
		return b.Concat(sums...)
	})
	if err != nil {
		return err
	}
	take := func(n int) (part []float64) { part, sums = sums[:n], sums[n:]; return part }
	s.total = sums[0]
	root := linalg.Factor(take(sketchRank*sketchRank), sketchRank, dependent)
	s.u = linalg.Product(linalg.Dense(take(cols*sketchRank), cols, sketchRank), linalg.Dense(root.InverseRoot(), sketchRank, sketchRank))
	s.blocks = s.blocks[:0]
	rng, scratch := rand.New(rand.NewPCG(p.Shuffle, 0)), new(kernel.Scratch)
	for lo := 0; lo < cols; lo += blockColumns {
		d := min(blockColumns, cols-lo)
		block, u := take(d*d), s.u[lo*sketchRank:][:d*sketchRank]
		for j := range d {
			block[j*d+j] *= 1 + illConditioned32 // covers the rounding of what is taken away
			own := u[j*sketchRank:][:sketchRank]
			nextProbes(s.probes[(lo+j)*sketchRank:], own, block[j*d+j]-own[0]*own[0], root, rng)
		}
		negated := slices.Clone(u)
		linalg.Scale(negated, -1)
		kernel.MatMul(linalg.Dense(block, d, d), linalg.Dense(negated, d, sketchRank), linalg.Dense(u, d, sketchRank).T(), true, scratch)
		s.blocks = append(s.blocks, block)
	}
	return nil
}

// nextProbes sets one column's part of the probes by a step of subspace iteration on the columns' correlations.
// A probe that found nothing starts again at random.
func nextProbes(probes, u []float64, variance float64, root *linalg.Cholesky, rng *rand.Rand) {
	for k := range u {
		switch {
		case !(variance > 0):
			probes[k] = 0
		case root.Skipped(k):
			probes[k] = (rng.Float64() - 0.5) / math.Sqrt(variance)
		default:
			probes[k] = u[k] / variance
		}
	}
}

// sketchCurvature inverts the sketch plus the prior's diagonal by Woodbury's identity, as S⁻¹ − VVᵀ.
// Where rounding has spoilt the sketch it gives the diagonal.
func (e *Estimator) sketchCurvature(theta []float64, prior *objective.PriorHessian) (c optimizers.Curvature, err error) {
	p, s := e.p, &e.p.sketch
	if s.basis == nil {
		err = s.begin(p, theta, prior)
	} else if !e.Reuse {
		err = s.measure(p, theta)
	}
	e.Reuse = false
	if err != nil {
		*s = sketch{}
		return c, err
	} else if s.rare {
		return p.diagonalCurvature(theta, prior)
	}
	centred, cols, at := *s.basis, p.Shape.Cols, p.ColumnAt()
	centred.centre = slices.Clone(centred.centre)
	u, solved := slices.Clone(s.u), make([]float64, len(s.u))
	for j := range centred.centre {
		centred.centre[j] += u[j*sketchRank] / math.Sqrt(s.total)
		u[j*sketchRank] = 0
	}
	var inverses []kernel.Matrix[float64] // a product is several times as fast as two short triangular solves
	for i, block := range s.blocks {
		lo := i * blockColumns
		d, block := min(blockColumns, cols-lo), slices.Clone(block)
		for j := range d {
			block[j*d+j] += max(0, prior.Diagonal[at[lo+j]])
		}
		factor := linalg.Factor(block, d, 0)
		if !(factor.Weakest > 0) {
			return p.diagonalCurvature(theta, prior)
		}
		root := linalg.Dense(factor.InverseRoot(), d, d)
		inverses = append(inverses, linalg.Dense(linalg.Product(root, root.T()), d, d))
	}
	var scratch kernel.Scratch
	solveBlocks := func(dst, src []float64, width int) {
		for i, inverse := range inverses {
			from, d := i*blockColumns*width, inverse.Rows
			kernel.MatMul(linalg.Dense(dst[from:], d, width), inverse, linalg.Dense(src[from:], d, width), false, &scratch)
		}
	}
	solveBlocks(solved, u, sketchRank)
	core := linalg.Product(linalg.Dense(u, cols, sketchRank).T(), linalg.Dense(solved, cols, sketchRank))
	for k := range sketchRank {
		core[k*sketchRank+k]++
	}
	root := linalg.Dense(linalg.Factor(core, sketchRank, 0).InverseRoot(), sketchRank, sketchRank)
	v := linalg.Dense(linalg.Product(root.T(), linalg.Dense(solved, cols, sketchRank).T()), sketchRank, cols).T()
	total := s.total + max(0, prior.Diagonal[centred.at[0]])
	return optimizers.Curvature{Rough: true, Solve: centred.solver(func(g []float64) {
		if p.Design.Intercept {
			g[0], g = g[0]/total, g[1:]
		}
		along := linalg.Product(v.T(), linalg.Dense(g, cols, 1))
		linalg.Scale(along, -1)
		solveBlocks(solved, g, 1)
		copy(g, solved)
		kernel.MatMul(linalg.Dense(g, cols, 1), v, linalg.Dense(along, sketchRank, 1), true, &scratch)
	})}, nil
}
