// Example fits a logistic model to sharded files on Apache Beam.
//
//	go run ./example --target y '/data/part-*.csv'
//
// It takes Beam's flags too, such as --runner, --endpoint and --temp_location.
package main

import (
	"context"
	"flag"
	"fmt"
	"log/slog"
	"os"
	"os/signal"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/distributed"
	"github.com/expit-go/expit/losses"
	"github.com/expit-go/expit/models"
)

var (
	target = flag.String("target", "", "the column to predict")
	lambda = flag.Float64("l2", 1, "the strength of the L2 prior")
	out    = flag.String("out", "", "a file to save the model in")
)

func main() {
	flag.Parse()
	beam.Init() // on a worker, this never returns
	// Beam would log several lines for each pass.
	slog.SetDefault(slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelWarn})))
	if err := fit(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func fit() error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	ds, err := distributed.Open(ctx, flag.Args(), data.Options{Target: *target})
	if err != nil {
		return err
	}
	defer ds.Close()
	m, err := models.Logistic{Prior: losses.L2(*lambda), Uncertainty: models.StandardErrors}.Fit(ctx, ds)
	if err != nil {
		return err
	}
	r := m.Report()
	fmt.Printf("%d rows, objective %.6f\n", r.Rows, r.Objective)
	for _, c := range r.Coefficients {
		fmt.Printf("%-12s %-24s %12.6f ± %.6f\n", c.Class, c.Term, c.Estimate, c.StdError)
	}
	if *out == "" {
		return nil
	}
	return m.SaveFile(*out)
}
