package discriminative

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	G "gorgonia.org/gorgonia"

	"github.com/expit-go/expit"
	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/graph"
	"github.com/expit-go/expit/internal/advice"
	"github.com/expit-go/expit/internal/compiler/trace"
	"github.com/expit-go/expit/internal/data/encode"
	"github.com/expit-go/expit/internal/data/rows"
	"github.com/expit-go/expit/internal/data/strata"
	"github.com/expit-go/expit/internal/data/table"
	"github.com/expit-go/expit/internal/fitting/checkpoint"
	"github.com/expit-go/expit/internal/fitting/curvature"
	"github.com/expit-go/expit/internal/fitting/marginal"
	"github.com/expit-go/expit/internal/fitting/minimize"
	"github.com/expit-go/expit/internal/fitting/objective"
	"github.com/expit-go/expit/internal/fitting/training"
	"github.com/expit-go/expit/internal/model"
	"github.com/expit-go/expit/layers"
	"github.com/expit-go/expit/losses"
	"github.com/expit-go/expit/optimizers"
)

// A Target is what f predicts: [Classes] or a [Quantity].
type Target interface {
	// encoding says how its column is read.
	encoding(losses.Loss) encode.Options
	// several returns the loss of each of several such targets.
	several(losses.Loss) (losses.Loss, error)
	// trace fills in the outputs, the loss and the link.
	trace(f *fitting, loss losses.Loss, t *trace.Spec) error
	// state says in the model what its scores mean.
	state(o *outcome) error
}

// A fitting is a Spec at work on a data set. Its source must be closed.
type fitting struct {
	Spec
	*training.Set
	asked   Spec // as it was before the fit settled any of it
	ctx     context.Context
	heldOut *data.Dataset
	layout  layout

	prior           losses.Prior                           // what the graph holds, for any kind of Prior
	strength        float64                                // the factor on it
	withoutOutliers func(*rows.Block) (*rows.Block, error) // under an automatic prior
	places          []int32                                // in an update, where in θ each earlier parameter is
	checked         bool                                   // the gradient has been checked
	problem         curvature.Problem
	start           []float64 // of the next fit; nil for the graph's own
	notes           []string
	learned         *marginal.Fit // once the strengths of f's learned priors are

	meanWeight      float64 // of the rows that have any; 0 until it is read
	unitWeight      float64 // stands for one observation
	samplingWeights bool
	observations    float64 // that the prior is chosen on

	journal *checkpoint.Journal[descent] // nil without a checkpoint
}

// begin encodes the data and compiles the objective.
func (s Spec) begin(ctx context.Context, ds *data.Dataset) (_ *fitting, err error) {
	if err := NilPointer(s.Loss, s.Prior, s.Optimizer); err != nil {
		return nil, err
	}
	if s, err = s.forTargets(ds); err != nil {
		return nil, err
	}
	if s.Update != nil {
		if s, err = s.asUpdate(); err != nil {
			return nil, err
		}
	}
	f, options := &fitting{Spec: s, asked: s, ctx: ctx, strength: 1, heldOut: s.HeldOut}, s.Target.encoding(s.Loss)
	if s.Stop.HoldOut > 0 && s.Stop.HoldOut < 1 && ds != nil {
		if (*table.Table)(ds).Remote() != nil {
			return nil, advice.Errorf("rows on other machines cannot be held out; leave %s out", advice.Setting("HoldOut"))
		}
		if ds, f.heldOut, err = strata.HoldOut(ctx, ds, options.Task == encode.Classify, s.Stop.HoldOut, s.Seed, !s.firstFormat); err != nil {
			return nil, err
		}
	}
	options.DropFirst, options.KeepConstant, options.Baselines = !s.shrinks(), s.F != nil, s.Baselines
	options.Earlier = s.earlier().Encoding
	if err := f.encodeAndCompile(ds, options); err != nil {
		return nil, err
	}
	return f, nil
}

func (f *fitting) compile() (err error) {
	if f.Auto == nil && !f.Firth {
		f.prior = f.Prior
	}
	if err := f.askLoss(); err != nil {
		return err
	}
	if f.problem, err = f.build(f.Loss); err != nil {
		return err
	}
	if err := f.checkSampling(); err != nil {
		return err
	}
	if f.problem.Penalties != nil || f.Auto != nil && f.Uncertainty == sampledPosterior { // whose strength is then sampled too
		if err := f.admitLearning(); err != nil {
			return err
		}
	} else if f.Auto != nil {
		if err := f.setUnitPrior(); err != nil {
			return err
		}
		if f.problem, err = f.build(f.Loss); err != nil {
			return err
		}
	}
	if f.Update != nil {
		err = f.beginUpdate()
	}
	if f.Start != nil && err == nil {
		f.start, err = f.match((*model.Model)(f.Start).Parts(), slices.Clone(f.problem.Start))
	}
	return err
}

// traced is f as a trace calls it.
func (s *Spec) traced(scope *trace.Scope, x *G.Node) (*G.Node, error) {
	if s.F == nil {
		return layers.Output()((*graph.Scope)(scope), x)
	}
	return s.F((*graph.Scope)(scope), x)
}

