package main

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/expit-go/expit/graph"
	"github.com/expit-go/expit/losses"
	"github.com/expit-go/expit/models"
	"github.com/expit-go/expit/optimizers"
)

// training holds the flags of the objective on f, and of its minimisation.
type training struct {
	optimizing
	prior                                                 losses.Prior
	loss                                                  losses.Loss
	precision                                             graph.Precision
	folds                                                 int
	bounds, classWeights, baselines                       []string
	start, update                                         string
	balanced, reference                                   bool
	uncertainty, noUncertainty, sandwich, samplingWeights bool
	posterior                                             bool
	sampling                                              models.Sampling
}

func (t *training) flags(stop *optimizers.Stop) []group {
	objective := newGroup("The objective", functions...)
	value(objective, &t.prior, "prior", parsePrior, "the `PRIOR` or penalty on the weights: auto, none, l2:λ, l1:λ, elastic:λ1,λ2, l1:auto or firth "+
		"(default: auto, which chooses an L2 prior by held-out loss; but none with --steps)")
	value(objective, &t.folds, "folds", atLeast(2), "choose the automatic prior on `N` folds of all rows")
	list(objective, &t.bounds, "bounds", "keep coefficients within `LIMITS`, as in age=0:,debt=-1:1")

	list(objective, &t.baselines, "baseline", "the `LEVELS` that the others of their columns are compared with, as in region=north (default: the first)")

	method := t.optimizing.flags()
	choice(method, &t.precision, "precision", map[string]graph.Precision{"float64": graph.Float64, "float32": graph.Float32},
		"the `TYPE` to train in: float64 (default) or float32")
	value(method, &t.start, "start", notEmpty, "start from the parameters of this `MODEL`")
	value(method, &t.update, "update", notEmpty, "go on from this `MODEL` of earlier rows, with its posterior as the prior")
	value(method, &stop.GradTol, "grad-tol", positive, "stop once the gradient is below `X`")
	value(method, &stop.HoldOut, "hold-out", fraction, "keep this `SHARE` of the rows aside, and stop once their loss stops falling")
	value(method, &stop.Patience, "patience", atLeast(1), "wait `N` steps for an improvement")

	uncertainty := newGroup("Standard errors, on by default except for a network", "logistic", "regression")
	uncertainty.BoolVar(&t.uncertainty, "uncertainty", false, "compute them for a network too")
	uncertainty.BoolVar(&t.noUncertainty, "no-uncertainty", false, "leave them out")
	uncertainty.BoolVar(&t.sandwich, "sandwich", false, "use White's robust errors, which hold even if the model is wrong")
	uncertainty.BoolVar(&t.posterior, "posterior", false, "sample the exact posterior in their place, and predict by averaging over it")
	value(uncertainty, &t.sampling.EffectiveDraws, "effective-draws", atLeast(1), "sample until each parameter has `N` effective draws (default: 1000)")
	uncertainty.BoolVar(&t.samplingWeights, "sampling-weights", false, "do not count whole-number --weights as copies of a row")

	classes := newGroup("Weighing classes", "logistic", "svm", "perceptron")
	list(classes, &t.classWeights, "class-weights", "the `WEIGHTS` of errors on each class, as in fraud=10")
	classes.BoolVar(&t.balanced, "balanced", false, "make all classes count alike in total")
	classes.BoolVar(&t.reference, "reference", false, "fix the first class's score at zero")

	margin := newGroup("Margins", "svm")
	choice(margin, &t.loss, "loss", map[string]losses.Loss{
		"hinge": losses.Hinge{}, "squared-hinge": losses.SquaredHinge{}, "least-squares": losses.SquaredMargin{},
	}, "the `NAME` of the loss: hinge (default), squared-hinge or least-squares")
	return []group{objective, method, uncertainty, classes, margin}
}

