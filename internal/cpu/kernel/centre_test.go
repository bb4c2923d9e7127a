package kernel

import "testing"

func TestCentre(t *testing.T) { bothWidths(t, testCentre[float32], testCentre[float64]) }

func testCentre[F Float](t *testing.T) {
	const rows, groups = 9, 3
	r := newRand()
	for cols := range longest {
		n := r.IntN(60)
		g := Grouped[F]{Stride: cols + r.IntN(3), Cols: cols, Weight: pad[F](r, n, small).data}
		g.Data = pad[F](r, (rows-1)*g.Stride+cols, small).data
		for range n {
			g.Pick, g.Group = append(g.Pick, r.Int32N(rows)), append(g.Group, r.Int32N(groups))
		}
		centres := pad[F](r, groups*cols, small).data
		for key, run := range []func(out, sums, centres []F, g Grouped[F]){centreRows: CentreRows[F], centreSquares: CentreSquares[F]} {
			out, sums := pad[F](r, []int{centreRows: n, centreSquares: groups}[key]*cols, small), pad[F](r, groups*cols, small)
			wantOut, wantSums := out.clone(), sums.clone()
			run(out.data, sums.data, centres, g)
			g.centreGo(key, wantOut.data, wantSums.data, centres)
			requireClose(t, out, wantOut, 0, "out", key, cols)
			requireClose(t, sums, wantSums, 0, "sums", key, cols)
		}
	}
}
