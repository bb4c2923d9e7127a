// Fraud detects fraudulent card payments from their distance and price, with a linear
// and a quadratic logistic model. Each is fitted twice: by plain gradient descent, whose
// rate has to be found by hand, and by the method that Fit chooses.
//
//	go run ./examples/fraud
package main

import (
	"context"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"path/filepath"

	G "gorgonia.org/gorgonia"

	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/eval"
	"github.com/expit-go/expit/graph"
	"github.com/expit-go/expit/layers"
	"github.com/expit-go/expit/models"
	"github.com/expit-go/expit/optimizers"
)

func main() {
	dir := flag.String("data", "testdata", "the folder of the fraud data")
	flag.Parse()
	if err := run(context.Background(), os.Stdout, *dir); err != nil {
		log.Fatal(err)
	}
}

// rescale brings both columns near zero, which gradient descent needs.
func rescale(_ *graph.Scope, x *G.Node) (*G.Node, error) {
	return graph.Div(graph.Sub(x, 50.0), 20.0), nil
}

func run(ctx context.Context, out io.Writer, dir string) error {
	train, err := data.ReadFile(filepath.Join(dir, "fraud_one_region_train.csv"), data.Options{Target: "fraud"})
	if err != nil {
		return err
	}
	test, err := data.ReadFile(filepath.Join(dir, "fraud_one_region_test.csv"), data.Options{Schema: train.Schema()})
	if err != nil {
		return err
	}
	linear := layers.Chain(rescale, layers.Output())
	quadratic := layers.Chain(rescale, layers.Polynomial(2), layers.Output())
	steps := optimizers.Stop{Steps: 10_000}

	fmt.Fprintln(out, "f          method   steps  mean loss   test errors")
	for _, c := range []struct {
		name  string
		model models.Logistic
	}{
		{"linear", models.Logistic{F: linear, Optimizer: optimizers.GD{Rate: 10}, Stop: steps}},
		{"quadratic", models.Logistic{F: quadratic, Optimizer: optimizers.GD{Rate: 3}, Stop: steps}},
		{"linear", models.Logistic{F: linear}},
		{"quadratic", models.Logistic{F: quadratic}},
	} {
		m, err := c.model.Fit(ctx, train)
		if err != nil {
			return err
		}
		scores, err := eval.Measure(ctx, m, test)
		if err != nil {
			return err
		}
		r := m.Report()
		fmt.Fprintf(out, "%-10s %-7s %6d  %.8f  %g of %d\n", c.name, r.Method, r.Iterations, r.Objective/float64(r.Rows), scores.Errors, scores.Rows)
	}
	return nil
}
