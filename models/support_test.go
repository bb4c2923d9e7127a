package models_test

import (
	"math"
	"testing"

	"github.com/expit-go/expit"
	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/internal/testfile"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func near(t testing.TB, what string, got, want, tol float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tol) {
		t.Errorf("%s = %.12g, want %.12g ± %g", what, got, want, tol)
	}
}

func shipped(name string, o data.Options) *data.Dataset {
	return must(data.ReadFile(testfile.Shipped(name), o))
}

func external(t testing.TB, name string, o data.Options) *data.Dataset {
	return must(data.ReadFile(testfile.External(t, name), o))
}

func dense(x []float64, y ...float64) *data.Dataset {
	return must(data.FromDense(x, len(x)/len(y), y))
}

func coefficient(m *expit.Model, term string) expit.Coefficient {
	for _, c := range m.Report().Coefficients {
		if c.Term == term {
			return c
		}
	}
	panic("no term " + term)
}

// mistakes counts the rows whose label the model gets wrong.
func mistakes(m *expit.Model, ds *data.Dataset) (count int) {
	pred := must(m.Predict(ds))
	for i, label := range must(ds.Labels()) {
		if pred.Label(i) != label {
			count++
		}
	}
	return count
}

// printed is half a unit in the sixth decimal, with a hair for the rounding of a tie.
const printed = 5.1e-7
