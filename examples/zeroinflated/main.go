// Zeroinflated fits a likelihood of its own. Visitors to a lake report their catch, but some
// never fished, so there are more zeros than a Poisson count has. The saved model needs none of this code.
//
//	go run ./examples/zeroinflated
package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"log"
	"math"
	"math/rand/v2"
	"os"

	"gonum.org/v1/gonum/stat/distuv"
	G "gorgonia.org/gorgonia"

	"github.com/expit-go/expit"
	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/graph"
	"github.com/expit-go/expit/losses"
	"github.com/expit-go/expit/models"
)

// zeroInflated is 0 with probability σ(a), and otherwise a Poisson count. It has its start, support and constant from Poisson.
type zeroInflated struct{ losses.Poisson }

func (zeroInflated) Parameters(losses.Target) []losses.Parameter {
	return []losses.Parameter{{Name: "log odds of an extra zero"}}
}

func (z zeroInflated) Rows(scores, y *G.Node) (*G.Node, error) {
	f, a, isZero := graph.Columns(scores, 0, 1), graph.Columns(scores, 1, 2), graph.Max(graph.Sub(1, y), 0)
	excused := graph.Mul(isZero, graph.Softplus(graph.Add(a, graph.Exp(f))))
	return graph.Sub(graph.Add(G.Must(z.Poisson.Rows(f, y)), graph.Softplus(a)), excused), nil
}

// counted is the chance that a row is a count.
func counted(scores *G.Node) *G.Node { return graph.Sigmoid(graph.Neg(graph.Columns(scores, 1, 2))) }

func (z zeroInflated) Mean(scores *G.Node) (*G.Node, error) {
	return graph.Mul(counted(scores), G.Must(z.Poisson.Mean(scores))), nil
}

func (z zeroInflated) CDF(scores, y, weight *G.Node) (*G.Node, error) {
	above := graph.Sub(1, G.Must(z.Poisson.CDF(graph.Columns(scores, 0, 1), y, weight)))
	return graph.Sub(1, graph.Mul(counted(scores), above)), nil
}

// visitors draws their hours at the lake and their catch. Three in ten do not fish.
func visitors(n int) (hours, catch []float64) {
	rng := rand.New(rand.NewPCG(1, 2))
	hours, catch = make([]float64, n), make([]float64, n)
	for i := range n {
		if hours[i] = 6 * rng.Float64(); rng.Float64() > 0.3 {
			catch[i] = distuv.Poisson{Lambda: math.Exp(0.2 + 0.4*hours[i]), Src: rng}.Rand()
		}
	}
	return hours, catch
}

func main() {
	if err := run(context.Background(), os.Stdout); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, out io.Writer) error {
	hours, catch := visitors(2000)
	ds, err := data.FromColumns([]data.Column{data.NumberColumn("hours", hours)}, catch)
	if err != nil {
		return err
	}
	var file bytes.Buffer
	for _, loss := range []losses.Loss{losses.Poisson{}, zeroInflated{}} {
		m, err := models.Regression{Loss: loss, Uncertainty: models.StandardErrors}.Fit(ctx, ds)
		if err != nil {
			return err
		}
		fmt.Fprintf(out, "%T has AIC %.0f\n", loss, m.Report().AIC)
		for _, c := range m.Report().Coefficients {
			fmt.Fprintf(out, "  %s: %.3f ± %.3f\n", c.Term, c.Estimate, c.StdError)
		}
		file.Reset()
		if err := m.Save(&file); err != nil {
			return err
		}
	}
	return serve(ctx, out, &file)
}

// serve knows nothing of the likelihood but what the file holds.
func serve(ctx context.Context, out io.Writer, file io.Reader) error {
	m, err := expit.Load(file)
	if err != nil {
		return err
	}
	visitor, err := data.FromColumns([]data.Column{data.NumberColumn("hours", []float64{5})}, nil)
	if err != nil {
		return err
	}
	pred, err := m.PredictContext(ctx, visitor, expit.PredictOptions{Level: 0.9})
	if err != nil {
		return err
	}
	likely, err := pred.Interval(0)
	fmt.Fprintf(out, "in 5 hours: %.2f fish on average, and from %g to %g for nine in ten\n", pred.Value(0), likely.Lower, likely.Upper)
	return err
}
