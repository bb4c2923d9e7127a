// Nbvslogistic compares naive Bayes with logistic regression as the training set grows.
// Naive Bayes is at its best after a few dozen rows. Logistic regression goes on
// improving, since it does not take the columns to be independent.
//
//	go run ./examples/nbvslogistic
package main

import (
	"context"
	"flag"
	"fmt"
	"io"
	"log"
	"os"

	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/eval"
	"github.com/expit-go/expit/layers"
	"github.com/expit-go/expit/losses"
	"github.com/expit-go/expit/models"
)

func main() {
	file := flag.String("data", "testdata/breast_cancer.csv", "a table")
	target := flag.String("target", "diagnosis", "its column of classes")
	flag.Parse()
	if err := run(context.Background(), os.Stdout, *file, *target); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, out io.Writer, file, target string) error {
	ds, err := data.ReadFile(file, data.Options{Target: target})
	if err != nil {
		return err
	}
	shares, o := []float64{0.02, 0.04, 0.08, 0.16, 0.32, 0.64, 1}, eval.Options{Metric: eval.ByErrorRate}
	bayes, err := eval.LearningCurve(ctx, shares, models.NaiveBayes{}, ds, o)
	if err != nil {
		return err
	}
	// So few rows are separable, which calls for a prior.
	spec := models.Logistic{F: layers.Chain(layers.Standardize(), layers.Output()), Prior: losses.L2(1)}
	logistic, err := eval.LearningCurve(ctx, shares, spec, ds, o)
	if err != nil {
		return err
	}
	fmt.Fprintln(out, "rows  naive Bayes  logistic  (held-out error rates)")
	for i, p := range bayes.Points {
		fmt.Fprintf(out, "%4.0f  %11.3f  %8.3f\n", p.X, p.Test, logistic.Points[i].Test)
	}
	return nil
}
