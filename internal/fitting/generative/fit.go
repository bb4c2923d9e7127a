// Package generative fits the models of p(x, y). It joins the classes' priors to the densities of
// packages gaussian and bayes, states the result as a model, and samples from or converts such models.
package generative

import (
	"context"
	"errors"
	"maps"
	"math"
	"slices"

	"github.com/expit-go/expit"
	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/internal/advice"
	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/data/encode"
	"github.com/expit-go/expit/internal/data/rows"
	"github.com/expit-go/expit/internal/data/table"
	"github.com/expit-go/expit/internal/fitting/checkpoint"
	"github.com/expit-go/expit/internal/fitting/gaussian"
	"github.com/expit-go/expit/internal/fitting/training"
	"github.com/expit-go/expit/internal/model"
)

// Classes holds what the generative classifiers' specifications share.
type Classes struct {
	Priors   map[string]float64
	Positive string
}

// jointFit is a generative fit under way.
type jointFit struct {
	*training.Set
	ctx     context.Context
	priors  []float64 // nil without classes
	parts   model.Parts
	summary model.Report
	journal *checkpoint.Journal[gaussian.Trail] // of a mixture with a checkpoint
}

// fit encodes the data and lets estimate finish the model, unless the specification is invalid. An error names the model.
func (c Classes) fit(ctx context.Context, ds *data.Dataset, name string, invalid error, o encode.Options, estimate func(*jointFit) (*expit.Model, error)) (m *expit.Model, err error) {
	defer func() { err = training.Named(name, err) }()
	if err := errors.Join(invalid, ctx.Err()); err != nil {
		return nil, err
	}
	o.Positive = c.Positive
	t, err := training.Encode(ctx, ds, o)
	if err != nil {
		return nil, err
	}
	defer func() { t.Source.Close() }() // estimate may replace the source
	if err := refuseOffset(ctx, t); err != nil {
		return nil, err
	}
	f := &jointFit{Set: t, ctx: ctx, parts: model.Parts{Encoding: t.Encoding, Link: model.Logit}, summary: t.Report(name)}
	f.summary.Method, f.summary.LogLikelihood = "closed form", 0
	f.summary.Converged, f.summary.Reason = true, "the estimates have a closed form"
	if o.Task == encode.Classify {
		if err := f.setPriors(c.Priors); err != nil {
			return nil, err
		}
	}
	m, err = estimate(f)
	return m, f.journal.Close(err)
}

func refuseOffset(ctx context.Context, t *training.Set) error {
	has := t.Encoding.OffsetName != ""
	if _, remote := t.Source.(rows.Remote); !has && !remote {
		row, err := t.Source.Sample(ctx, 1, 0)
		if err != nil {
			return err
		}
		has = row.Offset != nil
	}
	if has {
		return advice.Errorf("a generative model has no place for an offset; leave it out, or use %s", advice.Setting("models.Logistic"))
	}
	return nil
}

// setPriors starts the parameters and the likelihood with p(y).
func (f *jointFit) setPriors(given map[string]float64) error {
	e := f.Encoding
	f.priors = f.BaseRates()
	if len(given) == 0 {
		f.summary.Parameters = len(f.priors) - 1
	} else {
		clear(f.priors)
		sum := 0.0
		for _, label := range slices.Sorted(maps.Keys(given)) {
			c, ok := e.Class(label)
			if !ok || f.priors[c] != 0 {
				return advice.Errorf("%s names %q, but must name each of %s once", advice.Setting("ClassPriors"), label, table.List(e.Classes))
			}
			f.priors[c], sum = given[label], sum+given[label]
		}
		for c, prior := range f.priors {
			f.priors[c] /= sum
			if !(prior > 0) || math.IsInf(sum, 0) {
				return advice.Errorf("%s needs a positive, finite number for class %q", advice.Setting("ClassPriors"), e.Classes[c])
			}
		}
	}
	for c, prior := range f.priors {
		f.summary.LogLikelihood += e.ClassWeights[c] * math.Log(prior)
	}
	f.parts.BaseRates = f.priors
	f.parts.Append("priors", f.priors, len(f.priors)) // first, for logPriors
	return nil
}

func (f *jointFit) logPriors(b *ir.Builder) ir.Value {
	return b.Map(ir.Log, b.Arg(ir.Theta, 0, len(f.priors)))
}

// record adds a part of the model to the report.
func (f *jointFit) record(logLikelihood float64, free int, notes []string) {
	r := &f.summary
	r.LogLikelihood, r.Parameters, r.Notes = r.LogLikelihood+logLikelihood, r.Parameters+free, append(r.Notes, notes...)
}

func (f *jointFit) isIndicator(j int) bool {
	kind := f.Encoding.Term(j).Kind
	return kind != encode.Numeric && kind != encode.Word
}

// logOdds turns lines of a number for each class into scores: of two classes, the second less the first.
func (f *jointFit) logOdds(b *ir.Builder, v ir.Value) ir.Value {
	if len(f.priors) != 2 || b.Size(v) == 2 {
		return b.LogOdds(v)
	}
	return b.MatMul(v, b.Const(-1, 1), b.Size(v)/2, 2, 1, false, false)
}

// assemble makes the model from its scores and log p(x, y) for each class.
func (f *jointFit) assemble(b *ir.Builder, scores, joint ir.Value) (_ *expit.Model, err error) {
	_, logDensity := b.Softmax(joint)
	if f.parts.Scores, err = b.RowProgram(scores); err != nil {
		return nil, err
	}
	if f.parts.LogDensity, err = b.RowProgram(logDensity); err != nil {
		return nil, err
	}
	f.summary.Objective = -f.summary.LogLikelihood
	f.Criteria(&f.summary)
	return training.Assemble(f.parts, f.summary)
}

// checkShare refuses an option outside 0 to 1.
func checkShare(name advice.Setting, share float64) error {
	if !(share >= 0 && share <= 1) {
		return advice.Errorf("%s is %g; it must be from 0 to 1", name, share)
	}
	return nil
}
