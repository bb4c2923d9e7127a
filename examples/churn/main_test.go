package main

import (
	"bytes"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/expit-go/expit"
	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/eval"
	"github.com/expit-go/expit/models"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestTheSavedModelBeatsALineOnNewCustomers(t *testing.T) {
	if testing.Short() {
		t.Skip("trains five networks")
	}
	t.Chdir(t.TempDir())
	var out strings.Builder
	if err := run(t.Context(), &out); err != nil {
		t.Fatal(err)
	}
	t.Log(&out)
	best := must(expit.LoadFile("churn.expit"))
	line := must(models.Logistic{}.Fit(t.Context(), must(data.ReadFile("churn.csv", data.Options{Target: "churned"}))))
	fresh := must(data.Read(bytes.NewReader(export(5000, 2)), data.Options{Schema: best.Schema()}))
	if got, plain := must(eval.Measure(t.Context(), best, fresh)), must(eval.Measure(t.Context(), line, fresh)); !(got.LogLoss < plain.LogLoss-0.05) {
		t.Errorf("the log loss is %v, and a linear model's %v", got.LogLoss, plain.LogLoss)
	}
	// The customer who is served has a true probability of 0.98.
	var chance float64
	_, last, _ := strings.Cut(out.String(), "with probability")
	if _, err := fmt.Sscan(last, &chance); err != nil || chance < 0.9 {
		t.Errorf("the probability is %v (%v)", chance, err)
	}
	if page := must(os.ReadFile("churn.html")); !bytes.Contains(page, []byte("Monthly fee")) {
		t.Error("the report does not mention the fee")
	}
}
