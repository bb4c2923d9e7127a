package main

import (
	"context"
	"fmt"
	"io"
	"math"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/expit-go/expit"
)

func TestJSON(t *testing.T) {
	inFolder(t)
	f := fitJSON(t, "--target y d8.csv --prior none --test d8.csv")
	if f.Rows != 8 || fmt.Sprint(f.Classes) != "[0 1]" || !f.Converged || f.Iterations == 0 || f.Train.Errors != 2 || f.Test != f.Train {
		t.Errorf("%+v", f)
	}
	near(t, "the log-likelihood", f.LogLikelihood, -4.498681, 1e-6)
	near(t, "the log loss", f.Train.LogLoss, 4.498681/8, 1e-6)
	for i, want := range [][2]float64{{-1.098612, 1.154701}, {2.197225, 1.632993}} {
		c := f.Coefficients[i]
		near(t, c.Term, c.Estimate, want[0], 1e-6)
		near(t, c.Term+"'s error", c.StdError, want[1], 1e-6)
	}
}

func TestEveryModelServes(t *testing.T) {
	inFolder(t)
	for _, model := range []string{
		"logistic", "regression", "svm", "perceptron", "nb", "lda", "qda", "gmm", "gmm --prior l2:1", "logistic --hidden 4,3 --activation tanh --prior l2:1",
		"svm --loss squared-hinge --calibrate platt --costs 1:0=3", "lda --bagging 3", "logistic --prior l2:1 --boosting 3",
		"logistic --prior elastic:1,1 --precision float32", "logistic --prior l1:auto --folds 3", "logistic --prior firth",
		"logistic --standardize --optimizer momentum --nesterov --schedule cosine --steps 30", "logistic --hold-out 0.2 --prior l2:1",
		"logistic --form network", "regression --form best",
	} {
		out, _ := expect(t, 0, "fit fraud_one_region_train.csv --target fraud --test fraud_one_region_test.csv --out m --json --model "+model)
		object := decode[map[string]any](t, out)
		for _, key := range strings.Fields("rows classes objective log_likelihood converged iterations coefficients train test") {
			if _, ok := object[key]; !ok {
				t.Errorf("%s: JSON lacks %q", model, key)
			}
		}
		again, _ := expect(t, 0, "eval m fraud_one_region_test.csv --json")
		scores := decode[map[string]any](t, again)
		if _, ok := scores["log_loss"]; !ok || fmt.Sprint(scores) != fmt.Sprint(object["test"]) {
			t.Errorf("%s: eval gives %v, and fit gave %v", model, scores, object["test"])
		}
		if errors, _ := scores["errors"].(float64); errors > 3 {
			t.Errorf("%s: %g errors, where always saying no has 4", model, errors)
		}
		if out, _ = expect(t, 0, "predict m fraud_one_region_test.csv"); strings.Count(out, "\n") != 46 {
			t.Errorf("%s: want a header and 45 rows:\n%s", model, out)
		}
		out, _ = expect(t, 0, "show m")
		if has(t, out, "price_usd", "converged"); strings.Contains(out, "NaN") {
			t.Errorf("%s: show prints NaN:\n%s", model, out)
		}
		expect(t, 0, "export m --onnx m.onnx")
		has(t, contents(t, "m.onnx"), "price_usd")
	}
}

func TestFraud(t *testing.T) {
	inFolder(t)
	const fraud = "fraud_one_region_train.csv --target fraud --test fraud_one_region_test.csv"
	out, errs := expect(t, 0, "fit "+fraud+" --report r.html")
	has(t, strings.Join(strings.Fields(out), " "), "test 45 1 2.22%", "λ =", "distance_km", "std error")
	has(t, errs, "note: chose λ")
	has(t, contents(t, "r.html"), "Decision regions", "distance_km")
	if f := fitJSON(t, fraud+" --model qda"); f.Test.Errors != 0 {
		t.Errorf("QDA has %g test errors", f.Test.Errors)
	}
	has(t, fmt.Sprint(fitJSON(t, fraud+" --degree 2 --prior none").Coefficients), "distance_km^2", "distance_km*price_usd")
}

func TestAdamFitsRealTables(t *testing.T) {
	inFolder(t)
	for _, table := range []string{"breast_cancer.csv --target diagnosis", "iris.csv --target species"} {
		f := fitJSON(t, table+" --standardize --optimizer adam --rate 0.01 --batch 32 --steps 200")
		if f.Train.Errors >= 0.06*float64(f.Rows) || f.Iterations != 200 || f.Method != "adam" || f.Prior != "none" {
			t.Errorf("%s: %g errors after %d steps of %s under prior %s", table, f.Train.Errors, f.Iterations, f.Method, f.Prior)
		}
	}
}

