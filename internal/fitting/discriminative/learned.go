package discriminative

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/expit-go/expit"
	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/internal/advice"
	"github.com/expit-go/expit/internal/compiler/trace"
	"github.com/expit-go/expit/internal/data/encode"
	"github.com/expit-go/expit/internal/data/strata"
	"github.com/expit-go/expit/internal/fitting/curvature"
	"github.com/expit-go/expit/internal/fitting/inference"
	"github.com/expit-go/expit/internal/fitting/marginal"
	"github.com/expit-go/expit/internal/fitting/minimize"
	"github.com/expit-go/expit/internal/model"
	"github.com/expit-go/expit/losses"
)

// learning is what one fit with learned priors hands on to the next of the same f.
type learning struct {
	pairs    []encode.Request
	searched bool          // for pairs
	near     *marginal.Fit // gives the start
	needs    encode.Needs
}

func (f *fitting) handedOn(pairs []encode.Request) learning {
	return learning{pairs, true, f.learned, f.needs}
}

// withPairs returns the spec of the next fit. A trace shows which bases that needs, so that its rows are encoded only once.
func (f *fitting) withPairs(pairs []encode.Request) Spec {
	s, trial := f.asked, *f
	s.learning, trial.pairs = f.handedOn(pairs), pairs
	_, err := trial.build(f.Loss)
	if uncoded, ok := errors.AsType[*trace.Uncoded](err); ok {
		s.needs.Add(uncoded.Needs)
	}
	return s
}

var errLearns = errors.New("f has learned priors, as curves and groups do, which only Fit can learn")

// admitLearning refuses what learned priors cannot go with, and makes an automatic prior one of them.
func (f *fitting) admitLearning() error {
	p := f.problem
	switch {
	case f.Table.Remote() != nil:
		return errors.New("priors cannot be learned from rows on other machines; read the files with data.ReadFiles")
	case f.Update != nil:
		return errUpdateLearned
	case f.Firth || f.Auto != nil && f.Auto.L1:
		return advice.Errorf("beside learned priors, such as curves and groups, the other weights take no prior, a fixed one, or %s", advice.Setting("models.AutoPrior"))
	case f.scaleFree():
		return errors.New("a perceptron's loss has no scale for a prior to be learned against; use an SVM")
	}
	for _, penalty := range p.Penalties {
		switch levels := penalty.Levels.Len(); {
		case !slices.Contains(f.Encoding.Claimed, penalty.Term):
		case levels == 1:
			return fmt.Errorf("column %q has one level, so there is no deviation between groups to learn", penalty.Term)
		case levels == p.Shape.Rows && p.Gaussian:
			return fmt.Errorf("column %q has a level for each row, so its groups cannot be told from the noise", penalty.Term)
		}
	}
	for _, param := range p.Params {
		if param.Penalised && f.Auto != nil {
			p.Penalties = append(p.Penalties, trace.Penalty{Term: "other weights", Param: param, Order: 1, Standardised: true})
		}
	}
	if f.Auto != nil && !f.underPrior() {
		f.Auto, f.Prior = nil, nil
	}
	var unit []float64
	for i, penalty := range p.Penalties {
		if penalty.Standardised && unit == nil {
			scaling, err := p.Standardise(true)
			if err != nil {
				return err
			}
			unit = scaling.UnitStrengths(2)
		}
		if penalty.Standardised {
			p.Penalties[i].Diagonal = unit[penalty.At:][:penalty.Size]
		} else if p.Linear && len(p.Scales) > 1 && penalty.Width() == len(p.Scales) {
			p.Penalties[i].Diagonal = slices.Repeat(relativePrecisions(p.Scales), penalty.Size/penalty.Order/penalty.Width())
		}
	}
	return nil
}

// underPrior reports whether f has any weight that is under the model's Prior.
func (f *fitting) underPrior() bool {
	return slices.ContainsFunc(f.problem.Params, func(param trace.Param) bool { return param.Penalised })
}

// relativePrecisions lets scores in different units share a strength, which is that of the first.
func relativePrecisions(scales []float64) (factors []float64) {
	for _, scale := range scales {
		factors = append(factors, scales[0]/scale*(scales[0]/scale))
	}
	return factors
}

