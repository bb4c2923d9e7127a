package main

import (
	"cmp"

	"github.com/expit-go/expit"
	"github.com/expit-go/expit/models"
)

// generative holds the flags of the models of p(x, y).
type generative struct {
	classPriors                         []string
	floor, smoothing, shrink            float64
	distribution                        models.Distribution
	unbiased                            bool
	components, maxComponents, restarts int
	covariance                          models.Covariance
}

func (g *generative) flags() []group {
	all := newGroup("Generative models", "nb", "lda", "qda", "gmm")
	list(all, &g.classPriors, "class-priors", "the classes' prior `SHARES`, as in ok=0.99,fraud=0.01")
	value(all, &g.floor, "floor", fraction, "a `SHARE` of the column's variance: for gmm the least variance, and for the others what replaces a variance of zero")

	bayes := newGroup("Naive Bayes", "nb")
	choice(bayes, &g.distribution, "distribution", map[string]models.Distribution{
		"gaussian": models.Gaussian, "bernoulli": models.Bernoulli, "multinomial": models.Multinomial, "categorical": models.Categorical,
	}, "the `NAME` of the numeric columns' distribution: gaussian, bernoulli, multinomial or categorical (default: column by column)")
	value(bayes, &g.smoothing, "smoothing", notNegative, "add `X` to every count; 0 is maximum likelihood (default 1)")

	normal := newGroup("Discriminant analysis", "lda", "qda")
	value(normal, &g.shrink, "shrink", share, "move the covariances this `SHARE` of the way to a diagonal")
	normal.BoolVar(&g.unbiased, "unbiased", false, "divide by n−1, as R does")

	mixture := newGroup("Mixtures, one for each class if there is --target", "gmm")
	value(mixture, &g.components, "components", atLeast(1), "`N` components (default: chosen by BIC)")
	value(mixture, &g.maxComponents, "max-components", atLeast(1), "let BIC choose up to `N` (default 10)")
	choice(mixture, &g.covariance, "covariance", map[string]models.Covariance{
		"full": models.FullCovariance, "diagonal": models.DiagonalCovariance, "tied": models.TiedCovariance, "spherical": models.SphericalCovariance,
	}, "the components' `SHAPE`: full (default), diagonal, tied or spherical")
	value(mixture, &g.restarts, "restarts", atLeast(0), "keep the best of `N` further runs")
	return []group{all, bayes, normal, mixture}
}

func (g *generative) fitter(c *call, m *modelling, progress func(int, float64)) (expit.Fitter, error) {
	c.excludes("components", "max-components")
	c.needs(false, "--model logistic, regression, svm or perceptron", "offset", "exposure")
	c.needs(m.model != "gmm" || c.has("target"), "--target", "positive", "class-priors", "costs", "base-rates")
	priors, err := pairs("class-priors", g.classPriors, positive)
	if err := cmp.Or(c.err, err); err != nil {
		return nil, err
	}
	normal := models.QDA{ClassPriors: priors, Unbiased: g.unbiased, Shrink: g.shrink, Floor: g.floor, Positive: m.positive}
	switch {
	case m.model == "nb":
		return models.NaiveBayes{
			Distribution: g.distribution, Smoothing: g.smoothing, Unsmoothed: c.has("smoothing") && g.smoothing == 0,
			ClassPriors: priors, Floor: g.floor, Positive: m.positive,
		}, nil
	case m.model == "lda":
		return models.LDA(normal), nil
	case m.model == "qda":
		return normal, nil
	case c.has("target"):
		return models.MixtureClassifier{
			Components: g.components, MaxComponents: g.maxComponents, Covariance: g.covariance, Restarts: g.restarts,
			Floor: g.floor, Stop: m.stop, Seed: m.seed, Progress: progress, Checkpoint: m.checkpoint, ClassPriors: priors, Positive: m.positive,
		}, nil
	}
	return models.Mixture{
		Components: g.components, MaxComponents: g.maxComponents, Covariance: g.covariance, Restarts: g.restarts,
		Floor: g.floor, Stop: m.stop, Seed: m.seed, Progress: progress, Checkpoint: m.checkpoint,
	}, nil
}
