// Curvefit fits polynomials to ten noisy points of sin(2πx). By maximum likelihood,
// degree 9 passes through every point and misses the curve. The MAP estimate under a
// Gaussian prior keeps its weights small, and finds the curve again.
//
//	go run ./examples/curvefit
package main

import (
	"context"
	"fmt"
	"io"
	"log"
	"math"
	"math/rand/v2"
	"os"

	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/eval"
	"github.com/expit-go/expit/layers"
	"github.com/expit-go/expit/losses"
	"github.com/expit-go/expit/models"
)

const (
	noise = 0.3
	alpha = 5e-3                // the prior's precision
	beta  = 1 / (noise * noise) // the noise's precision
)

func main() {
	if err := run(context.Background(), os.Stdout); err != nil {
		log.Fatal(err)
	}
}

// draw returns noisy points of sin(2πx), evenly spaced from 0 to 1.
func draw(rng *rand.Rand, rows int) (*data.Dataset, error) {
	x, y := make([]float64, rows), make([]float64, rows)
	for i := range x {
		x[i] = float64(i) / float64(rows-1)
		y[i] = math.Sin(2*math.Pi*x[i]) + noise*rng.NormFloat64()
	}
	return data.FromDense(x, 1, y)
}

func run(ctx context.Context, out io.Writer) error {
	rng := rand.New(rand.NewPCG(1, 2))
	train, err := draw(rng, 10)
	if err != nil {
		return err
	}
	test, err := draw(rng, 1000)
	if err != nil {
		return err
	}
	fmt.Fprintln(out, "estimate  degree  train RMSE  test RMSE  largest weight")
	for _, c := range []struct {
		name   string
		degree int
		prior  losses.Prior
	}{{"ML", 0, nil}, {"ML", 1, nil}, {"ML", 3, nil}, {"ML", 9, nil}, {"MAP", 9, losses.L2(alpha / beta)}} {
		f := layers.Chain(layers.Polynomial(c.degree), layers.Output())
		m, err := models.Regression{F: f, Prior: c.prior}.Fit(ctx, train)
		if err != nil {
			return err
		}
		seen, err := eval.Measure(ctx, m, train)
		if err != nil {
			return err
		}
		unseen, err := eval.Measure(ctx, m, test)
		if err != nil {
			return err
		}
		largest := 0.0
		for _, w := range m.Report().Coefficients {
			largest = max(largest, math.Abs(w.Estimate))
		}
		fmt.Fprintf(out, "%-8s  %6d  %10.3f  %9.3f  %14.2f\n", c.name, c.degree, seen.RMSE, unseen.RMSE, largest)
	}
	return nil
}
