package main

import (
	"github.com/expit-go/expit"
	"github.com/expit-go/expit/models"
)

// blended returns the model of --form network or best, which choose f and how it is fitted.
func (m *modelling) blended(c *call, progress func(int, float64)) (expit.Fitter, error) {
	c.needs(m.model == "logistic" || m.model == "regression", "--model logistic or regression", "form")
	c.needs(false, "another --form than "+m.form+", which chooses f and how it is fitted",
		"degree", "hidden", "activation", "standardize", "no-intercept", "smooth", "monotone", "interact", "groups",
		"prior", "folds", "bounds", "baseline", "optimizer", "start", "update",
		"steps", "max-iter", "loss-tol", "grad-tol", "hold-out", "patience", "checkpoint", "uncertainty", "sandwich")
	var l models.Logistic
	if _, err := m.apply(c, m.model, &l); err != nil {
		return nil, err
	}
	var base models.Base = models.Logistic{
		Loss: m.likelihood, Precision: l.Precision, Seed: m.seed, SamplingWeights: l.SamplingWeights, Progress: progress,
		Positive: m.positive, Reference: l.Reference, ClassWeights: l.ClassWeights, Balanced: l.Balanced,
	}
	if m.model == "regression" {
		base = models.Regression{Loss: m.likelihood, Precision: l.Precision, Seed: m.seed, SamplingWeights: l.SamplingWeights, Progress: progress}
	}
	if m.form == "network" {
		return models.Network{Base: base}, nil
	}
	return models.Best{Base: base}, nil
}
