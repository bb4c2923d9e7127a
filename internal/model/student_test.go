package model

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"
)

func TestStudentAgreesWithGonum(t *testing.T) {
	for _, nu := range []float64{1, 2, 2.5, 9, 30, 1000, 99_999, 100_001, 1e6} {
		reference := distuv.StudentsT{Sigma: 1, Nu: nu}
		for _, x := range []float64{0, 0.1, 1, 1.7, 1.96, 3, 8} {
			if got, want := Student(nu).Tails(-x), 2*reference.Survival(x); math.Abs(got/want-1) > 1e-7 {
				t.Errorf("ν = %g: P(|T| > %g) = %g, want %g", nu, x, got, want)
			}
		}
		for _, level := range []float64{0.5, 0.95, 0.9999} {
			if got, want := Student(nu).Critical(level), reference.Quantile(0.5+level/2); math.Abs(got/want-1) > 1e-7 {
				t.Errorf("ν = %g: Critical(%g) = %g, want %g", nu, level, got, want)
			}
		}
	}
	if z := Student(0).Critical(0.95); math.Abs(z-1.959963984540054) > 1e-14 || math.Abs(Student(0).Tails(z)-0.05) > 1e-15 {
		t.Errorf("the normal reference gives %v", z)
	}
}
