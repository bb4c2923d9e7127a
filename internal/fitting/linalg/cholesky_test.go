package linalg

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

func design(n int) []float64 {
	rng := rand.New(rand.NewPCG(uint64(n), 0))
	x := make([]float64, 2*n*n)
	for i := range x {
		x[i] = rng.NormFloat64()
	}
	return x
}

func gram(x []float64, n int) []float64 { return Product(Dense(x, 2*n, n).T(), Dense(x, 2*n, n)) }

func TestFactorAgreesWithGonum(t *testing.T) {
	for _, n := range []int{1, 2, 24, 25, 77, 203} {
		a := gram(design(n), n)
		var want mat.Cholesky
		var inverse mat.SymDense
		if !want.Factorize(mat.NewSymDense(n, a)) || want.InverseTo(&inverse) != nil {
			t.Fatal("gonum failed")
		}
		c := Factor(slices.Clone(a), n, 0)
		if logDet, rank := c.LogDet(); rank != n || math.Abs(logDet-want.LogDet()) > 1e-10 {
			t.Errorf("n = %d: rank %d, log det %v, want %v", n, rank, logDet, want.LogDet())
		}
		root := Dense(c.InverseRoot(), n, n)
		if !mat.EqualApprox(mat.NewDense(n, n, Product(root, root.T())), &inverse, 1e-12) {
			t.Errorf("n = %d: wrong inverse", n)
		}
	}
}

func TestFactorSkipsADependentColumn(t *testing.T) {
	const n = 40
	x := design(n)
	for i := range 2 * n {
		x[i*n+30] = x[i*n+1] - 2*x[i*n+28]
	}
	a, want := gram(x, n), design(n)[:n]
	want[30] = 0
	got := Product(Dense(a, n, n), Dense(want, n, 1))
	c := Factor(a, n, 1e-12)
	if c.Solve(got); !c.Skipped(30) || !floats.EqualApprox(got, want, 1e-10) {
		t.Errorf("skipped %t, solution %v, want %v", c.Skipped(30), got, want)
	}
}

func BenchmarkFactor(b *testing.B) {
	for _, n := range []int{31, 101, 455, 785} {
		a := gram(design(n), n)
		b.Run(fmt.Sprint("ours/", n), func(b *testing.B) {
			for b.Loop() {
				Factor(slices.Clone(a), n, 0)
			}
		})
		b.Run(fmt.Sprint("gonum/", n), func(b *testing.B) {
			for b.Loop() {
				new(mat.Cholesky).Factorize(mat.NewSymDense(n, a))
			}
		})
	}
}

// countdown is a context that ends once it has been asked a number of times.
type countdown struct {
	context.Context
	left int
}

func (c *countdown) Err() error {
	if c.left--; c.left < 0 {
		return context.Canceled
	}
	return nil
}

func TestWorkStopsWhenItsContextEnds(t *testing.T) {
	const n = 4 * panel
	x := design(n)
	for name, work := range map[string]func(context.Context) error{
		"factor": func(ctx context.Context) error { _, err := FactorContext(ctx, gram(x, n), n, 0); return err },
		"invert": func(ctx context.Context) error {
			_, err := Factor(gram(x, n), n, 0).InverseRootContext(ctx)
			return err
		},
		"columns": func(ctx context.Context) error {
			_, err := FactorColumns(ctx, slices.Collect(slices.Chunk(design(n), 2*n)), make([]float64, n))
			return err
		},
	} {
		if err := work(&countdown{t.Context(), 2}); !errors.Is(err, context.Canceled) {
			t.Errorf("%s: error %v", name, err)
		}
	}
}

func TestProductInBands(t *testing.T) {
	const n = 600 // enough for two bands
	x := design(n)
	a, b := Dense(x, n, 2*n).T(), Dense(x, n, n)
	got, err := ProductContext(t.Context(), a, b)
	if err != nil || !floats.EqualApprox(got, Product(a, b), 1e-12) {
		t.Errorf("wrong product, or error %v", err)
	}
	if got, err = ProductContext(&countdown{t.Context(), 1}, a, b); err == nil || got[len(got)-1] != 0 {
		t.Errorf("the last band was multiplied after the context ended; error %v", err)
	}
}
