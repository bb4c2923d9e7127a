package models

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	G "gorgonia.org/gorgonia"

	"github.com/expit-go/expit"
	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/graph"
	"github.com/expit-go/expit/internal/compiler/trace"
	"github.com/expit-go/expit/internal/data/encode"
	"github.com/expit-go/expit/internal/data/rows"
	"github.com/expit-go/expit/internal/data/table"
	"github.com/expit-go/expit/internal/fitting/solve"
	"github.com/expit-go/expit/layers"
	"github.com/expit-go/expit/losses"
	"github.com/expit-go/expit/optimizers"
)

// A spec is any model that minimises a loss on f. Its Loss is set.
type spec struct {
	Logistic
	kind       string
	regression bool
}

// A fitting is a spec at work on a data set. It must be closed.
type fitting struct {
	spec
	*training
	ctx     context.Context
	heldOut *data.Dataset
	offset  bool

	prior    losses.Prior // what the graph holds, for any kind of Prior
	strength float64      // the factor on it
	checked  bool         // the gradient has been checked
	problem  *solve.Problem
	notes    []string

	journal *journal[descent] // nil without a checkpoint
	stages  int               // begun so far
	ended   *solve.Result     // of the last stage that ran
}

func (s spec) fit(ctx context.Context, ds *data.Dataset) (*expit.Model, error) {
	f, err := s.begin(ctx, ds)
	if err != nil {
		return nil, named(s.kind, err)
	}
	defer f.src.Close()
	start, err := f.startValues()
	if err == nil {
		err = f.openCheckpoint(start)
	}
	if auto, ok := f.Prior.(AutoPrior); ok && err == nil {
		start, err = f.settlePrior(auto, start)
	}
	if err != nil {
		return nil, named(s.kind, err)
	}
	m, _, err := f.fitFrom(solve.Run{Start: start})
	return m, named(s.kind, f.journal.close(err))
}

func (s spec) path(ctx context.Context, ds *data.Dataset, strengths []float64) ([]*expit.Model, error) {
	if s.Prior == nil || s.firth() || slices.ContainsFunc(strengths, func(x float64) bool { return !(x > 0) || math.IsInf(x, 1) }) {
		return nil, named(s.kind, errors.New("a path needs a prior such as L2(1), and positive strengths to multiply it by"))
	}
	if s.Checkpoint != (Checkpoint{}) {
		return nil, named(s.kind, errors.New("a path takes no checkpoint; fit each strength by itself, with the model before as Start"))
	}
	f, err := s.begin(ctx, ds)
	if err != nil {
		return nil, named(s.kind, err)
	}
	defer f.src.Close()
	theta, err := f.startValues()
	var path []*expit.Model
	for i := 0; i < len(strengths) && err == nil; i++ {
		var m *expit.Model
		f.setStrength(strengths[i])
		if m, theta, err = f.fitFrom(solve.Run{Start: theta, Near: i > 0}); m != nil {
			path = append(path, m)
		}
	}
	return path, named(s.kind, err)
}

// named puts the kind of model before an error, if there is one.
func named(kind string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", kind, err)
}

// begin encodes the data and compiles the objective.
func (s spec) begin(ctx context.Context, ds *data.Dataset) (_ *fitting, err error) {
	if err := errors.Join(byValue(&s.Loss), byValue(&s.Prior), byValue(&s.Optimizer)); err != nil {
		return nil, err
	}
	f := &fitting{spec: s, ctx: ctx, prior: s.Prior, strength: 1}
	if s.Stop.HoldOut > 0 && s.Stop.HoldOut < 1 && ds != nil {
		if (*table.Table)(ds).Remote() != nil {
			return nil, errors.New("rows on other machines cannot be held out; leave HoldOut at 0")
		}
		if ds, f.heldOut, err = holdOut(ctx, ds, !s.regression, s.Stop.HoldOut, s.Seed); err != nil {
			return nil, err
		}
	}
	options := encode.Options{Positive: s.Positive, DropFirst: !s.shrinks(), KeepConstant: s.F != nil}
	if s.regression {
		options.Task = encode.Regress
	}
	if f.training, err = encodeTraining(ctx, ds, options); err != nil {
		return nil, err
	}
	f.offset = (*table.Table)(ds).HasOffset()
	auto, chosen := s.Prior.(AutoPrior)
	if chosen || s.firth() {
		f.prior = nil
	}
	if f.problem, err = f.build(s.Loss); err == nil && chosen {
		if f.prior, err = auto.unit(f.problem); err == nil {
			f.problem, err = f.build(s.Loss)
		}
	}
	if err != nil {
		return nil, errors.Join(err, f.src.Close())
	}
	return f, nil
}

