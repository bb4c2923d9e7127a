// Newcomer does what a new user does, with nothing but the public API: it fits a
// messy table with a function and a loss of its own, and saves the model.
package main

import (
	"context"
	"fmt"
	"log"
	"math"
	"math/rand/v2"
	"os"
	"strings"

	G "gorgonia.org/gorgonia"

	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/eval"
	"github.com/expit-go/expit/graph"
	"github.com/expit-go/expit/layers"
	"github.com/expit-go/expit/models"
)

// seasonal is a linear model plus a yearly wave whose phase is fitted.
func seasonal(s *graph.Scope, x *G.Node) (*G.Node, error) {
	linear, err := layers.Output()(s, x)
	if err != nil {
		return nil, err
	}
	height, phase := s.Free("height", graph.Values(1)), s.Free("phase", graph.Values(0.5))
	angle := graph.Add(graph.Mul(s.Column("Month"), 2*math.Pi/12), phase)
	return graph.Add(linear, graph.Mul(height, graph.Sin(angle))), nil
}

// smoothed is the cross-entropy against labels that are trusted to 98%.
type smoothed struct{}

func (smoothed) Rows(scores, target *G.Node) (*G.Node, error) {
	soft := graph.Add(graph.Mul(target, 0.96), 0.02)
	return graph.Sub(graph.Softplus(scores), graph.Mul(soft, scores)), nil
}

func (smoothed) Probabilities(scores *G.Node) (*G.Node, error) { return graph.Sigmoid(scores), nil }

// export is a table as a spreadsheet saves it.
func export() string {
	rng := rand.New(rand.NewPCG(1, 2))
	text := "\ufeffLoans, second quarter\r\n\r\nLoan ID;Month;Income;Region;Default\r\n"
	for i := range 1500 {
		month, income, region := 1+rng.IntN(12), 40+12*rng.NormFloat64(), rng.IntN(4)
		score := 2*math.Sin(float64(month)*2*math.Pi/12+1) - (income-40)/8 + float64(region/2) - 1
		label := "no"
		if rng.Float64() < 1/(1+math.Exp(-score)) {
			label = "Yes"
		}
		cell := strings.Replace(fmt.Sprintf("%.2f", income), ".", ",", 1)
		if i%25 == 7 {
			cell = ""
		}
		text += fmt.Sprintf("L-%04d;%d;%s;%s;%s\r\n", i, month, cell, []string{"North", "north ", "South", `"East; coast"`}[region], label)
	}
	return text
}

func main() {
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	if err := os.WriteFile("loans.csv", []byte(export()), 0o644); err != nil {
		return err
	}
	ds, err := data.ReadFile("loans.csv", data.Options{Target: "default"})
	if err != nil {
		return err
	}
	plain, own := models.Logistic{Prior: models.AutoPrior{}}, models.Logistic{F: seasonal, Loss: smoothed{}, Prior: models.AutoPrior{}}
	ranking, err := eval.Compare(ctx, []eval.Candidate{{Name: "plain", Fitter: plain}, {Name: "seasonal", Fitter: own}}, ds, eval.Options{})
	if err != nil {
		return err
	}
	if best := ranking.Trials[0].Name; best != "seasonal" {
		return fmt.Errorf("%s beat the true form", best)
	}
	m, err := own.Fit(ctx, ds)
	if err != nil {
		return err
	}
	fmt.Println(strings.Join(m.Report().Notes, "\n"))
	phase, err := m.Param("phase")
	if err != nil {
		return err
	}
	if math.Abs(phase.Values[0]-1) > 0.25 {
		return fmt.Errorf("the phase is %g, not about 1", phase.Values[0])
	}
	return m.SaveFile("service/loans.model")
}
