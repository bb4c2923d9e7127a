// Overfit raises a polynomial's degree from too low to too high, and then cures
// the overfit with a prior: first for a regression, then for two classes. It prints
// the losses, and saves three pictures.
//
//	go run ./examples/overfit -out /tmp
package main

import (
	"context"
	"flag"
	"fmt"
	"io"
	"log"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"

	"github.com/expit-go/expit"
	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/eval"
	"github.com/expit-go/expit/eval/plot"
	"github.com/expit-go/expit/graph"
	"github.com/expit-go/expit/layers"
	"github.com/expit-go/expit/losses"
	"github.com/expit-go/expit/models"
)

func main() {
	out := flag.String("out", ".", "the folder for the pictures")
	flag.Parse()
	if err := run(context.Background(), os.Stdout, *out); err != nil {
		log.Fatal(err)
	}
}

func polynomial(degree int) graph.Func {
	return layers.Chain(layers.Polynomial(degree), layers.Output())
}

func run(ctx context.Context, w io.Writer, out string) error {
	curve := func(degree int, prior losses.Prior) expit.Fitter {
		return models.Regression{F: polynomial(degree), Prior: prior, Uncertainty: models.StandardErrors}
	}
	err := study{eval.ByRMSE, sine, 12, plot.FittedCurve, []eval.Candidate{
		{Name: "Degree 1 underfits", Fitter: curve(1, nil)},
		{Name: "Degree 3 fits", Fitter: curve(3, nil)},
		{Name: "Degree 11 overfits", Fitter: curve(11, nil)},
		{Name: "Degree 11 with a prior", Fitter: curve(11, losses.L2(0.03))},
	}}.show(ctx, w, filepath.Join(out, "overfit-regression.png"))
	if err != nil {
		return err
	}

	// A faint prior keeps the optimum finite if a high degree separates the classes.
	const faint = losses.L2(1e-7)
	regions := func(degree int, prior losses.Prior) expit.Fitter {
		return models.Logistic{F: polynomial(degree), Prior: prior}
	}
	err = study{eval.ByLogLoss, disc, 150, plot.Regions, []eval.Candidate{
		{Name: "Degree 1 underfits", Fitter: regions(1, faint)},
		{Name: "Degree 2 fits", Fitter: regions(2, faint)},
		{Name: "Degree 8 overfits", Fitter: regions(8, faint)},
		{Name: "Degree 8 with the automatic prior", Fitter: regions(8, models.AutoPrior{})},
	}}.show(ctx, w, filepath.Join(out, "overfit-classes.png"))
	if err != nil {
		return err
	}

	// Cross-validation finds the degree without any test rows.
	ds, err := disc(150, 1)
	if err != nil {
		return err
	}
	byDegree, err := eval.ValidationCurve(ctx, []int{1, 2, 3, 4, 5, 6}, func(d int) expit.Fitter { return regions(d, losses.L2(1e-3)) }, ds, eval.Options{})
	if err != nil {
		return err
	}
	picture, err := plot.ValidationCurve(byDegree, "degree")
	if err != nil {
		return err
	}
	return picture.SaveFile(filepath.Join(out, "overfit-degrees.png"))
}

// A study fits models to a few rows, and tests them on many more from the same source.
type study struct {
	metric eval.Metric
	source func(rows int, seed uint64) (*data.Dataset, error)
	rows   int
	draw   func(context.Context, *expit.Model, *data.Dataset) (*plot.Picture, error)
	models []eval.Candidate
}

func (s study) show(ctx context.Context, w io.Writer, path string) error {
	train, err := s.source(s.rows, 1)
	if err != nil {
		return err
	}
	test, err := s.source(2000, 2)
	if err != nil {
		return err
	}
	fmt.Fprintf(w, "%-34s %7s %7s\n", s.metric, "train", "test")
	var panels []*plot.Picture
	for _, c := range s.models {
		m, err := c.Fitter.Fit(ctx, train)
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
		fmt.Fprintf(w, "%-34s %7.3f %7.3f\n", c.Name, s.metric.Of(seen), s.metric.Of(unseen))
		panel, err := s.draw(ctx, m, train)
		if err != nil {
			return err
		}
		panel.Title = fmt.Sprintf("%s: test %s %.2f", c.Name, s.metric, s.metric.Of(unseen))
		panel.Width, panel.Height = 320, 230
		panels = append(panels, panel)
	}
	return plot.Grid(2, panels...).SaveFile(path)
}

// sine is sin(πx) plus noise, at evenly spaced x from −1 to 1.
func sine(rows int, seed uint64) (*data.Dataset, error) {
	r := rand.New(rand.NewPCG(seed, 0))
	x, y := make([]float64, rows), make([]float64, rows)
	for i := range x {
		x[i] = 2*float64(i)/float64(rows-1) - 1
		y[i] = math.Sin(math.Pi*x[i]) + 0.25*r.NormFloat64()
	}
	return data.FromColumns([]data.Column{data.NumberColumn("x", x)}, y)
}

// disc has class 1 inside a circle with a blurred edge.
func disc(rows int, seed uint64) (*data.Dataset, error) {
	r := rand.New(rand.NewPCG(seed, 0))
	x, y := make([]float64, 2*rows), make([]float64, rows)
	for i := range y {
		a, b := 2*r.Float64()-1, 2*r.Float64()-1
		if x[2*i], x[2*i+1] = a, b; r.Float64() < 1/(1+math.Exp(8*(a*a+b*b-0.55))) {
			y[i] = 1
		}
	}
	return data.FromDense(x, 2, y)
}
