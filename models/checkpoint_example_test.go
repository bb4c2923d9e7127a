package models_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/signal"
	"path/filepath"

	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/models"
)

func ExampleCheckpoint() {
	ds, err := data.FromDense([]float64{1, 2, 3, 4, 5, 6}, 1, []float64{0, 0, 1, 0, 1, 1})
	if err != nil {
		log.Fatal(err)
	}
	path := filepath.Join(os.TempDir(), "example.checkpoint")

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	m, err := models.Logistic{
		Checkpoint: models.Checkpoint{Path: path, Resume: true},
	}.Fit(ctx, ds)
	if err != nil {
		log.Fatal(err) // after an interrupt, m is the best model so far
	}
	fmt.Println(m.Report().Converged)
	// Output: true
}
