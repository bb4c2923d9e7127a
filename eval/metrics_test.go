package eval

import (
	"cmp"
	"encoding/json"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func near(t testing.TB, what string, got, want, tol float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tol) {
		t.Errorf("%s = %.15g, want %.15g ± %g", what, got, want, tol)
	}
}

func second[T any](_ T, err error) error { return err }

func wantErrors(t *testing.T, cases map[string]error) {
	t.Helper()
	for want, err := range cases {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

func TestMetricsEqualScikitLearns(t *testing.T) {
	var cases []struct {
		Y, Decided                                                 []int
		P, W, Target, Value                                        []float64
		LogLoss, Brier, ErrorRate, RMSE, R2, AUC, AveragePrecision float64
		Precision, Recall, F1, FPR, TPR, Observed, Predicted       []float64
		Confusion                                                  Confusion
	}
	if err := json.Unmarshal(must(os.ReadFile("testdata/metrics.json")), &cases); err != nil || len(cases) == 0 {
		t.Fatal(err)
	}
	const tol = 1e-13
	for _, c := range cases {
		near(t, "log loss", must(LogLoss(c.Y, c.P, c.W)), c.LogLoss, tol)
		near(t, "Brier", must(Brier(c.Y, c.P, c.W)), c.Brier, tol)
		near(t, "error rate", must(ErrorRate(c.Y, c.Decided, c.W)), c.ErrorRate, tol)
		near(t, "RMSE", must(RMSE(c.Target, c.Value, c.W)), c.RMSE, tol)
		near(t, "R²", must(R2(c.Target, c.Value, c.W)), c.R2, tol)
		confusion := must(ConfusionMatrix(c.Y, c.Decided, c.W, len(c.Confusion)))
		for k := range confusion {
			if !slices.Equal(confusion[k], c.Confusion[k]) {
				t.Errorf("confusion %v, want %v", confusion, c.Confusion)
			}
			near(t, "precision", confusion.Precision(k), c.Precision[k], tol)
			near(t, "recall", confusion.Recall(k), c.Recall[k], tol)
			near(t, "F1", confusion.F1(k), c.F1[k], tol)
		}
		if len(confusion) > 2 {
			continue
		}
		var p []float64
		for pair := range slices.Chunk(c.P, 2) {
			p = append(p, pair[1])
		}
		near(t, "log loss of class 1", must(LogLoss(c.Y, p, c.W)), c.LogLoss, tol)
		near(t, "Brier of class 1", must(Brier(c.Y, p, c.W)), c.Brier, tol)
		near(t, "AUC", must(AUC(c.Y, p, c.W)), c.AUC, tol)
		near(t, "average precision", must(AveragePrecision(c.Y, p, c.W)), c.AveragePrecision, tol)
		roc, bins := must(ROC(c.Y, p, c.W)), must(Calibration(c.Y, p, c.W, 10))
		if len(roc) != len(c.FPR) || len(bins) != len(c.Observed) {
			t.Fatalf("%d thresholds and %d bins, want %d and %d", len(roc), len(bins), len(c.FPR), len(c.Observed))
		}
		for i, at := range roc {
			near(t, "false positive rate", at.FalsePositiveRate, c.FPR[i], tol)
			near(t, "true positive rate", at.Recall, c.TPR[i], tol)
		}
		for i, b := range bins {
			near(t, "observed", b.Observed, c.Observed[i], tol)
			near(t, "predicted", b.Predicted, c.Predicted[i], tol)
		}
	}
}

func TestClosedForms(t *testing.T) {
	near(t, "calibration error", CalibrationError(must(Calibration([]int{0, 1, 1}, []float64{0.25, 0.25, 1}, []float64{1, 1, 2}, 2))), 0.125, 1e-15)
	near(t, "R² of a constant", must(R2([]float64{0.1, 0.1, 0.1}, []float64{0.1, 0.1, 0.2}, nil)), 0, 0)
	near(t, "AUC of zeros of both signs", must(AUC([]int{0, 1}, []float64{math.Copysign(0, -1), 0}, nil)), 0.5, 0)
	if bins := must(Calibration([]int{0, 1}, []float64{0.6, 0.2, 0.2, 0.2, 0.2, 0.6}, nil, 4)); !slices.Equal(bins, []Bin{{0.6, 0.5, 2}}) {
		t.Errorf("bins of the likeliest class are %v", bins)
	}
	// Many tiles, far from zero: y = 1e9 + i has variance (n²−1)/12.
	const n = 150_000
	y, predicted := make([]float64, n), make([]float64, n)
	for i := range y {
		y[i], predicted[i] = 1e9+float64(i), 1e9+float64(i)+100
	}
	near(t, "R²", must(R2(y, predicted, nil)), 1-1e4*12/(n*n-1), 1e-13)
}

func TestSortRanked(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for name, draw := range map[string]func() float64{
		"normal":   r.NormFloat64,
		"tied":     func() float64 { return float64(r.IntN(5) - 2) },
		"constant": func() float64 { return 3 },
		"close":    func() float64 { return 1 + float64(r.IntN(1000))*epsilon + float64(r.IntN(2)) },
		"wide":     func() float64 { return math.Ldexp(r.NormFloat64(), r.IntN(2200)-1100) },
	} {
		for _, n := range []int{0, 1, 25, 1000, 40_000} {
			rows := make([]ranked, n)
			for i := range rows {
				score := draw()
				if rows[i] = (ranked{keyOf(score), float64(i)}); scoreOf(rows[i].key) != score {
					t.Fatalf("%v comes back as %v", score, scoreOf(rows[i].key))
				}
			}
			want := slices.Clone(rows)
			slices.SortStableFunc(want, func(a, b ranked) int { return cmp.Compare(scoreOf(b.key), scoreOf(a.key)) })
			if sortRanked(rows); !slices.Equal(rows, want) {
				t.Errorf("%d %s scores are out of order", n, name)
			}
		}
	}
}

func TestBoundedRanking(t *testing.T) {
	y, p, w := randomRows(100_000)
	bounded := &ranking{limit: 8192}
	for i := range y {
		if bounded.add(math.Log(p[i]/(1-p[i])), y[i], w[i]); len(bounded.rows) > bounded.limit {
			t.Fatal("the limit is passed")
		}
	}
	sortRanked(bounded.rows)
	auc, precision := bounded.areas()
	near(t, "AUC", auc, must(AUC(y, p, w)), 1e-5)
	near(t, "average precision", precision, must(AveragePrecision(y, p, w)), 1e-3)
}

func TestMetricsRefuseBadInput(t *testing.T) {
	y, p, nan := []int{0, 1}, []float64{0.2, 0.7}, math.NaN()
	wantErrors(t, map[string]error{
		"no rows":                 second(LogLoss(nil, nil, nil)),
		"all have weight 0":       second(Brier(y, p, []float64{0, 0})),
		"row 2 has weight -1":     second(AUC(y, p, []float64{1, -1})),
		"1 weights for 2 rows":    second(ErrorRate(y, y, p[:1])),
		"3 probabilities":         second(LogLoss(y, []float64{0, 0, 0}, nil)),
		"probability NaN":         second(LogLoss(y, []float64{0, nan}, nil)),
		"row 1 add up to 0.4":     second(Brier(y, []float64{0.2, 0.2, 0.5, 0.5}, nil)),
		"row 1 has class -1":      second(AUC([]int{-1, 1}, p, nil)),
		"row 2 has class 2":       second(ConfusionMatrix(y, []int{0, 2}, nil, 2)),
		"of one class":            second(AveragePrecision([]int{1, 1}, p, nil)),
		"score of row 1 is NaN":   second(ROC(y, []float64{nan, 1}, nil)),
		"row 2 has target NaN":    second(RMSE([]float64{1, nan}, p, nil)),
		"row 1 has weight -1":     second(RMSE(p, p, []float64{-1, 2})),
		"row 2 has weight +Inf":   second(R2(p, p, []float64{1, math.Inf(1)})),
		"1 predictions for 2 row": second(R2(p, p[:1], nil)),
		"bins, not 0":             second(Calibration(y, p, nil, 0)),
	})
}

func randomRows(n int) (y []int, p, w []float64) {
	r := rand.New(rand.NewPCG(7, 7))
	y, p, w = make([]int, n), make([]float64, n), make([]float64, n)
	for i := range y {
		if p[i], w[i] = 1/(1+math.Exp(2*r.NormFloat64())), r.Float64(); r.Float64() < p[i] {
			y[i] = 1
		}
	}
	return y, p, w
}

func BenchmarkMillionRows(b *testing.B) {
	y, p, w := randomRows(1_000_000)
	decided := slices.Concat(y[1:], y[:1])
	for name, metric := range map[string]func() error{
		"LogLoss":          func() error { return second(LogLoss(y, p, w)) },
		"Brier":            func() error { return second(Brier(y, p, w)) },
		"ErrorRate":        func() error { return second(ErrorRate(y, decided, w)) },
		"Confusion":        func() error { return second(ConfusionMatrix(y, decided, w, 2)) },
		"AUC":              func() error { return second(AUC(y, p, w)) },
		"AveragePrecision": func() error { return second(AveragePrecision(y, p, w)) },
		"Calibration":      func() error { return second(Calibration(y, p, w, 10)) },
		"RMSE":             func() error { return second(RMSE(w, p, w)) },
		"R2":               func() error { return second(R2(w, p, w)) },
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if err := metric(); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
