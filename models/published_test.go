package models_test

import (
	"errors"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	G "gorgonia.org/gorgonia"

	"github.com/expit-go/expit"
	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/graph"
	"github.com/expit-go/expit/layers"
	"github.com/expit-go/expit/losses"
	"github.com/expit-go/expit/models"
	"github.com/expit-go/expit/optimizers"
)

func polynomial(degree int) graph.Func {
	return layers.Chain(layers.Polynomial(degree), layers.Output())
}

// table checks estimates and, where one is given, standard errors.
func table(t *testing.T, m *expit.Model, tol float64, want map[string][]float64) {
	t.Helper()
	for term, figures := range want {
		c := coefficient(m, term)
		if near(t, term, c.Estimate, figures[0], tol); len(figures) > 1 {
			near(t, "error of "+term, c.StdError, figures[1], tol)
		}
	}
}

func TestObjectivesOnRawColumns(t *testing.T) {
	for _, c := range []struct {
		file, target string
		want         float64
	}{{"breast_cancer.csv", "31", 53.794611}, {"iris.csv", "species", 28.886317}, {"wine.csv", "cultivar", 11.077958}} {
		for _, method := range []optimizers.Optimizer{nil, optimizers.LBFGS{}, optimizers.Newton{}, optimizers.NewtonCG{}, optimizers.GaussNewton{}} {
			m := must(models.Logistic{Prior: losses.L2(1), Optimizer: method}.Fit(t.Context(), shipped(c.file, data.Options{Target: c.target})))
			near(t, c.file+" by "+m.Report().Method, m.Report().Objective, c.want, printed)
		}
	}
}

func TestGradientDescentOnFraud(t *testing.T) {
	train, test := shipped("fraud_one_region_train.csv", data.Options{Target: "fraud"}), shipped("fraud_one_region_test.csv", data.Options{Target: "fraud"})
	descend := func(degree int, rate float64, steps int) *expit.Model {
		z := func(_ *graph.Scope, x *G.Node) (*G.Node, error) { return graph.Div(graph.Sub(x, 50.0), 20.0), nil }
		return must(models.Logistic{F: layers.Chain(z, polynomial(degree)), Optimizer: optimizers.GD{Rate: rate}, Stop: optimizers.Stop{Steps: steps}}.Fit(t.Context(), train))
	}
	linear, quadratic := descend(1, 10, 10_000), descend(2, 3, 10_000)
	for i, got := range slices.Concat(must(linear.Param("w")).Values, must(linear.Param("b")).Values) {
		near(t, "parameter", got, []float64{-2.65417808, -2.13262482, -4.37171625}[i], 5e-9)
	}
	near(t, "mean loss", quadratic.Report().Objective/float64(train.Rows()), 0.0803514321, 5e-11)
	if a, b := mistakes(linear, test), mistakes(quadratic, test); a != 1 || b != 0 {
		t.Errorf("%d and %d test errors, want 1 and 0", a, b)
	}
	for rate, steady := range map[float64]bool{3: true, 10: true, 30: false, 100: false} {
		history := descend(1, rate, 100).Report().History
		if slices.Reverse(history); slices.IsSorted(history) != steady {
			t.Errorf("rate %g: steady is %t", rate, !steady)
		}
	}
}

func TestHeartDiseaseTable(t *testing.T) {
	ds := external(t, "classic/SAheart.csv", data.Options{Target: "chd", Features: strings.Fields("sbp tobacco ldl famhist obesity alcohol age")})
	m := must(models.Logistic{Uncertainty: models.StandardErrors}.Fit(t.Context(), ds))
	table(t, m, printed, map[string][]float64{
		"intercept": {-4.129600, 0.964187}, "sbp": {0.005761, 0.005633}, "tobacco": {0.079526, 0.026215}, "ldl": {0.184779, 0.057412},
		"famhist=Present": {0.939185, 0.224874}, "obesity": {-0.034543, 0.029106}, "alcohol": {0.000607, 0.004455}, "age": {0.042541, 0.010175},
	})
	near(t, "log-likelihood", m.Report().LogLikelihood, -241.587016, printed)
}

func TestAdmissionsTable(t *testing.T) {
	ds := external(t, "classic/ucla_binary.csv", data.Options{Target: "admit", Categorical: []string{"rank"}})
	table(t, must(models.Logistic{Uncertainty: models.StandardErrors}.Fit(t.Context(), ds)), printed, map[string][]float64{
		"intercept": {-3.989979, 1.139951}, "gre": {0.002264}, "gpa": {0.804038}, "rank=2": {-0.675443}, "rank=3": {-1.340204}, "rank=4": {-1.551464, 0.417832},
	})
}

