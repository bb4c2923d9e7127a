package models_test

import (
	"context"
	"fmt"
	"log"

	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/losses"
	"github.com/expit-go/expit/models"
)

// The counts average 2 at x = 0 and 8 at x = 1.
func ExampleRegression_poisson() {
	ctx := context.Background()
	ds, err := data.FromDense([]float64{0, 0, 0, 1, 1, 1}, 1, []float64{1, 2, 3, 6, 8, 10})
	if err != nil {
		log.Fatal(err)
	}
	m, err := models.Regression{Loss: losses.Poisson{}, Uncertainty: models.StandardErrors}.Fit(ctx, ds)
	if err != nil {
		log.Fatal(err)
	}
	pred, err := m.Predict(ds)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("score %.4f, mean %.4f\n", pred.Scores(5)[0], pred.Value(5))
	// Output: score 2.0794, mean 8.0000
}
