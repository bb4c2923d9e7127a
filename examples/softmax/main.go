// Softmax tells three species of iris apart by their sepals, with a linear and a
// quadratic f, and draws the regions. Run it from the repository's root:
//
//	go run ./examples/softmax -out /tmp
package main

import (
	"context"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"path/filepath"

	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/eval"
	"github.com/expit-go/expit/eval/plot"
	"github.com/expit-go/expit/layers"
	"github.com/expit-go/expit/losses"
	"github.com/expit-go/expit/models"
)

func main() {
	file := flag.String("data", "testdata/iris.csv", "Fisher's iris data")
	out := flag.String("out", ".", "the folder for the picture")
	flag.Parse()
	if err := run(context.Background(), os.Stdout, *file, *out); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, w io.Writer, file, out string) error {
	ds, err := data.ReadFile(file, data.Options{Target: "species", Features: []string{"sepal_length", "sepal_width"}})
	if err != nil {
		return err
	}
	quadratic := layers.Chain(layers.Standardize(), layers.Polynomial(2), layers.Output())
	var panels []*plot.Picture
	for _, c := range []eval.Candidate{
		{Name: "Linear", Fitter: models.Logistic{Prior: losses.L2(1)}},
		{Name: "Quadratic", Fitter: models.Logistic{F: quadratic, Prior: losses.L2(1)}},
	} {
		m, err := c.Fitter.Fit(ctx, ds)
		if err != nil {
			return err
		}
		s, err := eval.Measure(ctx, m, ds)
		if err != nil {
			return err
		}
		fmt.Fprintf(w, "%s: %g errors in %d rows, log loss %.4f\n", c.Name, s.Errors, s.Rows, s.LogLoss)
		panel, err := plot.Regions(ctx, m, ds)
		if err != nil {
			return err
		}
		panel.Title, panel.Width, panel.Height = c.Name+" softmax", 320, 260
		panels = append(panels, panel)
	}
	return plot.Grid(2, panels...).SaveFile(filepath.Join(out, "softmax.png"))
}
