package main

import (
	"bytes"
	"io"
	"math"
	"testing"

	"github.com/expit-go/expit"
)

func TestTheIntervalCoversAndTheSavedCurveHalvesAtTheED50(t *testing.T) {
	const trials = 200
	covered := 0.0
	for seed := range uint64(trials) {
		m, err := run(io.Discard, seed)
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
