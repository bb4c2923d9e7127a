package layers_test

import (
	"math"
	"slices"
	"testing"

	"github.com/expit-go/expit/internal/compiler/trace/tracetest"
	"github.com/expit-go/expit/layers"
)

func TestRampsRiseBetweenQuantiles(t *testing.T) {
	// The knots are 0, 2 and 10, and the mean and deviation are 4 and √14.8. The second column is an indicator, and the third constant.
	x := []float64{0, 1, 2, 7, 10}
	b := tracetest.Dense(3, 0, 0, 5, 1, 1, 5, 2, 0, 5, 7, 0, 5, 10, 0, 5)
	var want []float64
	for i, v := range x {
		first, second := min(v/2, 1)-3.5/5, max(v-2, 0)/8-1.625/5
		want = append(want, 0.7/math.Sqrt2*first, 0.7/math.Sqrt2*second, (v-4)/math.Sqrt(14.8), 0.7*(b.F64[3*i+1]-0.2), 0)
	}
	tracetest.Near(t, "ramps", result(t, layers.Ramps(2, 0), 5, b), want, 1e-14)
}

func TestRampsSpendFewKnotsOnASpike(t *testing.T) {
	x := make([]float64, 1000)
	for i := range 100 {
		x[i] = math.Exp(float64(i))
	}
	// The spike counts as 1/20 and the rest as 1/10, so there are 20·0.15^0.75, or 5, steps. The first lies within the spike.
	const width = 4 + 1 // with the wide ramp
	got := result(t, layers.Ramps(20, 0), width, tracetest.Dense(1, x...))
	for _, v := range got {
		if !(math.Abs(v) <= 4) {
			t.Fatalf("a ramp is %v", v)
		}
	}
}

func TestGradientOfCurves(t *testing.T) {
	f := layers.Chain(layers.Ramps(3, 2), layers.Tanh, layers.Output())
	tracetest.Build(t, tracetest.Spec(f, 2, 3), tracetest.Rows(35, 2, 3)).CheckGradient()
}

func TestTameShortensOnlyHeavyTails(t *testing.T) {
	var x []float64
	for i := range 101 {
		x = append(x, float64(i), float64(i))
	}
	x[201] = 1e6
	// The second column has its median at 50, and its middle from 5 to 95: 4 units of 22.5.
	got := result(t, layers.Tame(), 2, tracetest.Dense(2, x...))
	tracetest.Near(t, "rows", slices.Concat(got[:2], got[40:42], got[200:]), []float64{0, -2 - math.Log1p(5/22.5), 20, -30 / 22.5, 100, 2 + math.Log1p((1e6-95)/22.5)}, 1e-14)
	squares := result(t, layers.Polynomial(2, layers.Tame()), 5, tracetest.Dense(2, x...))[500:]
	tracetest.Near(t, "terms", squares, []float64{100, 1e6, 1e4, 100 * got[201], got[201] * got[201]}, 1e-14)
}