func TestFirthOnEndometrial(t *testing.T) {
	ds := external(t, "classic/endometrial.csv", data.Options{Target: "HG"})
	var sep *models.SeparationError
	if _, err := (models.Logistic{}).Fit(t.Context(), ds); !errors.As(err, &sep) || !slices.Equal(sep.Terms, []string{"NV"}) {
		t.Errorf("without a prior: %v", err)
	}
	table(t, must(models.Logistic{Prior: models.Firth{}, Uncertainty: models.StandardErrors}.Fit(t.Context(), ds)), 10*printed, map[string][]float64{
		"intercept": {3.77456, 1.48869}, "NV": {2.92927, 1.55076}, "PI": {-0.03475}, "EH": {-2.60416},
	})
}

func TestSoftmaxOnVowels(t *testing.T) {
	o := data.Options{Target: "y", Ignore: []string{"row.names"}}
	train, test := external(t, "classic/vowel.train", o), external(t, "classic/vowel.test", o)
	var tables [][]expit.Coefficient
	for _, reference := range []bool{false, true} {
		m := must(models.Logistic{Reference: reference, Uncertainty: models.StandardErrors}.Fit(t.Context(), train))
		near(t, "log-likelihood", m.Report().LogLikelihood, -338.498924, printed)
		if a, b := mistakes(m, train), mistakes(m, test); a != 118 || b != 237 || m.Report().Parameters != 110 {
			t.Errorf("%d and %d errors with %d parameters", a, b, m.Report().Parameters)
		}
		tables = append(tables, m.Report().Coefficients)
	}
	for i, c := range tables[0] {
		near(t, c.Term+" of "+c.Class, c.Estimate, tables[1][i].Estimate, 1e-5)
		near(t, "its error", c.StdError, tables[1][i].StdError, 1e-5)
	}
}

func TestPolynomialOnMicrochips(t *testing.T) {
	ds := external(t, "classic/ex2data2.txt", data.Options{Target: "3"})
	m := must(models.Logistic{F: polynomial(6), Prior: losses.L2(1)}.Fit(t.Context(), ds))
	if near(t, "objective", m.Report().Objective, 62.422322, printed); mistakes(m, ds) != 20 {
		t.Errorf("%d errors", mistakes(m, ds))
	}
}

func TestSparseFiles(t *testing.T) {
	for _, c := range []struct {
		train, test string
		objective   float64
		errors      int
	}{{"a1a", "a1a.t", 515.530202, 4863}, {"rcv1_small.train.libsvm", "rcv1_small.test.libsvm", 476.664631, 63}} {
		for _, method := range []optimizers.Optimizer{nil, optimizers.NewtonCG{}} {
			m := must(models.Logistic{Prior: losses.L2(1), Optimizer: method}.Fit(t.Context(), external(t, "sparse/"+c.train, data.Options{})))
			near(t, c.train, m.Report().Objective, c.objective, printed)
			if got := mistakes(m, external(t, "sparse/"+c.test, data.Options{Schema: m.Schema()})); got != c.errors {
				t.Errorf("%s: %d errors, want %d", c.test, got, c.errors)
			}
		}
	}
	heart := external(t, "sparse/heart_scale", data.Options{})
	for _, method := range []optimizers.Optimizer{nil, optimizers.LBFGS{}} {
		m := must(models.Logistic{Prior: losses.L1(5), Optimizer: method}.Fit(t.Context(), heart))
		near(t, "L1 objective", m.Report().Objective, 122.487831, printed)
		if w := slices.DeleteFunc(must(m.Param("w")).Values, func(x float64) bool { return x == 0 }); len(w) != 9 {
			t.Errorf("%d nonzero weights, want 9", len(w))
		}
	}
	near(t, "hinge objective", must(models.SVM{}.Fit(t.Context(), heart)).Report().Objective, 92.473377, 92.473377e-5)
}

func TestBishopsCurveFitting(t *testing.T) {
	y := must(external(t, "classic/curvefitting.csv", data.Options{Target: "t"}).Targets())
	x := make([]float64, len(y))
	for i := range x {
		x[i] = float64(i) / 9
	}
	book := external(t, "classic/table_1_1.csv", data.Options{})
	for _, degree := range []int{0, 1, 3, 9} {
		want := must(book.Numbers("M" + strconv.Itoa(degree)))
		got := must(models.Regression{F: polynomial(degree)}.Fit(t.Context(), dense(x, y...))).Report().Coefficients
		for j := range degree + 1 {
			near(t, got[j].Term, got[j].Estimate, want[j], max(0.005, 1e-6*math.Abs(want[j])))
		}
	}
}
