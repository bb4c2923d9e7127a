package main

import (
	"github.com/expit-go/expit"
	"github.com/expit-go/expit/models"
)

// combining holds the flags that build a model out of fits of another.
type combining struct {
	bagging, boosting int
	boostingRate      float64
	calibration       models.Calibration
}

func (e *combining) flags() []group {
	ensembles := newGroup("Ensembles")
	value(ensembles, &e.bagging, "bagging", atLeast(2), "average `N` fits to resamples of the rows")
	value(ensembles, &e.boosting, "boosting", atLeast(2), "add up to `N` fits, each to what those before got wrong")
	value(ensembles, &e.boostingRate, "boosting-rate", number("a number above 0 and at most 1", func(x float64) bool { return x > 0 && x <= 1 }),
		"the `SHARE` of each that boosting adds (default 1, or 0.1 for a regression)")
	calibration := newGroup("Calibration", classifiers...)
	choice(calibration, &e.calibration, "calibrate", map[string]models.Calibration{"platt": models.Platt, "temperature": models.Temperature},
		"calibrate on a quarter of the rows by this `METHOD`, platt or temperature, which gives an svm probabilities")
	return []group{ensembles, calibration}
}

func (e *combining) wrap(c *call, f expit.Fitter, seed uint64) expit.Fitter {
	_, unsupervised := f.(models.Mixture)
	c.needs(!unsupervised, "--target", "bagging", "boosting", "calibrate")
	c.needs(e.boosting > 0, "--boosting", "boosting-rate")
	c.excludes("bagging", "boosting", "uncertainty", "sandwich")
	c.excludes("boosting", "uncertainty", "sandwich")
	if e.bagging > 0 {
		f = models.Bagging{Member: f, Members: e.bagging, Seed: seed}
	} else if e.boosting > 0 {
		f = models.Boosting{Member: f, Members: e.boosting, Rate: e.boostingRate}
	}
	if c.has("calibrate") {
		f = models.Calibrated{Member: f, Method: e.calibration, Seed: seed}
	}
	return f
}
