package main

import (
	"io"
	"math"
	"testing"
)

func TestOnlyThePosteriorRulesOutHarm(t *testing.T) {
	slopes, err := run(io.Discard)
	if err != nil {
		t.Fatal(err)
	}
	if slopes[0].Lower > 0 || slopes[1].Lower > 0 || slopes[2].Lower < 0 {
		t.Errorf("the slopes are %+v", slopes)
	}
	var mass, moment float64
	for slope := -3.0; slope < 20; slope += 0.1 {
		for intercept := -60.0; intercept < 10; intercept += 0.1 {
			density := math.Exp(-0.1 * slope * slope / 2)
			for i, x := range hours {
				density /= 1 + math.Exp((1-2*passed[i])*(intercept+slope*x))
			}
			mass, moment = mass+density, moment+density*slope
		}
	}
	if got := slopes[2]; math.Abs(got.Estimate-moment/mass) > 4*got.StdError/math.Sqrt(got.EffectiveDraws) {
		t.Errorf("the slope's mean is %g, and on a grid %g", got.Estimate, moment/mass)
	}
}
