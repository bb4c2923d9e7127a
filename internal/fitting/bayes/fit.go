package bayes

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/data/encode"
	"github.com/expit-go/expit/internal/data/rows"
	"github.com/expit-go/expit/internal/fitting/gaussian"
	"github.com/expit-go/expit/internal/model"
)

// Options choose a fit.
type Options struct {
	// Forced is the family of the columns of numbers. It is not Categorical: see ReadCodes.
	Forced Family
	// These are as in models.NaiveBayes.
	Smoothing, Floor float64
	Unsmoothed       bool
}

// A layout is an encoding and the family of each of its inputs.
type layout struct {
	*encode.Encoding
	families []Family
}

func (l *layout) has(family Family) bool { return slices.Contains(l.families, family) }

// values is the width of x without its gap indicators.
func (l *layout) values() int { return l.Start(l.NumInputs()) }

func (l *layout) inputs(family Family) (inputs []int) {
	for k, f := range l.families {
		if f == family {
			inputs = append(inputs, k)
		}
	}
	return inputs
}

// A Result is what a fit found, beside the parameters that it appended to the parts.
type Result struct {
	// LogLikelihood is Σ w·log p(x|y).
	LogLikelihood float64
	Free          int
	Notes         []string

	model                             *encode.Encoding
	k                                 int
	constantsAt, countsAt, presenceAt int // in Theta, or -1
	normal                            []int
	normals                           gaussian.Stored
}

type fitter struct {
	Options
	Result
	layout
	src         rows.Source
	parts       *model.Parts
	groups      [][]span
	sums, above []float64 // for each value of x and each class
}

// Fit fits to src, which p.Encoding gave, with p.BaseRates as priors. It appends to p's parameters, and replaces
// the encoding by one that marks every missing cell that the model must skip.
func Fit(ctx context.Context, p *model.Parts, src rows.Source, o Options) (*Result, error) {
	const mostNumbers = 1 << 27
	f := newFitter(p, src, o)
	if f.Width() > mostNumbers/f.k {
		return nil, fmt.Errorf("%d columns times %d classes are past the limit of %d", f.Width(), f.k, mostNumbers)
	}
	if o.Smoothing == 0 && !o.Unsmoothed {
		var err error
		if f.Smoothing, err = f.rowWeight(ctx); err != nil {
			return nil, err
		}
	}
	if err := f.assign(ctx); err != nil {
		return nil, err
	}
	return &f.Result, f.estimate(ctx)
}

func newFitter(p *model.Parts, src rows.Source, o Options) *fitter {
	return &fitter{Options: o, Result: Result{k: len(p.Encoding.Classes), countsAt: -1, presenceAt: -1}, layout: layout{Encoding: p.Encoding}, src: src, parts: p}
}

// rowWeight is the weight of one observation: a count of one where the weights are counts, and otherwise their mean.
func (f *fitter) rowWeight(ctx context.Context) (float64, error) {
	const sampleRows = 4096
	mean := f.Weight / float64(f.src.Shape().Rows)
	if mean == 1 {
		return 1, nil
	}
	sample, err := f.src.Sample(ctx, sampleRows, 0)
	if err != nil {
		return 0, err
	}
	var weights []float64
	for i := range sample.N {
		if w := sample.Weight(sample.Stored(i)); w > 0 {
			weights = append(weights, w)
		}
	}
	if weights == nil {
		return mean, nil
	}
	if unit, ok := gaussian.CountUnit(weights); ok {
		return unit, nil
	}
	return mean * float64(sample.N) / float64(len(weights)), nil
}