// learn sets f.learned, and makes its priors part of the objective. With an error it may have done so too.
func (f *fitting) learn() error {
	if rounded := f.rounded(); rounded != nil {
		return f.learnRounded(rounded)
	}
	return f.learnOn(f.problem, f.start)
}

// learnOn is learn on a problem that has curvature.
func (f *fitting) learnOn(p curvature.Problem, start []float64) (stopped error) {
	const copiesRows = 20_000
	p.Penalties = f.problem.Penalties
	o := marginal.Options{Start: start, Near: f.near, Progress: f.Progress, MostSteps: f.Stop.MaxIter}
	// A table with more than an intercept gets its standard errors from all rows.
	o.Exact = f.Uncertainty != noUncertainty && slices.ContainsFunc(p.Params, func(param trace.Param) bool {
		return !hidden(p.Graph, param.At) && param.At != p.Params[max(0, p.Intercept())].At
	})
	if dispersed, ok := f.Loss.(losses.Dispersed); ok {
		o.Dispersion = func(theta []float64, effective float64) (float64, error) {
			squares, err := f.pearson(dispersed, theta)
			return squares / max(1, p.Weight/p.UnitWeight-effective), err
		}
	}
	precise := p.InFloat64()
	if p.Pairable != nil { // a ready form, whose curves would thread through rows that it took their copies to confirm
		sample, err := f.Source.Sample(f.ctx, copiesRows, f.Seed)
		if err != nil {
			return err
		}
		precise.UnitWeight *= strata.RowsPerOriginal(sample)
	}
	if f.learned, stopped = marginal.Learn(precise, o); f.learned == nil {
		return stopped
	}
	if stopped != nil && !minimize.FellShort(stopped) && (!f.interrupted() || f.learned.Result.Step == 0) {
		f.learned = nil
	}
	return stopped
}

// fitLearned fits an f with learned priors. One that wants the pairs that help is fitted again, if there are any.
func (f *fitting) fitLearned(ds *data.Dataset) (*expit.Model, error) {
	stopped := f.learn()
	if f.learned == nil {
		return nil, stopped
	}
	if stopped == nil && !f.searched && f.problem.Pairable != nil {
		pairs, err := f.findPairs()
		if err != nil && !f.interrupted() {
			return nil, err
		}
		if err == nil && pairs != nil {
			m, err := f.withPairs(pairs).fitOnce(f.ctx, ds)
			if err == nil || m != nil && f.interrupted() {
				return m, err
			}
			f.notes = append(f.notes, fmt.Sprintf("the pairs are left out, since the fit with them failed: %v", err))
		}
		stopped = f.ctx.Err()
	}
	if stopped == nil {
		if stopped = f.weaken(); stopped != nil && !minimize.FellShort(stopped) && !f.interrupted() {
			return nil, stopped
		}
	}
	f.learned.Result.Converged = stopped == nil
	r := minimize.Result{Result: f.learned.Result, Method: "laplace"}
	if f.problem.Gaussian {
		r.Method = "reml"
	}
	if err := f.judgeLearned(&r); err != nil {
		return nil, err
	}
	ctx := f.ctx
	f.ctx = context.WithoutCancel(ctx)
	p, err := f.build(f.Loss)
	if f.ctx = ctx; err != nil {
		return nil, err
	}
	f.problem, p.Ctx = p, ctx
	watched := f.Optimizer != nil || f.Stop.Steps > 0 || f.heldOut != nil
	if stopped != nil || !watched && !p.Limited() && f.rounded() == nil {
		return f.conclude(r, stopped)
	}
	if !watched {
		f.start = r.X
	}
	return f.fitJournalled()
}

// interrupted reports whether the fit must make do with what it has.
func (f *fitting) interrupted() bool { return f.ctx.Err() != nil }

