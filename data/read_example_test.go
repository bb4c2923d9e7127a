package data_test

import (
	"fmt"
	"log"
	"strings"

	"github.com/expit-go/expit/data"
)

func ExampleReadFile() {
	ds, err := data.ReadFile("../testdata/fraud_one_region_train.csv", data.Options{Target: "fraud"})
	if err != nil {
		log.Fatal(err)
	}
	defer ds.Close()
	fmt.Println(ds.Rows(), ds.Schema().Names())
	// Output: 180 [distance_km price_usd]
}

func ExampleRead() {
	train := strings.NewReader("zip;income;paid\n0742;1.200,50;yes\n1100;980;no\n")
	test := strings.NewReader("income,zip\n750,1100\n")

	ds, err := data.Read(train, data.Options{Target: "paid"})
	if err != nil {
		log.Fatal(err)
	}
	next, err := data.Read(test, data.Options{Schema: ds.Schema()})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(next.Schema())
	// Output:
	// zip     category: "1100"
	// income  number
}
