package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/expit-go/expit"
	"github.com/expit-go/expit/layers"
	"github.com/expit-go/expit/losses"
	"github.com/expit-go/expit/models"
	"github.com/expit-go/expit/optimizers"
)

// convex times a fit under L2(1) to a relative gap from the optimum, each side at its loosest tolerance.
type convex struct {
	solvers string  // the peers', likeliest to win first
	model   string  // "regression", "poisson", "svm", or empty for logistic
	degree  int     // of a polynomial
	errors  bool    // with standard errors, on whose mean the sides must agree
	gap     float64 // 1e-6 by default
	optimum float64 // by default that of our tightest fit, which no peer may then beat
}

func (c convex) fitter(tolerance float64) (expit.Fitter, objective) {
	spec := models.Logistic{Prior: losses.L2(1), Stop: optimizers.Stop{GradTol: tolerance}}
	if c.degree > 1 {
		spec.F = layers.Chain(layers.Polynomial(c.degree), layers.Output())
	}
	if c.errors {
		spec.Uncertainty = models.StandardErrors
	}
	switch c.model {
	case "regression":
		return models.Regression{F: spec.F, Prior: spec.Prior, Stop: spec.Stop}, objective{halfSquare, c.degree, 0, 1}
	case "poisson":
		return models.Regression{Loss: losses.Poisson{}, F: spec.F, Prior: spec.Prior, Stop: spec.Stop}, objective{halfDeviance, c.degree, 0, 1}
	case "svm":
		return models.SVM(spec), objective{hinge, c.degree, 0, 1}
	}
	return spec, objective{crossEntropy, c.degree, 0, 1}
}

func (c convex) run(in *input) (timing, request) {
	_, goal := c.fitter(0)
	known := c.optimum != 0
	fitTo := func(tolerance float64) (*expit.Model, error) {
		spec, _ := c.fitter(tolerance)
		limit := *patience
		if known && tolerance == 0 { // Nothing rests on this fit, so a bound will do.
			limit /= 3
		}
		ctx, cancel := context.WithTimeout(context.Background(), limit)
		defer cancel()
		return spec.Fit(ctx, in.ds)
	}
	gap := cmp.Or(c.gap, 1e-6)

	atDefaults := &timing{Seconds: patience.Seconds() / 3, Unfinished: true}
	err := attempt(func() {
		m, seconds := bestOf(func() (*expit.Model, error) { return fitTo(0) })
		atDefaults = &timing{Seconds: seconds, Note: method(m)}
		if !known {
			c.optimum = goal.of(m, in)
		}
	})
	if err != nil && (!known || !errors.Is(err, context.DeadlineExceeded)) {
		need(fmt.Errorf("at default settings: %w", err))
	}

	tolerance, reached := loosest(gap, func(tolerance float64) float64 { return goal.of(must(fitTo(tolerance)), in)/c.optimum - 1 })
	m, seconds := bestOf(func() (*expit.Model, error) { return fitTo(tolerance) })
	_, check := bestOf(in.dataset)
	note := fmt.Sprintf("%s, GradTol %.1e, gap %.1e; checking the data takes %s more", method(m), tolerance, reached, duration(check))
	ours := timing{Seconds: seconds, Note: note, atDefaults: atDefaults}
	if c.errors {
		table := m.Report().Coefficients
		ours.Values = make([]float64, 1)
		for _, line := range table {
			ours.Values[0] += line.StdError / float64(len(table))
		}
	}
	return ours, request{
		Job: "convex", Kind: c.model, Solvers: c.solvers, Degree: c.degree, Errors: c.errors,
		Gap: gap, Optima: []float64{c.optimum}, agree: 2e-3,
	}
}

// loosest halves GradTol until a fit is within gap of the optimum. The gap is about GradTol²/2.
func loosest(gap float64, try func(tolerance float64) (reached float64)) (tolerance, reached float64) {
	for tolerance = min(16*math.Sqrt(2*gap), 0.4); tolerance > 1e-9; tolerance /= 2 {
		if err := attempt(func() { reached = try(tolerance) }); err != nil {
			need(fmt.Errorf("at GradTol %.1e: %w", tolerance, err))
		}
		if reached < -gap/10 {
			need(fmt.Errorf("at GradTol %.1e the fit is %.1e below what was taken for the optimum", tolerance, -reached))
		}
		if reached <= gap {
			return tolerance, reached
		}
	}
	panic(failure{fmt.Errorf("no tolerance reaches a gap of %g; the last gave %g", gap, reached)})
}

func method(m *expit.Model) string {
	r := m.Report()
	return fmt.Sprintf("%s, %d iterations", r.Method, r.Iterations)
}
