package discriminative

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/expit-go/expit/internal/fitting/objective"
	"github.com/expit-go/expit/losses"
)

// A Bound is the range that a coefficient must stay in.
type Bound struct{ Lower, Upper float64 }

// limit gives the problem the L1 strengths and bounds of the prior and of Bounds.
func (f *fitting) limit(p *objective.Problem) error {
	// set changes one limit, whose slice is made only if some parameter needs it.
	set := func(limits *[]float64, j int, value, none float64, tighter func(a, b float64) float64) {
		if *limits == nil && value != none {
			*limits = slices.Repeat([]float64{none}, len(p.Start))
		}
		if *limits != nil {
			(*limits)[j] = tighter((*limits)[j], value)
		}
	}
	lower := func(j int, x float64) { set(&p.Lower, j, x, math.Inf(-1), math.Max) }
	upper := func(j int, x float64) { set(&p.Upper, j, x, math.Inf(1), math.Min) }
	if proximal, ok := f.prior.(losses.Proximal); ok {
		for _, param := range p.Params {
			limits, err := proximal.Limits(param.Name, param.Shape)
			if err != nil {
				return err
			}
			if !param.Penalised {
				limits.L1 = nil
			}
			for i, values := range [][]float64{limits.L1, limits.Lower, limits.Upper} {
				if values != nil && len(values) != param.Size {
					return fmt.Errorf("the prior has %d limits for the %d elements of %q", len(values), param.Size, param.Name)
				}
				apply := []func(int, float64){func(j int, x float64) { set(&p.L1, j, x, 0, func(_, b float64) float64 { return b }) }, lower, upper}[i]
				for j, x := range values {
					apply(param.At+j, x)
				}
			}
		}
	}
	for _, penalty := range p.Penalties {
		for j := penalty.At; j < penalty.At+penalty.Size; j++ {
			if penalty.Sign > 0 {
				lower(j, 0)
			} else if penalty.Sign < 0 {
				upper(j, 0)
			}
		}
	}
	if len(f.Bounds) == 0 {
		return nil
	}
	terms, err := f.newTerms(p)
	if err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(f.Bounds)) {
		bound := f.Bounds[name]
		if !(bound.Lower <= bound.Upper) {
			return fmt.Errorf("the bounds of %q, %g to %g, leave no room", name, bound.Lower, bound.Upper)
		}
		positions, scales, err := terms.find(name)
		if err != nil {
			return fmt.Errorf("bounds: %w", err)
		}
		for i, j := range positions {
			a, b := bound.Lower/scales[i], bound.Upper/scales[i]
			lower(j, min(a, b))
			upper(j, max(a, b))
		}
	}
	return nil
}
