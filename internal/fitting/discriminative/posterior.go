package discriminative

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/expit-go/expit/internal/advice"
	"github.com/expit-go/expit/internal/compiler/engine"
	"github.com/expit-go/expit/internal/cpu/kernel"
	"github.com/expit-go/expit/internal/fitting/checkpoint"
	"github.com/expit-go/expit/internal/fitting/inference"
	"github.com/expit-go/expit/internal/fitting/linalg"
	"github.com/expit-go/expit/internal/fitting/minimize"
	"github.com/expit-go/expit/internal/fitting/nuts"
	"github.com/expit-go/expit/internal/model"
	"github.com/expit-go/expit/losses"
)

// Sampling is that of package models.
type Sampling struct {
	EffectiveDraws int
	Progress       func(effective, wanted int)
}

const (
	defaultEffective = 1000
	// A step multiplies by a square matrix of the coefficients, and thousands of draws are kept of all the parameters.
	mostCoefficients, mostSampled = 2000, 20_000
)

var remedyImproper = advice.Errorf("give the parameters a prior, such as %s, or %s", advice.Setting("losses.L2(1)"), advice.Setting("Bounds"))

// checkSampling refuses a fit whose posterior is asked for, and does not exist or cannot be sampled.
func (f *fitting) checkSampling() error {
	var why error
	p := f.problem
	_, kinked := f.Loss.(losses.Kinked)
	coefficients, mostEffective := len(p.Start), defaultEffective*mostSampled/max(len(p.Start), 20)
	for _, penalty := range p.Penalties {
		coefficients -= penalty.Size
	}
	switch {
	case f.Uncertainty != sampledPosterior:
		return nil
	case !p.Likelihood && p.Classes > 0 || kinked || p.Cornered():
		why = fmt.Errorf("the loss %T is not a likelihood", f.Loss)
	case p.L1 != nil || f.Firth || f.Auto != nil && f.Auto.L1:
		why = advice.Errorf("it needs a smooth prior, such as %s, which L1 and Firth's are not", advice.Setting("losses.L2(1)"))
	case f.samplingWeights || f.Table.Schema().Clusters > 0:
		why = errors.New("clusters and sampling weights have no likelihood, and weights that are not whole, as in bagging and boosting, are taken for those; use standard errors")
	case minimize.Regularises(p.Problem, f.Optimizer) || f.heldOut != nil:
		why = advice.Errorf("dropout, weight decay and %s are no prior; leave them out", advice.Setting("HoldOut"))
	case f.Update != nil:
		why = advice.Errorf("%s has only a normal approximation of the earlier rows; fit all rows together", updateSetting)
	case f.Checkpoint != checkpoint.Options{}:
		why = advice.Errorf("a %s does not keep the chains; leave it out", advice.Setting("Checkpoint"))
	case f.Table.Remote() != nil:
		why = errors.New("its thousands of passes need the rows on this machine")
	case p.Network() && !f.shrinks():
		why = fmt.Errorf("that of a network's weights is improper; %w", remedyImproper)
	case coefficients > mostCoefficients || len(p.Start) > mostSampled:
		why = fmt.Errorf("the model has %d parameters, and the limit is %d, or %d with those of groups and curves", len(p.Start), mostCoefficients, mostSampled)
	case f.Sampling.EffectiveDraws < 0 || f.Sampling.EffectiveDraws > mostEffective:
		why = advice.Errorf("for this many parameters, %s must be from 1 to %d", advice.Setting("EffectiveDraws"), mostEffective)
	default:
		return nil
	}
	return fmt.Errorf("the posterior cannot be sampled: %w", why)
}

// sample draws from the posterior, starting at the mode, and restates the model by the draws.
// A draw is recorded as the table's lines, then θ, then any intercept that thresholds stand for.
func (o *outcome) sample() error {
	p := o.problem
	posterior := &inference.Posterior{
		Problem: p, Mode: o.result.X, Dispersion: cmp.Or(o.dispersion, 1), Aliased: len(o.result.Aliases),
		Logs: o.layout.logs(len(p.Start)), Learned: o.learned,
	}
	if o.parts.Estimates == nil {
		o.parts.Estimates = &model.Estimates{}
	}
	e := o.parts.Estimates
	firstDeviation := len(e.Values)
	for _, prior := range o.parts.LearnedPriors {
		o.addLines([]string{prior.Term + " deviation"}, []float64{0})
	}
	if p.Gaussian {
		posterior.Dispersion = o.parts.NoiseVariance
		o.addLines([]string{"noise deviation"}, []float64{0})
	}
	recorder, err := o.recorder()
	if err != nil {
		return err
	}
	run, err := posterior.Run(recorder)
	if err != nil {
		return o.explain(err)
	}
	run.Seed, run.Effective, run.Watched = o.Seed, cmp.Or(o.Sampling.EffectiveDraws, defaultEffective), len(e.Values)
	if t := o.terms; !t.named && len(t.lines) < len(t.at) || len(t.at)*t.outputs < len(p.Start)-p.Own { // the table leaves some out
		run.Watched += len(p.Start)
	}
	if progress := o.Sampling.Progress; progress != nil {
		run.Progress = func(effective int) { progress(effective, run.Effective) }
	}
	result, err := run.Sample()
	if err != nil {
		return o.explain(err)
	}
	o.summarise(result)
	for i := range o.parts.LearnedPriors {
		o.parts.LearnedPriors[i].SD = e.Values[firstDeviation+i]
	}
	lines := result.Draws[:len(e.Values)]
	theta := result.Draws[len(lines):]
	if err := o.average(theta, lines[firstDeviation-len(o.layout.own):]); err != nil || o.learned == nil {
		return err
	}
	sum := make([]float64, len(theta[0]))
	return o.stateEffects(o.parts.Theta[:len(p.Start)], func(v linalg.Vector) (float64, error) {
		clear(sum)
		for k, j := range v.Index {
			kernel.Axpy(sum, v.Values[k], theta[j])
		}
		return stat.Variance(sum, nil), nil
	})
}

