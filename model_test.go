package expit_test

import (
	"math"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/expit-go/expit"
	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/model"
	ft "github.com/expit-go/expit/internal/model/modeltest"
)

func must[T any](value T, err error) T { return ft.Must(value, err) }

func assemble(p model.Parts) *expit.Model { return must(ft.Assemble(p, model.Report{})) }

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func near(t *testing.T, what string, got []float64, tolerance float64, want ...float64) {
	t.Helper()
	if !slices.EqualFunc(got, want, func(g, w float64) bool { return g == w || math.Abs(g-w) <= tolerance*max(1, math.Abs(w)) }) {
		t.Fatalf("%s = %v, want %v", what, got, want)
	}
}

func refused(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("error %v, want one with %q", err, want)
	}
}

func errOf[T any](_ T, err error) error { return err }

// identity has x as its scores.
func identity(cols, classes int) *ft.Draft {
	d := ft.New(ft.Numeric(cols, classes))
	d.Finish(d.X)
	return d
}

func dense(cols int, x ...float64) *data.Dataset { return must(data.FromDense(x, cols, nil)) }

func TestServingLinksNeitherGorgoniaNorGonum(t *testing.T) {
	out, err := exec.Command("go", "list", "-deps", ".", "./export").Output()
	check(t, err)
	packages := strings.Fields(string(out))
	if !slices.Contains(packages, "github.com/expit-go/expit/internal/compiler/engine") {
		t.Fatalf("the list lacks the engine: %v", packages)
	}
	for _, p := range packages {
		if strings.Contains(p, "gorgonia") || strings.Contains(p, "gonum") {
			t.Errorf("links %s", p)
		}
	}
}

func TestAModelHandsOutCopies(t *testing.T) {
	d := ft.New(ft.Numeric(1, 2))
	m := must(ft.Assemble(d.Finish(d.Mul(d.X, d.Param(2))), model.Report{Notes: []string{"note"}, History: []float64{1}}))
	costs := [][]float64{{0, 1}, {5, 0}}
	m = must(m.WithCosts(costs))
	costs[1][0], m.Costs()[1][0], m.Classes()[0], m.Report().Notes[0], m.Report().History[0] = 0, 0, "", "", 0
	p := must(m.Param(m.ParamNames()[0]))
	p.Values[0], p.Shape[0] = 0, 0
	if p, r := must(m.Param("p0")), m.Report(); p.Values[0] != 2 || p.Shape[0] != 1 || m.Costs()[1][0] != 5 || m.Classes()[0] != "0" || r.Notes[0] != "note" || r.History[0] != 1 {
		t.Errorf("the model changed: %v %v %v %v", p, m.Costs(), m.Classes(), r)
	}
	refused(t, errOf(m.Param("w")), `no parameter "w"; it has "p0"`)
}

func TestAnEmptyModelIsAnError(t *testing.T) {
	for _, m := range []*expit.Model{nil, {}} {
		for _, err := range []error{
			errOf(m.Predict(dense(1, 1))), m.Probabilities(nil, nil), m.Scores(nil, nil), errOf(m.Label(nil)), m.PredictRow(new(expit.Result), expit.Row{}),
			errOf(m.Contributions(expit.Row{})), errOf(m.WithCosts(nil)), errOf(m.WithBaseRates(nil)), errOf(m.Param("w")), m.Save(nil),
		} {
			refused(t, err, "empty")
		}
		if m.Classes() != nil || m.ParamNames() != nil || m.Costs() != nil || m.HasProbabilities() || m.NumScores()+m.Schema().Width()+m.Report().Rows != 0 {
			t.Error("an empty model has something")
		}
	}
}

func TestPartsThatDoNotFitAreRefused(t *testing.T) {
	for want, spoil := range map[string]func(d *ft.Draft){
		"2 scores and the logit link do not suit 3": func(d *ft.Draft) { d.Finish(d.Slice(d.X, 0, 2)) },
		"takes 4 values, but the encoding gives 3":  func(d *ft.Draft) { d.Finish(d.Slice(d.Input(4), 0, 3)) },
		"uses target":           func(d *ft.Draft) { d.Finish(d.Add(d.X, d.Target())) },
		"uses weight":           func(d *ft.Draft) { d.Parts.LogDensity = d.Build(d.Weight()) },
		"uses sum_rows":         func(d *ft.Draft) { d.Parts.Variance = d.Build(d.SumRows(d.X)) },
		"uses arg":              func(d *ft.Draft) { d.Finish(d.Add(d.X, d.Arg(ir.Extra, 0, 1))) },
		"reads past":            func(d *ft.Draft) { d.Finish(d.Add(d.X, d.Arg(ir.Theta, 0, 1))) },
		"gives 1 numbers":       func(d *ft.Draft) { d.Parts.Variance = d.Build(d.Sum(d.X)) },
		"goes with the own":     func(d *ft.Draft) { d.Parts.Link = model.Own },
		"unknown link":          func(d *ft.Draft) { d.Parts.Link = "probit" },
		"costs need":            func(d *ft.Draft) { d.Parts.Costs = []float64{1} },
		"base rates need":       func(d *ft.Draft) { d.Parts.BaseRates = []float64{1} },
		"degrees of freedom":    func(d *ft.Draft) { d.Parts.Freedom = -1 },
		`"w" does not fit`:      func(d *ft.Draft) { d.Parts.Params = []model.Param{{Name: "w", Size: 1}} },
		"differ in number":      func(d *ft.Draft) { d.Parts.Estimates = &model.Estimates{} },
		"needs an encoding and": func(d *ft.Draft) { d.Parts.Scores = nil },
	} {
		d := identity(3, 3)
		spoil(d)
		refused(t, errOf(ft.Assemble(d.Parts, model.Report{})), want)
	}
}