// build traces the model under a loss.
func (f *fitting) build(loss losses.Loss) (*solve.Problem, error) {
	e, fn := f.encoding, f.F
	if fn == nil {
		fn = layers.Output()
	}
	classes := len(e.Classes)
	t := trace.Spec{
		Cols: e.Width(), Name: f.columnName, Outputs: max(1, classes), Classes: classes, Seed: f.Seed,
		Offset: f.offset,
		F:      func(s *trace.Scope, x *G.Node) (*G.Node, error) { return fn((*graph.Scope)(s), x) },
		Loss:   loss.Rows,
		Check:  !f.checked && (f.F != nil || !builtIn(f.Loss, f.prior)),
	}
	if classes == 2 || f.Reference {
		t.Outputs = classes - 1
	}
	if f.offset && classes > 2 && !f.Reference {
		return nil, errors.New("an offset on every class's score would change no decision; use two classes, or set Reference")
	}
	likelihood, probabilistic := loss.(losses.Likelihood)
	_, crossEntropy := loss.(losses.CrossEntropy)
	if probabilistic && !crossEntropy {
		t.Link = likelihood.Probabilities
	}
	if !probabilistic && (f.ClassWeights != nil || f.Balanced) {
		weights, err := f.classWeights()
		if err != nil {
			return nil, err
		}
		t.Loss = weighClasses(loss, weights)
	}
	if f.prior != nil {
		prior := f.prior
		t.Prior = func(traced []trace.Weight) (*G.Node, error) {
			weights := make([]graph.Weight, len(traced))
			for i, w := range traced {
				weights[i] = graph.Weight(w)
			}
			return prior.Term(weights)
		}
	}
	g, err := trace.Build(f.ctx, t, f.src)
	if err != nil {
		return nil, err
	}
	f.checked = true
	_, squared := loss.(losses.Squared)
	p, err := solve.New(f.ctx, g, f.src, e.Weight, solve.Options{
		Classes: classes, Likelihood: probabilistic && !f.regression, Softmax: crossEntropy && t.Outputs == classes,
		Squared: squared && f.regression, Float32: f.Precision == graph.Float32, Shuffle: f.Seed,
	})
	if err != nil {
		return nil, err
	}
	return p.Scaled(f.strength), f.limit(p)
}

// builtIn reports whether the loss and the prior are ours, whose gradients need no check.
func builtIn(loss losses.Loss, prior losses.Prior) bool {
	switch loss.(type) {
	case losses.CrossEntropy, losses.Squared, losses.Hinge, losses.SquaredHinge, losses.Perceptron, losses.SquaredMargin:
		switch prior.(type) {
		case nil, losses.L2, losses.L1, losses.ElasticNet, losses.L2Each:
			return true
		}
	}
	return false
}

func (f *fitting) columnName(col int) string { return f.encoding.Term(col).Name }

func (f *fitting) setStrength(strength float64) {
	f.strength, f.problem = strength, f.problem.Scaled(strength)
}

// startValues returns those from Start, or nil.
func (f *fitting) startValues() ([]float64, error) {
	if f.Start == nil {
		return nil, nil
	}
	theta, found := slices.Clone(f.problem.Start), false
	for _, param := range f.problem.Params {
		from, err := f.Start.Param(param.Name)
		if err != nil {
			continue
		}
		if !slices.Equal(from.Shape, param.Shape) {
			return nil, fmt.Errorf("parameter %q has shape %v, but %v in the start model; both need the same columns, classes and f", param.Name, param.Shape, from.Shape)
		}
		found = copy(theta[param.At:], from.Values) > 0
	}
	if !found {
		return nil, fmt.Errorf("the start model's parameters %q include none of this model's", f.Start.ParamNames())
	}
	return theta, nil
}

// fitFrom minimises and returns the model and its parameters.
func (f *fitting) fitFrom(run solve.Run) (*expit.Model, []float64, error) {
	run.Optimizer, run.Stop = f.Optimizer, f.Stop
	run.Progress = func(s *optimizers.State) error {
		if f.Progress != nil {
			f.Progress(s.Step, s.Loss*f.encoding.Weight)
		}
		return nil
	}
	if f.heldOut != nil {
		src, err := f.encoding.Apply(f.ctx, (*table.Table)(f.heldOut), true)
		if err != nil {
			return nil, nil, fmt.Errorf("held-out rows: %w", err)
		}
		defer src.Close()
		run.HeldOut = f.watch(src)
	}
	r, stopped := f.minimizeSaving(run)
	interrupted := stopped != nil && errors.Is(stopped, f.ctx.Err()) && r.Step > 0
	if stopped != nil && !interrupted && !errors.As(stopped, new(*optimizers.NotConvergedError)) {
		return nil, nil, stopped
	}
	if interrupted {
		r.Reason = reasonInterrupted
	}
	if r.Separation != nil && f.Stop.Steps == 0 {
		return nil, nil, f.separation(r.Separation)
	}
	m, err := f.model(r)
	if err != nil {
		return nil, nil, err
	}
	return m, r.X, cmp.Or(stopped, f.ctx.Err())
}

func (f *fitting) watch(heldOut rows.Source) func([]float64) (float64, error) {
	if _, ok := f.Loss.(losses.Perceptron); ok {
		return f.problem.Over(heldOut).Mistakes
	}
	return f.problem.Over(heldOut).Loss
}

func (f *fitting) minimize(run solve.Run) (solve.Result, error) {
	_, perceptron := f.Loss.(losses.Perceptron)
	switch _, cornered := f.rounded(1); {
	case f.firth():
		return f.minimizeFirth(run)
	case cornered:
		return f.minimizeCornered(run)
	case perceptron && f.Optimizer == nil:
		return f.minimizeMistakes(run)
	}
	return f.problem.Minimize(run)
}

// measure returns the two parts of the objective.
func (f *fitting) measure(theta []float64) (loss, penalty float64, err error) {
	if loss, err = f.problem.Loss(theta); err == nil {
		penalty, err = f.problem.PriorTerm(theta)
	}
	return loss, penalty, err
}
