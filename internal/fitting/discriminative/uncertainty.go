package discriminative

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/expit-go/expit/internal/fitting/inference"
)

// Uncertainty is that of package models.
type Uncertainty uint8

const (
	noUncertainty Uncertainty = iota
	_
	sandwichErrors
)

// maxUncertain is the most parameters whose covariance a model keeps.
const maxUncertain = 1000

// whyNoUncertainty says what rules standard errors out, if anything does.
func (o *outcome) whyNoUncertainty() string {
	switch p := o.problem; {
	case !o.result.Converged || o.result.HeldOut != nil:
		return "the fit did not end at an optimum"
	case !p.Likelihood && p.Classes > 0:
		return "the loss is not a likelihood"
	case p.Limited():
		return "they do not hold under L1 or bounds"
	case len(p.Start) > maxUncertain:
		return fmt.Sprintf("the model has %d parameters, and the limit is %d", len(p.Start), maxUncertain)
	case p.Gaussian && o.parts.Freedom == 0:
		return "no rows are left over to estimate the noise"
	}
	return ""
}

func (o *outcome) uncertainty() error {
	kind, p := o.Uncertainty, o.problem
	if kind == noUncertainty {
		return nil
	}
	if why := o.whyNoUncertainty(); why != "" {
		o.note("no standard errors: %s", why)
		return nil
	}
	dispersion := 1.0
	if p.Gaussian {
		dispersion = o.parts.NoiseVariance
	}
	var root [][]float64
	h, err := p.Exact(o.result.X)
	if err == nil {
		root, err = inference.Covariance(p, h, dispersion, kind == sandwichErrors)
	}
	if errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) { // the fit itself is done, and worth keeping
		o.note("no standard errors: interrupted")
		return nil
	} else if err != nil {
		return err
	}
	if h.Singular() || h.Aliased() > len(o.result.Aliases) {
		o.note("no standard errors: the data does not determine all of f's parameters without a prior")
		return nil
	}
	switch {
	case kind == sandwichErrors:
		o.report.Uncertainty = "sandwich"
	case o.Firth:
		o.report.Uncertainty = "Firth's penalised likelihood"
	case o.shrinks():
		o.report.Uncertainty = "Laplace posterior"
		o.report.LogEvidence = inference.LogOccam(p, h, dispersion) - o.report.Objective/dispersion
		if p.Gaussian {
			o.report.LogEvidence -= o.Encoding.Weight / 2 * math.Log(2*math.Pi*dispersion)
		}
	default:
		o.report.Uncertainty = "maximum likelihood"
	}
	e := o.parts.Estimates
	e.StdErrors = make([]float64, len(e.Values))
	for _, column := range root {
		for line, x := range o.terms.values(column) {
			e.StdErrors[line] += x * x
		}
	}
	for line, variance := range e.StdErrors {
		if e.StdErrors[line] = math.Sqrt(variance); e.AliasedWith[line] != "" {
			e.StdErrors[line] = math.NaN()
		}
	}
	o.parts.Variance, err = o.perScore(p.ScoreVariances(root))
	return err
}
