package models

import (
	"context"

	"github.com/expit-go/expit"
	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/fitting/gaussian"
)

// LDA is linear discriminant analysis: the classes are normal laws that share one covariance,
//
//	p(x, y=c) = π_c · N(x; μ_c, Σ),
//
// so that the log odds are linear in x. Its fields, limits and parameters are those of
// QDA, but "covariances" holds one matrix.
type LDA QDA

// Fit estimates the model in one pass over the rows.
func (l LDA) Fit(ctx context.Context, ds *data.Dataset) (*expit.Model, error) {
	return QDA(l).generative("lda").fit(ctx, ds, func(f *jointFit) (*expit.Model, error) {
		laws, err := QDA(l).estimate(f, gaussian.Tied)
		if err != nil {
			return nil, err
		}
		var b ir.Builder
		x := b.Input(laws.D)
		joint := b.Add(laws.Store(&f.parts, "").LogDensities(&b, x), f.logPriors(&b))
		weights, constants := laws.Discriminants(laws.Centre)
		return f.assemble(&b, softmaxLayer(&b, &f.parts, x, weights, withLogs(constants, f.priors)), joint)
	})
}
