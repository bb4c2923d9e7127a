package discriminative

import (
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
	if own > 0 {
		if f.Own, err = new(objective.Pass[float64]).Vector(p.Over(nil), o.result.X, o.derived); err != nil {
			return err
		}
		f.Own = f.Own[len(f.Own)-own:]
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
		if variance := lower("variance", func(scores, _, _ *G.Node) (*G.Node, error) { return dispersed.Variance(scores) }); err == nil {
			squares := b.Map(ir.Square, b.Sub(b.Target(), f.Import(b, f.Mean, p.Scores)))
			o.dispersion = total(b.Mul(b.Weight(), b.Div(squares, f.Import(b, variance, p.Scores)))) / (left * p.UnitWeight)
			o.note("the dispersion is %.6g, from Pearson's residuals", o.dispersion)
			f.Own, f.Freedom = append(f.Own, o.dispersion), left
		}
	}
	if cumulative, ok := loss.(losses.Cumulative); ok && f.Targets == 0 {
		f.CDF = lower("distribution function", cumulative.CDF)
	}
	return err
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
