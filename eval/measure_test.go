package eval

import (
	"encoding/json"
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/internal/data/table"
	"github.com/expit-go/expit/internal/testfile"
	"github.com/expit-go/expit/losses"
	"github.com/expit-go/expit/models"
)

func shipped(name, target string, features ...string) *data.Dataset {
	return must(data.ReadFile(testfile.Shipped(name), data.Options{Target: target, Features: features}))
}

// eight has p = 1/4 at x = 0 and p = 3/4 at x = 1.
func eight() *data.Dataset {
	return must(data.FromDense([]float64{0, 0, 0, 0, 1, 1, 1, 1}, 1, []float64{0, 0, 0, 1, 0, 1, 1, 1}))
}

func TestScoreInClosedForm(t *testing.T) {
	m := must(models.Logistic{}.Fit(t.Context(), eight()))
	weighted := must(must(data.FromDense([]float64{0, 0, 1, 1, 5}, 1, []float64{0, 1, 0, 1, 7})).WithWeights([]float64{3, 1, 1, 3, 0}))
	for _, ds := range []*data.Dataset{eight(), weighted} {
		s := must(Measure(t.Context(), must(m.WithCosts([][]float64{{0, 1}, {2, 0}})), ds))
		for name, pair := range map[string][2]float64{
			"errors": {s.Errors, 2}, "error rate": {s.ErrorRate, 0.25}, "log loss": {s.LogLoss, 4.498681 / 8}, "Brier": {s.Brier, 3.0 / 16},
			"AUC": {s.AUC, 0.75}, "average precision": {s.AveragePrecision, 0.75*0.75 + 0.25*0.5}, "cost": {s.Cost, 3.0 / 8},
			"precision": {s.Precision, 0.75}, "recall": {s.Recall, 0.75}, "threshold": {s.ROC[0].Score, 0.75},
			"calibration": {CalibrationError(s.Calibration), 0}, "rows": {float64(s.Rows), float64(ds.Rows())},
		} {
			near(t, name, pair[0], pair[1], 1e-7)
		}
	}
	far := must(data.FromDense([]float64{-1000}, 1, []float64{1}))
	near(t, "log loss where p underflows", must(Measure(t.Context(), m, far)).LogLoss, 2001*math.Log(3), 1e-3)

	s := must(Measure(t.Context(), must(models.Regression{}.Fit(t.Context(), eight())), eight()))
	near(t, "RMSE", s.RMSE, math.Sqrt(3.0/16), 1e-12)
	near(t, "R²", s.R2, 0.25, 1e-12)
	s = must(Measure(t.Context(), must(models.Mixture{Components: 1}.Fit(t.Context(), eight())), eight()))
	near(t, "log density", s.LogDensity, -(math.Log(2*math.Pi/4)+1)/2, 1e-5)
}

func TestWhatAModelLacksIsAbsent(t *testing.T) {
	for _, c := range []struct {
		Candidate
		has, lacks []string
	}{
		{Candidate{"svm", models.SVM{}}, []string{"rows", "errors", "auc"}, []string{"log_loss", "brier", "calibration", "rmse", "cost"}},
		{Candidate{"regression", models.Regression{}}, []string{"rmse", "r2"}, []string{"errors", "log_loss", "auc", "log_density"}},
		{Candidate{"mixture", models.Mixture{Components: 1}}, []string{"log_density"}, []string{"errors", "rmse", "r2", "classes"}},
	} {
		text := string(must(json.Marshal(must(Measure(t.Context(), must(c.Fitter.Fit(t.Context(), eight())), eight())))))
		for want, keys := range map[bool][]string{true: c.has, false: c.lacks} {
			for _, key := range keys {
				if strings.Contains(text, `"`+key+`":`) != want {
					t.Errorf("%s: want %s present = %v in %s", c.Name, key, want, text)
				}
			}
		}
	}
	if text := string(must(json.Marshal(Metrics{LogLoss: math.Inf(1)}))); !strings.Contains(text, `"errors":0,`) || !strings.Contains(text, `"log_loss":"+Inf"`) {
		t.Errorf("want 0 errors and an infinite loss in %s", text)
	}
}

func TestScoreOfAStreamedSet(t *testing.T) {
	y, p, w := randomRows(150_000)
	var text strings.Builder
	text.WriteString("x,w,y\n")
	for i := range y {
		fmt.Fprintf(&text, "%v,%v,%s\n", p[i], w[i], []string{"no", "yes"}[y[i]])
	}
	ds := must(data.Read(strings.NewReader(text.String()), data.Options{Target: "y", Weights: "w", MaxMemory: 1 << 20, TempDir: t.TempDir()}))
	defer ds.Close()
	if (*table.Table)(ds).Memory() != nil {
		t.Fatal("the set is in memory")
	}
	m := must(models.Logistic{Prior: losses.L2(1)}.Fit(t.Context(), ds))
	s, predicted := must(Measure(t.Context(), m, ds)), must(m.Predict(ds))
	for i := range p {
		p[i] = predicted.Proba(i)[1]
	}
	near(t, "log loss", s.LogLoss, must(LogLoss(y, p, w)), 1e-12)
	near(t, "AUC", s.AUC, must(AUC(y, p, w)), 1e-10)
	if len(s.ROC) < 500 || len(s.ROC) > 1001 {
		t.Errorf("the ROC curve has %d points", len(s.ROC))
	}
}

func TestScoreRefusesBadInput(t *testing.T) {
	ctx := t.Context()
	m := must(models.Logistic{Prior: losses.L2(1)}.Fit(ctx, numbered("abab")))
	wantErrors(t, map[string]error{
		`row 2: unknown label "c"; the model's classes are "a"`: second(Measure(ctx, m, numbered("ac"))),
		"row 3 has no label":        second(Measure(ctx, m, numbered("ab "))),
		"has no target":             second(Measure(ctx, m, must(data.FromDense([]float64{1}, 1, nil)))),
		"no rows":                   second(Measure(ctx, m, must(numbered("ab").Subset([]int{})))),
		"model is empty":            second(Measure(ctx, nil, eight())),
		"is nil":                    second(Measure(ctx, m, nil)),
		"regression needs a number": second(Measure(ctx, must(models.Regression{}.Fit(ctx, eight())), numbered("ab"))),
	})
}

func BenchmarkScoreMillionRows(b *testing.B) {
	y, p, _ := randomRows(1_000_000)
	target := make([]float64, len(y))
	for i := range y {
		target[i] = float64(y[i])
	}
	ds := must(data.FromDense(p, 1, target))
	m := must(models.Logistic{}.Fit(b.Context(), ds))
	for b.Loop() {
		must(Measure(b.Context(), m, ds))
	}
}
