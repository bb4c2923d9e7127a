package gaussian

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distmv"

	"github.com/expit-go/expit/internal/compiler/engine"
	"github.com/expit-go/expit/internal/compiler/ir"
	"github.com/expit-go/expit/internal/data/rows"
	"github.com/expit-go/expit/internal/model"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func agree(t *testing.T, what string, got, want []float64, tol float64) {
	t.Helper()
	if len(got) != len(want) || !floats.EqualApprox(got, want, tol) {
		t.Errorf("%s = %.12g, want %.12g", what, got[:min(len(got), 6)], want[:min(len(want), 6)])
	}
}

func name(j int) string { return fmt.Sprint(j) }

// correlated draws weighted rows of k classes, whose columns share one factor and differ in units.
func correlated(seed uint64, n, d, k int) *rows.Block {
	rng := rand.New(rand.NewPCG(seed, 0))
	b := &rows.Block{N: n, Cols: d, Stride: d}
	for i := range n {
		factor := rng.NormFloat64()
		for j := range d {
			b.F64 = append(b.F64, (factor+rng.NormFloat64()+math.Cos(float64(i%k*j)))*float64(1+j%5))
		}
		b.Y, b.W = append(b.Y, float64(i%k)), append(b.W, 0.5+rng.Float64())
	}
	return b
}

// classMoments is the textbook's weighted mean and covariance of one class.
func classMoments(b *rows.Block, c int) (weight float64, mean []float64, cov *mat.SymDense) {
	w := slices.Clone(b.W)
	for i := range w {
		if int(b.Y[i]) != c {
			w[i] = 0
		}
	}
	x, weight, cov := mat.NewDense(b.N, b.Cols, b.F64), floats.Sum(w), new(mat.SymDense)
	for j := range b.Cols {
		mean = append(mean, stat.Mean(mat.Col(nil, j, x), w))
	}
	stat.CovarianceMatrix(cov, x, w)
	cov.ScaleSym((weight-1)/weight, cov)
	return weight, mean, cov
}

func TestMomentsAgainstClosedForms(t *testing.T) {
	const n, d, k = 900, 5, 3
	for _, offset := range []float64{0, 1e6} {
		b := correlated(1, n, d, k)
		floats.AddConst(offset, b.F64)
		var weights, means, full, diagonal []float64
		tied := make([]float64, d*d)
		for c := range k {
			weight, mean, cov := classMoments(b, c)
			weights, means, full = append(weights, weight), append(means, mean...), append(full, mat.DenseCopyOf(cov).RawMatrix().Data...)
			floats.AddScaled(tied, weight/floats.Sum(b.W), full[c*d*d:])
			for j := range d {
				diagonal = append(diagonal, cov.At(j, j))
			}
		}
		for form, want := range map[Form][]float64{Full: full, Diagonal: diagonal, Tied: tied} {
			m := must(Measure(t.Context(), b, Query{Layout: Layout{form, k, d}, Name: name}))
			agree(t, "weights", m.Weights, weights, 1e-13)
			agree(t, "means", m.Means, means, 1e-13)
			agree(t, "covariances", m.Cov, want, 1e-11)
		}
	}
}

func TestMissingCellsAreTakenOutOfTheSums(t *testing.T) {
	const fill = 10
	b := &rows.Block{N: 4, Cols: 1, Stride: 1, F64: []float64{1, fill, 2, 6}, W: []float64{2, 5, 1, 1}}
	m := must(Measure(t.Context(), b, Query{Layout: Layout{Diagonal, 1, 1}, Absent: []float64{5}, Fill: []float64{fill}, Name: name}))
	agree(t, "mean and variance", []float64{m.Means[0], m.Cov[0]}, []float64{2.5, 4.25}, 1e-13)
}

// regularised gives each class's covariance by the dense formulas, with the first columns as indicators.
func regularised(b *rows.Block, form Form, k, indicators int, o Options) (means [][]float64, covs []*mat.SymDense) {
	d, pooled := b.Cols, mat.NewSymDense(b.Cols, nil)
	var weights []float64
	for c := range k {
		weight, mean, cov := classMoments(b, c)
		weights, means, covs = append(weights, weight), append(means, mean), append(covs, cov)
		var part mat.SymDense
		part.ScaleSym(weight/floats.Sum(b.W), cov)
		pooled.AddSym(pooled, &part)
	}
	for c, cov := range covs {
		var sum, squares float64
		for i, w := range b.W {
			if form == Tied || int(b.Y[i]) == c {
				sum, squares = sum+w, squares+w*w
			}
		}
		spent := 1.0
		if form == Tied {
			cov.CopySym(pooled)
			spent = float64(k)
		}
		if o.Unbiased {
			cov.ScaleSym(weights[c]/(weights[c]-spent), cov)
		}
		shrink := func(share float64) {
			cov.ScaleSym(1-share, cov)
			for j := range d {
				cov.SetSym(j, j, cov.At(j, j)+share*pooled.At(j, j))
			}
		}
		shrink(o.Shrink)
		for j := range indicators {
			cov.SetSym(j, j, cov.At(j, j)+1.0/12)
		}
		if o.Shrink == 0 && float64(d-indicators) >= sum*sum/squares {
			var r mat.Dense
			r.Apply(func(i, j int, v float64) float64 { return v / math.Sqrt(pooled.At(i, i)*pooled.At(j, j)) }, cov)
			trace, norm := r.Trace(), r.Norm(2)
			shrink(min(1, (norm*norm+trace*trace)/((sum*sum/squares+1)*(norm*norm-trace*trace/float64(d)))))
		}
	}
	return means, covs
}

