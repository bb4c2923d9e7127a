package main

import (
	"context"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/expit-go/expit"
	"github.com/expit-go/expit/losses"
	"github.com/expit-go/expit/models"
	"github.com/expit-go/expit/optimizers"
)

// lassoPath times 20 fits under L1, down to a hundredth of the strength at which the first
// weight leaves zero. Every one of them must come within 1e-6 of its optimum.
type lassoPath struct{}

func (lassoPath) run(in *input) (timing, request) {
	const gap = 1e-6
	top := strongest(in)
	strengths := floats.LogSpan(make([]float64, 20), top, top/100)
	fitTo := func(tolerance float64) ([]*expit.Model, error) {
		ctx, cancel := context.WithTimeout(context.Background(), *patience)
		defer cancel()
		return models.Logistic{Prior: losses.L1(1), Stop: optimizers.Stop{GradTol: tolerance}}.Path(ctx, in.ds, strengths)
	}
	objectives := func(path []*expit.Model) (values []float64) {
		for i, m := range path {
			values = append(values, objective{loss: crossEntropy, l1: strengths[i]}.of(m, in))
		}
		return values
	}
	path, atDefaults := bestOf(func() ([]*expit.Model, error) { return fitTo(0) })
	optima := objectives(path)
	tolerance, reached := loosest(gap, func(tolerance float64) float64 {
		values := objectives(must(fitTo(tolerance)))
		floats.Div(values, optima)
		return floats.Max(values) - 1
	})
	path, seconds := bestOf(func() ([]*expit.Model, error) { return fitTo(tolerance) })
	note := fmt.Sprintf("last fit: %s; GradTol %.1e, worst gap %.1e", method(path[len(path)-1]), tolerance, reached)
	return timing{Seconds: seconds, Note: note, atDefaults: &timing{Seconds: atDefaults}},
		request{Solvers: "glmnet", Strengths: strengths, Optima: optima, Gap: gap}
}

// strongest is maxⱼ |Σᵢ xᵢⱼ(yᵢ − ȳ)|, the least L1 strength that leaves only the intercept.
func strongest(in *input) float64 {
	mean, grad := stat.Mean(in.y, nil), make([]float64, in.cols)
	for i, y := range in.y {
		x, index := in.row(i)
		if index == nil {
			floats.AddScaled(grad, y-mean, x)
		}
		for n, j := range index {
			grad[j] += (y - mean) * x[n]
		}
	}
	return floats.Norm(grad, math.Inf(1))
}
