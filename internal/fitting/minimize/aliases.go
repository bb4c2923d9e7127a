package minimize

import (
	"math"
	"math/rand/v2"

	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/fitting/curvature"
	"github.com/expit-go/expit/internal/fitting/linalg"
)

// findAliases serves a model that is too wide for a dense curvature. It projects a random direction onto
// those that change no score. What is left of it lies on the features that repeat one another, and QR sorts those out.
func findAliases(p curvature.Problem, r *Result) error {
	directions, err := p.Directions(nil, nil)
	if err != nil {
		return err
	}
	b, at, scales := p.B, p.Design.At, directions.Scales
	direction, rng := make([]float64, len(r.X)), rand.New(rand.NewPCG(p.Shuffle, 5))
	for k, j := range at {
		direction[j] = rng.NormFloat64() / scales[k]
	}
	projected, err := solveAuxiliary(curvature.New(directions.Under(func(scores ir.Value) (loss, slope ir.Value) {
		return b.Mul(b.Const(0.5), b.Sum(b.Map(ir.Square, scores))), scores
	})), direction)
	if err != nil {
		return err
	}
	null := directions.ToTheta(projected.X)
	var touched []int
	for k, j := range at {
		if math.Abs(null[j])*scales[k] > aliasedShare {
			touched = append(touched, k)
		}
	}
	switch {
	case len(touched) <= linalg.MaxDense:
		r.Aliases, err = p.DropAliasedAmong(touched, r.X)
	case projected.Converged || len(at) > p.Shape.Rows:
		r.Dependent = touched
	}
	return err
}
