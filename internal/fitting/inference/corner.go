package inference

import (
	"math"
	"slices"

	"github.com/expit-go/expit/internal/fitting/curvature"
)

// Windowed serves a regression whose loss is straight but for a corner at the target, as a quantile's is. The curvature of its mean comes
// from the density of residuals at 0. So, as Powell (1991) does, this returns the problem with the loss averaged over a window of them.
func Windowed(p curvature.Problem, theta []float64) (curvature.Problem, error) {
	const sampled, hallSheather = 1 << 15, 7.7 // their window holds about 7.7·τ·(1−τ)/∛n of the rows at level τ
	sample, err := p.Source.Sample(p.Ctx, sampled, p.Shuffle)
	if err != nil {
		return p, err
	}
	out, err := p.Map(sample, theta, p.B.Sub(p.B.Target(), p.Scores), p.B.Weight())
	if err != nil {
		return p, err
	}
	var distances []float64
	var below float64
	for i, residual := range out[0] {
		if out[1][i] == 0 {
			continue
		}
		if distances = append(distances, math.Abs(residual)); residual < 0 {
			below++
		}
	}
	slices.Sort(distances)
	rows, n := float64(len(distances)), float64(p.Shape.Rows)
	level := (below + 1) / (rows + 2)
	share := hallSheather*level*(1-level)/math.Cbrt(n) + float64(len(theta))/n // the fit goes through a row for each parameter
	if last := int(share*rows) + 1; last < len(distances) && distances[last] > tied*p.TargetScale() {
		return curvature.New(p.Averaged(2 * distances[last] / p.TargetScale())), nil
	}
	return p, Unsupported("too many rows lie exactly on the fit to measure the density of the others around it")
}

// tied is the share of the target's scale below which a residual is as good as 0.
const tied = 1e-4
