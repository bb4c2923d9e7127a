package main

import (
	"strings"
	"testing"
)

// At x = 0, 5 of 20 trials succeed, and at x = 1, 15 of 20. So the slope is 2·log 3, and its variance 2/5 + 2/15.
const (
	shares    = "x,n,share\n0,10,0.2\n0,10,0.3\n1,5,0.6\n1,15,0.8\n"
	successes = "x,n,k\n0,10,2\n0,10,3\n1,5,3\n1,15,12\n"
)

func TestSharesGetABinomialFit(t *testing.T) {
	inFolder(t, "shares.csv", shares, "successes.csv", successes)
	for line, noted := range map[string]bool{"shares.csv --target share --weights n": true, "successes.csv --target k --trials n": false} {
		out, notes := expect(t, 0, "fit "+line)
		if !strings.Contains(out, " 2.197") || !strings.Contains(out, " 0.730") || strings.Contains(notes, "binomial fit") != noted || strings.Contains(notes, "copies") {
			t.Errorf("%s gave\n%s%s", line, out, notes)
		}
	}
	if out, _ := expect(t, 0, "fit shares.csv --target share --weights n --model regression --prior none"); !strings.Contains(out, " 0.5 ") {
		t.Errorf("least squares gave\n%s", out)
	}
}
