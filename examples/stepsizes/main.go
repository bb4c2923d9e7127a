// Stepsizes runs gradient descent at four rates on the fraud data. At 3 and 10 the
// loss falls steadily; at 30 and 100 it oscillates. It draws the loss curves, and
// each path on the loss's contours. Run it from the repository's root:
//
//	go run ./examples/stepsizes -out /tmp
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
	"github.com/expit-go/expit/eval/plot"
	"github.com/expit-go/expit/models"
	"github.com/expit-go/expit/optimizers"
)

func main() {
	file := flag.String("data", "testdata/fraud_one_region_train.csv", "the fraud data")
	out := flag.String("out", ".", "the folder for the pictures")
	flag.Parse()
	if err := run(context.Background(), os.Stdout, *file, *out); err != nil {
		log.Fatal(err)
	}
}

// read returns the data with each column as z = (x − 50)/20.
func read(file string) (*data.Dataset, error) {
	ds, err := data.ReadFile(file, data.Options{Target: "fraud"})
	if err != nil {
		return nil, err
	}
	var columns []data.Column
	for _, name := range ds.Schema().Names() {
		z, err := ds.Numbers(name)
		if err != nil {
			return nil, err
		}
		for i := range z {
			z[i] = (z[i] - 50) / 20
		}
		columns = append(columns, data.NumberColumn(name, z))
	}
	y, err := ds.Targets()
	if err != nil {
		return nil, err
	}
	return data.FromColumns(columns, y)
}

func run(ctx context.Context, w io.Writer, file, out string) error {
	ds, err := read(file)
	if err != nil {
		return err
	}
	// θ is the two weights, then the intercept.
	objective, err := models.Logistic{}.Objective(ctx, ds)
	if err != nil {
		return err
	}
	defer objective.Close()
	problem := optimizers.Problem{Func: objective.Eval}
	best, err := optimizers.Minimize(ctx, problem, objective.Start(), optimizers.LBFGS{}, optimizers.Settings{})
	if err != nil {
		return err
	}
	fmt.Fprintf(w, "the minimum is %.4f, at weights %.4f and %.4f and intercept %.4f\n", best.Loss, best.X[0], best.X[1], best.X[2])
	// The contours are a slice of the loss, at the best intercept.
	grad := make([]float64, 3)
	slice := func(a, b float64) (float64, error) { return objective.Eval(grad, []float64{a, b, best.X[2]}) }

	var curves []plot.Series
	var panels []*plot.Picture
	for _, rate := range []float64{3, 10, 30, 100} {
		path := [][2]float64{{0, 0}}
		r, err := optimizers.Minimize(ctx, problem, objective.Start(), optimizers.GD{Rate: rate}, optimizers.Settings{
			Stop:     optimizers.Stop{Steps: 100},
			Progress: func(s *optimizers.State) error { path = append(path, [2]float64(s.X)); return nil },
		})
		if err != nil {
			return err
		}
		rises := 0
		for i := 1; i < len(r.History); i++ {
			if r.History[i] > r.History[i-1]+1e-12 {
				rises++
			}
		}
		name := fmt.Sprint("rate ", rate)
		fmt.Fprintf(w, "%s: loss %.4f after %d steps, of which %d went up\n", name, r.Loss, r.Step, rises)
		curves = append(curves, plot.Series{Name: name, Values: r.History})
		panel, err := plot.Descent(slice, plot.Trail{Points: path})
		if err != nil {
			return err
		}
		panel.Title, panel.XLabel, panel.YLabel = "Gradient descent at "+name, "weight of distance", "weight of price"
		panel.Width, panel.Height = 320, 240
		panels = append(panels, panel)
	}
	picture, err := plot.Losses(curves...)
	if err != nil {
		return err
	}
	picture.Title, picture.YLabel = "Gradient descent at four rates", "mean log loss"
	if err := picture.SaveFile(filepath.Join(out, "stepsizes-losses.png")); err != nil {
		return err
	}
	return plot.Grid(2, panels...).SaveFile(filepath.Join(out, "stepsizes-paths.png"))
}
