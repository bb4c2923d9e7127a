package generative

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/expit-go/expit"
	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/internal/advice"
	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/data/encode"
	"github.com/expit-go/expit/internal/fitting/checkpoint"
	"github.com/expit-go/expit/internal/fitting/gaussian"
	"github.com/expit-go/expit/internal/fitting/training"
	"github.com/expit-go/expit/internal/model"
	"github.com/expit-go/expit/optimizers"
)

// The defaults of models.Mixture and models.MixtureClassifier.
const (
	maxComponents, maxIter        = 10, 10_000
	clusterFloor, classifierFloor = 1e-10, 1e-6
)

// A Mixture specifies a fit by EM.
type Mixture struct {
	gaussian.MixtureOptions
	Checkpoint checkpoint.Options
}

// Cluster fits one mixture to all rows.
func (m Mixture) Cluster(ctx context.Context, ds *data.Dataset) (*expit.Model, error) {
	return Classes{}.fit(ctx, ds, "mixture", m.check(), encode.Options{Task: encode.Unsupervised, DropFirst: true}, func(f *jointFit) (*expit.Model, error) {
		mixtures, err := m.estimate(f, clusterFloor)
		if err != nil {
			return nil, err
		}
		mix := mixtures[0]
		f.record(mix.LogLikelihood, mix.Free(), mix.Notes)
		for c := range mix.K {
			f.parts.Classes = append(f.parts.Classes, strconv.Itoa(c+1))
		}
		f.parts.BaseRates = mix.Weights
		var b ir.Builder
		joint := componentJoint(&b, &f.parts, "", mix)
		return m.assemble(f, &b, joint, joint)
	})
}

// Classify fits a mixture to each class.
func (m Mixture) Classify(ctx context.Context, ds *data.Dataset, c Classes) (*expit.Model, error) {
	return c.fit(ctx, ds, "mixture classifier", m.check(), encode.Options{DropFirst: true}, func(f *jointFit) (*expit.Model, error) {
		mixtures, err := m.estimate(f, classifierFloor)
		if err != nil {
			return nil, err
		}
		var b ir.Builder
		var notes []string
		densities := make([]ir.Value, len(mixtures))
		for class, mix := range mixtures {
			label := f.Encoding.Classes[class]
			f.record(mix.LogLikelihood, mix.Free(), nil)
			for _, note := range mix.Notes {
				notes = append(notes, fmt.Sprintf("class %q: %s", label, note))
			}
			_, densities[class] = b.Softmax(componentJoint(&b, &f.parts, label+"/", mix))
		}
		f.record(0, 0, gaussian.Abridge(notes))
		joint := b.Add(b.Concat(densities...), f.logPriors(&b))
		return m.assemble(f, &b, f.logOdds(&b, joint), joint)
	})
}

func (m Mixture) check() error {
	s := m.Stop
	switch {
	case m.Components < 0 || m.MaxComponents < 0 || m.Restarts < 0:
		return errors.New("the numbers of components and restarts cannot be negative")
	case m.Form > gaussian.Spherical:
		return advice.Errorf("there is no %s %d", advice.Setting("Covariance"), m.Form)
	case s.Steps < 0 || s.MaxIter < 0 || !(s.LossTol >= 0):
		return fmt.Errorf("stopping rules cannot be negative: %+v", s)
	case s != optimizers.Stop{Steps: s.Steps, MaxIter: s.MaxIter, LossTol: s.LossTol}:
		return advice.Errorf("EM stops by %s, %s and %s only", advice.Setting("Steps"), advice.Setting("MaxIter"), advice.Setting("LossTol"))
	}
	return checkShare("Floor", m.Floor)
}

