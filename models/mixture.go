package models

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/expit-go/expit"
	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/data/encode"
	"github.com/expit-go/expit/internal/fitting/gaussian"
	"github.com/expit-go/expit/internal/fitting/training"
	"github.com/expit-go/expit/internal/model"
	"github.com/expit-go/expit/optimizers"
)

// A Covariance is the shape of a mixture's components.
type Covariance uint8

// The shapes.
const (
	FullCovariance      = Covariance(gaussian.Full)      // a matrix for each component
	DiagonalCovariance  = Covariance(gaussian.Diagonal)  // a variance for each component and column
	TiedCovariance      = Covariance(gaussian.Tied)      // one matrix for all components
	SphericalCovariance = Covariance(gaussian.Spherical) // one variance for each component
)

// Mixture is a mixture of normal laws, fitted by EM from a k-means++ start,
//
//	p(x) = Σₖ πₖ · N(x; μₖ, Σₖ).
//
// It needs no target. The model's classes are its components, "1", "2" and so on in the
// order of their means in the first column, and its probabilities are their responsibilities.
// Its parameters are "weights", "means" (components × columns), and "covariances" or, for
// DiagonalCovariance and SphericalCovariance, "variances". The limits are those of QDA.
type Mixture struct {
	// Components is their number. Zero lets BIC choose, up to MaxComponents, which is 10.
	Components, MaxComponents int
	Covariance                Covariance
	// Restarts is the number of further runs from other starts. The likeliest run is kept.
	Restarts int
	// Floor is the least variance in any direction, as a share of the columns' variances: 1e-10.
	// A component that reaches it has collapsed, which the report notes and BIC passes over.
	Floor float64
	// Stop may set Steps, MaxIter and LossTol, the least gain in log-likelihood for each row.
	// By default that is 1e-6, and a run goes on beyond it while the gains shrink quickly.
	Stop optimizers.Stop
	Seed uint64
	// Progress is called after each step of each run with the negative log-likelihood, summed over the rows.
	Progress func(step int, loss float64)
	// Checkpoint saves a long fit as it goes, and resumes it.
	Checkpoint Checkpoint
}

// Fit estimates the model. If it reaches MaxIter, it returns the model so far with a *optimizers.NotConvergedError.
func (m Mixture) Fit(ctx context.Context, ds *data.Dataset) (*expit.Model, error) {
	g := generative{name: "mixture", encode: encode.Options{Task: encode.Unsupervised, DropFirst: true}, invalid: m.check()}
	return g.fit(ctx, ds, func(f *jointFit) (*expit.Model, error) {
		mixtures, err := m.estimate(f, 1e-10)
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

func (m Mixture) check() error {
	s := m.Stop
	switch {
	case m.Components < 0 || m.MaxComponents < 0 || m.Restarts < 0:
		return errors.New("the numbers of components and restarts cannot be negative")
	case m.Covariance > SphericalCovariance:
		return fmt.Errorf("there is no Covariance %d", m.Covariance)
	case s.Steps < 0 || s.MaxIter < 0 || !(s.LossTol >= 0):
		return fmt.Errorf("stopping rules cannot be negative: %+v", s)
	case s != optimizers.Stop{Steps: s.Steps, MaxIter: s.MaxIter, LossTol: s.LossTol}:
		return errors.New("EM stops by Steps, MaxIter and LossTol only")
	}
	return checkShare("Floor", m.Floor)
}

// estimate fits a mixture to each class, or to all rows, and reports on the runs as though they were made side by side.
func (m Mixture) estimate(f *jointFit, floor float64) ([]*gaussian.Mixture, error) {
	e, r := f.Encoding, &f.summary
	o := gaussian.MixtureOptions{
		Form: gaussian.Form(m.Covariance), Components: m.Components, MostComponents: cmp.Or(m.MaxComponents, 10), Restarts: m.Restarts,
		Floor: cmp.Or(m.Floor, floor), Seed: m.Seed, Steps: m.Stop.Steps, MaxIter: cmp.Or(m.Stop.MaxIter, 10_000), Tol: m.Stop.LossTol,
		Progress: m.Progress, Classes: e.Classes, Name: f.termName, Indicator: f.isIndicator,
	}
	for _, k := range e.Gaps {
		for j := e.Start(k); j < e.Start(k+1); j++ {
			o.Imputed = append(o.Imputed, j)
		}
	}
	mixtures, notes, err := f.fitMixtures(o, m.Checkpoint)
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
		r.Reason = "reached the limit on steps; raise MaxIter"
	}
	return mixtures, nil
}

func (m Mixture) assemble(f *jointFit, b *ir.Builder, scores, joint ir.Value) (*expit.Model, error) {
	model, err := f.assemble(b, scores, joint)
	err = cmp.Or(err, f.ctx.Err())
	if r := &f.summary; err == nil && !r.Converged && m.Stop.Steps == 0 {
		err = &optimizers.NotConvergedError{Steps: r.Iterations, Reason: r.Reason}
	}
	return model, err
}

// componentJoint stores a mixture, and builds log p(x, k) for each of its components.
func componentJoint(b *ir.Builder, p *model.Parts, prefix string, mix *gaussian.Mixture) ir.Value {
	weights := b.Arg(ir.Theta, p.Append(prefix+"weights", mix.Weights, mix.K), mix.K)
	return b.Add(mix.Store(p, prefix).LogDensities(b, b.Input(mix.D)), b.Map(ir.Log, weights))
}