// apply sets the fields of l that the flags stand for, but for Start.
func (t *training) apply(c *call, model string, l *models.Logistic) (notes []string, err error) {
	l.Prior, l.Loss, l.Optimizer = t.prior, t.loss, t.method(c, l.Stop.Steps)
	l.Precision, l.Balanced, l.Reference = t.precision, t.balanced, t.reference
	switch {
	case c.has("prior") || c.has("update") || model == "perceptron":
	case l.Stop.Steps == 0:
		l.Prior = models.AutoPrior{}
	case model != "svm":
		// Choosing a prior takes many whole fits, which is not what a count of steps asks for.
		notes = append(notes, "with --steps there is no prior unless --prior gives one")
	}
	auto, isAuto := l.Prior.(models.AutoPrior)
	if auto.Folds = t.folds; isAuto {
		l.Prior = auto
	}
	_, firth := l.Prior.(models.Firth)
	c.needs(isAuto, "--prior auto", "folds")
	c.needs(!isAuto || model != "perceptron", "a fixed strength for a perceptron, such as l2:1", "prior")
	c.needs(l.Prior != nil || model != "svm", "a strength for an svm, which has no margin without one", "prior")
	if firth && (model != "logistic" && !c.has("family") && !c.has("trials") || c.has("hidden") || c.has("bounds")) {
		return nil, wrongCallf("--prior firth needs --model logistic or a --family, without --hidden or --bounds")
	}

	c.excludes("update", "prior", "start", "baseline", "no-uncertainty")
	c.needs(model == "logistic" || model == "regression", "--model logistic or regression", "update")
	c.excludes("no-uncertainty", "uncertainty", "sandwich")
	c.excludes("posterior", "no-uncertainty", "sandwich", "sampling-weights", "cluster", "update", "checkpoint", "hold-out", "steps", "bagging", "boosting")
	if t.posterior {
		l.Uncertainty, l.Sampling, l.Progress = models.Posterior, t.sampling, nil
	} else if t.sandwich {
		l.Uncertainty = models.SandwichErrors
	} else if t.uncertainty || (model == "logistic" || model == "regression") && !slices.ContainsFunc([]string{"no-uncertainty", "hidden", "bagging", "boosting"}, c.has) {
		l.Uncertainty = models.StandardErrors
	}
	c.needs(l.Stop.Steps == 0 || l.Stop.HoldOut > 0, "--hold-out where there is --steps", "patience")

	c.needs(c.has("weights"), "--weights", "sampling-weights")
	l.SamplingWeights = t.samplingWeights

	var badBounds, badBaselines error
	l.Baseline, badBaselines = pairs("baseline", t.baselines, notEmpty)
	l.Bounds, badBounds = pairs("bounds", t.bounds, parseBound)
	l.ClassWeights, err = pairs("class-weights", t.classWeights, positive)
	return notes, cmp.Or(badBounds, badBaselines, err)
}

func parsePrior(text string) (losses.Prior, error) {
	text = strings.ToLower(text)
	named := map[string]losses.Prior{
		"none": nil, "auto": models.AutoPrior{}, "l2:auto": models.AutoPrior{}, "l1:auto": models.AutoPrior{L1: true}, "firth": models.Firth{},
	}
	if prior, ok := named[text]; ok {
		return prior, nil
	}
	kind, strengths, _ := strings.Cut(text, ":")
	first, second, two := strings.Cut(strengths, ",")
	strength, err := notNegative(first)
	switch {
	case first == "":
	case kind == "l2" && !two:
		return losses.L2(strength), err
	case kind == "l1" && !two:
		return losses.L1(strength), err
	case kind == "elastic" && two:
		l2, bad := notNegative(second)
		return losses.ElasticNet{L1: strength, L2: l2}, cmp.Or(err, bad)
	}
	return nil, errors.New("it must be auto, none, firth, l1:auto, or have strengths as in l2:1, l1:0.5 or elastic:0.5,1")
}

// parseBound reads LOW:HIGH, either of which may be left out.
func parseBound(text string) (_ models.Bound, err error) {
	ends, limits := strings.Split(text, ":"), [2]float64{math.Inf(-1), math.Inf(1)}
	for i := 0; i < 2 && len(ends) == 2 && err == nil; i++ {
		if ends[i] != "" {
			limits[i], err = anyNumber(ends[i])
		}
	}
	if len(ends) != 2 || limits[0] > limits[1] {
		err = fmt.Errorf("%q is not a range such as 0:1, 0: or :0", text)
	}
	return models.Between(limits[0], limits[1]), err
}
