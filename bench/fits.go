package main

import (
	"context"
	"fmt"

	"gonum.org/v1/gonum/floats"

	"github.com/expit-go/expit"
	"github.com/expit-go/expit/eval"
	"github.com/expit-go/expit/models"
)

// crossValidation times the choice among 10 strengths of the prior by 5-fold log loss, and the final fit.
type crossValidation struct{}

func (crossValidation) run(in *input) (timing, request) {
	grid := floats.LogSpan(make([]float64, 10), 1e4, 1e-4)
	spec := models.Logistic{Prior: models.AutoPrior{Folds: 5, Grid: grid}}
	m, seconds := timeFit(spec, in.ds)
	// The folds differ, so the sides may choose neighbouring strengths, whose losses are close.
	loss := objective{loss: crossEntropy}.of(m, in)
	note := fmt.Sprintf("%s, λ = %.3g", method(m), m.Report().Lambda)
	return timing{Seconds: seconds, Note: note, Values: []float64{loss}}, request{Job: "cv", Solvers: "newton-cholesky lbfgs", Strengths: grid, agree: 1e-3}
}

// generative times a fit beside scikit-learn's model of the given name.
type generative struct {
	peer  string
	spec  expit.Fitter
	agree float64 // on the first rows' log loss or, for a mixture, their mean log density
}

func (g generative) run(in *input) (timing, request) {
	m, seconds := timeFit(g.spec, in.ds)
	first := make([]int, min(in.rows, 10_000))
	for i := range first {
		first[i] = i
	}
	scores := must(eval.Measure(context.Background(), m, must(in.ds.Subset(first))))
	value := scores.LogLoss
	if g.peer == "GaussianMixture" {
		value = -scores.LogDensity
	}
	return timing{Seconds: seconds, Values: []float64{value}}, request{Job: "generative", Solvers: g.peer, agree: g.agree}
}
