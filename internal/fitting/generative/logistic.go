package generative

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/expit-go/expit"
	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/fitting/gaussian"
	"github.com/expit-go/expit/internal/fitting/training"
	"github.com/expit-go/expit/internal/model"
)

// ToLogistic is models.ToLogistic.
func ToLogistic(m *expit.Model) (*expit.Model, error) {
	from, report := (*model.Model)(m).Disassemble()
	if from.Scores == nil {
		return nil, errors.New("the model is empty; fit or load one")
	}
	to := model.Parts{Encoding: from.Encoding, Link: model.Logit, Costs: from.Costs, BaseRates: from.BaseRates}
	var b ir.Builder
	features, scores, err := convert(&b, &from, &to)
	if err != nil {
		return nil, fmt.Errorf("this %s model has no logistic form: %w", report.Model, err)
	}
	if to.Scores, err = b.RowProgram(scores); err != nil {
		return nil, err
	}
	to.Estimates = softmaxTable(&b, &to, features)
	nan := math.NaN()
	return training.Assemble(to, model.Report{
		Model: "logistic", Method: "converted from " + report.Model, Rows: report.Rows, Notes: report.Notes, Parameters: len(to.Theta),
		Converged: report.Converged, Reason: report.Reason, Objective: nan, LogLikelihood: nan, Lambda: nan,
	})
}

func convert(b *ir.Builder, from, to *model.Parts) (features, scores ir.Value, err error) {
	k, d := len(from.Encoding.Classes), from.Encoding.Width()
	x := b.Input(d)
	if from.Link != model.Logit {
		return 0, 0, errors.New("its probabilities are not the softmax of its scores; convert it before changing base rates")
	}
	switch {
	case from.LogDensity == nil:
	case from.Has("w"): // LDA
		w, errW := from.Shaped("w", d, from.NumScores())
		bias, errB := from.Shaped("b", 1, from.NumScores())
		if err := errors.Join(errW, errB); err != nil {
			return 0, 0, err
		}
		return x, linearLayer(b, to, x, w, bias), nil
	case from.Has("priors") && from.Has("means") && !from.Has("distributions"): // QDA
		normals, errNormals := gaussian.Load(from, "", k, d)
		priors, errPriors := from.Shaped("priors", k)
		if err := errors.Join(errNormals, errPriors); err != nil {
			return 0, 0, err
		}
		if normals, err = normals.Matrices(context.Background()); err != nil {
			return 0, 0, err
		}
		weights, constants := normals.Expand(make([]float64, d))
		features = normals.Terms(b, x)
		return features, softmaxLayer(b, to, features, weights, withLogs(constants, priors)), nil
	case from.Has("distributions"): // naive Bayes
		if from.Has("means") || from.Has("presence_weights") {
			return 0, 0, errors.New("it has Gaussian or Bernoulli columns; only counts, text and categories give a linear one")
		}
		weights, errWeights := from.Shaped("count_weights", d, k)
		constants, errConstants := from.Shaped("constants", k)
		if err := errors.Join(errWeights, errConstants); err != nil {
			return 0, 0, err
		}
		return x, softmaxLayer(b, to, x, weights, constants), nil
	}
	return 0, 0, errors.New("only naive Bayes, LDA and QDA have one")
}

func withLogs(constants, priors []float64) []float64 {
	for c, prior := range priors {
		constants[c] += math.Log(prior)
	}
	return constants
}

// softmaxLayer is linearLayer for a column of weights for each class. Two classes share one, their difference.
func softmaxLayer(b *ir.Builder, p *model.Parts, x ir.Value, weights, constants []float64) ir.Value {
	if len(constants) != 2 {
		return linearLayer(b, p, x, weights, constants)
	}
	odds := make([]float64, len(weights)/2)
	for j := range odds {
		odds[j] = weights[2*j+1] - weights[2*j]
	}
	return linearLayer(b, p, x, odds, []float64{constants[1] - constants[0]})
}

// linearLayer stores "w" and "b", and builds x·w + b.
func linearLayer(b *ir.Builder, p *model.Parts, x ir.Value, w, bias []float64) ir.Value {
	product := b.Linear(x, b.Arg(ir.Theta, p.Append("w", w, b.Size(x), len(bias)), len(w)))
	return b.Add(product, b.Arg(ir.Theta, p.Append("b", bias, 1, len(bias)), len(bias)))
}

// softmaxTable lists a linear layer class by class, the intercept first.
func softmaxTable(b *ir.Builder, p *model.Parts, features ir.Value) *model.Estimates {
	e := p.Encoding
	names, _ := model.TermNames(b, features, func(j int) string { return e.Term(j).Name })
	names = append([]string{"intercept"}, names...)
	w, _ := p.Piece("w")
	bias, _ := p.Piece("b")
	table := &model.Estimates{Odds: len(bias) == 1, Name: func(i int) (term, class string) {
		if len(bias) > 1 {
			class = e.Classes[i/len(names)]
		}
		return names[i%len(names)], class
	}}
	for c, intercept := range bias {
		table.Values = append(table.Values, intercept)
		for j := c; j < len(w); j += len(bias) {
			table.Values = append(table.Values, w[j])
		}
	}
	return table
}
