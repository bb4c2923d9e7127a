package gaussian

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/expit-go/expit/internal/cpu/kernel"
	"github.com/expit-go/expit/internal/cpu/team"
	"github.com/expit-go/expit/internal/data/table"
	"github.com/expit-go/expit/internal/fitting/linalg"
)

// coarseFloor is the share of a column's scale that stands in for a spread of zero. A
// tiny one would make a class that happens never to vary in a column win every row.
const coarseFloor = 0.01

// blur is the variance of a unit interval. An indicator that is spread so far has a
// density near its probability, where a sharp one would reward a class for each rare level.
const blur = 1.0 / 12

// Options say how the moments of classes become laws.
type Options struct {
	// Unbiased divides by the weight less the number of means.
	Unbiased bool
	// Shrink is the share by which covariances move to the diagonal of the columns' scales.
	Shrink float64
	// Floor is the share of a column's scale that replaces a variance of zero.
	Floor float64
	// Rows is the number of training rows.
	Rows    int
	Classes []string
	Name    func(j int) string
	// Indicator, which only the full form needs, reports whether a column is 0 or 1 by its kind.
	Indicator func(j int) bool
}

// A ClassFit is a law for each class.
type ClassFit struct {
	*Set
	// LogLikelihood is Σ w·log p(x|y).
	LogLikelihood float64
	Notes         []string
}

// classFitter holds what the covariance blocks share.
type classFitter struct {
	Options
	m                     *Moments
	set                   *Set
	mean, variance, scale []float64
	blurred               []int   // indicators
	live                  int     // columns that are not constant
	rowsPerWeight         float64 // above 1 where weights are shares and not counts
}

// FitClasses turns moments into laws. A covariance that has an inverse is left as
// it is. One from too few rows is shrunk. In any other, a column that the ones before
// it determine gets the same small variance of its own in every class, so that a
// repeated column changes no probability.
func FitClasses(ctx context.Context, m *Moments, o Options) (*ClassFit, error) {
	f := &classFitter{Options: o, m: m, set: newSet(m), rowsPerWeight: max(1, float64(o.Rows)/total(m.Weights))}
	f.Floor = cmp.Or(o.Floor, coarseFloor)
	f.mean, f.variance, f.scale = m.overall()
	f.live = countLive(f.scale)
	shared, blocks := append(constantNote(f.scale, o.Name), f.blurIndicators()...), m.blocks()
	likelihoods, notes, errs := make([]float64, blocks), make([][]string, blocks), make([]error, blocks)
	team.Run(team.Func(func(_, c int) {
		switch errs[c] = ctx.Err(); {
		case errs[c] != nil:
		case m.Form.diagonal():
			likelihoods[c], notes[c] = f.fitDiagonal(c)
		default:
			likelihoods[c], notes[c], errs[c] = f.fitMatrix(c)
		}
	}), blocks, team.Size())
	if err := cmp.Or(errs...); err != nil {
		return nil, err
	}
	return &ClassFit{f.set, total(likelihoods), append(shared, Abridge(slices.Concat(notes...))...)}, nil
}

// blurIndicators marks all indicators for blurring if one is constant in some class,
// which leaves the likelihood without a maximum.
func (f *classFitter) blurIndicators() (notes []string) {
	if f.m.Form != Full {
		return nil
	}
	for j, scale := range f.scale {
		if scale == 0 || !f.Indicator(j) {
			continue
		}
		f.blurred = append(f.blurred, j)
		for c := 0; c < f.m.K && notes == nil; c++ {
			if f.m.block(f.m.Cov, c)[f.m.onDiagonal(j)] == 0 {
				notes = []string{fmt.Sprintf("%s has no spread in column %q, so 1/12 is added to the variance of every indicator in every class", f.subject(c), f.Name(j))}
			}
		}
	}
	if notes == nil {
		f.blurred = nil
	}
	return notes
}

