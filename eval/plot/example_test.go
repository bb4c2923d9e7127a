package plot_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/eval/plot"
	"github.com/expit-go/expit/models"
)

func Example() {
	ctx := context.Background()
	folder, err := os.MkdirTemp("", "pictures")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(folder)
	ds, err := data.ReadFile("../../testdata/fraud_one_region_train.csv", data.Options{Target: "fraud"})
	if err != nil {
		log.Fatal(err)
	}
	m, err := models.Logistic{Uncertainty: models.StandardErrors}.Fit(ctx, ds)
	if err != nil {
		log.Fatal(err)
	}
	picture, err := plot.Regions(ctx, m, ds)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(picture.SaveFile(filepath.Join(folder, "regions.svg")))
	fmt.Println(plot.Report{Title: "Fraud", Model: m, Train: ds}.SaveFile(ctx, filepath.Join(folder, "fit.html")))
	// Output:
	// <nil>
	// <nil>
}
