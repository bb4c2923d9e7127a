package models

// Uncertainty chooses a kind of standard error. Any kind also gives each
// prediction an interval. They cost a pass of about rows·parameters² operations. Under
// L1 or bounds, away from an optimum, or past 1,000 parameters, the report has a note instead.
type Uncertainty uint8

const (
	// NoUncertainty leaves them out.
	NoUncertainty Uncertainty = iota
	// StandardErrors come from the inverse of the curvature JᵀHJ at the optimum. Under
	// a prior that is the Laplace posterior, which also gives the model's evidence.
	StandardErrors
	// SandwichErrors are White's (HC0), which hold even if the model is wrong.
	SandwichErrors
)
