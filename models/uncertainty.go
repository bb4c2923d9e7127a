package models

import (
	"context"
	"errors"
	"fmt"
	"math"
)

// Uncertainty chooses a kind of standard error. Any kind also gives each
// prediction an interval. They cost a pass of about rows·parameters² operations. Under
// L1 or bounds, away from an optimum, or past 1,000 parameters, the report has a note instead.
type Uncertainty uint8

const (
	// NoUncertainty leaves them out.
	NoUncertainty Uncertainty = iota
	// StandardErrors come from the inverse of the curvature JᵀHJ at the optimum. Under
	// a prior that is the Laplace posterior, which also gives the model's evidence.
	StandardErrors
	// SandwichErrors are White's (HC0), which hold even if the model is wrong.
	SandwichErrors
)

// maxUncertain is the most parameters whose covariance a model keeps.
const maxUncertain = 1000

// whyNoUncertainty says what rules standard errors out, if anything does.
func (o *outcome) whyNoUncertainty() string {
	switch p := o.problem; {
	case !o.Converged || o.result.HeldOut != nil:
		return "the fit did not end at an optimum"
	case !p.Likelihood && !o.regression:
		return "the loss is not a likelihood"
	case p.Limited():
		return "they do not hold under L1 or bounds"
	case len(p.Start) > maxUncertain:
		return fmt.Sprintf("the model has %d parameters, and the limit is %d", len(p.Start), maxUncertain)
	case p.Squared && o.parts.Freedom == 0:
		return "no rows are left over to estimate the noise"
	}
	return ""
}

func (o *outcome) uncertainty() error {
	kind, p := o.spec.Uncertainty, o.problem
	if kind == NoUncertainty {
		return nil
	}
	if why := o.whyNoUncertainty(); why != "" {
		o.Notes = append(o.Notes, "no standard errors: "+why)
		return nil
	}
	dispersion := 1.0
	if p.Squared {
		dispersion = o.parts.NoiseVariance
	}
	post, err := p.Posterior(o.result.X, dispersion, kind == SandwichErrors)
	if errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) { // the fit itself is done, and worth keeping
		o.Notes = append(o.Notes, "no standard errors: interrupted")
		return nil
	} else if err != nil {
		return err
	}
	if post.Singular || post.Aliased > len(o.result.Aliases) {
		o.Notes = append(o.Notes, "no standard errors: the data does not determine all of f's parameters; set a prior")
		return nil
	}
	switch {
	case kind == SandwichErrors:
		o.Uncertainty = "sandwich"
	case o.firth():
		o.Uncertainty = "Firth's penalised likelihood"
	case o.shrinks():
		o.Uncertainty = "Laplace posterior"
		if o.LogEvidence = post.LogOccam - o.Objective/dispersion; p.Squared {
			o.LogEvidence -= o.encoding.Weight / 2 * math.Log(2*math.Pi*dispersion)
		}
	default:
		o.Uncertainty = "maximum likelihood"
	}
	e := o.parts.Estimates
	e.StdErrors = make([]float64, len(e.Values))
	column := make([]float64, len(o.result.X))
	for i := range post.Columns {
		for j := range column {
			column[j] = post.Root[j*post.Columns+i]
		}
		for line, x := range o.terms.values(column) {
			e.StdErrors[line] += x * x
		}
	}
	for line, variance := range e.StdErrors {
		if e.StdErrors[line] = math.Sqrt(variance); e.AliasedWith[line] != "" {
			e.StdErrors[line] = math.NaN()
		}
	}
	o.parts.Variance, err = p.B.Program(o.padded(p.Variance(post)))
	return err
}