func (f *classFitter) fitDiagonal(c int) (logLikelihood float64, notes []string) {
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
			notes = append(notes, fmt.Sprintf("%s has no value in column %q, and takes the law of all rows there", f.subject(c), f.Name(j)))
		case ml == 0:
			cov[j], flat = f.Floor*f.scale[j], append(flat, f.Name(j))
		}
		logLikelihood -= n * (logRootTwoPi + (math.Log(cov[j])+ml/cov[j])/2)
	}
	f.set.invertDiagonal(c)
	return logLikelihood, append(notes, f.flatNote(c, flat)...)
}

func (f *classFitter) fitMatrix(c int) (logLikelihood float64, notes []string, err error) {
	const dependent = 1e-11 // the share of a variance left unexplained that is only rounding
	d, cov, n, means := f.m.D, f.set.block(f.set.Cov, c), f.m.Weights[c], 1.0
	if f.m.Form == Tied {
		n, means = total(f.m.Weights), float64(f.m.K)
	}
	if f.Unbiased && n > means {
		linalg.Scale(cov, n/(n-means))
	} else if f.Unbiased {
		return 0, nil, fmt.Errorf("%s has a weight of %g, too little for the divisor n−%g; leave Unbiased off", f.subject(c), n, means)
	}
	clearConstant(cov, f.scale)
	f.shrink(cov, f.Shrink)
	for _, j := range f.blurred {
		cov[j*d+j] += blur
	}
	factor := linalg.Factor(slices.Clone(cov), d, dependent)
	if _, rank := factor.LogDet(); rank < f.live && math.Round(n*f.rowsPerWeight)-means < float64(f.live) {
		share := f.oracleShare(cov, n*f.rowsPerWeight)
		f.shrink(cov, share)
		factor = linalg.Factor(slices.Clone(cov), d, dependent)
		notes = append(notes, fmt.Sprintf("%s has too few rows for a covariance of %d columns, which was shrunk by %.3g; Shrink sets this", f.subject(c), f.live, share))
	}
	var flat, repeated []string
	for j, scale := range f.scale {
		if scale == 0 || !factor.Skipped(j) {
			continue
		}
		if cov[j*d+j] == 0 {
			flat = append(flat, f.Name(j))
		} else {
			repeated = append(repeated, f.Name(j))
		}
		cov[j*d+j] += f.Floor * scale
		factor.R[j*d+j] = math.Sqrt(f.Floor * scale)
	}
	if notes = append(notes, f.flatNote(c, flat)...); repeated != nil {
		notes = append(notes, fmt.Sprintf("in %s, earlier columns determine %s; what is left of each variance is set to a floor", f.subject(c), table.List(repeated)))
	}
	f.set.invert(c, factor)
	root, trace := f.set.block(f.set.Roots, c), float64(f.live) // of Σ⁻¹S
	if ml := f.m.block(f.m.Cov, c); !slices.Equal(cov, ml) {
		trace = kernel.Dot(linalg.Product(linalg.Dense(ml, d, d), linalg.Dense(root, d, d)), root)
	}
	return n * (f.set.Peaks[c] - trace/2), notes, nil
}

func (f *classFitter) shrink(cov []float64, share float64) {
	if share > 0 {
		linalg.Scale(cov, 1-share)
		for j, scale := range f.scale {
			cov[j*f.m.D+j] += share * scale
		}
	}
}

// oracleShare is the oracle approximating shrinkage of Chen, Wiesel, Eldar and Hero
// (2010), in its form for many columns, for the covariance in units of the scales.
func (f *classFitter) oracleShare(cov []float64, n float64) float64 {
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
	if excess := squares - trace*trace/float64(f.live); excess > 0 {
		return min(1, (squares+trace*trace)/((n+1)*excess))
	}
	return 1
}

func (f *classFitter) subject(c int) string {
	if f.m.Form == Tied {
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

func countLive(scale []float64) (live int) {
	for _, s := range scale {
		if s > 0 {
			live++
		}
	}
	return live
}

func total(values []float64) (sum float64) {
	for _, v := range values {
		sum += v
	}
	return sum
}
