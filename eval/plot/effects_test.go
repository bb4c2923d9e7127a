package plot

import (
	"io"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/plot/plotter"

	"github.com/expit-go/expit"
	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/models"
)

func TestEffectsOfPairsFollowTheirAxes(t *testing.T) {
	m := must(models.Regression{}.Fit(t.Context(), must(data.FromDense([]float64{1, 2, 3}, 1, []float64{1, 3, 2}))))
	side, dose := expit.Axis{Column: "side", Levels: []string{"left", "right"}}, expit.Axis{Column: "dose", Values: []float64{0, 1, 2}}
	pictures := must(Effects(m, []expit.Effect{
		{Term: "side:dose", Axes: []expit.Axis{side, dose}, Estimates: []float64{1, 2, 3, 40, 50, 60}, StdErrors: make([]float64, 6)},
		{Term: "dose:side", Axes: []expit.Axis{dose, side}, Estimates: []float64{1, 40, 2, 50, 3, 60}, StdErrors: make([]float64, 6)},
		{Term: "side:side", Axes: []expit.Axis{side, side}, Estimates: []float64{1, 4, 3, 2}, StdErrors: make([]float64, 4)},
	}))
	for _, p := range pictures[:2] {
		last := p.layers[len(p.layers)-1].(*plotter.Line).XYs
		if !slices.Equal(last, plotter.XYs{{X: 0, Y: 1}, {X: 1, Y: 2}, {X: 2, Y: 3}}) || p.legend[1].name != "left" {
			t.Errorf("%s: the curve of %q is %v", p.Title, p.legend[1].name, last)
		}
	}
	if names := pictures[2].y.names; !slices.Equal(names, []string{"left, left", "right, right", "right, left", "left, right"}) {
		t.Errorf("from the bottom, the lines are %q", names)
	}
	ranking := must(Importance([]expit.Effect{{Term: "a", Importance: 2}, {Term: "a", Importance: 2}, {Term: "b"}}))
	if err := Grid(2, append(pictures, ranking)...).WriteSVG(io.Discard); err != nil || !slices.Equal(ranking.y.names, []string{"b", "a"}) {
		t.Error(err, ranking.y.names)
	}
	if _, err := Effects(m, []expit.Effect{{Term: "short", Axes: []expit.Axis{dose}}}); err == nil {
		t.Error("an effect without estimates was drawn")
	}
}

func TestScaledCoefficientsHaveNoUnits(t *testing.T) {
	// The columns have deviations of 500 and 0.5, and slopes of −0.001 and 3.
	ds := must(data.FromDense([]float64{1e9, 0, 1e9 + 1000, 0, 1e9, 1, 1e9 + 1000, 1}, 2, []float64{0, -1, 3, 2}))
	p := must(ScaledCoefficients(t.Context(), must(models.Regression{}.Fit(t.Context(), ds)), ds))
	if math.Abs(p.x.min+0.5) > 1e-6 || math.Abs(p.x.max-1.5) > 1e-6 {
		t.Errorf("they are %v and %v", p.x.min, p.x.max)
	}
}
