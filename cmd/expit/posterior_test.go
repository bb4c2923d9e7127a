package main

import (
	"encoding/json"
	"math"
	"os"
	"strings"
	"testing"
)

func TestPosterior(t *testing.T) {
	inFolder(t, "rows.csv", "x,y\n0,0\n0,0\n0,0\n0,0\n1,1\n1,1\n1,1\n1,1\n")
	const fit = "fit rows.csv --target y --prior l2:0.1 "
	out, _ := expect(t, 0, fit+"--posterior --effective-draws 3000 --json --draws draws.csv --out m --report page.html")
	var report struct {
		Coefficients []struct {
			Estimate, Upper float64
			Effective       float64 `json:"effective_draws"`
			RHat            float64 `json:"r_hat"`
		}
	}
	if err := json.Unmarshal([]byte(out), &report); err != nil {
		t.Fatal(err)
	}
	// By integrals on a grid. The mode is at 4.26.
	if c := report.Coefficients[1]; math.Abs(c.Estimate-5.275) > 0.15 || math.Abs(c.Upper-9.67) > 0.6 || c.Effective < 3000 || math.Abs(c.RHat-1) > 0.01 {
		t.Errorf("the slope is %+v", c)
	}
	for path, want := range map[string]string{"draws.csv": "chain,draw,intercept,x\n1,1,", "page.html": "<th>R-hat</th>"} {
		if text, err := os.ReadFile(path); err != nil || !strings.Contains(string(text), want) {
			t.Errorf("%s lacks %q: %v", path, want, err)
		}
	}
	for line, want := range map[string]string{"show m": "effective_draws  r_hat", "predict m rows.csv --level 0.9": "lower,upper"} {
		if out, _ := expect(t, 0, line); !strings.Contains(out, want) {
			t.Errorf("%s gave\n%s", line, out)
		}
	}
	for _, flags := range []string{"--draws d.csv", "--effective-draws 10", "--posterior --sandwich", "--posterior --bagging 3", "--posterior --model svm", "--posterior --draws rows.csv"} {
		expect(t, 2, fit+flags)
	}
	if _, message := expect(t, 1, "fit rows.csv --target y --prior l1:1 --posterior"); !strings.Contains(message, "--prior l2:1") {
		t.Error(message)
	}
}
