// Tutorial is the program of docs/tutorial.md. It reads a CSV file, fits a linear model and
// then an f of its own, saves the better one, and scores a struct with it as a service would.
//
//	go run ./examples/tutorial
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

	"github.com/expit-go/expit"
	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/eval"
	"github.com/expit-go/expit/graph"
	"github.com/expit-go/expit/models"
)

func main() {
	path := flag.String("out", "fraud.expit", "the `file` to save the model in")
	flag.Parse()
	if err := fit(context.Background(), os.Stdout, "testdata", *path); err != nil {
		log.Fatal(err)
	}
	if err := serve(os.Stdout, *path); err != nil {
		log.Fatal(err)
	}
}

// disc gives the log odds of fraud: positive inside a circle, and negative outside it.
func disc(s *graph.Scope, x *G.Node) (*G.Node, error) {
	centre := s.Free("centre", graph.Values(40, 40), 1, 2)
	radius, sharpness := s.Free("radius", graph.Values(20)), s.Free("sharpness", graph.Values(0.1))
	distance := graph.Sqrt(graph.SumColumns(graph.Square(graph.Sub(x, centre))))
	return graph.Mul(sharpness, graph.Sub(radius, distance)), nil
}

func fit(ctx context.Context, out io.Writer, folder, path string) error {
	train, err := data.ReadFile(filepath.Join(folder, "fraud_one_region_train.csv"), data.Options{Target: "fraud"})
	if err != nil {
		return err
	}
	test, err := data.ReadFile(filepath.Join(folder, "fraud_one_region_test.csv"), data.Options{Schema: train.Schema()})
	if err != nil {
		return err
	}

	linear, err := models.Logistic{Prior: models.AutoPrior{}}.Fit(ctx, train)
	if err != nil {
		return err
	}

	m, err := models.Logistic{F: disc, Uncertainty: models.StandardErrors}.Fit(ctx, train)
	if err != nil {
		return err
	}
	for _, c := range m.Report().Coefficients {
		fmt.Fprintf(out, "%-19s %5.2f ± %.2f\n", c.Term, c.Estimate, c.StdError)
	}

	for _, candidate := range []*expit.Model{linear, m} {
		metrics, err := eval.Measure(ctx, candidate, test)
		if err != nil {
			return err
		}
		fmt.Fprintf(out, "error rate %.3f, log loss %.3f\n", metrics.ErrorRate, metrics.LogLoss)
	}

	return m.SaveFile(path)
}

type payment struct {
	Distance float64 `json:"distance_km"`
	Price    float64 `json:"price_usd"`
}

func serve(out io.Writer, path string) error {
	m, err := expit.LoadFile(path)
	if err != nil {
		return err
	}
	scorer, err := expit.Bind[payment](m)
	if err != nil {
		return err
	}

	var result expit.Result
	if err := scorer.Predict(&result, &payment{Distance: 20, Price: 25}); err != nil {
		return err
	}
	fmt.Fprintf(out, "label %s, p(fraud) %.2f\n", result.Label, result.Proba[1])
	return nil
}
