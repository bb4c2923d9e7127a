package main

import (
	"fmt"
	"strings"
	"testing"
)

func TestPriorCuresOverfit(t *testing.T) {
	var out strings.Builder
	if err := run(t.Context(), &out); err != nil {
		t.Fatal(err)
	}
	var fits [5]struct{ train, test, largest float64 }
	for i, line := range strings.Split(out.String(), "\n")[1:6] {
		if _, err := fmt.Sscan(line, new(string), new(int), &fits[i].train, &fits[i].test, &fits[i].largest); err != nil {
			t.Fatalf("%q: %v", line, err)
		}
	}
	line, cubic, ml, mapped := fits[1], fits[2], fits[3], fits[4]
	for claim, holds := range map[string]bool{
		"a line underfits":                 line.test > cubic.test,
		"degree 9 meets all ten points":    ml.train == 0,
		"degree 9 overfits":                ml.test > cubic.test,
		"the prior lowers the test error":  mapped.test < ml.test,
		"the prior keeps the weights down": mapped.largest < ml.largest/100,
	} {
		if !holds {
			t.Errorf("it is not so that %s:\n%s", claim, &out)
		}
	}
}
