package graph_test

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/mathext"
	G "gorgonia.org/gorgonia"

	"github.com/expit-go/expit/graph"
	"github.com/expit-go/expit/internal/compiler/engine"
	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/compiler/trace"
	"github.com/expit-go/expit/internal/compiler/trace/tracetest"
	"github.com/expit-go/expit/internal/data/rows"
)

// derivatives returns f at each x, and so many of its derivatives.
func derivatives(t *testing.T, f func(*G.Node) *G.Node, x []float64, count int) [][]float64 {
	t.Helper()
	program, err := trace.Function(func(x, _, _ *G.Node) (*G.Node, error) { return f(x), nil }).Lower("f", 1, 0)
	if err != nil {
		t.Fatal(err)
	}
	var b ir.Builder
	all := b.Import(program, nil)
	for i := range count {
		all = append(all, b.Tangent(func(v ir.Value) (ir.Value, bool) { return b.Const(1), v == b.Input(1) }, all[i])...)
	}
	if program, err = b.Program(all...); err != nil {
		t.Fatal(err)
	}
	out, err := engine.Map(t.Context(), program, &rows.Block{N: len(x), Cols: 1, Stride: 1, F64: x})
	if err != nil {
		t.Fatal(err)
	}
	return out
}

func TestSpecialFunctions(t *testing.T) {
	positive := []float64{1e-9, 0.01, 0.3, 0.499, 0.5, 1, 1.5, 2, 3.7, 8, 25}
	either := append([]float64{0, -1e-9, -0.3, -0.5, -2, -5}, positive...)
	bell := func(x float64) float64 { return 2 / math.SqrtPi * math.Exp(-x*x) }
	hazard := func(x float64) float64 { return bell(x) / math.Erfc(x) }
	for name, c := range map[string]struct {
		f     func(*G.Node) *G.Node
		x     []float64
		floor float64 // of the size that errors are relative to
		want  func(x float64) [3]float64
	}{
		"Lgamma": {graph.Lgamma, append(positive, 1e3, 1e12), 1, func(x float64) [3]float64 {
			y, _ := math.Lgamma(x)
			return [3]float64{y, mathext.Digamma(x), mathext.Zeta(2, x)}
		}},
		"Erf": {graph.Erf, either, 0, func(x float64) [3]float64 { return [3]float64{math.Erf(x), bell(x), -2 * x * bell(x)} }},
		"LogErfc": {graph.LogErfc, either, 1, func(x float64) [3]float64 {
			return [3]float64{math.Log(math.Erfc(x)), -hazard(x), hazard(x) * (2*x - hazard(x))}
		}},
		"Atan": {graph.Atan, append(either, -1e6, 1e200), 0, func(x float64) [3]float64 {
			return [3]float64{math.Atan(x), 1 / (1 + x*x), -2 * x / (1 + x*x) / (1 + x*x)}
		}},
	} {
		for order, values := range derivatives(t, c.f, c.x, 2) {
			for i, got := range values {
				want := c.want(c.x[i])[order]
				tolerance := 1e-14 * max(c.floor, math.Abs(want))
				if order > 0 {
					tolerance = 1e-9 * max(1, math.Abs(want)) // gonum's digamma has no more digits
				}
				if !(math.Abs(got-want) <= tolerance) {
					t.Errorf("derivative %d of %s at %g is %.17g, not %.17g", order, name, c.x[i], got, want)
				}
			}
		}
		t.Run(name, func(t *testing.T) {
			spec := after(func(x *G.Node) *G.Node { return c.f(graph.Add(graph.Square(x), 0.1)) }, 2, 2)
			tracetest.Build(t, spec, tracetest.Rows(21, 2, spec.Classes)).CheckGradient()
		})
	}
}

func TestDistributionFunctions(t *testing.T) {
	shares := []float64{0, 1e-6, 0.1, 0.45, 0.5, 0.55, 0.9, 1}
	for _, a := range []float64{0.05, 1, 7.5, 400, 3e6} {
		small := min(a, 1e4) // gonum's incomplete beta function loses its digits further on
		like := func(x *G.Node, c float64) *G.Node { return graph.Add(graph.Mul(x, 0), c) }
		gamma := derivatives(t, func(x *G.Node) *G.Node { return graph.GammaCDF(graph.Mul(x, 2*a), like(x, a)) }, shares, 0)[0]
		beta := derivatives(t, func(x *G.Node) *G.Node { return graph.BetaCDF(x, like(x, small), like(x, small+0.5)) }, shares, 0)[0]
		for i, x := range shares {
			if g, b := mathext.GammaIncReg(a, 2*a*x), mathext.RegIncBeta(small, small+0.5, x); !(math.Abs(gamma[i]-g) < 1e-7 && math.Abs(beta[i]-b) < 1e-7) {
				t.Errorf("at %g with parameter %g: %g and %g, not %g and %g", x, a, gamma[i], beta[i], g, b)
			}
		}
	}
}
