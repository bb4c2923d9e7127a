package models_test

import (
	"errors"
	"flag"
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/expit-go/expit"
	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/losses"
	"github.com/expit-go/expit/models"
	"github.com/expit-go/expit/optimizers"
)

var awkwardSeeds = flag.Uint64("awkward", 150, "the number of awkward tables that the solver is tried on")

// An awkwardTable has outliers, offsets, near-copies of columns, rare flags, wild weights or sorted rows.
type awkwardTable struct {
	columns [][]float64
	y, w    []float64
	classes int // 0 for a regression
}

func drawAwkward(seed uint64) awkwardTable {
	rng := rand.New(rand.NewPCG(seed, 11))
	power := func(lo, hi float64) float64 { return math.Pow(10, lo+(hi-lo)*rng.Float64()) }
	n := int(power(1.1, 2.2))
	a := awkwardTable{y: make([]float64, n), w: slices.Repeat([]float64{1}, n), classes: []int{0, 2, 2, 2, 3, 4}[rng.IntN(6)]}
	scores, signal := make([]float64, n*max(1, a.classes)), power(-0.5, 1)
	var last []float64
	for range 1 + rng.IntN(5) {
		x, kind, nearness := make([]float64, n), rng.IntN(6), power(-5, -2)
		for i := range x {
			switch x[i] = rng.NormFloat64(); {
			case kind == 0:
				x[i] = math.Floor(rng.Float64() + 3/float64(n))
			case kind == 1:
				x[i] = math.Round(x[i])
			case kind == 2 && last != nil:
				x[i] = last[i] + nearness*x[i]
			}
		}
		last = slices.Clone(x)
		for score := range slices.Chunk(scores, n) {
			floats.AddScaled(score, signal*rng.NormFloat64(), x)
		}
		switch rng.IntN(5) {
		case 0:
			x[rng.IntN(n)] = math.Round(power(2, 8))
		case 1:
			floats.AddConst(math.Round(power(2, min(9, 11+math.Log10(nearness)))), x)
		}
		floats.Scale(math.Exp2(float64(rng.IntN(41)-20)*float64(rng.IntN(2))), x)
		a.columns = append(a.columns, x)
	}
	for i := range a.y {
		a.y[i] = scores[i] + rng.NormFloat64()
		for c, best := 0, math.Inf(-1); c < a.classes; c++ {
			if score := scores[c*n+i] - math.Log(rng.ExpFloat64()); score > best {
				a.y[i], best = float64(c), score
			}
		}
	}
	for c := range a.classes { // so that each class has a row
		a.y[c] = float64(c)
	}
	if spread, unit := 3*rng.Float64(), power(-3, 3); rng.IntN(3) == 0 {
		for i := range a.w {
			a.w[i] = unit * power(-spread, spread)
		}
	}
	if order := make([]int, n); rng.IntN(3) == 0 {
		floats.ArgsortStable(slices.Clone(a.y), order)
		for _, v := range append(slices.Clone(a.columns), a.y, a.w) {
			for i, from := 0, slices.Clone(v); i < n; i++ {
				v[i] = from[order[i]]
			}
		}
	}
	return a
}

func (a awkwardTable) dataset() *data.Dataset {
	var x []float64
	for i := range a.y {
		for _, column := range a.columns {
			x = append(x, column[i])
		}
	}
	return must(dense(x, a.y...).WithWeights(a.w))
}

