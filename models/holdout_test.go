package models_test

import (
	"testing"

	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/losses"
	"github.com/expit-go/expit/models"
	"github.com/expit-go/expit/optimizers"
)

func TestHoldOutKeepsARareClass(t *testing.T) {
	x, y := make([]float64, 21), make([]float64, 21)
	for i := range x {
		x[i], y[i] = float64(i), float64(i/10) // class 2 has one row
	}
	for seed := range uint64(10) {
		m, err := models.Logistic{Prior: losses.L2(1), Stop: optimizers.Stop{HoldOut: 0.5, Steps: 2}, Seed: seed}.Fit(t.Context(), must(data.FromDense(x, 1, y)))
		if err != nil || len(m.Classes()) != 3 || m.Report().Rows != 11 {
			t.Fatalf("seed %d: classes %v in %d rows, %v", seed, m.Classes(), m.Report().Rows, err)
		}
	}
}
