// Doseresponse fits a Hill curve to made-up measurements, samples its posterior, and reports the dose of half
// the effect with its interval. It writes doses.csv and doses.expit to the current folder.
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
	if err := run(context.Background(), os.Stdout); err != nil {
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
func measure(seed uint64) []byte {
	rng := rand.New(rand.NewPCG(seed, 0))
	file := []byte("dose,response\n")
	for _, dose := range []float64{0, 0.5, 1, 2, 4, 8, 16, 32} {
		r := math.Pow(dose/trueED50, trueSlope)
		for range 5 {
			file = fmt.Appendf(file, "%v,%.2f\n", dose, trueTop*r/(1+r)+noise*rng.NormFloat64())
		}
	}
	return file
}

func run(ctx context.Context, out io.Writer) error {
	if err := os.WriteFile("doses.csv", measure(1), 0o644); err != nil {
		return err
	}
	ds, err := data.ReadFile("doses.csv", data.Options{Target: "response"})
	if err != nil {
		return err
	}
	m, err := models.Regression{F: hill, Uncertainty: models.Posterior}.Fit(ctx, ds)
	if err != nil {
		return err
	}
	for _, c := range m.Report().Coefficients {
		fmt.Fprintf(out, "%-9s %7.3f   95%% from %7.3f to %7.3f\n", c.Term, c.Estimate, c.Lower, c.Upper)
	}
	if err := m.SaveFile("doses.expit"); err != nil {
		return err
	}
	return serve(ctx, out)
}

type treatment struct{ Dose float64 }

// serve gives the range of a new response. Intervals are asked of a data set, which structs can make.
func serve(ctx context.Context, out io.Writer) error {
	m, err := expit.LoadFile("doses.expit")
	if err != nil {
		return err
	}
	ds, err := data.FromStructs([]treatment{{Dose: 4}}, data.Options{Schema: m.Schema()})
	if err != nil {
		return err
	}
	pred, err := m.PredictContext(ctx, ds, expit.PredictOptions{Level: 0.95})
	if err != nil {
		return err
	}
	interval, err := pred.Interval(0)
	if err != nil {
		return err
	}
	fmt.Fprintf(out, "at dose 4 the response is %.1f, and a new one lies from %.1f to %.1f\n", pred.Value(0), interval.Lower, interval.Upper)
	return nil
}
