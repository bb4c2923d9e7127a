package discriminative

import (
	"cmp"
	"errors"
	"fmt"
	"math"

	"github.com/expit-go/expit/internal/advice"
	"github.com/expit-go/expit/internal/cpu/kernel"
	"github.com/expit-go/expit/internal/fitting/inference"
	"github.com/expit-go/expit/internal/fitting/linalg"
	"github.com/expit-go/expit/internal/model"
)

// Uncertainty is that of package models.
type Uncertainty uint8

const (
	noUncertainty Uncertainty = iota
	standardErrors
	sandwichErrors
	sampledPosterior
)

// maxUncertain is the most parameters whose covariance a model keeps.
const maxUncertain = 1000

// uncertainty gives the model its standard errors and intervals, or a note on why it has none.
func (o *outcome) uncertainty() error {
	switch o.Uncertainty {
	case noUncertainty:
		return nil
	case sampledPosterior:
		return o.sample()
	}
	err := o.ruledOut()
	if p := o.problem; len(p.Start) > maxUncertain && o.learned == nil && p.Linear && p.Design != nil && p.L1 == nil && o.result.Converged && !o.onlyForTable && !o.regularised() {
		err = cmp.Or(o.keepPosterior(p, nil), err)
	}
	if err == nil && o.Auto != nil {
		err = o.automaticErrors()
	} else if err == nil {
		err = o.measureCovariance()
	}
	if err == nil && o.Table.Weighted() && o.support() != model.Shares && !o.samplingWeights && !o.clustered() {
		o.report.Advise(advice.Notef("the weights are whole numbers, so standard errors count each row as that many copies; if they are sampling weights, set %s", advice.Setting("SamplingWeights")))
	}
	if why, ok := errors.AsType[inference.Unsupported](err); ok && !o.onlyForTable {
		o.note("no standard errors: %s", why)
		return nil
	}
	if err != nil && errors.Is(err, o.ctx.Err()) { // the fit itself is done, and worth keeping
		o.note("no standard errors: interrupted")
		return nil
	}
	return err
}

// ruledOut says what rules standard errors out, if anything does.
func (o *outcome) ruledOut() error {
	var why string
	switch p := o.problem; {
	case o.regularised():
		why = "they do not hold under dropout or weight decay"
	case !o.result.Converged || o.result.HeldOut != nil:
		why = "the fit did not end at an optimum"
	case !p.Likelihood && p.Classes > 0:
		why = "the loss is not a likelihood"
	case p.L1 != nil && o.Auto == nil:
		why = "they do not hold under an L1 prior"
	case o.onBound():
		why = "a coefficient lies on its bound"
	case len(p.Start) > maxUncertain && !o.asLearned():
		why = fmt.Sprintf("the model has %d parameters, and the limit is %d", len(p.Start), maxUncertain)
	case p.Gaussian && o.parts.Freedom == 0:
		why = "no rows are left over to estimate the noise"
	case o.clustered() && o.Table.Remote() != nil:
		why = "rows on other machines cannot be summed by cluster"
	default:
		return nil
	}
	return inference.Unsupported(why)
}

// asLearned reports whether the covariance follows from the Hessian that the priors were learned with.
func (o *outcome) asLearned() bool {
	sampling, _ := o.sampling()
	return o.learned != nil && sampling == inference.FromModel
}

func (o *outcome) clustered() bool { return o.Table.Schema().Clusters > 0 }

// sampling returns what was drawn independently, and the name of the errors that follow from it, if they are not the model's own.
func (o *outcome) sampling() (inference.Sampling, string) {
	switch {
	case o.clustered():
		return inference.Clusters, "clustered sandwich"
	case o.samplingWeights:
		return inference.WeightedRows, "sandwich for sampling weights"
	case o.Uncertainty == sandwichErrors && o.support() == model.Shares: // a row's trials may depend on each other
		return inference.WeightedRows, "sandwich"
	case o.Uncertainty == sandwichErrors || o.problem.Cornered():
		return inference.Copies, "sandwich"
	}
	return inference.FromModel, ""
}