// separated decides in exact arithmetic. By Stiemke's lemma no direction separates just if the margins'
// gradients cancel under some multipliers of at least 1, which the first phase of the simplex method looks for.
func (a awkwardTable) separated() bool {
	var tableau [][]*big.Int // a line for each parameter, with the right side last
	for _, column := range append(slices.Clone(a.columns), slices.Repeat([]float64{1}, len(a.y))) {
		shift := 0
		for _, x := range column {
			_, exponent := math.Frexp(x)
			shift = max(shift, 53-exponent)
		}
		for c := 1; c < a.classes; c++ {
			line, right := []*big.Int{}, new(big.Int)
			for i, y := range a.y {
				for rival := range a.classes {
					cell, _ := big.NewFloat(math.Ldexp(column[i], shift)).Int(nil)
					if rival == int(y) {
						continue
					} else if rival == c {
						cell.Neg(cell)
					} else if int(y) != c {
						cell.SetInt64(0)
					}
					line = append(line, cell)
					right.Sub(right, cell)
				}
			}
			line = append(line, right)
			for i, sign := 0, big.NewInt(int64(right.Sign()|1)); i < len(line); i++ {
				line[i].Mul(line[i], sign)
			}
			tableau = append(tableau, line)
		}
	}
	return !feasible(tableau)
}

// feasible reports whether A·x = b, where b ≥ 0, has a solution x ≥ 0. It pivots without fractions.
func feasible(tableau [][]*big.Int) bool {
	right := len(tableau[0]) - 1
	cost := make([]*big.Int, right+1)
	for j := range cost {
		cost[j] = new(big.Int)
		for _, line := range tableau {
			cost[j].Add(cost[j], line[j])
		}
	}
	times := func(a, b *big.Int) *big.Int { return new(big.Int).Mul(a, b) }
	for divisor := big.NewInt(1); cost[right].Sign() > 0; {
		enter := slices.Index(cost, slices.MaxFunc(cost[:right], (*big.Int).Cmp))
		if cost[enter].Sign() <= 0 {
			return false
		}
		var pivot []*big.Int
		for _, line := range tableau {
			if line[enter].Sign() > 0 && (pivot == nil || times(line[right], pivot[enter]).Cmp(times(pivot[right], line[enter])) < 0) {
				pivot = line
			}
		}
		for _, line := range append(slices.Clip(tableau), cost) {
			for j, factor := 0, line[enter]; j <= right && &line[0] != &pivot[0]; j++ {
				cell := times(line[j], pivot[enter])
				line[j] = cell.Quo(cell.Sub(cell, times(factor, pivot[j])), divisor)
			}
		}
		divisor = pivot[enter]
	}
	return true
}

// shortfall returns the most that a Newton step in one coefficient, about its column's centre, would take off the objective.
func (a awkwardTable) shortfall(m *expit.Model, prior losses.ElasticNet) (worst float64) {
	pred, n := must(m.Predict(a.dataset())), len(a.y)
	coefficients, scores := must(m.Param("w")).Values, len(must(m.Param("b")).Values)
	for c := range scores {
		slopes, curvatures := make([]float64, n), slices.Clone(a.w)
		for i, y := range a.y {
			if a.classes == 0 {
				slopes[i] = a.w[i] * (pred.Value(i) - y)
				continue
			}
			class := a.classes - scores + c
			p := pred.Proba(i)[class]
			if curvatures[i] *= p*(1-p) + 1e-15; int(y) == class {
				p--
			}
			slopes[i] = a.w[i] * p
		}
		worst = max(worst, math.Pow(floats.Sum(slopes), 2)/floats.Sum(curvatures))
		j := 0
		for _, column := range a.columns {
			if slices.Min(column) == slices.Max(column) && len(coefficients) < len(a.columns)*scores {
				continue // the model left it out
			}
			w, centre := coefficients[j*scores+c], stat.Mean(column, curvatures)
			g, h := prior.L2*w, prior.L2+1e-300
			for i, x := range column {
				g, h = g+slopes[i]*(x-centre), h+curvatures[i]*(x-centre)*(x-centre)
			}
			to := w - g/h
			to -= min(max(to, -prior.L1/h), prior.L1/h)
			worst = max(worst, -g*(to-w)-h*(to-w)*(to-w)/2-prior.L1*(math.Abs(to)-math.Abs(w)))
			j++
		}
	}
	return worst
}

