package models_test

import (
	"context"
	"fmt"
	"log"
	"math"
	"math/rand/v2"

	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/layers"
	"github.com/expit-go/expit/models"
)

// Scores level off with hours of study, and 200 schools differ with a deviation of 5.
func Example_curvesAndGroups() {
	ctx, rng := context.Background(), rand.New(rand.NewPCG(1, 1))
	var school, hours, score []float64
	for s := range 200 {
		effect := 5 * rng.NormFloat64()
		for range 20 {
			h := 10 * rng.Float64()
			school, hours = append(school, float64(s)), append(hours, h)
			score = append(score, 80-40*math.Exp(-h/2)+effect+3*rng.NormFloat64())
		}
	}
	ds, err := data.FromColumns([]data.Column{data.NumberColumn("school", school), data.NumberColumn("hours", hours)}, score)
	if err != nil {
		log.Fatal(err)
	}
	f := layers.Sum(layers.Output(), layers.Smooth("hours"), layers.Groups("school"))
	m, err := models.Regression{F: f, Uncertainty: models.StandardErrors}.Fit(ctx, ds)
	if err != nil {
		log.Fatal(err)
	}
	for _, e := range m.Effects() {
		fmt.Printf("%s moves a score by about %.0f\n", e.Term, e.Importance)
	}
	// Output:
	// hours moves a score by about 10
	// school moves a score by about 5
}
