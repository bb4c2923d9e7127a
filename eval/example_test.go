package eval_test

import (
	"context"
	"fmt"
	"log"

	"github.com/expit-go/expit"
	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/eval"
	"github.com/expit-go/expit/losses"
	"github.com/expit-go/expit/models"
)

func read(path, target string) *data.Dataset {
	ds, err := data.ReadFile("../testdata/"+path, data.Options{Target: target})
	if err != nil {
		log.Fatal(err)
	}
	return ds
}

func ExampleAUC() {
	auc, err := eval.AUC([]int{0, 0, 1, 1}, []float64{0.1, 0.4, 0.35, 0.8}, nil)
	fmt.Println(auc, err)
	// Output: 0.75 <nil>
}

func ExampleMeasure() {
	ctx, train, test := context.Background(), read("fraud_one_region_train.csv", "fraud"), read("fraud_one_region_test.csv", "fraud")
	m, err := models.Logistic{}.Fit(ctx, train)
	if err != nil {
		log.Fatal(err)
	}
	s, err := eval.Measure(ctx, m, test)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(s.Errors, "wrong of", s.Rows)
	// Output: 1 wrong of 45
}

func ExampleCompare() {
	ctx, ds := context.Background(), read("iris.csv", "species")
	c, err := eval.Compare(ctx, []eval.Candidate{
		{Name: "logistic", Fitter: models.Logistic{Prior: losses.L2(1)}},
		{Name: "lda", Fitter: models.LDA{}},
	}, ds, eval.Options{Splitter: eval.Stratified{K: 10}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(c.Trials[0].Name, "is best by", c.Metric)
	// Output: lda is best by log loss
}

func ExampleGridSearch() {
	ctx, ds := context.Background(), read("iris.csv", "species")
	s, err := eval.GridSearch(ctx, []float64{1e-4, 0.1, 100}, func(lambda float64) expit.Fitter {
		return models.Logistic{Prior: losses.L2(lambda)}
	}, ds, eval.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(s.Best, s.Model.Report().Rows)
	// Output: 0.1 150
}
