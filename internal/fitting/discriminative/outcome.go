package discriminative

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/expit-go/expit"
	"github.com/expit-go/expit/graph"
	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/fitting/minimize"
	"github.com/expit-go/expit/internal/fitting/training"
	"github.com/expit-go/expit/internal/model"
)

// An outcome is a model under construction.
type outcome struct {
	*fitting
	result     minimize.Result
	loss       float64 // the weighted sum of the rows' losses
	dispersion float64 // of a losses.Dispersed
	terms      *terms
	parts      model.Parts
	report     model.Report
}

// model states a result as a fitted model.
func (f *fitting) model(r minimize.Result) (_ *expit.Model, err error) {
	o := &outcome{fitting: f, result: r, report: f.Report(f.Kind), parts: model.Parts{Encoding: f.Encoding, Theta: slices.Clone(r.X), Float32: f.Precision == graph.Float32}}
	p, report := f.problem, &o.report
	report.Method, report.Iterations, report.Converged, report.Reason = r.Method, r.Step, r.Converged, r.Reason
	report.Prior, report.Lambda = f.describePrior(f.strength)
	report.Notes = append(report.Notes, f.notes...)
	if f.heldOut != nil {
		o.note("%d rows were held out, to stop the fit before it overfits", f.heldOut.Rows())
	}
	for _, loss := range r.History {
		report.History = append(report.History, loss*p.Weight)
	}
	for _, param := range p.Params {
		o.parts.Params = append(o.parts.Params, model.Param{Name: param.Name, Shape: param.Shape, At: param.At, Size: param.Size})
	}
	o.parts.ScoreNames = f.layout.names()
	if o.parts.Scores, err = o.perScore(p.Scores); err != nil {
		return nil, err
	}
	if o.terms, err = f.newTerms(p.Problem); err != nil {
		return nil, err
	}
	for _, step := range []func() error{o.figures, o.table, o.checkLink, o.stateOwn, o.stateLearned, o.uncertainty, o.stateLimits} {
		if err := step(); err != nil {
			return nil, err
		}
	}
	return training.Assemble(o.parts, o.report)
}

func (o *outcome) regularised() bool { return minimize.Regularises(o.problem.Problem, o.Optimizer) }

// onBound reports whether a coefficient has reached a bound. The steps of a monotone curve do not count.
func (o *outcome) onBound() bool {
	return o.problem.OnBound(o.result.X) && (o.learned == nil || len(o.Bounds) > 0)
}

func (o *outcome) note(format string, args ...any) {
	o.report.Notes = append(o.report.Notes, fmt.Sprintf(format, args...))
}

// perScore returns the program for a value of each score, with a zero for a reference class.
func (o *outcome) perScore(v ir.Value) (*ir.Program, error) {
	p := o.problem
	if p.Classes > 2 {
		v = p.ClassScores(v)
	}
	return p.B.RowProgram(v)
}

// table makes the coefficient table, and notes what a reader of it must know.
func (o *outcome) table() error {
	const mostNoted = 5
	t, p := o.terms, o.problem
	if s := o.result.Separation; s != nil {
		o.note("the steps ran as asked, but there is %v", o.separation(s))
	}
	if repeated := o.result.Dependent; repeated != nil {
		o.note("%d terms repeat one another, among them %q, so the data does not determine their coefficients without a prior", len(repeated), t.features(repeated[:mostNoted]))
	}
	t.layOut((p.L1 == nil || o.Auto != nil && o.Uncertainty != noUncertainty) && !o.onBound())
	if t.lines == nil && p.Derived == nil {
		return nil
	}
	e := &model.Estimates{Name: t.name, Values: t.values(o.result.X)}
	for _, c := range t.categories {
		e.Categories = append(e.Categories, c.Category)
	}
	e.Odds = t.named && (o.parts.Link == model.Logit && (t.contrast || !p.Softmax) || o.parts.Family.Logistic())
	for i, alias := range o.result.Aliases {
		if e.AliasedWith == nil {
			e.AliasedWith = map[int]string{}
		}
		with := strings.Join(t.features(alias.With[:min(len(alias.With), 20)]), ", ")
		if o.learned != nil {
			with = "other terms"
		} else if with == "" {
			with = "zero"
		}
		for _, line := range t.linesOf(alias.Feature) {
			e.AliasedWith[line] = with
		}
		if i < mostNoted {
			o.note("%q is aliased with %s, so its coefficient is held at 0", t.feature(alias.Feature), with)
		} else if i == mostNoted {
			o.note("%d more terms are aliased", len(o.result.Aliases)-i)
		}
	}
	if t.contrast || t.outputs > 1 && t.outputs < p.Classes && p.ByClass() {
		o.note("coefficients are contrasts with class %q", o.Encoding.Classes[0])
	}
	if t.rescaled {
		o.note("coefficients belong to terms of the rescaled columns")
	}
	o.parts.Estimates = e
	return o.addDerived()
}

// figures fills in the objective and what follows from it.
func (o *outcome) figures() error {
	r, p := o.result, o.problem
	penalty, err := p.PriorTerm(r.X)
	// A smooth run ends knowing its objective. An interrupted one cannot afford another pass.
	o.loss = r.Loss*p.Weight - penalty
	if (r.Grad == nil || o.Firth) && o.ctx.Err() == nil && err == nil {
		o.loss, err = p.Loss(r.X)
	}
	o.report.Objective, o.report.Parameters = o.loss+penalty, o.free()
	if o.Firth {
		o.report.Objective = r.Loss * p.Weight
	}
	err = cmp.Or(err, o.Target.state(o))
	if r.Converged && !o.shrinks() && !o.Firth && o.learned == nil && !o.samplingWeights && r.HeldOut == nil && !o.regularised() {
		o.Criteria(&o.report)
	}
	return err
}

// free counts the parameters that the fit was free to choose.
func (o *outcome) free() (count int) {
	p, r := o.problem, o.result
	if p.Limited() || !p.Linear || p.Design == nil {
		for j, x := range r.X {
			if (p.L1 == nil || p.L1[j] == 0 || x != 0) && (p.Lower == nil || x > p.Lower[j]) && (p.Upper == nil || x < p.Upper[j]) {
				count++
			}
		}
		return count
	}
	features := len(p.Design.At) - len(r.Aliases)
	if p.Softmax {
		return features * (p.Outputs() - 1)
	}
	return features*p.Outputs() + p.Own
}
