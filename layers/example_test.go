package layers_test

import (
	"context"
	"fmt"
	"log"

	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/layers"
	"github.com/expit-go/expit/losses"
	"github.com/expit-go/expit/models"
)

// No line separates exclusive or, but a quadratic does.
func ExampleChain() {
	quadratic := layers.Chain(layers.Polynomial(2), layers.Output())

	ds, err := data.FromDense([]float64{-1, -1, -1, 1, 1, -1, 1, 1}, 2, []float64{0, 1, 1, 0})
	if err != nil {
		log.Fatal(err)
	}
	m, err := models.Logistic{F: quadratic, Prior: losses.L2(0.1)}.Fit(context.Background(), ds)
	if err != nil {
		log.Fatal(err)
	}
	pred, err := m.Predict(ds)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(pred.Label(0), pred.Label(1), pred.Label(2), pred.Label(3))
	// Output: 0 1 1 0
}
