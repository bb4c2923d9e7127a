package gaussian

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"

	"github.com/expit-go/expit/internal/advice"
	"github.com/expit-go/expit/internal/cpu/kernel"
	"github.com/expit-go/expit/internal/cpu/team"
	"github.com/expit-go/expit/internal/data/rows"
	"github.com/expit-go/expit/internal/data/table"
	"github.com/expit-go/expit/internal/fitting/linalg"
)

// coarseFloor is the share of a column's scale that stands in for a spread of zero. A
// tiny one would make a class that happens never to vary in a column win every row.
const coarseFloor = 0.01

// indicatorVariance is that of a unit interval. An indicator that is spread so far has a
// density near its probability, where a sharp one would reward a class for each rare level.
const indicatorVariance = 1.0 / 12

// dependent is the share of a variance left unexplained that is only rounding.
const dependent = 1e-11

// Options say how the moments of classes become distributions.
type Options struct {
	// Unbiased divides by the weight less the number of means.
	Unbiased bool
	// Shrink is the share by which covariances move to the diagonal of the columns' scales.
	Shrink float64
	// Floor is the share of a column's scale that replaces a variance of zero.
	Floor   float64
	Classes []string
	// Indicator, which only the full form needs, reports whether a column is 0 or 1 by its kind.
	Indicator func(j int) bool
}

// A ClassFit is a normal distribution for each class.
type ClassFit struct {
	*Set
	// Centre is the mean of all rows.
	Centre []float64
	// LogLikelihood is Σ w·log p(x|y).
	LogLikelihood float64
	Notes         []string
}

// classFitter holds what the covariance blocks share.
type classFitter struct {
	Options
	layout                Layout // as asked for; low-rank fits measure only its diagonal
	name                  func(j int) string
	m                     *Moments
	set                   *Set
	mean, variance, scale []float64
	indicators            []int // that gain indicatorVariance
	live                  int   // columns that are not constant

	// sample sets points, the first time that it is called. Only singular covariances need them.
	sample func() error
	points []point
}

// FitClasses fits a distribution to each class. A covariance that has an inverse is left as
// it is. One from too few rows is shrunk. In any other, a column that the ones before
// it determine gets the same small variance of its own in every class, so that a
// repeated column changes no probability.
func FitClasses(ctx context.Context, src rows.Source, q Query, o Options) (*ClassFit, error) {
	f := &classFitter{Options: o, layout: q.Layout, name: q.Name}
	f.Floor = cmp.Or(o.Floor, coarseFloor)
	fitBlock, err := f.measure(ctx, src, q)
	if err != nil {
		return nil, err
	}
	fit, err := Await(ctx, func() (*ClassFit, error) { return f.fitBlocks(ctx, fitBlock) })
	if ctx.Err() != nil {
		_ = f.sample() // after which nothing reads the rows
	}
	return fit, err
}

func (f *classFitter) fitBlocks(ctx context.Context, fitBlock blockFitter) (*ClassFit, error) {
	f.set = newSet(f.m)
	if f.m.Form != f.layout.Form {
		f.set.LowRank = make([]LowRank, f.layout.blocks())
	}
	shared, blocks := append(constantNote(f.scale, f.name), f.findIndicators()...), f.layout.blocks()
	likelihoods, notes, errs := make([]float64, blocks), make([][]string, blocks), make([]error, blocks)
	team.Run(team.Func(func(_, c int) {
		errs[c] = ctx.Err()
		if errs[c] == nil {
			likelihoods[c], notes[c], errs[c] = fitBlock(ctx, c)
		}
	}), blocks, team.Size())
	if err := cmp.Or(errs...); err != nil {
		return nil, err
	}
	return &ClassFit{f.set, f.mean, floats.Sum(likelihoods), append(shared, Abridge(slices.Concat(notes...))...)}, nil
}

// A blockFitter fills in covariance block c, and returns the log-likelihood of its rows.
type blockFitter func(ctx context.Context, c int) (logLikelihood float64, notes []string, err error)

// measure takes the moments that the fit needs, and says how to go on from them.
func (f *classFitter) measure(ctx context.Context, src rows.Source, q Query) (blockFitter, error) {
	take := func(form Form) (err error) {
		q.Form = form
		if f.m, err = Measure(ctx, src, q); err != nil {
			return err
		}
		f.mean, f.variance, f.scale = f.m.overall()
		f.live = countLive(f.scale)
		return ctx.Err()
	}
	n, wide, complete := censusRows(q.D), q.mayBeWide(src.Shape().Rows), false
	if wide {
		n = src.Shape().Rows
	}
	f.sample = sync.OnceValue(func() (err error) {
		if err = ctx.Err(); err == nil {
			f.points, complete, err = draw(ctx, src, anyClass, n, 0)
		}
		return err
	})
	if q.Form.diagonal() {
		return f.fitDiagonal, take(q.Form)
	}
	if wide {
		if err := cmp.Or(take(Diagonal), f.sample()); err != nil {
			return nil, err
		}
		for c := 0; c < f.layout.blocks() && complete; c++ {
			complete = f.tooFewRows(c)
		}
		if complete {
			return f.fitLowRank, nil
		}
	}
	return f.fitMatrix, take(f.layout.Form)
}

