package models

import (
	"context"
	"fmt"

	"github.com/expit-go/expit"
	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/data/encode"
	"github.com/expit-go/expit/internal/fitting/gaussian"
	"github.com/expit-go/expit/optimizers"
)

// MixtureClassifier gives each class a mixture of normal laws of its own,
//
//	p(x, y=c) = π_c · Σₖ π_ck · N(x; μ_ck, Σ_ck).
//
// The model's parameters are "priors", and those of a Mixture behind each class's label
// and a slash, such as "fraud/means".
type MixtureClassifier struct {
	// These are as in Mixture, and hold for each class. But Floor is 1e-6, of the variances within classes.
	Components, MaxComponents int
	Covariance                Covariance
	Restarts                  int
	Floor                     float64
	Stop                      optimizers.Stop
	Seed                      uint64
	Progress                  func(step int, loss float64)
	Checkpoint                Checkpoint

	// ClassPriors gives π by label, up to a common factor. Nil means the classes' shares of the training weight.
	ClassPriors map[string]float64
	// Positive names the class, of two, that the score is the log odds of.
	Positive string
}

// Fit estimates the model. If it reaches MaxIter, it returns the model so far with a *optimizers.NotConvergedError.
func (c MixtureClassifier) Fit(ctx context.Context, ds *data.Dataset) (*expit.Model, error) {
	each := Mixture{
		Components: c.Components, MaxComponents: c.MaxComponents, Covariance: c.Covariance, Restarts: c.Restarts,
		Floor: c.Floor, Stop: c.Stop, Seed: c.Seed, Progress: c.Progress, Checkpoint: c.Checkpoint,
	}
	g := generative{name: "mixture classifier", encode: encode.Options{Positive: c.Positive, DropFirst: true}, classPriors: c.ClassPriors, invalid: each.check()}
	return g.fit(ctx, ds, func(f *jointFit) (*expit.Model, error) {
		mixtures, err := each.estimate(f, 1e-6)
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
		return each.assemble(f, &b, f.logOdds(&b, joint), joint)
	})
}
