package main

import (
	"context"
	"fmt"

	"gonum.org/v1/gonum/floats"

	"github.com/expit-go/expit"
	"github.com/expit-go/expit/models"
)

// crossValidation times the choice among 10 strengths of the prior by 5-fold log loss, and the final fit.
type crossValidation struct{}

func (crossValidation) run(in *input) (timing, request, error) {
	grid := floats.LogSpan(make([]float64, 10), 1e4, 1e-4)
	spec := models.Logistic{Prior: models.AutoPrior{Folds: 5, Grid: grid}}
	m, seconds, err := bestOf(func() (*expit.Model, error) { return spec.Fit(context.Background(), in.ds) })
	if err != nil {
		return timing{}, request{}, err
	}
	// The folds differ, so the sides may choose neighbouring strengths, whose losses are close.
	loss, err := objective{loss: crossEntropy}.of(m, in)
	note := fmt.Sprintf("%s, λ = %.3g", method(m), m.Report().Lambda)
	return timing{Seconds: seconds, Note: note, Values: []float64{loss}}, request{Job: "cv", Solvers: "newton-cholesky lbfgs", Strengths: grid, agree: 1e-3}, err
}

// generative times a fit beside scikit-learn's model of the given name.
type generative struct {
	peer  string
	spec  expit.Fitter
	agree float64 // on the first rows' log loss or, for a mixture, their mean log density
}

func (g generative) run(in *input) (timing, request, error) {
	ctx := context.Background()
	m, seconds, err := bestOf(func() (*expit.Model, error) { return g.spec.Fit(ctx, in.ds) })
	if err != nil {
		return timing{}, request{}, err
	}
	first := make([]int, min(in.rows, 10_000))
	for i := range first {
		first[i] = i
	}
	ds, err := in.ds.Subset(first)
	if err != nil {
		return timing{}, request{}, err
	}
	mixture := g.peer == "GaussianMixture"
	p, err := m.PredictContext(ctx, ds, expit.PredictOptions{LogDensity: mixture})
	if err != nil {
		return timing{}, request{}, err
	}
	mean := 0.0
	for i := range first {
		log := p.LogProba(i)[int(in.y[i])]
		if mixture {
			if log, err = p.LogDensity(i); err != nil {
				return timing{}, request{}, err
			}
		}
		mean -= log / float64(len(first))
	}
	return timing{Seconds: seconds, Values: []float64{mean}}, request{Job: "generative", Solvers: g.peer, agree: g.agree}, nil
}
