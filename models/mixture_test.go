package models_test

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/models"
	"github.com/expit-go/expit/optimizers"
)

var covariances = []models.Covariance{models.FullCovariance, models.DiagonalCovariance, models.TiedCovariance, models.SphericalCovariance}

func TestOldFaithful(t *testing.T) {
	ds := external(t, "classic/faithful.csv", data.Options{Ignore: []string{"rownames"}})
	for seed := range uint64(5) {
		m := must(models.Mixture{Components: 2 * int(seed%2), Seed: seed}.Fit(t.Context(), ds))
		near(t, "log-likelihood", m.Report().LogLikelihood, -1130.263960, printed)
		allNear(t, "weights", paramValues(m, "weights"), []float64{0.355873, 0.644127}, printed)
	}
}

// One step is done again from the readable parameters with gonum. Distant components take the direct program, near ones the expanded.
func TestEMStepMatchesGonum(t *testing.T) {
	const n, d, k = 450, 3, 3
	for _, apart := range []float64{1.5, 3000} {
		x, y := blobs(8, n, d, k, apart)
		for _, shape := range covariances {
			spec := models.Mixture{Components: k, Covariance: shape, Stop: optimizers.Stop{Steps: 3}}
			before := must(spec.Fit(t.Context(), dense(x, y...)))
			spec.Stop.Steps++
			after := must(spec.Fit(t.Context(), dense(x, y...)))

			laws, weights, shares, logLikelihood := normalsOf(before, k, d), paramValues(before, "weights"), mat.NewDense(n, k, nil), 0.0
			for i := range n {
				row := shares.RawRowView(i)
				for c := range row {
					row[c] = weights[c] * laws[c].Prob(x[i*d:][:d])
				}
				logLikelihood += math.Log(floats.Sum(row))
				floats.Scale(1/floats.Sum(row), row)
			}
			near(t, "log-likelihood", before.Report().LogLikelihood, logLikelihood, 1e-8)
			var means, all, variances, spherical []float64
			pooled := make([]float64, d*d)
			for c := range k {
				r := mat.Col(nil, c, shares)
				size := floats.Sum(r)
				var cov mat.SymDense
				stat.CovarianceMatrix(&cov, mat.NewDense(n, d, x), r)
				cov.ScaleSym((size-1)/size, &cov)
				for j := range d {
					means = append(means, stat.Mean(mat.Col(nil, j, mat.NewDense(n, d, x)), r))
					variances, spherical = append(variances, cov.At(j, j)), append(spherical, cov.Trace()/d)
				}
				all = append(all, mat.DenseCopyOf(&cov).RawMatrix().Data...)
				floats.AddScaled(pooled, size/n, all[c*d*d:])
				near(t, "weight", paramValues(after, "weights")[c], size/n, 1e-12)
			}
			allNear(t, "means", paramValues(after, "means"), means, 1e-10)
			name := []string{"covariances", "variances"}[shape%2]
			allNear(t, fmt.Sprint(name, shape, apart), paramValues(after, name), [][]float64{all, variances, pooled, spherical}[shape], 1e-7)
		}
	}
}

func TestLikelihoodNeverFalls(t *testing.T) {
	for seed := range uint64(48) {
		d := 1 + int(seed%5)
		x, y := blobs(seed, 30+int(seed)*3, d, 3, 3)
		for i := range x {
			switch seed % 3 {
			case 1: // ties, on which components collapse
				x[i] = math.Round(x[i] / 2)
			case 2: // a repeated column
				if i%d == 2 {
					x[i] = x[i-1] - 2*x[i-2]
				}
			}
		}
		m := must(models.Mixture{Components: 4, Covariance: covariances[seed%4], Seed: seed, Stop: optimizers.Stop{Steps: 40}}.Fit(t.Context(), dense(x, y...)))
		history := m.Report().History
		for step := 1; step < len(history); step++ {
			if !(history[step] <= history[step-1]+1e-9*float64(len(y))) {
				t.Fatalf("seed %d: the objective rose from %.15g to %.15g", seed, history[step-1], history[step])
			}
		}
	}
}