// mayBeWide reports whether covariance matrices would be large, and n rows may be too few for them.
func (l Layout) mayBeWide(n int) bool {
	const smallMatrices, mostCopies = 1 << 18, 4
	return l.D <= mostDiagonalColumns && l.size() > smallMatrices && n < mostCopies*l.blocks()*l.D && n <= mostNumbers/l.D
}

// members lists the sampled rows of block c.
func (f *classFitter) members(c int) []point {
	if f.layout.Form == Tied {
		return f.points
	}
	return ofClass(f.points, c)
}

// pool gives the weight of block c's rows, and the number of means that they are centred on.
func (f *classFitter) pool(c int) (weight float64, means int) {
	if f.layout.Form == Tied {
		return floats.Sum(f.m.Weights), f.m.K
	}
	return f.m.Weights[c], 1
}

func (f *classFitter) tooFewRows(c int) bool {
	weight, means := f.pool(c)
	return takeCensus(f.members(c), weight).tooFew(means, f.live)
}

// findIndicators marks all columns of 0s and 1s for widening if one is constant in some class,
// which leaves the likelihood without a maximum.
func (f *classFitter) findIndicators() (notes []string) {
	if f.layout.Form != Full {
		return nil
	}
	for j, scale := range f.scale {
		if scale == 0 || !f.Indicator(j) && !f.m.binary(j) {
			continue
		}
		f.indicators = append(f.indicators, j)
		for c := 0; c < f.m.K && notes == nil; c++ {
			if f.m.variance(c, j) == 0 {
				notes = []string{fmt.Sprintf("%s has no spread in column %q, so 1/12 is added to the variance of every indicator in every class", f.subject(c), f.name(j))}
			}
		}
	}
	if notes == nil {
		f.indicators = nil
	}
	return notes
}

func (f *classFitter) fitDiagonal(_ context.Context, c int) (logLikelihood float64, notes []string, err error) {
	var flat []string
	cov := f.set.block(f.set.Cov, c)
	for j, ml := range f.m.block(f.m.Cov, c) {
		n := f.m.present(c, j)
		switch {
		case f.scale[j] == 0:
			cov[j] = 0
			continue
		case n == 0:
			f.set.Means[c*f.m.D+j], cov[j] = f.mean[j], f.variance[j]
			notes = append(notes, fmt.Sprintf("%s has no value in column %q, and takes the distribution of all rows there", f.subject(c), f.name(j)))
		case ml == 0:
			cov[j], flat = f.Floor*f.scale[j], append(flat, f.name(j))
		}
		logLikelihood -= n * (logRootTwoPi + (math.Log(cov[j])+ml/cov[j])/2)
	}
	f.set.invertDiagonal(c)
	return logLikelihood, append(notes, f.flatNote(c, flat)...), nil
}

// regularisation gives the weight of block c, and the covariance that the options ask for: kept·S + diag(own).
func (f *classFitter) regularisation(c int) (weight, kept float64, own []float64, err error) {
	weight, means := f.pool(c)
	kept = 1 - f.Shrink
	if f.Unbiased {
		if weight <= float64(means) {
			return 0, 0, nil, advice.Errorf("%s has a weight of %g, too little for the divisor n−%d; leave %s off", f.subject(c), weight, means, advice.Setting("Unbiased"))
		}
		kept *= weight / (weight - float64(means))
	}
	own = slices.Clone(f.scale)
	linalg.Scale(own, f.Shrink)
	for _, j := range f.indicators {
		own[j] += indicatorVariance
	}
	return weight, kept, own, nil
}

func (f *classFitter) fitMatrix(ctx context.Context, c int) (logLikelihood float64, notes []string, err error) {
	weight, kept, own, err := f.regularisation(c)
	if err != nil {
		return 0, nil, err
	}
	d, cov := f.m.D, f.set.block(f.set.Cov, c)
	clearConstant(cov, f.scale)
	linalg.Scale(cov, kept)
	addDiagonal(cov, own)
	factor, err := linalg.FactorContext(ctx, slices.Clone(cov), d, dependent)
	if err != nil {
		return 0, nil, err
	}
	if _, rank := factor.LogDet(); rank < f.live {
		if err := f.sample(); err != nil {
			return 0, nil, err
		}
		if f.tooFewRows(c) {
			notes = f.shrinkMatrix(c, cov)
			copy(factor.R, cov)
			if factor, err = linalg.FactorContext(ctx, factor.R, d, dependent); err != nil {
				return 0, nil, err
			}
		}
	}
	notes = append(notes, f.floorDependent(c, cov, factor)...)
	if err := f.set.invert(ctx, c, factor); err != nil {
		return 0, nil, err
	}
	trace := float64(f.live) // of Σ⁻¹S
	if ml := f.m.block(f.m.Cov, c); !slices.Equal(cov, ml) {
		trace, err = traceOfProduct(ctx, ml, f.set.block(f.set.Roots, c), d)
	}
	return weight * (f.set.Peaks[c] - trace/2), notes, err
}