// logs lists the loss's parameters that θ, of the given size, has as logarithms. Their priors are centred on their starts.
func (l *layout) logs(size int) (logs []inference.Log) {
	start := l.freeStart()
	for j, i := len(l.own)-1, len(start)-1; j >= 0; j-- {
		if j == l.firstThreshold() && l.anchored {
			continue
		}
		if l.own[j].Range != losses.Anywhere && j != l.firstThreshold() {
			logs = append(logs, inference.Log{At: size - len(start) + i, Mean: start[i]})
		}
		i--
	}
	return logs
}

// recorder returns what gives each chain its own way to record a draw.
func (o *outcome) recorder() (func() func(inference.Draw) ([]float64, error), error) {
	var plan *engine.Plan
	if o.problem.Derived != nil {
		var err error
		if plan, err = engine.CompileValues(o.problem.B, false, o.derived()); err != nil {
			return nil, err
		}
	}
	return func() func(inference.Draw) ([]float64, error) {
		var runner *engine.Runner[float64]
		if plan != nil {
			runner = engine.NewRunner[float64](plan)
		}
		return func(d inference.Draw) (_ []float64, err error) {
			var derived, hidden []float64
			if runner != nil {
				err = runner.Sum(o.ctx, nil, d.Theta)
				derived = o.relative(slices.Clone(runner.Output(0)), d.Theta)
			}
			if o.layout.anchored {
				hidden = []float64{o.terms.hiddenIntercept(d.Theta)}
			}
			return slices.Concat(o.terms.values(d.Theta), derived, d.Deviations, d.Theta, hidden), err
		}
	}, nil
}

// explain adds to an error of the sampler what it means, and what to do.
func (o *outcome) explain(err error) error {
	if unmixed, ok := errors.AsType[*nuts.Unmixed](err); ok {
		var name string
		e := o.parts.Estimates
		if j := unmixed.Quantity - len(e.Values); j >= 0 {
			name = o.terms.element(j)
		} else {
			name = e.FullName(unmixed.Quantity)
		}
		return fmt.Errorf("the chains disagree on %q: %w, so the posterior is improper or has several modes; %w that leave one mode", name, err, remedyImproper)
	}
	switch {
	case errors.Is(err, nuts.ErrDiverged):
		return advice.Errorf("%w: the posterior has a funnel, an endless ridge, or an edge where f is undefined; %w, and write a funnel as its scale times a standard normal weight", err, remedyImproper)
	case errors.Is(err, inference.ErrImproper):
		return fmt.Errorf("%w; %w", err, remedyImproper)
	}
	return err
}

// summarise fills the table and the report in from the draws.
func (o *outcome) summarise(result *nuts.Result) {
	const level = 0.95
	e, lines := o.parts.Estimates, len(o.parts.Estimates.Values)
	s := &model.Sample{Chains: nuts.Chains, Draws: slices.Concat(result.Draws[:lines]...), Effective: result.Effective[:lines], RHat: result.RHat[:lines]}
	for line, draws := range result.Draws[:lines] {
		mean, deviation := stat.MeanStdDev(draws, nil)
		if e.AliasedWith[line] != "" {
			deviation = math.NaN()
		}
		lower, upper := model.CentralInterval(draws, level)
		e.Values[line], e.StdErrors, s.Lower, s.Upper = mean, append(e.StdErrors, deviation), append(s.Lower, lower), append(s.Upper, upper)
	}
	if e.Sample, e.Posterior = s, true; lines == 0 {
		o.parts.Estimates = nil
	}
	fewest, worst := math.Inf(1), 0.0
	for j, rHat := range result.RHat {
		if !math.IsNaN(rHat) {
			fewest, worst = min(fewest, result.Effective[j]), max(worst, rHat)
		}
	}
	r := &o.report
	r.Uncertainty, r.Converged = "sampled posterior", true
	r.Reason = fmt.Sprintf("%d no-U-turn chains of %d draws agree, with at least %.0f effective draws and R-hat at most %.4f", nuts.Chains, len(result.Draws[0])/nuts.Chains, fewest, worst)
	if o.dispersion > 0 {
		o.note("the loss is a quasi-likelihood, so the posterior takes that dispersion as known")
	}
}
