// Tworegions fits fraud that lies in two regions. One normal law for each class cannot
// follow that, but a mixture for each class can, and so can a polynomial boundary.
//
//	go run ./examples/tworegions -plot regions.png
package main

import (
	"context"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"path/filepath"

	"github.com/expit-go/expit"
	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/eval"
	"github.com/expit-go/expit/eval/plot"
	"github.com/expit-go/expit/layers"
	"github.com/expit-go/expit/losses"
	"github.com/expit-go/expit/models"
)

func main() {
	dir := flag.String("data", "testdata", "the folder of the fraud files")
	picture := flag.String("plot", "", "a PNG or SVG file to draw the decision regions in")
	flag.Parse()
	if err := run(context.Background(), os.Stdout, *dir, *picture); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, out io.Writer, dir, picture string) error {
	train, err := data.ReadFile(filepath.Join(dir, "fraud_two_region_train.csv"), data.Options{Target: "fraud"})
	if err != nil {
		return err
	}
	test, err := data.ReadFile(filepath.Join(dir, "fraud_two_region_test.csv"), data.Options{Target: "fraud"})
	if err != nil {
		return err
	}
	quartic := layers.Chain(layers.Standardize(), layers.Polynomial(4), layers.Output())
	var panels []*plot.Picture
	for _, c := range []struct {
		name string
		spec expit.Fitter
	}{
		{"QDA", models.QDA{}},
		{"mixtures", models.MixtureClassifier{}},
		{"polynomial", models.Logistic{F: quartic, Prior: losses.L2(0.1)}},
	} {
		m, err := c.spec.Fit(ctx, train)
		if err != nil {
			return err
		}
		scores, err := eval.Measure(ctx, m, test)
		if err != nil {
			return err
		}
		fmt.Fprintf(out, "%-10s  %g errors of %d, log loss %.3f\n", c.name, scores.Errors, scores.Rows, scores.LogLoss)
		if picture == "" {
			continue
		}
		panel, err := plot.Regions(ctx, m, train)
		if err != nil {
			return err
		}
		panel.Title, panels = c.name, append(panels, panel)
	}
	if picture == "" {
		return nil
	}
	return plot.Grid(len(panels), panels...).SaveFile(picture)
}