// judgeLearned finds the free parameters that the data does not determine.
func (f *fitting) judgeLearned(r *minimize.Result) error {
	if f.interrupted() {
		return nil
	}
	aliased, separated := f.learned.Undetermined()
	if aliased == nil && separated == nil {
		return nil
	}
	t, err := f.newTerms(f.problem.Problem)
	if err != nil {
		return err
	}
	features := func(parameters []int) (all []int) {
		for k, at := range t.at {
			if slices.ContainsFunc(parameters, func(j int) bool { return at <= j && j < at+t.outputs }) {
				all = append(all, k)
			}
		}
		return all
	}
	if separated != nil && f.Stop.Steps == 0 {
		return &SeparationError{Terms: t.features(features(separated)), quantity: f.problem.Classes == 0}
	}
	for _, k := range features(aliased) {
		r.Aliases = append(r.Aliases, curvature.Alias{Feature: k})
	}
	return nil
}

// stateLearned lists the learned priors and their terms' effects.
func (o *outcome) stateLearned() error {
	if o.learned == nil {
		return nil
	}
	if o.Prior == nil {
		o.report.Prior = "learned"
	} else if o.Auto != nil {
		o.report.Prior, o.report.Lambda = "learned", math.NaN()
	}
	for _, prior := range o.learned.Priors {
		deviation := math.Sqrt(o.learned.Dispersion * prior.Variance())
		o.parts.LearnedPriors = append(o.parts.LearnedPriors, model.LearnedPrior{Term: prior.Term, SD: deviation, EffectiveParameters: prior.Effective})
	}
	if o.Uncertainty == sampledPosterior || o.interrupted() {
		return nil
	}
	if o.learned.Whole() && o.result.Converged && o.asLearned() {
		o.stateEvidence(o.learned.LogOccam(), o.learned.Dispersion)
	}
	if err := o.learned.Widen(); err != nil || o.onlyForTable {
		return err
	}
	return o.stateEffects(o.result.X, o.learned.Variance)
}

// learnedCovariance is measureCovariance on the sparse Hessian that the priors were learned with.
func (o *outcome) learnedCovariance() error {
	const mostIterated = 64 // columns of the covariance, where each takes passes over the rows
	fit, p := o.learned, o.problem
	of := fit.Dense()
	whole := len(of) <= maxUncertain && (fit.Whole() || len(of) <= mostIterated) && !o.onlyForTable
	if !whole {
		of = slices.DeleteFunc(of, func(j int) bool { return hidden(p.Graph, j) })
	}
	if onlyIntercepts := p.Intercept() >= 0 && len(of) == p.Outputs(); onlyIntercepts && p.Outputs() > 1 && !whole && !fit.Whole() {
		return inference.Unsupported("the curves have too many parameters for their covariance to be kept, and the table has only intercepts")
	}
	if len(of) > maxUncertain || len(of) > mostIterated && !fit.Whole() {
		return inference.Unsupported("there are too many coefficients beside so large a set of learned priors")
	}
	root, err := fit.Root(of)
	if err != nil {
		return err
	}
	if whole {
		variances, err := fit.ScoreVariances(o.withoutIntercept(root))
		if err != nil {
			return err
		}
		if o.parts.Variance, err = o.perScore(p.B.Import(variances, nil)[0]); err != nil {
			return err
		}
	} else if !o.onlyForTable {
		o.note("predictions have no intervals, since the curves have too many parameters for their covariance to be kept")
	}
	if len(of) == len(p.Start) {
		o.parts.Covariance = inference.Covariance{Root: root}.Triangle()
	}
	if o.Auto != nil || o.parts.Estimates == nil {
		return nil
	}
	byLine, err := o.slopes(root)
	if err != nil {
		return err
	}
	for i := 0; i < len(byLine) && p.Gaussian && o.result.Converged; i++ {
		o.parts.Estimates.Freedoms = append(o.parts.Estimates.Freedoms, fit.Freedom(root, byLine[i]))
	}
	o.stateErrors(byLine, o.parts.Freedom)
	o.report.Uncertainty = cmp.Or(o.estimator(), "Laplace approximation, at the learned strengths")
	return nil
}

// hidden reports whether θ[j] is under a learned prior of f's own, and so has no line in the table.
func hidden(g *trace.Graph, j int) bool {
	return slices.ContainsFunc(g.Penalties, func(p trace.Penalty) bool { return !p.Penalised && p.At <= j && j < p.At+p.Size })
}
