package main

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/expit-go/expit"
	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/models"
)

func TestThePosteriorHoldsTheTruth(t *testing.T) {
	t.Chdir(t.TempDir())
	var out strings.Builder
	if err := run(t.Context(), &out); err != nil {
		t.Fatal(err)
	}
	t.Log(&out)
	m, err := expit.LoadFile("doses.expit")
	if err != nil {
		t.Fatal(err)
	}
	table := m.Report().Coefficients
	for term, want := range map[string]float64{"top": trueTop, "slope": trueSlope, "ED50": trueED50} {
		c := table[slices.IndexFunc(table, func(c expit.Coefficient) bool { return c.Term == term })]
		if math.Abs(c.Estimate-want) > 3*c.StdError || c.StdError > want/10 || !(c.EffectiveDraws >= 1000) {
			t.Errorf("%+v, where the truth is %v", c, want)
		}
	}
	// The dose served is the true ED50, and 95% of the noise spans 3.92 deviations.
	var value, lower, upper float64
	_, last, _ := strings.Cut(out.String(), "the response is ")
	_, err = fmt.Sscanf(last, "%f, and a new one lies from %f to %f", &value, &lower, &upper)
	if err != nil || math.Abs(value-trueTop/2) > noise || math.Abs((upper-lower)/(3.92*noise)-1) > 0.3 {
		t.Errorf("served %v, from %v to %v (%v)", value, lower, upper, err)
	}
}

func TestTheIntervalCoversAndTheSavedCurveHalvesAtTheED50(t *testing.T) {
	const trials = 200
	covered := 0.0
	for seed := range uint64(trials) {
		ds, err := data.Read(bytes.NewReader(measure(seed)), data.Options{Target: "response"})
		if err != nil {
			t.Fatal(err)
		}
		m, err := models.Regression{F: hill, Uncertainty: models.StandardErrors}.Fit(t.Context(), ds)
		var file bytes.Buffer
		if err == nil {
			err = m.Save(&file)
		}
		if err == nil {
			m, err = expit.Load(&file)
		}
		if err != nil {
			t.Fatal(err)
		}
		table, response := m.Report().Coefficients, make([]float64, 1)
		top, ed50 := table[0], table[len(table)-1]
		if err := m.Scores(response, []float64{ed50.Estimate}); err != nil || math.Abs(response[0]-top.Estimate/2) > 1e-9 {
			t.Fatalf("at the ED50 the response is %v of %v: %v", response, top.Estimate, err)
		}
		if ed50.Lower < trueED50 && trueED50 < ed50.Upper {
			covered++
		}
	}
	if share := covered / trials; share < 0.91 || share > 0.99 {
		t.Errorf("the interval covers the ED50 in a share of %v", share)
	}
}