func TestMixtureOfFloat32FarFromZero(t *testing.T) {
	x, y := blobs(9, 2000, 2, 2, 5)
	narrow := make([]float32, len(x))
	for i := range x {
		narrow[i] = float32(x[i] + 1e5)
		x[i] = float64(narrow[i]) - 1e5
	}
	spec := models.Mixture{Components: 2}
	allNear(t, "covariances", paramValues(must(spec.Fit(t.Context(), must(data.FromDense(narrow, 2, nil)))), "covariances"),
		paramValues(must(spec.Fit(t.Context(), dense(x, y...))), "covariances"), 1e-7)
}

func TestCollapseIsReported(t *testing.T) {
	ds := must(data.FromDense([]float64{0, 0, 0, 0, 5, 6, 7, 8}, 1, nil))
	for _, shape := range []models.Covariance{models.FullCovariance, models.DiagonalCovariance, models.SphericalCovariance} {
		wantNote(t, must(models.Mixture{Components: 2, Covariance: shape}.Fit(t.Context(), ds)), "component 1 collapsed")
	}
	m := must(models.Mixture{}.Fit(t.Context(), ds))
	if wantNote(t, m, "BIC chose 1"); !slices.Equal(rowProba(m, 3), []float64{1}) {
		t.Errorf("one component has responsibility %v", rowProba(m, 3))
	}
}

func TestBICFindsTheComponentsAndRestartsNeverHurt(t *testing.T) {
	x, y := blobs(10, 800, 3, 4, 9)
	near(t, "components", float64(len(must(models.Mixture{}.Fit(t.Context(), dense(x, y...))).Classes())), 4, 0)
	x, y = blobs(11, 300, 3, 6, 3)
	gained := 0.0
	for seed := range uint64(4) {
		once := must(models.Mixture{Components: 6, Seed: seed}.Fit(t.Context(), dense(x, y...))).Report()
		more := must(models.Mixture{Components: 6, Seed: seed, Restarts: 4}.Fit(t.Context(), dense(x, y...))).Report()
		if gained += more.LogLikelihood - once.LogLikelihood; more.LogLikelihood < once.LogLikelihood && len(once.Notes) == 0 {
			t.Errorf("seed %d: restarts gave %g, and one run %g", seed, more.LogLikelihood, once.LogLikelihood)
		}
	}
	if gained <= 0 {
		t.Error("restarts never found a better fit")
	}
}

func TestMixtureThatRunsOutOfSteps(t *testing.T) {
	x, y := blobs(12, 500, 2, 3, 1)
	steps := 0
	m, err := models.Mixture{Components: 3, Stop: optimizers.Stop{MaxIter: 2}, Progress: func(int, float64) { steps++ }}.Fit(t.Context(), dense(x, y...))
	if _, ok := errors.AsType[*optimizers.NotConvergedError](err); !ok || m == nil || m.Report().Converged || m.Report().Iterations != 2 || steps != 2 {
		t.Errorf("error %v after %d steps", err, steps)
	}
}

func TestMixtureForEachClass(t *testing.T) {
	train, test := fraudFile("two_region_train"), fraudFile("two_region_test")
	allNear(t, "one component is QDA", allProba(must(models.MixtureClassifier{Components: 1}.Fit(t.Context(), train)), test),
		allProba(must(models.QDA{}.Fit(t.Context(), train)), test), 1e-12)
	m := must(models.MixtureClassifier{}.Fit(t.Context(), train))
	if wantNote(t, m, `class "1"`, "BIC chose 2"); mistakes(m, test) >= 4 {
		t.Errorf("%d errors, no fewer than QDA's", mistakes(m, test))
	}
	r := m.Report()
	near(t, "last of the history", r.History[len(r.History)-1], r.Objective, 1e-9)
}
