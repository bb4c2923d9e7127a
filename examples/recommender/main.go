// Recommender factorises a table of ratings. It learns a taste for each user and traits for each film, and
// predicts a rating from their product. f names the two columns, and never says how many users or films there are.
// It writes ratings.csv and ratings.expit to the current folder.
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

const rows, users, films, noise = 10_000, 600, 100, 0.4

// export makes up ratings. A few users rate many films, and many rate only one or two.
func export() []byte {
	rng := rand.New(rand.NewPCG(1, 2))
	hidden := make([][3]float64, users+films)
	for i := range hidden {
		hidden[i] = [3]float64{0.4 * rng.NormFloat64(), 0.8 * rng.NormFloat64(), 0.8 * rng.NormFloat64()}
	}
	file := []byte("user,film,stars\n")
	for range rows {
		u, f := int(users*math.Pow(rng.Float64(), 8)), rng.IntN(films)
		if u == 0 { // the most active would otherwise rate each film many times
			u = rng.IntN(users / 10)
		}
		a, b := hidden[u], hidden[users+f]
		file = fmt.Appendf(file, "%d,%d,%.1f\n", u, f, 3+a[0]+b[0]+a[1]*b[1]+a[2]*b[2]+noise*rng.NormFloat64())
	}
	return file
}

func run(ctx context.Context, out io.Writer) error {
	if err := os.WriteFile("ratings.csv", export(), 0o644); err != nil {
		return err
	}
	ds, err := data.ReadFile("ratings.csv", data.Options{Target: "stars"})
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
	if err := m.SaveFile("ratings.expit"); err != nil {
		return err
	}
	return serve(out)
}

type viewing struct{ User, Film int }

// serve needs the model's file alone, and neither f nor Gorgonia.
func serve(out io.Writer) error {
	m, err := expit.LoadFile("ratings.expit")
	if err != nil {
		return err
	}
	scorer, err := expit.Bind[viewing](m)
	if err != nil {
		return err
	}
	var result expit.Result
	for _, user := range []int{1, 2, 9999} {
		best, most := 0, math.Inf(-1)
		for film := range films {
			if err := scorer.Predict(&result, &viewing{user, film}); err != nil {
				return err
			}
			if result.Value > most {
				best, most = film, result.Value
			}
		}
		fmt.Fprintf(out, "user %d should like film %d best, at %.1f stars; new user: %t\n", user, best, most, result.Flags&expit.Unseen != 0)
	}
	return nil
}
