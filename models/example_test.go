package models_test

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/graph"
	"github.com/expit-go/expit/layers"
	"github.com/expit-go/expit/losses"
	"github.com/expit-go/expit/models"
	"github.com/expit-go/expit/optimizers"
)

func ExampleLogistic() {
	ctx, path := context.Background(), "../testdata/fraud_one_region_train.csv"

	ds, err := data.ReadFile(path, data.Options{Target: "fraud"})
	if err != nil {
		log.Fatal(err)
	}
	m, err := models.Logistic{Prior: losses.L2(1)}.Fit(ctx, ds)
	if err != nil {
		log.Fatal(err)
	}
	proba := make([]float64, 2)
	err = m.Probabilities(proba, []float64{20, 25}) // from any goroutine, with no allocation

	fmt.Printf("%.2f %v\n", proba, err)
	// Output: [0.09 0.91] <nil>
}

func ExampleLogistic_network() {
	ctx, ds := context.Background(), shipped("iris.csv", data.Options{Target: "species"})

	m, err := models.Logistic{
		F:         layers.Chain(layers.Standardize(), layers.Dense(128), layers.ReLU, layers.Output()),
		Prior:     losses.L2(0.5),
		Optimizer: optimizers.Adam{Rate: 1e-3, Batch: 128},
		Stop:      optimizers.Stop{Steps: 20},
		Precision: graph.Float32,
		Seed:      7,
	}.Fit(ctx, ds)

	fmt.Println(m.Report().Reason, err)
	// Output: ran the 20 steps asked for <nil>
}

func ExampleSeparationError() {
	ds := dense([]float64{1, 2, 3, 4}, 0, 0, 1, 1)
	_, err := models.Logistic{}.Fit(context.Background(), ds)
	if separation, ok := errors.AsType[*models.SeparationError](err); ok {
		fmt.Println(separation.Terms)
	}
	// Output: [x1]
}

func ExampleRegression() {
	ds := dense([]float64{0, 1, 2, 3}, 1, 2, 5, 10)
	m, err := models.Regression{F: layers.Chain(layers.Polynomial(2), layers.Output())}.Fit(context.Background(), ds)
	if err != nil {
		log.Fatal(err)
	}
	square := m.Report().Coefficients[2]
	fmt.Printf("%s %.3f\n", square.Term, square.Estimate)
	// Output: x1^2 1.000
}

func ExampleObjective() {
	ctx, ds := context.Background(), dense(d8x, d8y...)

	objective, err := models.Logistic{}.Objective(ctx, ds)
	if err != nil {
		log.Fatal(err)
	}
	defer objective.Close()
	r, err := optimizers.Minimize(ctx, objective.Problem(), objective.Start(), optimizers.LBFGS{}, optimizers.Settings{})

	fmt.Printf("%.4f %v\n", r.X, err)
	// Output: [2.1972 -1.0986] <nil>
}

func ExampleLogistic_update() {
	ctx := context.Background()
	yesterday, err := data.ReadFile("../testdata/fraud_one_region_train.csv", data.Options{Target: "fraud"})
	if err != nil {
		log.Fatal(err)
	}
	m, err := models.Logistic{Prior: losses.L2(1), Uncertainty: models.StandardErrors}.Fit(ctx, yesterday)
	if err != nil {
		log.Fatal(err)
	}
	ds, err := data.ReadFile("../testdata/fraud_one_region_test.csv", data.Options{Schema: m.Schema()})
	if err != nil {
		log.Fatal(err)
	}
	m, err = models.Logistic{Update: m}.Fit(ctx, ds)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(m.Report().Rows, "rows under", m.Report().Prior)
	// Output: 45 rows under an earlier model's posterior
}
