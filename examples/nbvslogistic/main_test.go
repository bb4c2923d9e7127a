package main

import (
	"fmt"
	"strings"
	"testing"
)

func TestOnlyLogisticGoesOnImproving(t *testing.T) {
	var out strings.Builder
	if err := run(t.Context(), &out, "../../testdata/breast_cancer.csv", "diagnosis"); err != nil {
		t.Fatal(err)
	}
	var rows, bayes, logistic [7]float64
	for i, line := range strings.Split(strings.TrimSpace(out.String()), "\n")[1:] {
		if _, err := fmt.Sscan(line, &rows[i], &bayes[i], &logistic[i]); err != nil {
			t.Fatalf("%q: %v", line, err)
		}
	}
	if !(bayes[2] < bayes[0] && bayes[2] < bayes[6]+0.02 && logistic[6] < logistic[2]-0.01 && logistic[6] < bayes[6]-0.02) {
		t.Errorf("the curves are not as described:\n%s", out.String())
	}
}
