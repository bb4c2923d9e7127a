package data_test

import (
	"fmt"
	"log"

	"github.com/expit-go/expit/data"
)

func ExampleFromDense() {
	x := []float64{
		1.5, 20,
		0.3, 45,
		2.2, 31,
	}
	ds, err := data.FromDense(x, 2, []float64{0, 1, 0})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(ds.Rows(), ds.Schema().Names())
	// Output: 3 [x1 x2]
}

func ExampleFromColumns() {
	ds, err := data.FromColumns([]data.Column{
		data.NumberColumn("amount", []float64{12.5, 830, 41}),
		data.CategoryColumn("country", []string{"NA", "US", "NA"}),
		data.TextColumn("memo", []string{"lunch", "gift cards", "fuel"}),
	}, nil)
	if err != nil {
		log.Fatal(err)
	}
	if ds, err = ds.WithLabels([]string{"fine", "fraud", "fine"}); err != nil {
		log.Fatal(err)
	}
	fmt.Print(ds.Schema())
	// Output:
	// amount   number
	// country  category: "NA", "US"
	// memo     text
	// y        target: "fine", "fraud"
}
