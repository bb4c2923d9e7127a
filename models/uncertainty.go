package models

// Uncertainty chooses a kind of standard error. Any kind also gives each prediction an interval.
//
// Under [AutoPrior] the errors are those of a second fit, without the prior. Under a prior of your own they are the
// Laplace posterior's standard deviations. Sampling weights, and a data set with clusters, get the sandwich that suits them.
//
// They cost a pass of about rows·parameters² operations. Under an L1 prior of your own, on a bound,
// away from an optimum, or past 1,000 parameters, the report has a note instead.
type Uncertainty uint8

const (
	// NoUncertainty leaves them out.
	NoUncertainty Uncertainty = iota
	// StandardErrors come from the inverse of the Gauss-Newton Hessian JᵀHJ at the optimum. Under a prior, the report
	// then also has the model's evidence, or marginal likelihood.
	StandardErrors
	// SandwichErrors are White's (HC0), which hold even if the model is wrong.
	SandwichErrors
	// Posterior samples the exact posterior, by the no-U-turn sampler. The table then has the draws' means, standard deviations and
	// quantiles, and predictions average over draws. It takes a few thousand passes over the rows, or many more
	// where the posterior is far from normal. One that cannot be sampled reliably is an error.
	Posterior
)

// Sampling adjusts a fit whose Uncertainty is [Posterior].
type Sampling struct {
	// EffectiveDraws is how many each parameter must have. Zero means 1,000.
	EffectiveDraws int
	// Progress is called now and then with how many of those there are so far.
	Progress func(effective, wanted int)
}
