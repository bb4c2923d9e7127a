package expit_test

import (
	"bytes"
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/expit-go/expit"
	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/models"
)

// trial returns eight patients, of whom 1 in 4 recovered without a dose and 3 in 4 with one, and their model.
func trial() (*expit.Model, *data.Dataset) {
	const file = "dose,recovered\n0,no\n0,no\n0,no\n0,yes\n1,no\n1,yes\n1,yes\n1,yes\n"
	ds, err := data.Read(strings.NewReader(file), data.Options{Target: "recovered"})
	if err != nil {
		log.Fatal(err)
	}
	m, err := models.Logistic{Uncertainty: models.StandardErrors}.Fit(context.Background(), ds)
	if err != nil {
		log.Fatal(err)
	}
	return m, ds
}

func ExampleLoad() {
	fitted, _ := trial()
	file := new(bytes.Buffer)
	if err := fitted.Save(file); err != nil {
		log.Fatal(err)
	}

	m, err := expit.Load(file)
	if err != nil {
		log.Fatal(err)
	}
	proba := make([]float64, len(m.Classes()))
	if err := m.Probabilities(proba, []float64{1}); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%v %.2f\n", m.Classes(), proba)
	// Output: [no yes] [0.25 0.75]
}

func ExampleModel_PredictRow() {
	m, _ := trial()
	var result expit.Result
	err := m.PredictRow(&result, expit.StringRow(map[string]string{"dose": "0", "ward": "east"}))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s %.2f\n", result.Label, result.Proba)
	// Output: no [0.75 0.25]
}

func ExampleModel_PredictContext() {
	m, ds := trial()
	pred, err := m.PredictContext(context.Background(), ds, expit.PredictOptions{Level: 0.95})
	if err != nil {
		log.Fatal(err)
	}
	interval, err := pred.Interval(0)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s %.2f %.2f\n", pred.Label(0), pred.Proba(0)[1], interval)
	// Output: no 0.25 {0.03 0.76}
}

func ExampleModel_WithCosts() {
	m, _ := trial()
	// Rows are the actual classes: a missed "yes" costs five false alarms.
	careful, err := m.WithCosts([][]float64{{0, 1}, {5, 0}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(m.Label([]float64{0}))
	fmt.Println(careful.Label([]float64{0}))
	// Output:
	// no <nil>
	// yes <nil>
}

func ExampleModel_Contributions() {
	m, _ := trial()
	shares, err := m.Contributions(expit.NumberRow([]float64{1}))
	if err != nil {
		log.Fatal(err)
	}
	for _, c := range shares {
		fmt.Printf("%s %.3f\n", c.Term, c.Scores[0])
	}
	// Output:
	// intercept -1.099
	// dose 2.197
}