func TestVerdictsOnAwkwardTables(t *testing.T) {
	separations := 0
	seeds := []uint64{428, 485, 800, 1548, 1772, 2937} // a softmax with far outliers, on which rounding misleads
	for seed := range *awkwardSeeds {
		seeds = append(seeds, seed)
	}
	for _, seed := range seeds {
		a, strength := drawAwkward(seed), math.Pow(10, float64(seed%5)-3)
		if !slices.ContainsFunc(a.columns, func(x []float64) bool { return slices.Min(x) < slices.Max(x) }) {
			continue
		}
		for i, prior := range []losses.ElasticNet{{}, {L2: strength}, {L1: strength}, {L1: strength, L2: strength}} {
			t.Run(fmt.Sprint(seed, "-", i), func(t *testing.T) {
				var spec expit.Fitter = models.Logistic{Prior: prior}
				if a.classes == 0 {
					spec = models.Regression{Prior: prior}
				}
				m, err := spec.Fit(t.Context(), a.dataset())
				switch want := i == 0 && a.classes > 0 && a.separated(); {
				case want != errors.As(err, new(*models.SeparationError)) || !want && err != nil:
					t.Errorf("%d rows, %d classes: separated is %t, and the error %v", len(a.y), a.classes, want, err)
				case want:
					separations++
				default:
					rounding := 0x1p-52 * floats.Norm(must(m.Param("b")).Values, math.Inf(1)) // of the scores
					near(t, "share of the objective left to gain", a.shortfall(m, prior)/m.Report().Objective, 0, 1e-8+rounding*rounding*floats.Sum(a.w)/m.Report().Objective)
				}
			})
		}
	}
	t.Logf("%d of %d tables are separated", separations, len(seeds))
}

// One cell holds a file's fill value. If its row then lies on its own side, the row costs nothing, and the optimum is that of the
// other rows. If not, its column is held at 0, and the optimum is that of the other rows without the column.
func TestFillValueDoesNotEndAFitEarly(t *testing.T) {
	const rows = 300
	kinds := []struct {
		name         string
		cols, values int
		spec         expit.Fitter
		against      []float64 // fill values on the wrong side; in a softmax the column would still serve the other classes
	}{
		{"no prior", 3, 2, models.Logistic{}, []float64{-1e12, -1e20}},
		{"softmax", 3, 3, models.Logistic{Prior: losses.L2(1)}, nil},
		{"lasso", 3, 2, models.Logistic{Prior: losses.L1(1)}, []float64{-1e20}},
		{"newton", 3, 2, models.Logistic{Optimizer: optimizers.Newton{}}, []float64{-1e20}},
		{"wide", 1500, 2, models.Logistic{Prior: losses.L2(10)}, []float64{-1e12}},
		{"wide lasso", 1500, 2, models.Logistic{Prior: losses.L1(20)}, nil},
		{"counts", 3, 5, models.Regression{Loss: losses.Poisson{}}, []float64{-1e20}},
	}
	for _, kind := range kinds {
		rng := rand.New(rand.NewPCG(1, 2))
		var x, y, without []float64
		for i := range rows {
			for range kind.cols {
				x = append(x, rng.NormFloat64())
			}
			row := x[i*kind.cols:]
			share := 1 / (1 + math.Exp(2*row[0]+row[1]+2*rng.NormFloat64()))
			y, without = append(y, math.Floor(share*float64(kind.values))), append(without, row[1:]...)
		}
		y[0] = 0
		others := must(kind.spec.Fit(t.Context(), dense(x[kind.cols:], y[1:]...))).Report().Objective
		held := must(kind.spec.Fit(t.Context(), dense(without[kind.cols-1:], y[1:]...))).Report().Objective
		for _, fill := range append(kind.against, 1e12, 1e20, math.MaxFloat32) {
			t.Run(fmt.Sprint(kind.name, " ", fill), func(t *testing.T) {
				want := others
				if x[0] = fill; fill < 0 {
					want = held
				}
				m, err := kind.spec.Fit(t.Context(), dense(x, y...))
				if err != nil {
					t.Fatal(err)
				}
				near(t, "objective", m.Report().Objective, want, 1e-6*math.Abs(want))
			})
		}
	}
}
