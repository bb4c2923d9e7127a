package main

import (
	"fmt"
	"math"
	"strings"
	"testing"
)

func TestFindsTheDisc(t *testing.T) {
	var out strings.Builder
	if err := run(t.Context(), &out); err != nil {
		t.Fatal(err)
	}
	lines := strings.Split(out.String(), "\n")
	for i, truth := range []float64{1, -0.5, 2, 3} {
		var term string
		var estimate, stdError float64
		if _, err := fmt.Sscanf(lines[i], "%s %f ± %f", &term, &estimate, &stdError); err != nil {
			t.Fatalf("%q: %v", lines[i], err)
		}
		if !(math.Abs(estimate-truth) <= 3*stdError && stdError < 0.2) {
			t.Errorf("%s is %g ± %g, and was drawn with %g", term, estimate, stdError, truth)
		}
	}
	var p float64
	if _, err := fmt.Sscanf(lines[4], "p(fraud) on the disc's edge: %f", &p); err != nil || math.Abs(p-0.5) > 0.1 {
		t.Errorf("%q: want about 0.5 (%v)", lines[4], err)
	}
}
