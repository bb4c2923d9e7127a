package models

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/expit-go/expit"
	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/fitting/solve"
	"github.com/expit-go/expit/internal/model"
	"github.com/expit-go/expit/losses"
)

// An outcome is a model under construction.
type outcome struct {
	*fitting
	result solve.Result
	terms  *terms
	parts  model.Parts
	model.Report
}

// model states a result as a fitted model.
func (f *fitting) model(r solve.Result) (_ *expit.Model, err error) {
	o := &outcome{fitting: f, result: r, Report: f.report(f.kind), parts: model.Parts{Encoding: f.encoding, Theta: slices.Clone(r.X)}}
	o.Method, o.Iterations, o.Converged, o.Reason = r.Method, r.Step, r.Converged, r.Reason
	o.Prior, o.Lambda = f.describePrior()
	o.Notes = append(o.Notes, f.notes...)
	for _, loss := range r.History {
		o.History = append(o.History, loss*f.encoding.Weight)
	}
	if o.terms, err = f.newTerms(f.problem); err != nil {
		return nil, err
	}
	for _, step := range []func() error{o.predictor, o.table, o.figures, o.uncertainty} {
		if err := step(); err != nil {
			return nil, err
		}
	}
	return assemble(o.parts, o.Report)
}

// padded gives a value of each score a zero for a reference class.
func (o *outcome) padded(v ir.Value) ir.Value {
	b := o.problem.B
	if classes := len(o.encoding.Classes); classes > 2 && b.Size(v) < classes {
		v = b.Concat(b.Const(0), v)
	}
	return b.PerRow(v)
}

func (o *outcome) predictor() (err error) {
	p, b := o.problem, o.problem.B
	for _, param := range p.Params {
		o.parts.Params = append(o.parts.Params, model.Param{Name: param.Name, Shape: param.Shape, At: param.At, Size: param.Size})
	}
	if o.parts.Scores, err = b.Program(o.padded(p.Scores)); err != nil {
		return err
	}
	switch _, crossEntropy := o.Loss.(losses.CrossEntropy); {
	case o.regression:
		o.parts.Link = model.Identity
		return nil
	case !p.Likelihood:
		o.parts.Link, o.parts.BaseRates = model.None, o.baseRates()
		return nil
	case crossEntropy:
		o.parts.Link = model.Logit
	default:
		proba := p.Link
		if b.Size(proba) == 1 {
			proba = b.Concat(b.Sub(b.Const(1), proba), proba)
		}
		o.parts.Link = model.Own
		if o.parts.Proba, err = b.Program(b.PerRow(proba)); err != nil {
			return err
		}
	}
	if o.parts.BaseRates = o.baseRates(); o.ClassWeights != nil || o.Balanced {
		weights, err := o.classWeights()
		o.parts.Costs = model.WeightCosts(weights)
		return err
	}
	return nil
}

// table makes the coefficient table, and notes what a reader of it must know.
func (o *outcome) table() error {
	const mostUnnamed, mostNoted = 1000, 5
	t, p := o.terms, o.problem
	if s := o.result.Separation; s != nil {
		o.Notes = append(o.Notes, fmt.Sprintf("the steps ran as asked, but there is %v", o.separation(s)))
	}
	if !t.named && len(p.Start) > mostUnnamed {
		return nil
	}
	e := &model.Estimates{Name: t.name, Values: t.values(o.result.X)}
	e.Odds = t.named && o.parts.Link == model.Logit && (t.contrast || !p.Softmax)
	for i, alias := range o.result.Aliases {
		if e.AliasedWith == nil {
			e.AliasedWith = map[int]string{}
		}
		with := strings.Join(t.features(alias.With[:min(len(alias.With), 20)]), ", ")
		if with == "" {
			with = "zero"
		}
		for line := alias.Feature; line < len(e.Values); line += len(t.at) {
			e.AliasedWith[line] = with
		}
		if i < mostNoted {
			o.Notes = append(o.Notes, fmt.Sprintf("%q is aliased with %s, so its coefficient is held at 0", t.feature(alias.Feature), with))
		} else if i == mostNoted {
			o.Notes = append(o.Notes, fmt.Sprintf("%d more terms are aliased", len(o.result.Aliases)-i))
		}
	}
	if t.contrast || o.Reference && t.outputs > 1 {
		o.Notes = append(o.Notes, fmt.Sprintf("coefficients are contrasts with class %q", o.encoding.Classes[0]))
	}
	if t.rescaled {
		o.Notes = append(o.Notes, "coefficients belong to terms of the rescaled columns")
	}
	o.parts.Estimates = e
	return nil
}

// figures fills in the objective and what follows from it.
func (o *outcome) figures() error {
	r, p, weight := o.result, o.problem, o.encoding.Weight
	// A smooth run ends knowing its objective. An interrupted one cannot afford another pass.
	_, cornered := o.rounded(1)
	known := r.Grad != nil && !cornered && !o.firth() || o.ctx.Err() != nil
	penalty, err := p.PriorTerm(r.X)
	loss := r.Loss*weight - penalty
	if err == nil && !known {
		loss, err = p.Loss(r.X)
	}
	if o.Objective = loss + penalty; o.firth() {
		o.Objective = r.Loss * weight
	}
	if o.Parameters = p.Free(r); p.Likelihood {
		o.LogLikelihood = -loss
	}
	if p.Squared {
		left := weight - float64(o.unheld())
		if left >= 1 {
			o.parts.Freedom = left
		} else {
			left = weight
		}
		o.parts.NoiseVariance = 2 * max(0, o.Objective) / left
		o.LogLikelihood = -weight / 2 * (math.Log(4*math.Pi*loss/weight) + 1)
		o.Parameters++
	}
	if r.Converged && !o.shrinks() && !o.firth() && r.HeldOut == nil {
		o.criteria(&o.Report)
	}
	return err
}

// unheld counts the parameters that no prior holds.
func (o *outcome) unheld() (count int) {
	if !o.shrinks() {
		return o.Parameters
	}
	for _, param := range o.problem.Params {
		if !param.Penalised {
			count += param.Size
		}
	}
	return count
}

func assemble(parts model.Parts, report model.Report) (*expit.Model, error) {
	m, err := model.Assemble(parts, report)
	return (*expit.Model)(m), err
}