// estimate fits the families that the inputs have been given.
func (f *fitter) estimate(ctx context.Context) error {
	p := f.parts
	f.groups, f.normal, f.model = f.multinomials(), f.inputs(Gaussian), f.Derive(f.markGaps)
	if err := f.tally(ctx); err != nil {
		return err
	}
	constants := make([]float64, f.k)
	for c, prior := range p.BaseRates {
		constants[c] = math.Log(prior)
	}
	if len(f.normal) < len(f.families) {
		probabilities := make([]float64, f.k*f.values())
		p.Theta = slices.Grow(p.Theta, f.k*(2*f.model.Width()+len(f.groups)+1)+len(f.families))
		if f.groups != nil {
			if err := f.fitMultinomials(probabilities); err != nil {
				return err
			}
		}
		if f.has(Bernoulli) {
			f.fitBernoullis(probabilities, constants)
		}
		p.Append("probabilities", probabilities, f.k, f.values())
	}
	if f.normal != nil {
		if err := f.fitGaussians(ctx); err != nil {
			return err
		}
	}
	codes := make([]float64, len(f.families))
	for k, family := range f.families {
		codes[k] = float64(family)
	}
	p.Append("distributions", codes, len(codes))
	p.Encoding, f.constantsAt = f.model, p.Append("constants", constants, f.k)
	return nil
}

// markGaps lets a prediction skip a cell even in a column that had no gaps in training.
// A missing count is 0, and needs no mark.
func (f *fitter) markGaps(e *encode.Encoding) {
	e.Means, e.Gaps = make([]float64, e.NumInputs()), nil
	for k, family := range f.families {
		_, had := slices.BinarySearch(f.Gaps, k)
		if had || family == Gaussian || family == Bernoulli && numeric(e, k) {
			e.Gaps = append(e.Gaps, k)
		}
		if family == Gaussian {
			e.Means[k] = f.Mean(k)
		}
	}
	if f.Means == nil && e.Gaps == nil {
		e.Means = nil
	}
}

func (f *fitter) fitGaussians(ctx context.Context) error {
	d := len(f.normal)
	q := gaussian.Query{
		Layout:  gaussian.Layout{Form: gaussian.Diagonal, K: f.k, D: d},
		Columns: ir.Table(d, func(j int) int { return f.Start(f.normal[j]) }),
		Name:    func(j int) string { return f.Input(f.normal[j]).Name },
	}
	if len(f.Gaps) > 0 {
		q.Absent, q.Fill = make([]float64, f.k*d), make([]float64, d)
		for i := range q.Absent {
			q.Absent[i], q.Fill[i%d] = f.absent(f.normal[i%d], i/d), f.Mean(f.normal[i%d])
		}
	}
	fit, err := gaussian.FitClasses(ctx, f.src, q, gaussian.Options{Floor: f.Floor, Classes: f.Classes})
	if err != nil {
		return err
	}
	f.LogLikelihood, f.Free, f.Notes = f.LogLikelihood+fit.LogLikelihood, f.Free+fit.Free(), append(f.Notes, fit.Notes...)
	f.normals = fit.Store(f.parts, "")
	return nil
}

// LogJoint builds log p(x, y) for each class. Each term goes through fold, a linear map
// of lines of one number for each class, which lets a caller have differences
// between classes without the large sums that they are differences of.
func (r *Result) LogJoint(b *ir.Builder, fold func(ir.Value) ir.Value) ir.Value {
	e := r.model
	x, sum := b.Input(e.Width()), fold(b.Arg(ir.Theta, r.constantsAt, r.k))
	if r.countsAt >= 0 {
		sum = b.Add(sum, b.Linear(x, fold(b.Arg(ir.Theta, r.countsAt, e.Width()*r.k))))
	}
	if r.presenceAt >= 0 {
		sum = b.Add(sum, b.Linear(b.Zip(ir.Less, b.Const(0), x), fold(b.Arg(ir.Theta, r.presenceAt, e.Width()*r.k))))
	}
	if d := len(r.normal); d > 0 {
		values := b.Gather(x, ir.Table(d, func(j int) int { return e.Start(r.normal[j]) }))
		gaps := b.Gather(x, ir.Table(d, func(j int) int { at, _ := gap(e, r.normal[j]); return at }))
		sum = b.Add(sum, fold(r.normals.MarginalLogDensities(b, values, b.Sub(b.Const(1), gaps))))
	}
	return sum
}
