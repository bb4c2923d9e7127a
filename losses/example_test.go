package losses_test

import (
	"context"
	"fmt"
	"log"

	G "gorgonia.org/gorgonia"

	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/graph"
	"github.com/expit-go/expit/models"
)

// poisson is the negative log-likelihood of a count whose mean is exp(score).
type poisson struct{}

func (poisson) Rows(scores, target *G.Node) (*G.Node, error) {
	return graph.Sub(graph.Exp(scores), graph.Mul(target, scores)), nil
}

// The mean count is 2 at x = 0 and 6 at x = 1, so the slope is log 3.
func ExampleLoss() {
	ds, err := data.FromDense([]float64{0, 0, 1, 1}, 1, []float64{1, 3, 5, 7})
	if err != nil {
		log.Fatal(err)
	}
	m, err := models.Regression{Loss: poisson{}}.Fit(context.Background(), ds)
	if err != nil {
		log.Fatal(err)
	}
	w, _ := m.Param("w")
	fmt.Printf("%.4f\n", w.Values)
	// Output: [1.0986]
}

// nearOne is a Gaussian prior with mean 1.
type nearOne struct{}

func (nearOne) Term(weights []graph.Weight) (*G.Node, error) {
	var terms G.Nodes
	for _, w := range weights {
		terms = append(terms, G.Must(G.Sum(graph.Square(graph.Sub(w.Node, 1)))))
	}
	return graph.Mul(0.5, G.Must(G.ReduceAdd(terms))), nil
}

// The data alone give a slope of 4, and count twice as much as the prior.
func ExamplePrior() {
	ds, err := data.FromDense([]float64{-1, 0, 1}, 1, []float64{-4, 0, 4})
	if err != nil {
		log.Fatal(err)
	}
	m, err := models.Regression{Prior: nearOne{}}.Fit(context.Background(), ds)
	if err != nil {
		log.Fatal(err)
	}
	w, _ := m.Param("w")
	fmt.Printf("%.4f\n", w.Values)
	// Output: [3.0000]
}