// floorDependent gives a variance of its own to each column that the factor of cov skipped.
func (f *classFitter) floorDependent(c int, cov []float64, factor *linalg.Cholesky) (notes []string) {
	var flat, repeated []string
	for j, scale := range f.scale {
		if scale == 0 || !factor.Skipped(j) {
			continue
		}
		at := f.m.onDiagonal(j)
		if cov[at] == 0 {
			flat = append(flat, f.name(j))
		} else {
			repeated = append(repeated, f.name(j))
		}
		cov[at] += f.Floor * scale
		factor.R[at] = math.Sqrt(f.Floor * scale)
	}
	notes = f.flatNote(c, flat)
	if repeated != nil {
		notes = append(notes, fmt.Sprintf("in %s, earlier columns determine %s; what is left of each variance is set to a floor", f.subject(c), table.List(repeated)))
	}
	return notes
}

func (f *classFitter) shrinkMatrix(c int, cov []float64) (notes []string) {
	var trace, squares float64
	for i, a := range f.scale {
		for j, b := range f.scale {
			if v := cov[i*f.m.D+j]; v != 0 {
				squares += v / a * (v / b)
				if i == j {
					trace += v / a
				}
			}
		}
	}
	share, notes := f.oracleShare(c, trace, squares)
	linalg.Scale(cov, 1-share)
	for j, scale := range f.scale {
		cov[f.m.onDiagonal(j)] += share * scale
	}
	return notes
}

// oracleShare is the oracle approximating shrinkage of Chen, Wiesel, Eldar and Hero (2010), in its form
// for many columns. It takes the trace and the sum of squares of the covariance, in units of the scales.
func (f *classFitter) oracleShare(c int, trace, squares float64) (share float64, notes []string) {
	weight, _ := f.pool(c)
	share = 1
	if excess := squares - trace*trace/float64(f.live); excess > 0 {
		share = min(1, (squares+trace*trace)/((takeCensus(f.members(c), weight).effective+1)*excess))
	}
	return share, []string{fmt.Sprintf("%s has too few rows for a covariance of %d columns, which was shrunk by %.3g", f.subject(c), f.live, share)}
}

func (f *classFitter) subject(c int) string {
	if f.layout.Form == Tied {
		return "the pool of classes"
	}
	return fmt.Sprintf("class %q", f.Classes[c])
}

func (f *classFitter) flatNote(c int, columns []string) []string {
	if columns == nil {
		return nil
	}
	return []string{fmt.Sprintf("%s has no spread in column %s; its variance there is set to a floor relative to the column", f.subject(c), table.List(columns))}
}

// traceOfProduct is the trace of root·rootᵀ·a, for n×n matrices.
func traceOfProduct(ctx context.Context, a, root []float64, n int) (float64, error) {
	product, err := linalg.ProductContext(ctx, linalg.Dense(a, n, n), linalg.Dense(root, n, n))
	return kernel.Dot(product, root), err
}

func addDiagonal(matrix, diagonal []float64) {
	for j, v := range diagonal {
		matrix[j*len(diagonal)+j] += v
	}
}

// clearConstant zeroes the rows and columns of a covariance matrix whose scale is 0.
func clearConstant(cov, scale []float64) {
	d := len(scale)
	for j := range d {
		for i := 0; i < d && scale[j] == 0; i++ {
			cov[i*d+j], cov[j*d+i] = 0, 0
		}
	}
}

func constantNote(scale []float64, name func(int) string) []string {
	var names []string
	for j, s := range scale {
		if s == 0 {
			names = append(names, name(j))
		}
	}
	if names == nil {
		return nil
	}
	return []string{"constant, and so left out of the density: " + table.List(names)}
}

// Abridge keeps the first few of many notes of a kind.
func Abridge(notes []string) []string {
	const most = 10
	if len(notes) <= most+1 {
		return notes
	}
	return append(notes[:most:most], fmt.Sprintf("and %d more such notes", len(notes)-most))
}

func countLive(scale []float64) int {
	return floats.Count(func(s float64) bool { return s > 0 }, scale)
}
