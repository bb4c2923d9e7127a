package models

import (
	G "gorgonia.org/gorgonia"

	"github.com/expit-go/expit/graph"
	"github.com/expit-go/expit/internal/fitting/discriminative"
)

// AutoPrior is an L2 prior whose strength λ is chosen by held-out loss, which for
// a logistic model is log loss. Weights that multiply the data are held as if its
// numeric columns were standardised and its indicators left as 0 and 1, so units
// do not matter. Coefficients stay in the data's units. The report gives λ.
type AutoPrior struct {
	// Folds is the number of cross-validation folds. By default there are 5, of which only so many
	// are used as hold out 2,000 rows of each class, and large data has one split of a sample.
	Folds int
	// Grid lists strengths to try. By default the search starts at 10. Either way
	// it goes on past the edge for as long as that wins.
	Grid []float64
	// L1 chooses an L1 prior instead.
	L1 bool
}

// Term makes AutoPrior a [losses.Prior]. It always fails, as the term depends on the data.
func (AutoPrior) Term([]graph.Weight) (*G.Node, error) { return nil, discriminative.ErrWayOfFitting }

// Describe implements [losses.Described].
func (a AutoPrior) Describe(factor float64) (string, float64) {
	if a.L1 {
		return "l1 on standardised columns", factor
	}
	return "l2 on standardised columns", factor
}

func (a AutoPrior) steer(s *discriminative.Spec) { s.Auto = (*discriminative.AutoPrior)(&a) }
