package graph_test

import (
	"context"
	"fmt"
	"log"

	G "gorgonia.org/gorgonia"

	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/graph"
	"github.com/expit-go/expit/losses"
	"github.com/expit-go/expit/models"
)

func ExampleFunc() {
	wave := func(s *graph.Scope, x *G.Node) (*G.Node, error) {
		freq := s.Weight("freq", graph.Normal(1), x.Shape()[1], 8)
		amp := s.Weight("amp", graph.Normal(0.1), 8, s.Outputs())
		b := s.Bias("b", 1, s.Outputs())
		h := G.Must(G.Sin(G.Must(G.Mul(x, freq))))
		return graph.Add(graph.MatMul(h, amp), b), nil
	}

	ds, err := data.FromDense([]float64{1, 2, 3, 4, 5, 6}, 1, []float64{1, 1, 0, 0, 1, 1})
	if err != nil {
		log.Fatal(err)
	}
	m, err := models.Logistic{F: wave, Prior: losses.L2(0.01)}.Fit(context.Background(), ds)
	if err != nil {
		log.Fatal(err)
	}
	pred, err := m.Predict(ds)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(pred.Label(0), pred.Label(2), pred.Label(5))
	// Output: 1 0 1
}

// The rates lie on the curve 12·dose / (2 + dose).
func ExampleScope_Column() {
	saturation := func(s *graph.Scope, _ *G.Node) (*G.Node, error) {
		top, half := s.Free("top", graph.Values(10)), s.Free("half", graph.Values(1))
		dose := s.Column("dose")
		return graph.Div(graph.Mul(top, dose), graph.Add(half, dose)), nil
	}

	ds, err := data.FromColumns([]data.Column{data.NumberColumn("dose", []float64{1, 2, 4, 6, 10})}, []float64{4, 6, 8, 9, 10})
	if err != nil {
		log.Fatal(err)
	}
	m, err := models.Regression{F: saturation}.Fit(context.Background(), ds)
	if err != nil {
		log.Fatal(err)
	}
	top, _ := m.Param("top")
	half, _ := m.Param("half")
	fmt.Printf("%.3f %.3f\n", top.Values, half.Values)
	// Output: [12.000] [2.000]
}
