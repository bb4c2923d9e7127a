// Churn goes from a spreadsheet's export to the most accurate model, a report on it, and a score for one customer.
// It writes churn.csv, churn.html and churn.expit to the current folder.
package main

import (
	"context"
	"fmt"
	"io"
	"log"
	"math"
	"math/rand/v2"
	"os"
	"strconv"
	"time"

	"github.com/expit-go/expit"
	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/eval"
	"github.com/expit-go/expit/eval/plot"
	"github.com/expit-go/expit/models"
)

func main() {
	if err := run(context.Background(), os.Stdout); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, out io.Writer) error {
	if err := os.WriteFile("churn.csv", export(1500, 1), 0o644); err != nil {
		return err
	}
	ds, err := data.ReadFile("churn.csv", data.Options{Target: "churned"})
	if err != nil {
		return err
	}
	split, err := eval.Stratified{}.Split(ctx, ds)
	if err != nil {
		return err
	}
	fold := split.Folds[0] // a fifth of the rows is held out
	m, err := models.Best{}.Fit(ctx, fold.Train)
	if err != nil {
		return err
	}
	metrics, err := eval.Measure(ctx, m, fold.Test)
	if err != nil {
		return err
	}
	for _, note := range m.Report().Notes {
		fmt.Fprintln(out, note)
	}
	fmt.Fprintf(out, "on held-out customers: log loss %.3f, AUC %.3f\n", metrics.LogLoss, metrics.AUC)
	if err := (plot.Report{Title: "Churn", Model: m, Train: fold.Train, Test: fold.Test}).SaveFile(ctx, "churn.html"); err != nil {
		return err
	}
	if err := m.SaveFile("churn.expit"); err != nil {
		return err
	}
	return serve(out)
}

type customer struct {
	Joined       time.Time
	Plan         string
	MonthlyFee   float64
	SupportCalls *int
	Autopay      bool
}

func serve(out io.Writer) error {
	m, err := expit.LoadFile("churn.expit")
	if err != nil {
		return err
	}
	scorer, err := expit.Bind[customer](m)
	if err != nil {
		return err
	}
	var result expit.Result
	if err := scorer.Predict(&result, &customer{Joined: today.AddDate(0, -1, 0), Plan: "basic", MonthlyFee: 95, SupportCalls: new(4)}); err != nil {
		return err
	}
	fmt.Fprintf(out, "a new customer with a high fee leaves with probability %.2f\n", result.Proba[1])
	return nil
}

var today = time.Date(2025, 6, 30, 0, 0, 0, 0, time.UTC)

// export makes up customers. The new ones leave, and so do those with the lowest and the highest fees.
func export(rows int, seed uint64) []byte {
	rng := rand.New(rand.NewPCG(seed, 0))
	file := []byte("Customer ID,Joined,Plan,Monthly fee,Support calls,Autopay,Churned\r\n")
	answer := map[bool]string{true: "Yes", false: "No"}
	for i := range rows {
		days, plan, fee, calls, autopay := rng.IntN(1500), rng.IntN(3), 20+80*rng.Float64(), rng.IntN(5), rng.IntN(2) == 0
		score := 3*math.Exp(-float64(days)/200) + (fee-60)*(fee-60)/(22*22) + 0.4*float64(calls) - 0.5*float64(plan) - 2.5
		if autopay {
			score--
		}
		callsCell := strconv.Itoa(calls)
		if rng.IntN(20) == 0 {
			callsCell = "N/A"
		}
		file = fmt.Appendf(file, "C-%05d,%s,%s,$%.2f,%s,%s,%s\r\n", i, today.AddDate(0, 0, -days).Format("1/2/2006"),
			[]string{"Basic", "Plus", "Family"}[plan], fee, callsCell, answer[autopay], answer[rng.Float64() < 1/(1+math.Exp(-score))])
	}
	return file
}
