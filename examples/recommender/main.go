// Recommender factorises a table of ratings. It learns a taste for each user and traits for each film, and
// predicts a rating from their product. f names the two columns, and never says how many users or films there are.
//
//	go run ./examples/recommender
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

	G "gorgonia.org/gorgonia"

	"github.com/expit-go/expit"
	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/eval"
	"github.com/expit-go/expit/graph"
	"github.com/expit-go/expit/losses"
	"github.com/expit-go/expit/models"
)

func main() {
	if err := run(context.Background(), os.Stdout); err != nil {
		log.Fatal(err)
	}
}

// factorisation is the mean, plus an effect of the user and one of the film, plus taste · traits.
func factorisation(s *graph.Scope, _ *G.Node) (*G.Node, error) {
	taste := s.Lookup("taste", "user", graph.Normal(0.1), 4)
	traits := s.Lookup("traits", "film", graph.Normal(0.1), 4)
	effects := graph.Add(s.Lookup("kindness", "user", graph.Init{}, 1), s.Lookup("quality", "film", graph.Init{}, 1))
	return graph.Add(graph.Add(s.Bias("mean"), effects), graph.SumColumns(graph.Mul(taste, traits))), nil
}

const noise = 0.4

// draw makes up ratings. A few users rate many films, and many rate only one or two.
func draw(rows, users, films int) (*data.Dataset, error) {
	rng := rand.New(rand.NewPCG(1, 2))
	hidden := make([][3]float64, users+films)
	for i := range hidden {
		hidden[i] = [3]float64{0.4 * rng.NormFloat64(), 0.8 * rng.NormFloat64(), 0.8 * rng.NormFloat64()}
	}
	user, film, stars := make([]float64, rows), make([]float64, rows), make([]float64, rows)
	for i := range rows {
		u, f := int(float64(users)*math.Pow(rng.Float64(), 8)), rng.IntN(films)
		if u == 0 { // the most active would otherwise rate each film many times
			u = rng.IntN(users / 10)
		}
		a, b := hidden[u], hidden[users+f]
		user[i], film[i], stars[i] = float64(u), float64(f), 3+a[0]+b[0]+a[1]*b[1]+a[2]*b[2]+noise*rng.NormFloat64()
	}
	return data.FromColumns([]data.Column{data.NumberColumn("user", user), data.NumberColumn("film", film)}, stars)
}

func run(ctx context.Context, out io.Writer) error {
	ds, err := draw(10_000, 600, 100)
	if err != nil {
		return err
	}
	spec := models.Regression{F: factorisation, Prior: losses.L2(1)}

	// Each fold learns its own levels, so some of its test rows have a user whom it has not seen.
	v, err := eval.CrossValidate(ctx, spec, ds, eval.Options{})
	if err != nil {
		return err
	}
	fmt.Fprintf(out, "cross-validated RMSE %.3f, of which the noise is %.1f\n", v.Metrics.RMSE, noise)

	m, err := spec.Fit(ctx, ds)
	if err != nil {
		return err
	}
	var file bytes.Buffer
	if err := m.Save(&file); err != nil {
		return err
	}
	return serve(&file, out)
}

// serve needs the model's file alone, and neither f nor Gorgonia.
func serve(file io.Reader, out io.Writer) error {
	m, err := expit.Load(file)
	if err != nil {
		return err
	}
	var result expit.Result
	for _, user := range []string{"1", "2", "9999"} {
		if err := m.PredictRow(&result, expit.StringRow(map[string]string{"user": user, "film": "7"})); err != nil {
			return err
		}
		fmt.Fprintf(out, "user %s gives film 7 %.1f stars; new user: %t\n", user, result.Scores[0], result.Flags&expit.Unseen != 0)
	}
	return nil
}