// measureCovariance gives predictions their variance, and the table its errors unless those come from another fit.
func (o *outcome) measureCovariance() error {
	if o.asLearned() {
		return o.learnedCovariance()
	}
	p, dispersion := o.problem.Unbounded(), 1.0
	if p.Gaussian {
		dispersion = o.parts.NoiseVariance
	} else if o.dispersion > 0 {
		dispersion = o.dispersion
	}
	curved := p
	if p.Cornered() {
		var err error
		if curved, err = inference.Windowed(p, o.result.X); err != nil {
			return err
		}
	}
	h, err := curved.Exact(o.result.X)
	if err != nil {
		return err
	}
	if !o.onlyForTable && o.learned == nil {
		if err := o.keepPosterior(p, h); err != nil {
			return err
		}
	}
	if h.Singular() || h.Aliased() > len(o.result.Aliases) {
		return inference.Unsupported("the data does not determine all of f's parameters")
	}
	sampling, name := o.sampling()
	c, err := inference.Measure(p, h, dispersion, sampling)
	if err != nil {
		return err
	}
	freedom := o.parts.Freedom
	if c.Clusters > 0 {
		for i := 0; i < len(c.Root) && p.Gaussian; i++ { // as in Stata and R's sandwich
			linalg.Scale(c.Root[i], math.Sqrt((p.Weight/p.UnitWeight-1)/freedom))
		}
		freedom = float64(c.Clusters - 1)
	}
	if !o.onlyForTable {
		o.parts.Covariance = c.Triangle()
		if o.parts.Variance, err = o.perScore(p.ScoreVariances(o.withoutIntercept(c.Root))); err != nil {
			return err
		}
	}
	if o.shrinks() && sampling == inference.FromModel && o.Update == nil {
		o.stateEvidence(inference.LogOccam(p, h, dispersion), dispersion)
	}
	if o.Auto != nil {
		return nil
	}
	byLine, err := o.slopes(c.Root)
	if err != nil {
		return err
	}
	o.stateErrors(byLine, freedom)
	switch estimator := o.estimator(); {
	case name == "":
		o.report.Uncertainty = cmp.Or(estimator, "maximum likelihood")
	case estimator == "":
		o.report.Uncertainty = name
	default:
		o.report.Uncertainty = estimator + ", " + name
	}
	return nil
}

// stateEvidence adds to the log of the posterior's peak that of the Occam factor.
func (o *outcome) stateEvidence(logOccam, dispersion float64) {
	o.report.LogEvidence = logOccam - o.report.Objective/dispersion
	if p := o.problem; p.Gaussian {
		o.report.LogEvidence -= p.Weight / 2 * math.Log(2*math.Pi*dispersion)
	} else if o.parts.Family != nil { // the loss leaves out a constant
		o.report.LogEvidence += o.report.LogLikelihood + o.loss
	}
}

// estimator names it, unless it is maximum likelihood.
func (o *outcome) estimator() string {
	switch {
	case o.Firth:
		return "Firth's penalised likelihood"
	case o.shrinks():
		return "Laplace posterior"
	}
	return ""
}

// stateErrors gives each line its standard error, and each category its test. Each line has its row of a root of their covariance.
func (o *outcome) stateErrors(byLine [][]float64, freedom float64) {
	e := o.parts.Estimates
	e.StdErrors, e.Freedom, e.Posterior = make([]float64, len(byLine)), &freedom, o.shrinks()
	for line, row := range byLine {
		e.StdErrors[line] = math.Sqrt(kernel.Dot(row, row))
		if e.AliasedWith[line] != "" {
			e.StdErrors[line] = math.NaN()
		}
	}
	for i := 0; i < len(e.Categories) && !e.Posterior; i++ {
		var estimates []float64
		var rows [][]float64
		freedom := freedom
		for _, line := range o.terms.linesOf(o.terms.categories[i].levels...) {
			if e.AliasedWith[line] == "" {
				estimates, rows = append(estimates, e.Values[line]), append(rows, byLine[line])
				if e.Freedoms != nil {
					freedom = min(freedom, e.Freedoms[line])
				}
			}
		}
		if statistic, p := inference.Wald(estimates, rows, freedom); !math.IsNaN(p) {
			c := &e.Categories[i]
			c.Statistic, c.Freedom, c.P = statistic, len(estimates), p
		}
	}
}