// build traces the model under a loss.
func (f *fitting) build(loss losses.Loss) (none curvature.Problem, _ error) {
	t := trace.Spec{
		Cols: f.Encoding.Width(), Name: f.TermName, Seed: f.Seed, Offset: f.Table.HasOffset(),
		F: f.traced, Encoding: f.Encoding, Pairs: f.pairs, Check: !f.checked, SoundF: f.F == nil,
	}
	if err := f.Target.trace(f, loss, &t); err != nil {
		return none, err
	}
	f.layout.trace(&t)
	if prior := f.prior; prior != nil {
		t.Prior = func(traced []trace.Weight) (*G.Node, error) {
			weights := make([]graph.Weight, len(traced))
			for i, w := range traced {
				weights[i] = graph.Weight(w)
			}
			return prior.Term(weights)
		}
	}
	g, err := trace.Build(f.ctx, t, f.Source)
	if err != nil {
		return none, err
	}
	_, hasMean := f.Loss.(losses.Predictive)
	if f.places != nil {
		if err := f.addEarlierPosterior(g, f.places); err != nil {
			return none, err
		}
	}
	for i := 0; f.learned != nil && i < len(f.learned.Priors); i++ {
		f.learned.Priors[i].AddTo(g)
	}
	p, err := objective.New(f.ctx, g, f.Source, f.Encoding.Weight, objective.Options{
		Classes: t.Classes, Likelihood: t.Link != nil, Float32: f.Precision == graph.Float32, Shuffle: f.Seed,
		Scales: f.layout.scales(), Cancelling: f.cancelling(), Doubted: f.doubted(), HasMean: hasMean, StopsEarly: f.heldOut != nil && !f.firstFormat,
	})
	if err != nil {
		return none, err
	}
	if p.Centred && f.Encoding.Exposure {
		return none, advice.Errorf("an exposure needs a log link, which least squares lacks; set %s to a likelihood such as Poisson's", advice.Setting("Loss"))
	}
	if again := f.layout.start(p); again {
		return f.build(loss)
	}
	if f.checked = true; f.meanWeight == 0 {
		err = f.readWeights(p)
	}
	p.UnitWeight = f.unitWeight
	return curvature.New(p.Scaled(f.strength)), cmp.Or(err, f.limit(p))
}

func (f *fitting) setStrength(strength float64) {
	f.strength, f.problem = strength, f.problem.With(f.problem.Scaled(strength))
}

// fit minimises from f.start, which it moves to the minimum, and returns the model.
func (f *fitting) fit(run minimize.Run) (*expit.Model, error) {
	run.Start, run.Optimizer, run.Stop = f.start, f.Optimizer, f.Stop
	run.Progress = func(s *optimizers.State) error {
		if f.Progress != nil {
			f.Progress(s.Step, s.Loss*f.Encoding.Weight)
		}
		return nil
	}
	if f.heldOut != nil {
		src, err := f.Encoding.Apply(f.ctx, (*table.Table)(f.heldOut), true)
		if err != nil {
			return nil, fmt.Errorf("held-out rows: %w", err)
		}
		defer src.Close()
		if _, err := f.checkSupport(src, (*table.Table)(f.heldOut)); err != nil {
			return nil, err
		}
		run.HeldOut = f.problem.Over(src).Loss
		if f.scaleFree() {
			run.HeldOut = f.problem.Over(src).Mistakes
		}
	}
	return f.conclude(f.driver()(f.problem, run))
}

// conclude returns the model of a run that may have stopped short, if it got anywhere.
func (f *fitting) conclude(r minimize.Result, stopped error) (*expit.Model, error) {
	interrupted := stopped != nil && errors.Is(stopped, f.ctx.Err()) && r.Step > 0
	if stopped != nil && !interrupted && !minimize.FellShort(stopped) {
		return nil, stopped
	}
	if interrupted {
		r.Reason = training.Interrupted
	}
	if r.Separation != nil && f.Stop.Steps == 0 {
		return nil, f.separation(r.Separation)
	}
	m, err := f.model(r)
	if err != nil {
		return nil, err
	}
	if f.start = r.X; f.Uncertainty == sampledPosterior { // the chains have passed their own checks, wherever they began
		return m, nil
	}
	return m, cmp.Or(stopped, f.ctx.Err())
}

func (f *fitting) scaleFree() bool {
	_, ok := f.Loss.(losses.ScaleFree)
	return ok
}

// rounded returns what compiles the loss with its kink rounded, or nil if it has none or the optimiser does not mind.
func (f *fitting) rounded() func(width float64) (curvature.Problem, error) {
	kinked, ok := f.Loss.(losses.Kinked)
	if f.scaleFree() || !minimize.UsesCurvature(f.Optimizer) || f.problem.Dropped != nil {
		return nil
	} else if !ok {
		return minimize.Averaged(f.problem)
	}
	return func(width float64) (curvature.Problem, error) { return f.build(kinked.Smooth(width)) }
}

// driver returns the one that suits the loss and the prior, under the checkpoint.
func (f *fitting) driver() minimize.Driver {
	switch rounded := f.rounded(); {
	case f.Firth:
		return f.journalled(minimize.Firth)
	case rounded != nil:
		return minimize.Kinked(rounded, f.journalled(minimize.Smooth))
	case f.scaleFree() && f.Optimizer == nil:
		return f.journalled(minimize.Pocket)
	}
	return f.journalled(minimize.Smooth)
}
