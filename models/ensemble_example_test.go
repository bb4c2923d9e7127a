package models_test

import (
	"context"
	"fmt"
	"log"

	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/models"
)

func ExampleCalibrated() {
	ctx := context.Background()
	ds, err := data.ReadFile("../testdata/fraud_one_region_train.csv", data.Options{Target: "fraud"})
	if err != nil {
		log.Fatal(err)
	}
	m, err := models.Calibrated{Member: models.SVM{}}.Fit(ctx, ds)
	if err != nil {
		log.Fatal(err)
	}
	m, err = m.WithCosts([][]float64{{0, 1}, {20, 0}}) // a missed fraud costs 20 false alarms
	if err != nil {
		log.Fatal(err)
	}
	label, err := m.Label([]float64{35, 40})
	fmt.Println(m.HasProbabilities(), label, err)
	// Output: true 1 <nil>
}

func ExampleBagging() {
	ds, err := data.ReadFile("../testdata/iris.csv", data.Options{Target: "species"})
	if err != nil {
		log.Fatal(err)
	}
	m, err := models.Bagging{Member: models.QDA{}, Members: 10}.Fit(context.Background(), ds)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(m.Label([]float64{5, 3.4, 1.5, 0.2}))
	// Output: setosa <nil>
}
