package models_test

import (
	"context"
	"fmt"
	"log"

	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/models"
)

func ExampleQDA() {
	ctx := context.Background()
	ds, err := data.ReadFile("../testdata/fraud_two_region_train.csv", data.Options{Target: "fraud"})
	if err != nil {
		log.Fatal(err)
	}
	m, err := models.QDA{ClassPriors: map[string]float64{"0": 0.99, "1": 0.01}}.Fit(ctx, ds)
	if err != nil {
		log.Fatal(err)
	}
	means, err := m.Param("means")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%v %.2f\n", means.Shape, means.Values)
	// Output: [2 2] [55.15 54.60 54.36 55.24]
}

func ExampleNaiveBayes() {
	ds, err := data.FromDense([]float64{2, 0, 1, 1}, 2, []float64{0, 1})
	if err != nil {
		log.Fatal(err)
	}
	m, err := models.NaiveBayes{Distribution: models.Multinomial}.Fit(context.Background(), ds)
	if err != nil {
		log.Fatal(err)
	}
	p := make([]float64, 2)
	if err := m.Probabilities(p, []float64{1, 0}); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.2f\n", p)
	// Output: [0.60 0.40]
}

func ExampleMixture() {
	ds, err := data.FromDense([]float64{0, 1, 2, 20, 21, 22, 23, 24}, 1, nil)
	if err != nil {
		log.Fatal(err)
	}
	m, err := models.Mixture{Components: 2}.Fit(context.Background(), ds)
	if err != nil {
		log.Fatal(err)
	}
	for _, name := range []string{"weights", "means", "covariances"} {
		p, err := m.Param(name)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("%s %.3f\n", name, p.Values)
	}
	// Output:
	// weights [0.375 0.625]
	// means [1.000 22.000]
	// covariances [0.667 2.000]
}

func ExampleToLogistic() {
	ds, err := data.FromDense([]float64{0, 2, 4, 6}, 1, []float64{0, 0, 1, 1})
	if err != nil {
		log.Fatal(err)
	}
	lda, err := models.LDA{}.Fit(context.Background(), ds)
	if err != nil {
		log.Fatal(err)
	}
	linear, err := models.ToLogistic(lda)
	if err != nil {
		log.Fatal(err)
	}
	for _, c := range linear.Report().Coefficients {
		fmt.Printf("%s %.1f\n", c.Term, c.Estimate)
	}
	// Output:
	// intercept -12.0
	// x1 4.0
}

func ExampleEstimateBernoulli() {
	p, err := models.EstimateBernoulli(3, 0, models.Beta{Alpha: 2, Beta: 2})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(p.ML, p.MAP, p.Posterior)
	// Output: 1 0.8 {5 2}
}
