package linalg

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"
)

// Each row of the data meets one level of two tables, and a few dense columns.
func TestSparseFactorAgainstGonum(t *testing.T) {
	const first, second, dense = 300, 90, 4
	const n = first + second + dense
	for name, c := range map[string]struct {
		level func(of int, rng *rand.Rand) int
		head  int
	}{
		"nested":  {func(of int, _ *rand.Rand) int { return of % second }, first + second},
		"crossed": {func(_ int, rng *rand.Rand) int { return rng.IntN(second) }, first},
	} {
		rng, planner := rand.New(rand.NewPCG(1, 2)), NewPlanner(n, 0, first+second)
		var rows []Vector
		for i := range 1500 {
			row := Vector{Index: []int32{int32(i % first), int32(first + c.level(i%first, rng)), n - 4, int32(n - 1 - i%3)}}
			for range row.Index {
				row.Values = append(row.Values, rng.NormFloat64())
			}
			rows = append(rows, row)
			planner.Meet(row.Index)
		}
		m, want := NewSymmetric(planner.Plan([]int{first, first + second})), mat.NewSymDense(n, nil)
		if m.Head != c.head {
			t.Errorf("%s: %d rows are sparse", name, m.Head)
		}
		for _, row := range rows {
			m.AddOuter(0.5, row, row, nil)
			for a, i := range row.Index {
				for b, j := range row.Index[a:] {
					want.SetSym(int(i), int(j), want.At(int(i), int(j))+0.5*row.Values[a]*row.Values[a+b])
				}
			}
		}
		var reference mat.Cholesky
		var inverse mat.SymDense
		if !reference.Factorize(want) || reference.InverseTo(&inverse) != nil {
			t.Fatal("the matrix is singular")
		}
		factor, err := m.Factor(t.Context(), 0)
		if err != nil {
			t.Fatal(err)
		}
		z, err := factor.Inverse(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		same := func(what string, got, want float64) {
			if !(math.Abs(got-want) < 1e-9) {
				t.Fatalf("%s: %s is %v, not %v", name, what, got, want)
			}
		}
		logDet, _ := factor.LogDet()
		same("the log determinant", logDet, reference.LogDet())
		x := slices.Repeat([]float64{1}, n)
		factor.Forward(x)
		factor.Back(x)
		for i := range x {
			same("a solution", x[i], mat.Sum(mat.NewVecDense(n, mat.Row(nil, i, &inverse))))
		}
		places := []int32{n - 4, n - 1}
		columns, err := factor.CornerColumns(t.Context(), places)
		if err != nil || len(columns) != n*len(places) {
			t.Fatal(len(columns), err)
		}
		for cell, x := range columns {
			same("a column's cell", x, inverse.At(cell/len(places), int(places[cell%len(places)])))
		}
		for _, row := range rows {
			product := make([]float64, len(row.Index))
			z.Times(product, row, nil)
			for a, i := range row.Index {
				var sum float64
				for b, j := range row.Index {
					sum += inverse.At(int(i), int(j)) * row.Values[b]
				}
				same("a product with the inverse", product[a], sum)
			}
		}
	}
}
