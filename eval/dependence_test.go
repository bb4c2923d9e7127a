package eval

import (
	"math"
	"slices"
	"testing"

	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/models"
)

func TestDependenceOfALine(t *testing.T) {
	const n = 600
	dose, idle, y, side := make([]float64, n), make([]float64, n), make([]float64, n), make([]string, n)
	for i := range n {
		dose[i], idle[i], side[i] = float64(i%3), math.Sin(float64(i)), []string{"left", "right"}[i%2]
		y[i] = 7 + 3*dose[i] + 10*float64(i%2)
	}
	ds := must(data.FromColumns([]data.Column{data.NumberColumn("idle", idle), data.NumberColumn("dose", dose), data.CategoryColumn("side", side)}, y))
	effects := must(Dependence(t.Context(), must(models.Regression{}.Fit(t.Context(), ds)), ds))
	want := []struct {
		term       string
		importance float64
		estimates  []float64
	}{{"side", 5, []float64{-5, 5}}, {"dose", 3 * math.Sqrt(2.0/3), []float64{-3, 0, 3}}, {"idle", 0, make([]float64, 24)}}
	same := func(a, b float64) bool { return math.Abs(a-b) < 1e-9 }
	for i, w := range want {
		if e := effects[i]; e.Term != w.term || !same(e.Importance, w.importance) || !slices.EqualFunc(e.Estimates, w.estimates, same) {
			t.Errorf("got %+v, want %+v", e, w)
		}
	}
	if levels := effects[0].Axes[0].Levels; !slices.Equal(levels, []string{"left", "right"}) {
		t.Errorf("the levels are %q", levels)
	}
	if _, err := Dependence(t.Context(), nil, ds); err == nil {
		t.Error("an empty model has effects")
	}
}
