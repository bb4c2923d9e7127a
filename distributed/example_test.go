package distributed_test

import (
	"context"
	"flag"
	"fmt"
	"log"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/distributed"
	"github.com/expit-go/expit/losses"
	"github.com/expit-go/expit/models"
)

func ExampleOpen() {
	flag.Parse()
	beam.Init() // on a worker, this never returns

	ctx := context.Background()
	ds, err := distributed.Open(ctx, []string{"payments/part-*.csv"}, data.Options{Target: "fraud"})
	if err != nil {
		log.Fatal(err)
	}
	defer ds.Close()
	m, err := models.Logistic{Prior: losses.L2(1)}.Fit(ctx, ds)
	if err != nil {
		log.Print(err)
		return
	}
	fmt.Println(m.Report().Objective)
}