func TestWideFitsEqualTheDenseFormulas(t *testing.T) {
	const n, d, k = 60, 520, 3
	for _, c := range []struct {
		form       Form
		o          Options
		indicators int
		tol        float64
	}{
		{Tied, Options{}, 0, 1e-10}, {Tied, Options{Shrink: 1}, 0, 1e-10}, {Tied, Options{Shrink: 1e-4}, 0, 1e-8},
		{Full, Options{}, 0, 1e-10}, {Full, Options{Shrink: 0.3, Unbiased: true}, 0, 1e-10},
		{Full, Options{}, 100, 1e-10}, {Full, Options{}, d - 3, 1e-6},
	} {
		b, query := correlated(2, n, d, k), correlated(3, 6, d, k)
		for i := range b.F64 {
			if i%d < c.indicators {
				b.F64[i] = float64(min(1, i/d*(i%d+7)%n/(n-9))) // rare, so that some class has none
			}
		}
		for j := range c.indicators {
			b.F64[j], b.F64[k*d+j] = 1, 0
		}
		c.o.Classes, c.o.Indicator = []string{"a", "b", "c"}, func(int) bool { return false }
		fit := must(FitClasses(t.Context(), b, Query{Layout: Layout{c.form, k, d}, Name: name}, c.o))
		var parts model.Parts
		var builder ir.Builder
		program := must(builder.Program(fit.Store(&parts, "").LogDensities(&builder, builder.Input(d))))
		if len(parts.Theta) > 2*n*d {
			t.Errorf("%+v: %d parameters for %d cells", c, len(parts.Theta), n*d)
		}

		means, covs := regularised(b, c.form, k, c.indicators, c.o)
		want, logLikelihood := make([]float64, query.N*k), 0.0
		matrices := must(must(Load(&parts, "", k, d)).Matrices(t.Context()))
		for class, cov := range covs {
			normal, _ := distmv.NewNormal(means[class], cov, nil)
			for i := range query.N {
				want[i*k+class] = normal.LogProb(query.F64[i*d:][:d])
			}
			for i := class; i < n; i += k {
				logLikelihood += b.W[i] * normal.LogProb(b.F64[i*d:][:d])
			}
			agree(t, "covariances", matrices.block(matrices.Cov, class), mat.DenseCopyOf(cov).RawMatrix().Data, c.tol)
		}
		agree(t, fmt.Sprintf("%+v: log densities", c), must(engine.Map(t.Context(), program, query, parts.Theta))[0], want, c.tol)
		agree(t, fmt.Sprintf("%+v: log-likelihood", c), []float64{fit.LogLikelihood}, []float64{logLikelihood}, c.tol)
		if c.form == Tied {
			weights, constants := fit.Discriminants(fit.Centre)
			score := func(class int) float64 {
				return constants[class] + floats.Dot(query.F64[:d], mat.Col(nil, class, mat.NewDense(d, k, weights)))
			}
			agree(t, "log odds", []float64{score(2) - score(0)}, []float64{want[2] - want[0]}, 100*c.tol)
		}
	}
}

func TestDrawsFromALowRankCovariance(t *testing.T) {
	const n = 40_000
	s := &Set{
		Layout: Layout{Diagonal, 1, 2}, Means: []float64{5, -5}, Cov: []float64{1, 0.25},
		LowRank: []LowRank{{Rank: 1, Loadings: []float64{1, -2}}},
	}
	x, sample := mat.NewDense(n, 2, nil), s.Sampler(rand.New(rand.NewPCG(1, 0)))
	for i := range n {
		sample(x.RawRowView(i), 0)
	}
	var cov mat.SymDense
	stat.CovarianceMatrix(&cov, x, nil)
	agree(t, "covariance", []float64{cov.At(0, 0), cov.At(0, 1), cov.At(1, 1)}, []float64{2, -2, 4.25}, 0.04)
}

func TestCensus(t *testing.T) {
	for _, c := range []struct {
		name          string
		values, w     []float64
		distinct, obs float64
	}{
		{"plain", []float64{1, 2, 3}, []float64{1, 1, 1}, 3, 3},
		{"a chance tie", []float64{1, 2, 2}, []float64{1, 1, 1}, 2, 3},
		{"each row twice", []float64{1, 2, 1, 2}, []float64{1, 1, 1, 1}, 2, 2},
		{"counts", []float64{1, 2, 3}, []float64{7, 300, 20}, 3, 327},
		{"tiny counts", []float64{1, 2, 3}, []float64{1e-9, 2e-9, 3e-9}, 3, 6},
		{"huge and equal", []float64{1, 2, 3}, []float64{1e9, 1e9, 1e9}, 3, 3},
		{"sampling weights", []float64{1, 2}, []float64{3000, 4000}, 2, 49.0 / 25},
		{"one of no account", []float64{1, 2, 3}, []float64{1, 1, 1e-15}, 3, 2},
	} {
		var sample []point
		for i, w := range c.w {
			sample = append(sample, point{x: c.values[i : i+1], weight: w})
		}
		got := takeCensus(sample, floats.Sum(c.w))
		agree(t, c.name, []float64{got.distinct, got.observations}, []float64{c.distinct, c.obs}, 1e-12)
	}
}