func TestFlagsReachTheModel(t *testing.T) {
	inFolder(t, "w.csv", "x,y,w\n0,0,3\n0,1,1\n1,0,1\n1,1,3\n", "o.csv", strings.NewReplacer("y\n", "y,o\n", "\n", ",1\n").Replace(d8))
	log3 := math.Log(3)
	for line, want := range map[string][]float64{
		"d8.csv --prior l2:1":                          {-0.334360, 0.668720},
		"d8.csv --prior l1:2":                          {0, 0},
		"d8.csv --prior firth":                         {-0.847298, 2 * 0.847298},
		"d8.csv --prior none --positive 0":             {log3, -2 * log3},
		"d8.csv --prior none --no-intercept":           {log3},
		"d8.csv --prior none --bounds x=:1":            {-0.5, 1},
		"d8.csv --optimizer gd --rate 2 --steps 1":     {0, 0.25},
		"d8.csv --prior none --model regression":       {0.25, 0.5},
		"d8.csv d8.csv --prior l2:2":                   {-0.334360, 0.668720},
		"w.csv --prior none --weights w":               {-log3, 2 * log3},
		"w.csv --prior none --features x":              {0, 0},
		"o.csv --prior none --offset o":                {-log3 - 1, 2 * log3},
		"d8.csv --prior none --categorical x --header": {-log3, 2 * log3},
	} {
		f := fitJSON(t, line+" --target y")
		if len(f.Coefficients) != len(want) {
			t.Fatalf("%s: %v, want %v", line, f.Coefficients, want)
		}
		for i, c := range f.Coefficients {
			near(t, line+": "+c.Term, c.Estimate, want[i], 2e-6)
		}
	}
	for flag, want := range map[string]string{"--sandwich": "sandwich", "--no-uncertainty": "", "": "maximum likelihood"} {
		if got := fitJSON(t, "d8.csv --target y --prior none "+flag).Uncertainty; got != want {
			t.Errorf("%s gives uncertainty %q, want %q", flag, got, want)
		}
	}
}

func TestDefaultPolynomialIgnoresUnits(t *testing.T) {
	inFolder(t)
	var scaled strings.Builder
	for line := range strings.Lines(contents(t, "fraud_two_region_train.csv")) {
		var a, b, y float64
		if _, err := fmt.Sscanf(line, "%g,%g,%g", &a, &b, &y); err == nil {
			fmt.Fprintf(&scaled, "%g,%g,%g\n", 1000*a+1e6, b/1000, y)
		}
	}
	write(t, "scaled.csv", scaled.String())
	near(t, "the log loss in other units", fitJSON(t, "scaled.csv --target 3 --degree 3").Train.LogLoss,
		fitJSON(t, "fraud_two_region_train.csv --target 3 --degree 3").Train.LogLoss, 1e-6)
}

func TestStandardInput(t *testing.T) {
	inFolder(t)
	in, err := os.Open("d8.csv")
	if err != nil {
		t.Fatal(err)
	}
	defer func(old *os.File) { os.Stdin = old; in.Close() }(os.Stdin)
	os.Stdin = in
	expect(t, 2, "fit - --target y --out d8.csv")
	if f := fitJSON(t, "- d8.csv --target y"); f.Rows != 16 {
		t.Errorf("%d rows, want 16", f.Rows)
	}
}

func TestUnconvergedFitSaysSoAndReplacesNothing(t *testing.T) {
	inFolder(t, "good", "an earlier model")
	const short = "fit breast_cancer.csv --target diagnosis --prior l2:1 --optimizer lbfgs --max-iter 2 "
	out, errs := expect(t, 1, short+"--out good")
	has(t, out, "NO: reached the limit")
	has(t, errs, "not converged", "raise --max-iter", "good.unfinished")
	if contents(t, "good") != "an earlier model" {
		t.Error("the earlier model was replaced")
	}
	_, errs = expect(t, 0, "predict good.unfinished breast_cancer.csv")
	has(t, errs, "did not converge")
	if out, _ = expect(t, 1, short+"--json --out new"); decode[fitted](t, out).Converged {
		t.Error("JSON says that it converged")
	}
	near(t, "the objective, going on", fitJSON(t, "breast_cancer.csv --target diagnosis --prior l2:1 --start new").Objective, 53.794611, 1e-6)
}

func TestInterruptKeepsTheModelSoFar(t *testing.T) {
	inFolder(t)
	// The interrupt comes later each time, until it finds the fit under way.
	for wait := 50 * time.Millisecond; wait < time.Minute; wait *= 2 {
		ctx, cancel := context.WithTimeout(t.Context(), wait)
		var errs strings.Builder
		status := run(ctx, strings.Fields("fit d8.csv --target y --optimizer gd --steps 1000000000 --out m"), io.Discard, &errs)
		cancel()
		if has(t, errs.String(), "interrupted"); status != 1 {
			t.Fatalf("status %d", status)
		}
		if m, err := expit.LoadFile("m"); err == nil {
			if r := m.Report(); r.Converged || !(r.Objective < 8*math.Ln2) {
				t.Errorf("the model so far has objective %g and converged %v", r.Objective, r.Converged)
			}
			return
		}
	}
	t.Error("no model was kept")
}

func TestBadTestLabelsCostNoModel(t *testing.T) {
	inFolder(t, "test.csv", "x,y\n0,7\n")
	out, errs := expect(t, 1, "fit d8.csv --target y --test test.csv --out m")
	has(t, out, "train")
	has(t, errs, `unknown label "7"`)
	expect(t, 0, "show m")
}

func TestStreamingGivesTheSameAndLeavesNothing(t *testing.T) {
	inFolder(t)
	cache := t.TempDir()
	const fit, small = "breast_cancer.csv --target diagnosis --prior l2:1 --test breast_cancer.csv --out m", " --max-memory 20K --temp-dir"
	whole, streamed := fitJSON(t, fit), fitJSON(t, fit+small, cache)
	near(t, "the streamed objective", streamed.Objective, whole.Objective, 1e-8)
	near(t, "the streamed log loss", streamed.Test.LogLoss, whole.Test.LogLoss, 1e-8)
	want, _ := expect(t, 0, "predict m breast_cancer.csv")
	if got, _ := expect(t, 0, "predict m breast_cancer.csv"+small, cache); got != want {
		t.Error("streamed predictions differ")
	}
	if left, err := os.ReadDir(cache); err != nil || len(left) > 0 {
		t.Errorf("left behind: %v, %v", left, err)
	}
	_, errs := expect(t, 1, "eval m breast_cancer.csv"+small, "nowhere")
	has(t, errs, "nowhere")
}
