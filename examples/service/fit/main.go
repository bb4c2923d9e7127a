// Fit makes the model that the service embeds. It is a program of its own, so
// that the service does not link the code that fits.
package main

import (
	"context"
	"log"
	"os"

	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/layers"
	"github.com/expit-go/expit/losses"
	"github.com/expit-go/expit/models"
)

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: fit TRAIN.csv MODEL")
	}
	ds, err := data.ReadFile(os.Args[1], data.Options{Target: "fraud"})
	if err != nil {
		log.Fatal(err)
	}
	f := layers.Chain(layers.Standardize(), layers.Polynomial(4), layers.Output())
	m, err := models.Logistic{F: f, Prior: losses.L2(0.1)}.Fit(context.Background(), ds)
	if err != nil {
		log.Fatal(err)
	}
	if err := m.SaveFile(os.Args[2]); err != nil {
		log.Fatal(err)
	}
}
