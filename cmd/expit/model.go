package main

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/expit-go/expit"
	"github.com/expit-go/expit/internal/fitting/checkpoint"
	"github.com/expit-go/expit/models"
	"github.com/expit-go/expit/optimizers"
)

var (
	functions   = []string{"logistic", "regression", "svm", "perceptron"} // those with an f
	classifiers = []string{"logistic", "svm", "perceptron", "nb", "lda", "qda", "gmm"}
)

// modelling holds the flags that specify a model.
type modelling struct {
	model      string
	seed       uint64
	positive   string
	stop       optimizers.Stop
	checkpoint models.Checkpoint
	earlier    *expit.Model // that --update names
	family
	function
	training
	generative
	combining
}

func (m *modelling) flags() []group {
	kind := newGroup("Model")
	choice(kind, &m.model, "model", words(append([]string{"regression"}, classifiers...)...),
		"the `NAME` of the model: logistic, regression, svm, perceptron, nb, lda, qda or gmm (default: logistic, or regression for a numeric target)")
	m.family.flags(kind)
	kind.Uint64Var(&m.seed, "seed", 0, "the `N` that fixes start values, batches and folds")
	classes := newGroup("Classes", classifiers...)
	value(classes, &m.positive, "positive", notEmpty, "the `LABEL` of the positive one of two classes (default: the later)")
	stop := newGroup("Stopping", "logistic", "regression", "svm", "perceptron", "gmm")
	value(stop, &m.stop.Steps, "steps", atLeast(1), "take exactly `N` steps; with batches a step is an epoch")
	value(stop, &m.stop.MaxIter, "max-iter", atLeast(1), "give up after `N` steps")
	value(stop, &m.stop.LossTol, "loss-tol", positive, "stop once the loss improves by less than `X`")
	value(stop, &m.checkpoint.Path, "checkpoint", notEmpty, "keep the fit's state in this `FILE` until it ends")
	stop.BoolVar(&m.checkpoint.Resume, "resume", false, "go on from the --checkpoint file, if it is there")
	groups := append([]group{kind, m.function.flags()}, m.training.flags(&m.stop)...)
	return slices.Concat(groups, []group{stop, classes}, m.generative.flags(), m.combining.flags())
}

// fitter returns the model that the flags specify, and notes on what they left open.
func (m *modelling) fitter(c *call, progress func(int, float64)) (_ expit.Fitter, notes []string, _ error) {
	f, notes, err := m.single(c, progress)
	f = m.wrap(c, f, m.seed)
	return f, notes, cmp.Or(err, c.err)
}

// totalSteps is how many steps the whole fit takes, or 0 if that is not known.
func (m *modelling) totalSteps() int {
	if m.posterior {
		return percent
	} else if m.model == "gmm" || m.bagging+m.boosting > 0 {
		return 0
	}
	return m.stop.Steps
}

func (m *modelling) single(c *call, progress func(int, float64)) (_ expit.Fitter, notes []string, _ error) {
	c.needs(c.has("checkpoint"), "--checkpoint", "resume")
	c.excludes("checkpoint", "bagging", "boosting")
	c.excludes("steps", "max-iter", "grad-tol", "loss-tol")
	switch m.model {
	case "nb", "lda", "qda", "gmm":
		if c.has("prior") {
			notes = append(notes, fmt.Sprintf("--prior is not used: --model %s has no weights for it to hold", m.model))
		}
		f, err := m.generative.fitter(c, m, progress)
		return f, notes, err
	}
	if m.form == "network" || m.form == "best" {
		f, err := m.blended(c, progress)
		return f, nil, err
	}
	l := models.Logistic{Stop: m.stop, Seed: m.seed, Positive: m.positive, Progress: progress, Checkpoint: m.checkpoint}
	notes, err := m.apply(c, m.model, &l)
	l.Loss = cmp.Or(m.likelihood, l.Loss)
	_, auto := l.Prior.(models.AutoPrior)
	var badTerms error
	l.F, badTerms = m.withTerms(m.chain(c, auto, checkpoint.Options(m.checkpoint).Format() == 1))
	if err := cmp.Or(c.err, err, badTerms); err != nil {
		return nil, nil, err
	}
	if m.start != "" {
		if l.Start, err = expit.LoadFile(m.start); err != nil {
			return nil, nil, fmt.Errorf("--start: %w", err)
		}
	}
	l.Update = m.earlier
	switch m.model {
	case "regression":
		return models.Regression{
			F: l.F, Prior: l.Prior, Loss: l.Loss, Optimizer: l.Optimizer, Stop: l.Stop, Precision: l.Precision, Seed: l.Seed,
			Bounds: l.Bounds, Start: l.Start, Uncertainty: l.Uncertainty, Progress: l.Progress,
			Checkpoint: l.Checkpoint, SamplingWeights: l.SamplingWeights, Baseline: l.Baseline, Update: l.Update, Sampling: l.Sampling,
		}, notes, nil
	case "svm":
		return models.SVM(l), notes, nil
	case "perceptron":
		return models.Perceptron(l), notes, nil
	}
	return l, notes, nil
}
