package losses

import (
	"fmt"
	"math"

	G "gorgonia.org/gorgonia"

	"github.com/expit-go/expit/graph"
)

// A Prior is a negative log density over the weights, up to a constant.
type Prior interface {
	// Term returns the smooth part as one number, or a nil node if there is none.
	Term(weights []graph.Weight) (*G.Node, error)
}

// A Proximal prior also has a part that is not smooth. The optimiser applies
// it exactly, so weights reach zero, or a bound, and stay there.
type Proximal interface {
	Prior
	// Limits returns that part for one parameter. A parameter that is not under
	// the prior, such as a bias, takes only the bounds.
	Limits(name string, shape []int) (Limits, error)
}

// A Described prior says what it is in a model's report, which otherwise gives its type.
type Described interface {
	Prior
	// Describe returns the name of the prior multiplied by factor, and its strength, or NaN
	// if it has several. A strength of 0 means that it holds nothing.
	Describe(factor float64) (name string, strength float64)
}

// Limits add Σ L1[i]·|w[i]| to the objective and keep Lower[i] ≤ w[i] ≤ Upper[i].
// Each slice is nil, or has a number for each element of the parameter, row-major.
type Limits struct{ L1, Lower, Upper []float64 }

func checkStrength(prior string, strength float64) error {
	if !(strength >= 0) || math.IsInf(strength, 1) {
		return fmt.Errorf("the strength of %s must be finite and not negative, not %v", prior, strength)
	}
	return nil
}
