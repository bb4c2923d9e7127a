package main

import (
	"fmt"
	"strconv"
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

func TestAnExposureGetsAPoissonFit(t *testing.T) {
	inFolder(t, "successes.csv", successes)
	// The rates are 5/20 and 15/20, so the slope is log 3.
	if out, _ := expect(t, 0, "fit successes.csv --target k --exposure n --prior none"); !strings.Contains(out, " 1.0986") {
		t.Errorf("it gave\n%s", out)
	}
}

func TestFamilies(t *testing.T) {
	const rows = "x,count,grade,a,b\n0,1,low,yes,0\n0,2,mid,no,0\n0,3,high,no,1\n0,2,low,no,1\n1,4,low,yes,1\n1,8,high,yes,0\n1,15,mid,no,1\n1,5,high,yes,1\n"
	inFolder(t, "rows.csv", rows, "new.csv", "x\n1\n", "impossible.csv", successes+"1,4,5\n")
	// With one flag as its column, a model predicts each group's own mean, share or quantile.
	for flags, want := range map[string]string{
		"--target count --family poisson": "prediction 8", "--target count --family negative-binomial": "prediction 8",
		"--target count --family gamma": "prediction 8", "--target count --family tweedie:1.5": "prediction 8",
		"--target count --family location-scale": "prediction 8", "--target count --family quantile:0.6": "prediction 8",
		"--target a --family probit": "prediction,p_no,p_yes 0.25 0.75", "--targets a,b": "prediction_a,prediction_b,p_a,p_b 1 1 0.75 0.75",
		"--targets count,b": "prediction_count,prediction_b 8 0.75",
	} {
		expect(t, 0, "fit rows.csv --features x --prior none --out m --test rows.csv "+flags)
		out, _ := expect(t, 0, "predict m new.csv")
		got, row, _ := strings.Cut(out, "\n")
		for cell := range strings.SplitSeq(strings.TrimSpace(row), ",") {
			if x, err := strconv.ParseFloat(cell, 64); err == nil {
				got += fmt.Sprintf(" %.3g", x)
			}
		}
		if got != want {
			t.Errorf("%s predicts %q, not %q", flags, got, want)
		}
	}
	for line, want := range map[string]string{
		"fit rows.csv --features x --target grade --order low,mid,high": "mid|high",
		"fit rows.csv --features x --target count --family student:4":   "scale",
		"compare rows.csv --features x --target count --family poisson": "ranked by log loss",
	} {
		if out, _ := expect(t, 0, line); !strings.Contains(out, want) {
			t.Errorf("%s has no %q in\n%s", line, want, out)
		}
	}
	expect(t, 0, "fit rows.csv --features x --target count --family poisson --out m")
	expect(t, 0, "fit rows.csv --update m --family poisson")
	for _, c := range []struct {
		status     int
		line, want string
	}{
		{1, "impossible.csv --target k --trials n", "line 6: there cannot be 5 successes in 4 trials"},
		{1, "rows.csv --target grade --family ordinal", "--order"},
		{1, "rows.csv --target grade --order low,high", `line 3: unknown label "mid"`},
		{1, "rows.csv --targets a,grade", `target "grade" is a category`},
		{1, "rows.csv --update m", "the same one again in --family"},
		{2, "rows.csv --target count --family poisson --model svm", "--model regression"},
		{2, "rows.csv --target count --family poisson --trials x", "--family binomial"},
		{2, "rows.csv --target count --family tweedie:3", "power"},
	} {
		if _, errs := expect(t, c.status, "fit "+c.line); !strings.Contains(errs, c.want) {
			t.Errorf("%s has no %q in\n%s", c.line, c.want, errs)
		}
	}
}
