package generative

import (
	"context"
	"errors"
	"math"

	"github.com/expit-go/expit"
	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/internal/advice"
	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/data/encode"
	"github.com/expit-go/expit/internal/fitting/bayes"
	"github.com/expit-go/expit/internal/fitting/gaussian"
)

// Discriminant fits a normal distribution to each class: QDA in the full form, and LDA in the tied one.
func (c Classes) Discriminant(ctx context.Context, ds *data.Dataset, form gaussian.Form, o gaussian.Options) (*expit.Model, error) {
	name := map[gaussian.Form]string{gaussian.Full: "qda", gaussian.Tied: "lda"}[form]
	invalid := errors.Join(checkShare("Shrink", o.Shrink), checkShare("Floor", o.Floor))
	return c.fit(ctx, ds, name, invalid, encode.Options{DropFirst: true}, func(f *jointFit) (*expit.Model, error) {
		o.Classes, o.Indicator = f.Encoding.Classes, f.isIndicator
		layout := gaussian.Layout{Form: form, K: len(f.priors), D: f.Encoding.Width()}
		normals, err := gaussian.FitClasses(ctx, f.Source, gaussian.Query{Layout: layout, Name: f.TermName}, o)
		if err != nil {
			return nil, err
		}
		f.record(normals.LogLikelihood, normals.Free(), normals.Notes)
		return gaussian.Await(ctx, func() (*expit.Model, error) {
			var b ir.Builder
			x := b.Input(layout.D)
			joint := b.Add(normals.Store(&f.parts, "").LogDensities(&b, x), f.logPriors(&b))
			if form == gaussian.Full {
				return f.assemble(&b, f.logOdds(&b, joint), joint)
			}
			weights, constants := normals.Discriminants(normals.Centre)
			return f.assemble(&b, softmaxLayer(&b, &f.parts, x, weights, withLogs(constants, f.priors)), joint)
		})
	})
}

// NaiveBayes fits a distribution to each column in each class.
func (c Classes) NaiveBayes(ctx context.Context, ds *data.Dataset, o bayes.Options) (*expit.Model, error) {
	encoding := encode.Options{SkipMissing: true, KeepConstant: o.Forced == bayes.Multinomial}
	return c.fit(ctx, ds, "naive Bayes", checkNaiveBayes(o), encoding, func(f *jointFit) (*expit.Model, error) {
		if o.Forced == bayes.Categorical {
			if err := bayes.ReadCodes(ctx, f.Set); err != nil {
				return nil, err
			}
			f.parts.Encoding = f.Encoding
		}
		r, err := bayes.Fit(ctx, &f.parts, f.Source, o)
		if err != nil {
			return nil, err
		}
		f.record(r.LogLikelihood, r.Free, r.Notes)
		var b ir.Builder
		scores := r.LogJoint(&b, func(v ir.Value) ir.Value { return f.logOdds(&b, v) })
		return f.assemble(&b, scores, r.LogJoint(&b, func(v ir.Value) ir.Value { return v }))
	})
}

func checkNaiveBayes(o bayes.Options) error {
	switch {
	case o.Forced > bayes.Categorical:
		return advice.Errorf("there is no %s %d", advice.Setting("Distribution"), o.Forced)
	case !(o.Smoothing >= 0) || math.IsInf(o.Smoothing, 0):
		return advice.Errorf("%s is %g; it must be finite and not negative", advice.Setting("Smoothing"), o.Smoothing)
	case o.Unsmoothed && o.Smoothing != 0:
		return advice.Errorf("set %s or %s, not both", advice.Setting("Smoothing"), advice.Setting("Unsmoothed"))
	}
	return checkShare("Floor", o.Floor)
}
