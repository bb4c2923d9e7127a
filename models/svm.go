package models

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/expit-go/expit"
	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/internal/fitting/solve"
	"github.com/expit-go/expit/losses"
	"github.com/expit-go/expit/optimizers"
)

// SVM is a support vector machine on any f. With y = ±1 it minimises
//
//	Σᵢ wᵢ·max(0, 1 − yᵢ·f(xᵢ;θ)) + prior(θ)
//
// and more classes are each set against the rest. It gives scores and labels, but
// no probabilities. It has the fields of [Logistic]; Loss is the hinge by default,
// and Prior is L2(1), without which there is no margin to maximise.
type SVM Logistic

// Fit fits the model to a data set whose target holds classes.
func (m SVM) Fit(ctx context.Context, ds *data.Dataset) (*expit.Model, error) {
	m.Loss, m.Prior = cmp.Or[losses.Loss](m.Loss, losses.Hinge{}), cmp.Or[losses.Prior](m.Prior, losses.L2(1))
	return spec{Logistic: Logistic(m), kind: "svm"}.fit(ctx, ds)
}

// A cornered loss has a kink that it can round over a given width.
type cornered interface {
	Smooth(width float64) losses.Loss
}

// rounded returns the loss to use in place of a cornered one, for a method that needs curvature.
func (s spec) rounded(width float64) (losses.Loss, bool) {
	switch s.Optimizer.(type) {
	case nil, optimizers.LBFGS, optimizers.Newton, optimizers.NewtonCG, optimizers.GaussNewton:
		if loss, ok := s.Loss.(cornered); ok {
			return loss.Smooth(width), true
		}
	}
	return s.Loss, false
}

// minimizeCornered follows the minimum as the corner is made sharper, until the true objective stops falling.
func (f *fitting) minimizeCornered(run solve.Run) (solve.Result, error) {
	gap := max(1e-5, run.Stop.GradTol*run.Stop.GradTol/2)
	var r solve.Result
	var last []float64
	best := math.Inf(1)
	for width := 1.0; ; width /= 10 {
		loss, _ := f.rounded(width)
		p, err := f.build(loss)
		if err != nil {
			return r, err
		}
		// Curvature near a sharp corner holds only for short steps, so it understates what is left.
		if p.Corner = width; p.Linear {
			run.Stop.GradTol = math.Sqrt(gap * width / 10)
		}
		stage, err := f.stage(run, p.Minimize)
		if f.ctx.Err() != nil && stage.Step == 0 && r.X != nil { // interrupted between stages
			return r, f.ctx.Err()
		}
		if stage.X == nil || f.ctx.Err() != nil {
			return stage, err
		}
		sum, penalty, failed := f.measure(stage.X)
		if failed != nil {
			return r, failed
		}
		// While the same rows stay on the margin, the minimum is linear in the width.
		if run.Start = slices.Clone(stage.X); last != nil && p.Linear && !p.Limited() {
			floats.Scale(1.1, run.Start)
			floats.AddScaled(run.Start, -0.1, last)
		}
		last, stage.Step, stage.History = stage.X, r.Step+stage.Step, append(r.History, stage.History...)
		gain := best - (sum + penalty)
		if gain < 0 {
			stage.X = r.X
		}
		r, best = stage, min(best, sum+penalty)
		// Each stage gains at most a tenth of what the one before did.
		done := gain <= 3*gap*best || width < 1e-8 || run.Stop.Steps > 0 || !p.Linear && width < 0.05
		if done || err != nil && !errors.As(err, new(*optimizers.NotConvergedError)) {
			r.Method += " on a smoothed hinge"
			r.Converged = r.Converged && run.Stop.Steps == 0 // the steps all went to the roundest corner
			return r, err
		}
	}
}
