package pairs

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

const plenty = 1200 // weights

// table draws numbers between 0 and 1, which share a common part, and the residuals of a normal target whose mean was left out.
func table(seed uint64, rows, cols int, common float64, mean func(x []float64) float64) ([]Column, Residuals) {
	const knots = 32
	rng, x := rand.New(rand.NewPCG(seed, 0)), make([][]float64, rows)
	r := Residuals{Scores: 1, Curvatures: slices.Repeat([]float64{1}, rows), Observations: slices.Repeat([]float64{1}, rows)}
	for i := range x {
		shared := rng.NormFloat64()
		for range cols {
			x[i] = append(x[i], math.Erfc(-(math.Sqrt(common)*shared+math.Sqrt(1-common)*rng.NormFloat64())/math.Sqrt2)/2)
		}
		r.Slopes = append(r.Slopes, -mean(x[i])-rng.NormFloat64())
	}
	columns := make([]Column, cols)
	for j := range columns {
		columns[j] = NewColumn(rows, knots, true, func(row int) int { return int(knots * x[row][j]) })
	}
	return columns, r
}

func find(t *testing.T, columns []Column, r Residuals, mostWeights int) []Pair {
	t.Helper()
	found, err := Find(t.Context(), columns, r, mostWeights)
	if err != nil {
		t.Fatal(err)
	}
	return found
}

func product(u, v float64) float64 { return (2*u - 1) * (2*v - 1) }

// Where there is nothing to find, a Bayes factor has a mean of 1. By Markov's inequality it then passes 10 at most a tenth of the time.
// The product of two columns that correlate is much like the square of one, so such a curve must not count.
func TestCurvesAndNoiseAreNoInteraction(t *testing.T) {
	const tables = 200
	passed, found := 0, 0
	for seed := range uint64(tables) {
		columns, r := table(seed, 500, 2, 0.8, func(x []float64) float64 { return 2 * product(x[0], x[0]) })
		gains, _ := (&search{r, columns, r.pearson()}).test(Pair{0, 1, firstIntervals})
		if gains[firstIntervals] > math.Log(10) {
			passed++
		}
		columns, r = table(seed, 500, 8, 0.5, func([]float64) float64 { return 0 })
		found += len(find(t, columns, r, plenty))
	}
	if passed > tables/10 || found > tables/10 {
		t.Errorf("of %d tables, %d passed a curve for a pair; noise gave %d pairs", tables, passed, found)
	}
}

func TestASurfaceIsTakenOnce(t *testing.T) {
	columns, r := table(1, 3000, 3, 0, func(x []float64) float64 { return product(x[0], x[1]) })
	if found := find(t, append(columns, columns[1]), r, plenty); len(found) != 1 || found[0].A != 0 || found[0].B != 1 {
		t.Errorf("beside a copy of a column, found %v", found)
	}
}

func TestSurfacesAreAsFineAsNeededAndAffordable(t *testing.T) {
	mean := func(x []float64) float64 {
		return product(x[0], x[1]) + product(x[2], x[3]) + math.Cos(9*math.Pi*x[2])*math.Cos(2*math.Pi*x[3])
	}
	for _, mostWeights := range []int{plenty, 100, 20, 10} {
		columns, r := table(2, 5000, 5, 0, mean)
		found, weights := find(t, columns, r, mostWeights), 0
		for _, p := range found {
			weights += (p.Intervals + 1) * (p.Intervals + 1)
		}
		if weights > mostWeights || len(found) != min(2, mostWeights/16) {
			t.Fatalf("with at most %d weights, found %v", mostWeights, found)
		}
		slices.SortFunc(found, func(p, q Pair) int { return p.A - q.A })
		if mostWeights == plenty && (found[0].Intervals > 4 || found[1].Intervals < 9) {
			t.Errorf("a plain product, and one with nine half waves, got %v", found)
		}
	}
}

// A product of size s takes s²/18 from each row's loss. Both of these are far beyond chance.
func TestAPairMustBeWorthAFit(t *testing.T) {
	for size, want := range map[float64]int{0.025: 0, 0.06: 1} {
		columns, r := table(5, 600_000, 2, 0, func(x []float64) float64 { return size * product(x[0], x[1]) })
		if found := find(t, columns, r, plenty); len(found) != want {
			t.Errorf("at size %v, found %v", size, found)
		}
	}
}

func TestCountsAreRepeatedRows(t *testing.T) {
	const times = 3
	columns, r := table(3, 300, 2, 0, func(x []float64) float64 { return product(x[0], x[1]) })
	repeated := Residuals{slices.Repeat(r.Slopes, times), slices.Repeat(r.Curvatures, times), 1, slices.Repeat(r.Observations, times)}
	longer := slices.Clone(columns)
	for j := range longer {
		longer[j].of = slices.Repeat(longer[j].of, times)
	}
	for i := range r.Slopes {
		r.Slopes[i], r.Curvatures[i], r.Observations[i] = times*r.Slopes[i], times, times
	}
	got, _ := (&search{r, columns, r.pearson()}).test(Pair{0, 1, firstIntervals})
	want, _ := (&search{repeated, longer, repeated.pearson()}).test(Pair{0, 1, firstIntervals})
	if !slices.EqualFunc(got, want, func(x, y float64) bool { return math.Abs(x-y) < 1e-8 }) {
		t.Errorf("counts gain %v, and repeated rows %v", got, want)
	}
}

func TestNothingLeftToExplain(t *testing.T) {
	columns, r := table(4, 100, 3, 0, func([]float64) float64 { return 0 })
	clear(r.Slopes)
	columns = append(columns, NewColumn(100, 1, false, func(int) int { return 0 }), NewColumn(100, 3, false, func(int) int { return -1 }))
	if found := find(t, columns, r, plenty); found != nil {
		t.Errorf("found %v", found)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Find(ctx, columns, r, plenty); !errors.Is(err, context.Canceled) {
		t.Errorf("once cancelled, got %v", err)
	}
}

// Classes that hardly overlap leave most cells with next to no curvature. A step towards
// the least squares surface can only lower the sum of the squared standardised residuals.
func TestCellsWithoutCurvatureKeepTheResidualsSound(t *testing.T) {
	squares := func(r Residuals) (sum float64) {
		for i, slope := range r.Slopes {
			sum += slope * slope / r.Curvatures[i]
		}
		return sum
	}
	for seed := range uint64(200) {
		columns, r := table(seed, 500, 2, 0.8, func(x []float64) float64 { return product(x[0], x[1]) })
		for i := range r.Slopes {
			r.Curvatures[i] = math.Exp(-float64(columns[0].of[i] + columns[1].of[i]))
			r.Slopes[i] *= math.Sqrt(r.Curvatures[i])
		}
		before, s, p := squares(r), &search{r, columns, r.pearson()}, Pair{0, 1, 10}
		_, effects := s.test(p)
		if s.subtract(p, effects); !(squares(r) <= before) {
			t.Fatalf("seed %d: the squares rose from %v to %v", seed, before, squares(r))
		}
	}
}
