package main

import (
	"fmt"
	"math"
	"strings"
	"testing"
)

// The data has slope 0.4 and log odds log(3/7). In 5 hours the mean is 0.7·e²·² = 6.32, and the 95% quantile 14.
func TestItFindsWhatMadeTheData(t *testing.T) {
	var out strings.Builder
	if err := run(t.Context(), &out); err != nil {
		t.Fatal(err)
	}
	_, own, _ := strings.Cut(out.String(), "zeroInflated")
	for before, want := range map[string][2]float64{"  hours: ": {0.4, 0.03}, "extra zero: ": {math.Log(3.0 / 7), 0.17}, "5 hours: ": {6.32, 0.4}, "from 0 to ": {14, 1}} {
		_, text, _ := strings.Cut(own, before)
		var got float64
		if _, err := fmt.Sscan(text, &got); err != nil || math.Abs(got-want[0]) > want[1] {
			t.Errorf("%q is not followed by about %.3f in\n%s", before, want[0], &out)
		}
	}
}
