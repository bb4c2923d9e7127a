package curvature_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/internal/fitting/curvature"
	"github.com/expit-go/expit/internal/fitting/discriminative"
	"github.com/expit-go/expit/losses"
)

const rows, cols = 200, 4

// A table is weighted rows with a column of ones last, as θ has the intercept last.
type table struct {
	x       *mat.Dense
	w, y    []float64
	classes int
}

func newTable(classes int, edit func(row []float64)) table {
	rng, s := rand.New(rand.NewPCG(1, 2)), table{x: mat.NewDense(rows, cols+1, nil), classes: classes}
	for i := range rows {
		row := []float64{rng.NormFloat64(), 5 + rng.NormFloat64(), 10 * rng.Float64(), rng.NormFloat64(), 1}
		if edit != nil {
			edit(row)
		}
		s.x.SetRow(i, row)
		s.w, s.y = append(s.w, float64(1+i%3)), append(s.y, float64(i%classes))
	}
	return s
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func (s table) problem(t *testing.T, prior losses.Prior) (p curvature.Problem, theta []float64) {
	ds := must(must(data.FromDense(mat.DenseCopyOf(s.x.Slice(0, rows, 0, cols)).RawMatrix().Data, cols, s.y)).WithWeights(s.w))
	o := must(discriminative.Spec{Target: discriminative.Classes{}, Loss: losses.CrossEntropy{}, Prior: prior}.Objective(t.Context(), ds))
	for j := range o.Start {
		theta = append(theta, math.Sin(float64(j+1))/10)
	}
	return curvature.New(o.Problem), theta
}

// hessian is the closed form, Σ w·x·xᵀ ⊗ (diag(p) − p·pᵀ) plus the prior's, over Σ w.
func (s table) hessian(theta []float64, precision float64) *mat.Dense {
	k := len(theta) / (cols + 1)
	h := mat.NewDense(len(theta), len(theta), nil)
	for i, w := range s.w {
		p, x := make([]float64, s.classes), s.x.RawRowView(i)
		for j, v := range x {
			floats.AddScaled(p[s.classes-k:], v, theta[j*k:][:k])
		}
		for c, logSum := 0, floats.LogSumExp(p); c < len(p); c++ {
			p[c] = math.Exp(p[c] - logSum)
		}
		p = p[s.classes-k:]
		h.Apply(func(a, b int, sum float64) float64 {
			covariance := -p[a%k] * p[b%k]
			if a%k == b%k {
				covariance += p[a%k]
			}
			return sum + w*x[a/k]*x[b/k]*covariance
		}, h)
	}
	for j := range cols * k {
		h.Set(j, j, h.At(j, j)+precision)
	}
	h.Scale(1/floats.Sum(s.w), h)
	return h
}

func times(h mat.Matrix, v []float64) []float64 {
	var product mat.VecDense
	product.MulVec(h, mat.NewVecDense(len(v), v))
	return product.RawVector().Data
}

func same(t *testing.T, what string, got, want []float64, tol float64) {
	t.Helper()
	if !(floats.Distance(got, want, 2) <= tol*floats.Norm(want, 2)) {
		t.Errorf("%s = %.8g, want %.8g", what, got, want)
	}
}

func TestEachBasisInvertsTheHessian(t *testing.T) {
	for name, c := range map[string]struct {
		table
		precision float64
	}{
		"centred":  {newTable(2, nil), 0},
		"whitened": {newTable(2, func(x []float64) { x[3] = x[0] + 1e-5*x[3] }), 0},
		"a prior":  {newTable(2, nil), 30},
		"mixed":    {newTable(3, nil), 30},
	} {
		p, theta := c.problem(t, losses.L2(c.precision))
		h := c.hessian(theta, c.precision)
		// A softmax's Hessian has an inverse only for directions that sum to zero over the classes.
		v := slices.Clone(theta)
		if p.Softmax {
			p.Balance(v)
		}
		dense := must(p.Estimator(curvature.Plan{Structure: curvature.Dense, Rows: rows, Exact: true}).At(theta))
		solved := times(h, v)
		dense.Solve(solved)
		same(t, name+": the estimate's solution", solved, v, 1e-4)
		solved = times(h, v)
		must(p.Exact(theta)).Solve(solved)
		same(t, name+": H times the exact solution", times(h, solved), times(h, v), 1e-10)
	}
}

func TestTheRawMatrixIsTheHessianInCentredCoordinates(t *testing.T) {
	s := newTable(2, nil)
	p, theta := s.problem(t, losses.ElasticNet{L1: 1, L2: 30})
	e := p.Estimator(curvature.Plan{Structure: curvature.Dense, Rows: rows, Raw: true})
	centring := must(e.Centring(theta))
	same(t, "the way there and back", centring.ToTheta(centring.FromTheta(theta)), theta, 1e-14)
	n := len(theta)
	toTheta, want := mat.NewDense(n, n, nil), new(mat.Dense)
	for j := range n {
		unit := make([]float64, n)
		unit[j] = 1
		toTheta.SetCol(j, centring.ToTheta(unit))
	}
	want.Product(toTheta.T(), s.hessian(theta, 30), toTheta)
	same(t, "matrix", must(e.At(theta)).Matrix, want.RawMatrix().Data, 1e-10)
}

func TestBlocksAndTheDiagonal(t *testing.T) {
	s := newTable(3, nil)
	p, theta := s.problem(t, losses.L2(30))
	h, v := s.hessian(theta, 30), slices.Clone(theta)
	h.Apply(func(a, b int, x float64) float64 { return x * max(0, 1-math.Abs(float64(a%3-b%3))) }, h)
	solved := times(h, v)
	must(p.Estimator(curvature.Plan{Structure: curvature.Blocks}).At(theta)).Solve(solved)
	p.Balance(v)
	same(t, "the blocks' solution", solved, v, 1e-9)

	// With one column that varies, the diagonal of the centred Hessian is all of it.
	s = newTable(2, func(x []float64) { x[0], x[2], x[3] = 0, 0, 0 })
	o := must(discriminative.Spec{Target: discriminative.Classes{}, Loss: losses.CrossEntropy{}, Prior: losses.L2(30)}.Objective(t.Context(),
		must(must(data.FromDense(mat.Col(nil, 1, s.x), 1, s.y)).WithWeights(s.w))))
	product := times(s.hessian([]float64{0, 0.3, 0, 0, -1}, 30), []float64{0, 2, 0, 0, 7})
	solved = []float64{product[1], product[cols]}
	must(curvature.New(o.Problem).Estimator(curvature.Plan{}).At([]float64{0.3, -1})).Solve(solved)
	same(t, "the diagonal's solution", solved, []float64{2, 7}, 1e-9)
}

func TestLogDetAndItsGradient(t *testing.T) {
	const step = 1e-5
	s := newTable(2, nil)
	p, theta := s.problem(t, nil)
	logDet := func(j int, by float64) float64 {
		moved := slices.Clone(theta)
		moved[j] += by
		return math.Log(mat.Det(s.hessian(moved, 0)))
	}
	var want []float64
	for j := range theta {
		want = append(want, (logDet(j, step)-logDet(j, -step))/(2*step))
	}
	h := must(p.Exact(theta))
	got, rank := h.LogDet()
	same(t, "log determinant and rank", []float64{got, float64(rank)}, []float64{logDet(0, 0), cols + 1}, 1e-11)
	same(t, "gradient", must(h.LogDetGradient()), want, 1e-7)
}

func TestDroppingAnAliasChangesNoScore(t *testing.T) {
	s := newTable(2, func(x []float64) { x[3] = 2*x[0] - x[2] + 3 })
	for name, drop := range map[string]func(p curvature.Problem, theta []float64) []curvature.Alias{
		"in the basis": func(p curvature.Problem, theta []float64) []curvature.Alias {
			must(p.Exact(theta))
			return p.DropAliased(theta)
		},
		"among some": func(p curvature.Problem, theta []float64) []curvature.Alias {
			return must(p.DropAliasedAmong([]int{0, 1, 3, 4}, theta))
		},
	} {
		p, theta := s.problem(t, nil)
		scores := times(s.x, theta)
		if aliases := drop(p, theta); len(aliases) != 1 || aliases[0].Feature != 4 || !slices.Equal(aliases[0].With, []int{0, 1, 3}) || theta[3] != 0 {
			t.Errorf("%s: aliases %v, θ %v", name, aliases, theta)
		}
		same(t, name+": scores", times(s.x, theta), scores, 1e-12)
	}
}
