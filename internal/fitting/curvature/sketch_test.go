package curvature_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/internal/fitting/curvature"
	"github.com/expit-go/expit/internal/fitting/discriminative"
	"github.com/expit-go/expit/losses"
)

// The columns share three factors and come in close pairs, so the diagonal would leave a condition of over 10,000.
func TestASketchIsCloseToTheHessianOfFactorsAndNeighbours(t *testing.T) {
	const n, d, precision = 2000, 150, 1e-3
	for name, unit := range map[string]func(j int, x float64) float64{
		"plain":        func(_ int, x float64) float64 { return x },
		"units":        func(j int, x float64) float64 { return (x + 20) * math.Pow(10, float64(j%5)) },
		"past float32": func(_ int, x float64) float64 { return x + 1e4 },
	} {
		rng, x, y := rand.New(rand.NewPCG(3, 4)), mat.NewDense(n, d+1, nil), make([]float64, n)
		for i := range n {
			a, b, c, pair := rng.NormFloat64(), rng.NormFloat64(), rng.NormFloat64(), 0.0
			for j := range d {
				if j%2 == 0 {
					pair = rng.NormFloat64()
				}
				x.Set(i, j, unit(j, 3*a+3*b*math.Sin(float64(j))+3*c*math.Cos(float64(j*j))+pair+rng.NormFloat64()/5))
			}
			x.Set(i, d, 1)
			y[i] = float64(i % 2)
		}
		var h mat.Dense // at θ = 0 every row's curvature is ¼
		h.Mul(x.T(), x)
		h.Scale(0.25/n, &h)
		for j := range d {
			h.Set(j, j, h.At(j, j)+precision/n)
		}
		ds := must(data.FromDense(mat.DenseCopyOf(x.Slice(0, n, 0, d)).RawMatrix().Data, d, y))
		o := must(discriminative.Spec{Target: discriminative.Classes{}, Loss: losses.CrossEntropy{}, Prior: losses.L2(precision)}.Objective(t.Context(), ds))
		solve := must(curvature.New(o.Problem).Estimator(curvature.Plan{}).At(make([]float64, d+1))).Solve
		for j := range d + 1 {
			solve(h.RawRowView(j))
		}
		var eigen mat.Eigen
		if !eigen.Factorize(&h, mat.EigenNone) {
			t.Fatal(name, "has no eigenvalues")
		}
		for _, value := range eigen.Values(nil) {
			if !(real(value) > 0.1 && real(value) < 4) {
				t.Errorf("%s: the preconditioned Hessian has the eigenvalue %.3g", name, value)
			}
		}
	}
}
