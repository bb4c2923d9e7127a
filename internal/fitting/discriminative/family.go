package discriminative

import (
	"cmp"
	"math"
	"slices"

	G "gorgonia.org/gorgonia"

	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/compiler/trace"
	"github.com/expit-go/expit/internal/fitting/objective"
	"github.com/expit-go/expit/internal/model"
	"github.com/expit-go/expit/losses"
)

// stateFamily gives a regression all that its likelihood says of itself.
func (o *outcome) stateFamily(loss losses.Predictive) (err error) {
	p, b, own := o.problem, o.problem.B, len(o.layout.own)
	targets := max(1, len(o.layout.several))
	f := &model.Family{Support: o.support(), Targets: len(o.layout.several), Deviance: p.Outputs() == targets && own == 0}
	o.parts.Family, o.parts.NoMean = f, false
	if f.Own, err = o.ownValues(o.result.X); err != nil {
		return err
	}
	lower := func(name string, fn trace.Function) (q *ir.Program) {
		if err == nil {
			q, err = fn.Lower(name, p.Outputs()/targets, len(f.Own)/targets)
		}
		return q
	}
	// total is NaN for an interrupted fit, which cannot afford a pass.
	total := func(each ir.Value) float64 {
		if o.ctx.Err() != nil {
			return math.NaN()
		}
		var out [][]float64
		if out, err = p.Sum(o.result.X, b.SumRows(b.Zip(ir.Mask, b.Sum(each), b.Weight()))); err != nil {
			return math.NaN()
		}
		return out[0][0]
	}
	f.Mean = lower("mean", func(scores, _, _ *G.Node) (*G.Node, error) { return loss.Mean(scores) })
	f.Loss = lower("loss", func(scores, target, _ *G.Node) (*G.Node, error) { return loss.Rows(scores, target) })
	if normalised, ok := loss.(losses.Normalised); ok {
		if f.Constant = lower("constant", func(_, y, weight *G.Node) (*G.Node, error) { return normalised.Constant(y, weight) }); err == nil {
			o.report.LogLikelihood = -o.loss - total(f.Import(b, f.Constant, p.Scores))
		}
	}
	n := p.Weight / p.UnitWeight
	left := max(1, n-float64(o.unheld()-p.Own)/float64(p.Outputs()))
	if !f.Deviance {
		f.Freedom, f.Bias = left, max(0, 1-left/n)
	}
	if dispersed, ok := loss.(losses.Dispersed); ok {
		o.dispersion = math.NaN()
		if err == nil && o.ctx.Err() == nil {
			o.dispersion, err = o.pearson(dispersed, o.result.X)
		}
		o.dispersion /= left * p.UnitWeight
		o.note("the dispersion is %.6g, from Pearson's residuals", o.dispersion)
		f.Own, f.Freedom = append(f.Own, o.dispersion), left
	}
	if cumulative, ok := loss.(losses.Cumulative); ok && f.Targets == 0 {
		f.CDF = lower("distribution function", cumulative.CDF)
	}
	return err
}

// pearson is the weighted sum of the squared residuals over their variances.
func (f *fitting) pearson(loss losses.Dispersed, theta []float64) (float64, error) {
	p, b := f.problem, f.problem.B
	family := model.Family{Targets: len(f.layout.several)}
	var err error
	if family.Own, err = f.ownValues(theta); err != nil {
		return 0, err
	}
	targets := max(1, family.Targets)
	of := func(name string, fn func(scores *G.Node) (*G.Node, error)) ir.Value {
		q, failed := trace.Function(func(scores, _, _ *G.Node) (*G.Node, error) { return fn(scores) }).Lower(name, p.Outputs()/targets, len(family.Own)/targets)
		if err = cmp.Or(err, failed); err != nil {
			return b.Const(0)
		}
		return family.Import(b, q, p.Scores)
	}
	squares := b.Div(b.Map(ir.Square, b.Sub(b.Target(), of("mean", f.Loss.(losses.Predictive).Mean))), of("variance", loss.Variance))
	if err != nil {
		return 0, err
	}
	out, err := p.Sum(theta, b.SumRows(b.Zip(ir.Mask, b.Sum(b.Mul(b.Weight(), squares)), b.Weight())))
	if err != nil {
		return 0, err
	}
	return out[0][0], nil
}

// ownValues returns the loss's parameters.
func (f *fitting) ownValues(theta []float64) ([]float64, error) {
	if len(f.layout.own) == 0 {
		return nil, nil
	}
	values, err := new(objective.Pass[float64]).Vector(f.problem.Over(nil), theta, f.derived)
	return values[max(0, len(values)-len(f.layout.own)):], err
}

// relative takes the derived quantities at θ, or their changes along it. It makes thresholds those of an f with no intercept.
func (o *outcome) relative(derived, theta []float64) []float64 {
	if o.layout.anchored && derived != nil {
		intercept, own := o.terms.hiddenIntercept(theta), derived[len(derived)-len(o.layout.own):]
		for j, p := range o.layout.own {
			own[j] -= intercept * indicator(p.Range == losses.Threshold)
		}
	}
	return derived
}

// hiddenIntercept is the one that the table leaves out, because thresholds stand for it.
func (t *terms) hiddenIntercept(theta []float64) float64 {
	if t.intercept {
		return t.coefficients(theta, 0)[0]
	}
	return theta[t.anchor]
}

// stateOwn takes that intercept out of the scores too.
func (o *outcome) stateOwn() (err error) {
	if b := o.problem.B; o.layout.anchored {
		o.parts.Scores, err = o.perScore(b.Sub(o.problem.Scores, b.Const(o.terms.hiddenIntercept(o.result.X))))
	}
	return err
}

// withoutIntercept returns directions in θ with that intercept taken out of them likewise.
func (o *outcome) withoutIntercept(directions [][]float64) [][]float64 {
	directions = slices.Clone(directions)
	for i := 0; i < len(directions) && o.layout.anchored; i++ {
		directions[i] = slices.Clone(directions[i])
		directions[i][o.layout.anchor] -= o.terms.hiddenIntercept(directions[i])
	}
	return directions
}

// stateLimits marks the loss's parameters that only their limit has kept finite.
func (o *outcome) stateLimits() error {
	const nearLimit = 1e-3
	e := o.parts.Estimates
	for j, p := range o.layout.own {
		line := len(e.Values) - len(o.layout.own) + j
		if p.Limit == 0 || e.Sample != nil || e.Values[line] < nearLimit*p.Limit {
			continue
		}
		o.note("the likelihood is greatest where %s is infinite; it is held at %.3g, which predicts the same", p.Name, e.Values[line])
		if e.StdErrors != nil {
			e.StdErrors[line] = math.NaN()
		}
	}
	return nil
}

// sameKindOfLoss reports whether the loss says of itself what that of a model did.
func (s *Spec) sameKindOfLoss(m *model.Parts) bool {
	_, scored := s.Loss.(losses.Scored)
	_, parametric := s.Loss.(losses.Parametric)
	_, predictive := s.Loss.(losses.Predictive)
	if m.Family == nil {
		return (scored || parametric) == (m.ScoreNames != nil) && (!predictive || m.Link != model.Identity)
	}
	return predictive && s.support() == m.Family.Support
}
