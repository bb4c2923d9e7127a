package main

import (
	"fmt"
	"strings"
	"testing"
)

func TestCompare(t *testing.T) {
	var parabola strings.Builder
	for i := range 40 {
		fmt.Fprintf(&parabola, "%g,%g\n", float64(i)/10, float64((i-20)*(i-20)+i*i%7)/100)
	}
	inFolder(t, "parabola.csv", parabola.String())
	out, _ := expect(t, 0, "compare fraud_two_region_train.csv --target fraud --folds 2 --metric log-loss --json")
	loss := map[string]float64{}
	for _, m := range decode[struct {
		Models []struct {
			Model string
			Value float64
		}
	}](t, out).Models {
		loss[m.Model] = m.Value
	}
	// No line parts two regions of fraud from what lies between them.
	if !(0 < loss["qda"] && loss["qda"] < loss["lda"] && loss["logistic --degree 2"] < loss["logistic"]) || !(loss["logistic --form best"] < loss["logistic"]) || len(loss) != 12 {
		t.Errorf("log losses: %v", loss)
	}
	out, errs := expect(t, 0, "compare parabola.csv --target 2 --folds 2")
	has(t, errs, "quantity")
	has(t, strings.Join(strings.Fields(out), " "), "RMSE", "--form additive", "--form network", "7 regression 1.")
}
