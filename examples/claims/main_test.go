package main

import (
	"math"
	"slices"
	"testing"

	"github.com/expit-go/expit"
)

func TestTheTrueRatesAreFound(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := run(t.Context(), t.Output()); err != nil {
		t.Fatal(err)
	}
	m, err := expit.LoadFile("claims.expit")
	if err != nil {
		t.Fatal(err)
	}
	priors := m.Report().LearnedPriors
	if sd := priors[slices.IndexFunc(priors, func(p expit.LearnedPrior) bool { return p.Term == "region" })].SD; math.Abs(sd-regionDeviation) > 0.1 {
		t.Errorf("the regions' deviation is %v", sd)
	}
	scorer, err := expit.Bind[policy](m)
	if err != nil {
		t.Fatal(err)
	}
	const newRegion = 999 // which counts as an average one
	for p, want := range map[policy]float64{
		{newRegion, 20, "private", 1}:    rate(20),
		{newRegion, 50, "private", 0.25}: rate(50) / 4,
		{newRegion, 35, "trade", 3}:      rate(35) * 3 * math.Exp(tradeEffect),
	} {
		var got expit.Result
		if err := scorer.Predict(&got, &p); err != nil || math.Abs(got.Value/want-1) > 0.2 || got.Flags != expit.Unseen {
			t.Errorf("%+v: got %+v (%v), want %v", p, got, err, want)
		}
	}
}