// estimate fits a mixture to each class, or to all rows, and reports on the runs as though they were made side by side.
func (m Mixture) estimate(f *jointFit, floor float64) ([]*gaussian.Mixture, error) {
	e, r, o := f.Encoding, &f.summary, m.MixtureOptions
	o.MaxComponents, o.Floor, o.Stop.MaxIter = cmp.Or(o.MaxComponents, maxComponents), cmp.Or(o.Floor, floor), cmp.Or(o.Stop.MaxIter, maxIter)
	o.Classes, o.Name, o.Indicator = e.Classes, f.TermName, f.isIndicator
	o.Imputed = func(j int) bool { return slices.Contains(e.Gaps, e.Term(j).Input) }
	if m.Checkpoint != (checkpoint.Options{}) {
		if err := f.resume(&o, m.Checkpoint); err != nil {
			return nil, err
		}
	}
	mixtures, notes, err := gaussian.FitMixtures(f.ctx, f.Source, o)
	if mixtures == nil {
		return nil, err
	}
	r.Method, r.Notes = "em", append(r.Notes, notes...)
	for _, mix := range mixtures {
		r.Iterations, r.Converged = max(r.Iterations, len(mix.History)), r.Converged && mix.Converged
	}
	for step := range r.Iterations {
		objective := -r.LogLikelihood
		for _, mix := range mixtures {
			objective += mix.History[min(step, len(mix.History)-1)]
		}
		r.History = append(r.History, objective)
	}
	switch {
	case err != nil: // an interrupt, which assemble reports
		r.Reason = training.Interrupted
	case m.Stop.Steps > 0:
		r.Reason = fmt.Sprintf("ran the %d steps asked for", m.Stop.Steps)
	case r.Converged:
		r.Reason = "the likelihood stopped improving"
	default:
		r.Reason = "reached the limit on steps"
	}
	return mixtures, nil
}

func (m Mixture) assemble(f *jointFit, b *ir.Builder, scores, joint ir.Value) (*expit.Model, error) {
	model, err := f.assemble(b, scores, joint)
	err = cmp.Or(err, f.ctx.Err())
	if r := &f.summary; err == nil && !r.Converged && m.Stop.Steps == 0 {
		err = fmt.Errorf("%w; %w", &optimizers.NotConvergedError{Steps: r.Iterations, Reason: r.Reason}, advice.RaiseMaxIter)
	}
	return model, err
}

// componentJoint stores a mixture, and builds log p(x, k) for each of its components.
func componentJoint(b *ir.Builder, p *model.Parts, prefix string, mix *gaussian.Mixture) ir.Value {
	weights := b.Arg(ir.Theta, p.Append(prefix+"weights", mix.Weights, mix.K), mix.K)
	return b.Add(mix.Store(p, prefix).LogDensities(b, b.Input(mix.D)), b.Map(ir.Log, weights))
}

// resume opens the checkpoint, and lets the fit start from its trail and keep it up to date.
func (f *jointFit) resume(o *gaussian.MixtureOptions, c checkpoint.Options) error {
	layout := gaussian.Layout{Form: gaussian.Diagonal, K: max(1, len(o.Classes)), D: f.Source.Shape().Cols}
	m, err := gaussian.Measure(f.ctx, f.Source, gaussian.Query{Layout: layout, Name: o.Name})
	if err != nil {
		return err
	}
	// A mean near zero has no digits to compare, so it is taken together with the variance.
	probe := slices.Clone(m.Weights)
	for i, mean := range m.Means {
		probe = append(probe, m.Cov[i]+(mean+1)*(mean+1), m.Cov[i]+(mean-1)*(mean-1))
	}
	settings := fmt.Sprint(f.summary.Model, o.Form, o.Components, o.MaxComponents, o.Restarts, o.Floor, o.Seed, o.Stop.Steps, o.Stop.LossTol)
	if f.journal, err = checkpoint.Open[gaussian.Trail](c, f.Set, settings, probe...); err != nil {
		return err
	}
	f.summary.Notes = append(f.summary.Notes, f.journal.Notes()...)
	o.Trail, o.Moved = f.journal.State, func(t gaussian.Trail) error {
		f.journal.State = t
		return f.journal.Changed()
	}
	return nil
}
