// Custom fits an f of its own. Fraud lies in a disc of unknown centre and radius,
//
//	f(x) = sharpness · (radius − ‖x − centre‖),
//
// so the parameters mean something, and they come with standard errors. The saved
// model then scores a row without the code of f.
//
//	go run ./examples/custom
package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"log"
	"math"
	"math/rand/v2"
	"os"

	G "gorgonia.org/gorgonia"

	"github.com/expit-go/expit"
	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/graph"
	"github.com/expit-go/expit/models"
)

func main() {
	if err := run(context.Background(), os.Stdout); err != nil {
		log.Fatal(err)
	}
}

func disc(s *graph.Scope, x *G.Node) (*G.Node, error) {
	centre := s.Free("centre", graph.Values(0, 0), 1, 2)
	radius := s.Free("radius", graph.Values(1), 1, 1)
	sharpness := s.Free("sharpness", graph.Values(1), 1, 1)
	distance := graph.Sqrt(graph.SumColumns(graph.Square(graph.Sub(x, centre))))
	return graph.Mul(sharpness, graph.Sub(radius, distance)), nil
}

// draw returns rows from a disc with centre (1, −0.5), radius 2 and sharpness 3.
func draw(rows int) (*data.Dataset, error) {
	rng := rand.New(rand.NewPCG(1, 2))
	x, y := make([]float64, 0, 2*rows), make([]float64, rows)
	for i := range y {
		a, b := 2*rng.NormFloat64(), 2*rng.NormFloat64()
		x = append(x, a, b)
		if score := 3 * (2 - math.Hypot(a-1, b+0.5)); rng.Float64() < 1/(1+math.Exp(-score)) {
			y[i] = 1
		}
	}
	return data.FromDense(x, 2, y)
}

func run(ctx context.Context, out io.Writer) error {
	ds, err := draw(5000)
	if err != nil {
		return err
	}
	m, err := models.Logistic{F: disc, Uncertainty: models.StandardErrors}.Fit(ctx, ds)
	if err != nil {
		return err
	}
	for _, c := range m.Report().Coefficients {
		fmt.Fprintf(out, "%-12s %6.3f ± %.3f\n", c.Term, c.Estimate, c.StdError)
	}

	var file bytes.Buffer
	if err := m.Save(&file); err != nil {
		return err
	}
	loaded, err := expit.Load(&file)
	if err != nil {
		return err
	}
	p := make([]float64, 2)
	if err := loaded.Probabilities(p, []float64{3, -0.5}); err != nil {
		return err
	}
	fmt.Fprintf(out, "p(fraud) on the disc's edge: %.2f\n", p[1])
	return nil
}
