// Doseresponse fits a Hill curve to made-up measurements, and reports the dose of half the effect with its interval.
package main

import (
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
	if _, err := run(os.Stdout, 1); err != nil {
		log.Fatal(err)
	}
}

// hill is top·r/(1 + r), where r = (dose/ED50)^slope. The ED50 is fitted as its logarithm, which keeps it positive.
func hill(s *graph.Scope, _ *G.Node) (*G.Node, error) {
	top, slope := s.Free("top", graph.Values(50)), s.Free("slope", graph.Values(1))
	ed50 := graph.Exp(s.Free("log ED50", graph.Values(0)))
	s.Derived("ED50", ed50)
	r := graph.Pow(graph.Div(s.Column("dose"), ed50), slope)
	return graph.Div(graph.Mul(top, r), graph.Add(1, r)), nil
}

const trueTop, trueSlope, trueED50, noise = 80, 1.5, 4, 3

// measure makes up five responses at each dose, a control among them.
func measure(seed uint64) (*data.Dataset, error) {
	rng := rand.New(rand.NewPCG(seed, 0))
	var doses, responses []float64
	for _, dose := range []float64{0, 0.5, 1, 2, 4, 8, 16, 32} {
		r := math.Pow(dose/trueED50, trueSlope)
		for range 5 {
			doses, responses = append(doses, dose), append(responses, trueTop*r/(1+r)+noise*rng.NormFloat64())
		}
	}
	return data.FromColumns([]data.Column{data.NumberColumn("dose", doses)}, responses)
}

func run(w io.Writer, seed uint64) (*expit.Model, error) {
	ds, err := measure(seed)
	if err != nil {
		return nil, err
	}
	m, err := models.Regression{F: hill, Uncertainty: models.StandardErrors}.Fit(context.Background(), ds)
	if err != nil {
		return nil, err
	}
	for _, c := range m.Report().Coefficients {
		fmt.Fprintf(w, "%-9s %7.3f   95%% from %7.3f to %7.3f\n", c.Term, c.Estimate, c.Lower, c.Upper)
	}
	return m, nil
}
