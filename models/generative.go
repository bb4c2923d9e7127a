package models

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/expit-go/expit"
	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/data/encode"
	"github.com/expit-go/expit/internal/data/rows"
	"github.com/expit-go/expit/internal/data/table"
	"github.com/expit-go/expit/internal/fitting/checkpoint"
	"github.com/expit-go/expit/internal/fitting/gaussian"
	"github.com/expit-go/expit/internal/fitting/training"
	"github.com/expit-go/expit/internal/model"
)

// generative is what the fits of p(x, y) have in common.
type generative struct {
	name        string
	encode      encode.Options
	classPriors map[string]float64
	// invalid is what is wrong with the specification, if anything.
	invalid error
}

// jointFit is a generative fit under way.
type jointFit struct {
	*training.Set
	ctx     context.Context
	table   *table.Table
	priors  []float64 // nil without classes
	parts   model.Parts
	summary model.Report
	journal *checkpoint.Journal[gaussian.Trail] // of a mixture with a checkpoint
}

// fit encodes the data and lets estimate finish the model. An error names the model.
func (g generative) fit(ctx context.Context, ds *data.Dataset, estimate func(*jointFit) (*expit.Model, error)) (m *expit.Model, err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("%s: %w", g.name, err)
		}
	}()
	if err := errors.Join(g.invalid, ctx.Err()); err != nil {
		return nil, err
	}
	t, err := training.Encode(ctx, ds, g.encode)
	if err != nil {
		return nil, err
	}
	defer func() { t.Source.Close() }() // estimate may replace the source
	if err := refuseOffset(ctx, t); err != nil {
		return nil, err
	}
	f := &jointFit{Set: t, ctx: ctx, table: (*table.Table)(ds), parts: model.Parts{Encoding: t.Encoding, Link: model.Logit}, summary: t.Report(g.name)}
	f.summary.Method, f.summary.Converged, f.summary.Reason, f.summary.LogLikelihood = "closed form", true, "the estimates have a closed form", 0
	if g.encode.Task == encode.Classify {
		if err := f.setPriors(g.classPriors); err != nil {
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
		return errors.New("a generative model has no place for an offset; leave it out, or use Logistic")
	}
	return nil
}

// setPriors starts the parameters and the likelihood with p(y).
func (f *jointFit) setPriors(given map[string]float64) error {
	e := f.Encoding
	if f.priors = f.BaseRates(); len(given) == 0 {
		f.summary.Parameters = len(f.priors) - 1
	} else {
		clear(f.priors)
		sum := 0.0
		for _, label := range slices.Sorted(maps.Keys(given)) {
			c, ok := e.Class(label)
			if !ok || f.priors[c] != 0 {
				return fmt.Errorf("ClassPriors names %q, but must name each of %s once", label, table.List(e.Classes))
			}
			f.priors[c], sum = given[label], sum+given[label]
		}
		for c, prior := range f.priors {
			if f.priors[c] /= sum; !(prior > 0) || math.IsInf(sum, 0) {
				return fmt.Errorf("ClassPriors needs a positive, finite number for class %q", e.Classes[c])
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

func (f *jointFit) termName(j int) string { return f.Encoding.Term(j).Name }

func (f *jointFit) isIndicator(j int) bool {
	kind := f.Encoding.Term(j).Kind
	return kind != encode.Numeric && kind != encode.Word
}

// logOdds turns lines of a number for each class into scores: of two classes, the second less the first.
func (f *jointFit) logOdds(b *ir.Builder, v ir.Value) ir.Value {
	if len(f.priors) != 2 {
		return v
	}
	if b.Size(v) == 2 {
		return b.Sub(b.Slice(v, 1, 2), b.Slice(v, 0, 1))
	}
	return b.MatMul(v, b.Const(-1, 1), b.Size(v)/2, 2, 1, false, false)
}

// assemble makes the model from its scores and log p(x, y) for each class.
func (f *jointFit) assemble(b *ir.Builder, scores, joint ir.Value) (_ *expit.Model, err error) {
	_, logDensity := b.Softmax(joint)
	if f.parts.Scores, err = b.Program(b.PerRow(scores)); err != nil {
		return nil, err
	}
	if f.parts.LogDensity, err = b.Program(b.PerRow(logDensity)); err != nil {
		return nil, err
	}
	f.summary.Objective = -f.summary.LogLikelihood
	f.Criteria(&f.summary)
	return training.Assemble(f.parts, f.summary)
}

// checkShare refuses an option outside 0 to 1.
func checkShare(name string, share float64) error {
	if !(share >= 0 && share <= 1) {
		return fmt.Errorf("%s is %g; it must be from 0 to 1", name, share)
	}
	return nil
}
